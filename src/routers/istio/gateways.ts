// Istio's Gateways: the hosts that their servers offer, and the references to them that are malformed.
import { quote } from '../../core/findings';
import { isHostLabel, isDomain } from '../../core/hosts';
import { cached, type Field, type ManifestSet } from '../../core/manifests';
import type { Violation } from '../common/rule';
import { allRules, virtualServices, writtenMatches } from './virtual-services';

/** One entry of a server's `hosts`, which is written as `host` or `namespace/host`. */
export interface Offer {
  readonly host: string;
  /** The namespace whose routes may use the host, or `*` for all. */
  readonly to: string;
}

export function offersOf(server: Field): Offer[] {
  return server.at('hosts').texts.map((text) => {
    const [host, to = '*'] = text.toLowerCase().split('/').reverse();
    return { host, to: to === '.' ? server.entry.namespace : to };
  });
}

export function isOfferedTo({ to }: Offer, namespace: string): boolean {
  return to === '*' || to === namespace;
}

export interface MalformedReference extends Violation {
  /** The webhook reads a list only up to its first entry without a slash. */
  readonly seenByWebhook: boolean;
}

export const malformedGateways = cached((manifests: ManifestSet): MalformedReference[] => {
  const specs = virtualServices(manifests).map(({ entry }) => entry.spec);
  const matches = allRules(manifests).flatMap((rule) => writtenMatches(rule).map(({ at }) => at));
  return [...specs, ...matches].flatMap((holder) => holder.pick('gateways')).flatMap(malformedIn);
});

function malformedIn({ items }: Field): MalformedReference[] {
  const lastSeen = items.findIndex(({ text }) => !text?.includes('/'));
  return items
    .filter(({ text }) => !isReference(text))
    .map((at) => ({
      at,
      message: `${quote(at.value)} cannot name a gateway`,
      fix: 'write "namespace/name", or "name" for one in the same namespace',
      seenByWebhook: lastSeen < 0 || Number(at.key) <= lastSeen,
    }));
}

function isReference(text = ''): boolean {
  const parts = text.split('/');
  return parts.length === 2 ? parts.every((part) => isHostLabel(part)) : isDomain(text);
}
