import { SERVICE } from '../core/kinds';
import { cached, Entry, ManifestSet } from '../core/manifests';
import { proxiedPorts, ServicePort } from '../rules/views/services';

export const DOMAIN = '.svc.cluster.local';

export const namespaceOf = (entry: Entry): string => entry.namespace || 'default';

export const hostOf = (service: string, namespace: string): string => `${service}.${namespace}${DOMAIN}`;

/** The full names that a pod's DNS would try for a name, in order. */
export function searchPath(host: string, namespace: string): string[] {
  if (host.endsWith('.')) return [host.slice(0, -1)];
  return [host, hostOf(host, namespace), `${host}${DOMAIN}`, `${host}.cluster.local`];
}

/**
 * The proxied ports of each Service, by its full name. One that is not here is taken to exist, with the port that is
 * asked for.
 */
export const servicePorts = cached(
  (manifests: ManifestSet) =>
    new Map<string, ServicePort[]>(
      manifests.all(SERVICE).map((entry) => [hostOf(entry.name, namespaceOf(entry)), proxiedPorts(entry)]),
    ),
);

export const lacksPort = (host: string, port: number, manifests: ManifestSet): boolean =>
  servicePorts(manifests)
    .get(host)
    ?.every((known) => known.port !== port) ?? false;

/** The full name that a pod reaches, among the Services and the hosts that have routes. */
export function resolve(
  host: string,
  namespace: string,
  routed: ReadonlyMap<string, unknown>,
  manifests: ManifestSet,
): string | undefined {
  return searchPath(host, namespace).find((name) => routed.has(name) || servicePorts(manifests).has(name));
}
