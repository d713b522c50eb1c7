// Host names: which Service one stands for, how wildcards cover them, and which are well formed.
import { isIP } from 'node:net';

export const CLUSTER_DOMAIN = 'cluster.local';

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/i;
const DOMAIN = /^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.|$))+$/i;
const WILDCARD_LABEL = /^\*([-a-z0-9]{0,61}[a-z0-9])?$/i;
const FULL_NAME = /^([^.*]+)\.([^.]+)\.svc\.(.+)$/;

export interface ServiceName {
  readonly name: string;
  /** Unset for a short name, which is in the namespace of the manifest that holds it. */
  readonly namespace?: string;
  readonly clusterDomain?: string;
}

/**
 * The Service that a host in a manifest names, by its short or its full name. Any dot stops Istio from completing a
 * name, so `web.shop` names none.
 */
export function serviceNamedBy(host: string): ServiceName | undefined {
  const lower = host.toLowerCase();
  if (!/[.*:]/.test(lower)) return { name: lower };
  const full = FULL_NAME.exec(lower);
  return full ? { name: full[1], namespace: full[2], clusterDomain: full[3] } : undefined;
}

/** What a host means in a manifest of this namespace: `namespace/name` for a Service, and otherwise the host itself. */
export function resolveHost(host: string, namespace: string): string {
  const service = serviceNamedBy(host);
  return service ? `${service.namespace ?? namespace}/${service.name}` : host.toLowerCase();
}

/** A Service's full name. */
export function serviceHost(name: string, namespace: string, clusterDomain = CLUSTER_DOMAIN): string {
  return `${name}.${namespace}.svc.${clusterDomain}`;
}

/** A host in a manifest of this namespace, with a short name written in full. */
export function expandHost(host: string, namespace: string, clusterDomain = CLUSTER_DOMAIN): string {
  const service = serviceNamedBy(host);
  return service && !service.namespace ? serviceHost(host, namespace, clusterDomain) : host;
}

/** An Istio gateway reference as `namespace/name`, or `mesh`. */
export function resolveGateway(gateway: string, namespace: string): string {
  if (gateway.startsWith('./')) return `${namespace}/${gateway.slice(2)}`;
  if (gateway === 'mesh' || gateway.includes('/')) return gateway;
  const [name, home = namespace] = gateway.split('.');
  return `${home}/${name}`;
}

/** Whether every name that `narrow` stands for is one that `wide` stands for. */
export function hostCovers(wide: string, narrow: string): boolean {
  return wide === narrow || (wide.startsWith('*') && narrow.endsWith(wide.slice(1)));
}

export function hostsOverlap(a: string, b: string): boolean {
  return hostCovers(a, b) || hostCovers(b, a);
}

/** How closely the best of the patterns fits a host: 0 if none does, and an exact name beats every wildcard. */
export function hostFit(patterns: readonly string[], host: string): number {
  const fitting = patterns.map((pattern) => pattern.toLowerCase()).filter((pattern) => hostCovers(pattern, host));
  return Math.max(0, ...fitting.map((pattern) => (pattern === host ? Number.MAX_SAFE_INTEGER : pattern.length)));
}

/** The items that share the best fit, if any fits at all. */
export function bestFitting<T>(items: readonly T[], fitOf: (item: T) => number): T[] {
  const best = items.reduce((most, item) => Math.max(most, fitOf(item)), 0);
  return best === 0 ? [] : items.filter((item) => fitOf(item) === best);
}

/** One label of a host, in either case, as Istio takes it. The names of Kubernetes objects must be in lower case. */
export function isHostLabel(text = ''): boolean {
  return LABEL.test(text);
}

export function isDomain(text = ''): boolean {
  return text.length <= 255 && DOMAIN.test(text) && !/(^|\.)\d+$/.test(text);
}

/** A domain whose first label may start with `*`. */
export function isWildcardDomain(text = ''): boolean {
  const [, first = '', rest = ''] = /^([^.]*)\.?(.*)$/s.exec(text) ?? [];
  return text.length <= 255 && (LABEL.test(first) || WILDCARD_LABEL.test(first)) && (rest === '' || isDomain(rest));
}

export function isSubnet(text = ''): boolean {
  const [, address = '', bits = '0'] = /^([^/]+)(?:\/(0|[1-9]\d*))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}
