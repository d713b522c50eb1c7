// How Istio reads a host.
import { isIP } from 'node:net';

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/i;
const DOMAIN = /^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.|$))+$/i;
const WILDCARD_LABEL = /^\*([-a-z0-9]{0,61}[a-z0-9])?$/i;
const SERVICE_HOST = /^([^.*]+)\.([^.]+)\.svc\..+$/;

/**
 * What a host means in a manifest of the given namespace: `namespace/name` for a Service's short or full name, and
 * otherwise the host itself. Any dot stops Istio from completing a name, so `web.shop` names no Service.
 */
export function resolveHost(host: string, namespace: string): string {
  const lower = host.toLowerCase();
  if (!/[.*:]/.test(lower)) return `${namespace}/${lower}`;
  const full = SERVICE_HOST.exec(lower);
  return full ? `${full[2]}/${full[1]}` : lower;
}

/** A gateway reference as `namespace/name`, or `mesh`. */
export function resolveGateway(gateway: string, namespace: string): string {
  if (gateway === 'mesh' || gateway.includes('/')) return gateway.replace(/^\.\//, () => `${namespace}/`);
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

export function isDnsLabel(text = ''): boolean {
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
