import * as kinds from '../../core/kinds';
import * as a from '../../routers/istio/kinds';
import * as b from '../../routers/smi/kinds';
import { GATEWAY, GRPC_ROUTE, HTTP_ROUTE, REFERENCE_GRANT } from '../../routers/gateway-api/kinds';
import { RELEASE } from '../../routers/shared/releases';

/** Without case, punctuation and the forms that word processors put in. */
const skeleton = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z\d]/g, '');

const KNOWN = new Map(
  [
    ...[kinds, a, b].flatMap((each): string[] => Object.values(each)),
    GATEWAY,
    GRPC_ROUTE,
    HTTP_ROUTE,
    REFERENCE_GRANT,
    RELEASE,
  ].map((known) => [skeleton(known), known]),
);

/**
 * Where an object is nearly one that the commands read. It would otherwise pass as an unrelated kind, with nothing
 * checked.
 */
export function misspelling(apiVersion: string, kind: string): { key: string; fix: string } | undefined {
  const written = `${/^(.*)\//.exec(apiVersion)?.[1] ?? 'core'}/${kind}`;
  const meant = KNOWN.get(skeleton(written));
  if (!meant || meant === written) return undefined;
  const [group, name] = meant.split('/');
  return name === kind
    ? { key: 'apiVersion', fix: `start it with "${group}/"` }
    : { key: 'kind', fix: `write "${name}"` };
}
