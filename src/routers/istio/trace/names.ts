import { resolveGateway } from '../../../core/hosts';
import { audienceOf, isVisibleIn } from '../visibility';
import { Entry } from '../../../core/manifests';
import { hostOf, namespaceOf } from '../../../trace/services';

export const MESH = 'mesh';
export const ROOT_NAMESPACE = 'istio-system';

/** Istio expands only a name without a dot, and in the namespace of the object that holds it. */
export function fullHost(host: string, holder: Entry): string {
  return host === '*' || host.includes('.') ? host : hostOf(host, namespaceOf(holder));
}

export const fullGateway = (gateway: string, holder: Entry): string => resolveGateway(gateway, namespaceOf(holder));

const SCOPES = ['private', 'named', 'public'] as const;

/** How an object is exported to a namespace, if it is. */
export function scopeFor(entry: Entry, namespace: string): (typeof SCOPES)[number] | undefined {
  const audience = audienceOf(entry.spec.at('exportTo').texts, namespaceOf(entry));
  if (!isVisibleIn(audience, namespace)) return undefined;
  if (audience.includes('*')) return 'public';
  return namespace === namespaceOf(entry) ? 'private' : 'named';
}

export function narrowestFirst(entries: readonly Entry[], namespace: string): Entry[] {
  return SCOPES.flatMap((scope) => entries.filter((entry) => scopeFor(entry, namespace) === scope));
}

/** Objects that were never applied count as created in one second, after all others. */
export function oldestFirst(entries: readonly Entry[]): Entry[] {
  const key = (entry: Entry) =>
    `${entry.root.at('metadata', 'creationTimestamp').text ?? '~'} ${entry.name} ${namespaceOf(entry)}`;
  return entries
    .map((entry) => ({ entry, key: key(entry) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ entry }) => entry);
}
