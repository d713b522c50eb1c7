// Which proxies see an object, by its `exportTo`, and which of several objects Istio prefers.
import type { Entry } from '../../core/manifests';

/** A DestinationRule in it applies to the whole mesh. */
export const ROOT_NAMESPACE = 'istio-system';

/** The namespaces whose proxies see the object; `*` is all of them. A list of names does not imply its own. */
export function exportedTo({ spec, namespace }: Entry): string[] {
  const names = spec.at('exportTo').texts;
  return names.length > 0 ? names.map((name) => (name === '.' ? namespace : name)) : ['*'];
}

export function isVisibleIn(entry: Entry, namespace: string): boolean {
  return exportedTo(entry).some((name) => name === '*' || name === namespace);
}

/** Whether these are two objects, and some proxy sees both. */
export function shareProxies(a: Entry, b: Entry): boolean {
  return a !== b && exportedTo(a).some((name) => name === '*' || isVisibleIn(b, name));
}

const SCOPES = ['private', 'named', 'public'] as const;

/** How an object is exported to a namespace, if it is. */
export function scopeFor(entry: Entry, namespace: string): (typeof SCOPES)[number] | undefined {
  if (!isVisibleIn(entry, namespace)) return undefined;
  if (exportedTo(entry).includes('*')) return 'public';
  return namespace === entry.namespace ? 'private' : 'named';
}

/** The objects that a namespace sees, in the order in which Istio prefers them. */
export function narrowestFirst(entries: readonly Entry[], namespace: string): Entry[] {
  return SCOPES.flatMap((scope) => entries.filter((entry) => scopeFor(entry, namespace) === scope));
}

/** Objects that were never applied count as created in one second, after all others. */
export function oldestFirst(entries: readonly Entry[]): Entry[] {
  const ageKey = ({ root, name, namespace }: Entry): string =>
    `${root.at('metadata', 'creationTimestamp').text ?? '~'} ${name} ${namespace}`;
  return entries.toSorted((a, b) => (ageKey(a) < ageKey(b) ? -1 : 1));
}
