// Finds an object whose kind or API group is misspelt.
import * as kubernetesKinds from '../../core/kinds';
import { kindOf } from '../../core/manifests';
import { ALL_ROUTERS } from '../../routers';
import { RELEASE } from '../../routers/common/releases';

/** Without case, punctuation and the forms that word processors put in. */
const skeleton = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z\d]/g, '');

const KINDS = [
  ...Object.values(kubernetesKinds),
  RELEASE,
  ...ALL_ROUTERS.flatMap(({ writtenKinds, otherKinds }) => [...writtenKinds, ...otherKinds]),
];
const KNOWN = new Map(KINDS.map((known) => [skeleton(known), known]));

/**
 * Where an object is nearly one that the commands read. It would otherwise pass as an unrelated kind, with nothing
 * checked.
 */
export function misspelling(apiVersion: string, kind: string): { key: string; fix: string } | undefined {
  const written = kindOf({ apiVersion, kind });
  const meant = KNOWN.get(skeleton(written));
  if (!meant || meant === written) return undefined;
  const [group, name] = meant.split('/');
  return name === kind
    ? { key: 'apiVersion', fix: `start it with "${group}/"` }
    : { key: 'kind', fix: `write "${name}"` };
}
