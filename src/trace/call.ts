import { quote } from '../core/findings';
import { TOKEN } from '../core/headers';
import { Call, Request } from './model';

export const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };

export function callOf(request: Request, canaryWeight: Call['canaryWeight']): Call {
  const { host: authority, gateway, method = 'GET', path: target = '/', protocol = 'http', labels = {} } = request;
  const [, host, hostPort] =
    /^([^\s/:]+|\[[\da-f:]+\])(?::(\d+))?$/i.exec(authority) ??
    refuse('host', authority, 'give a name such as "web.shop", with no scheme or path');
  const port = request.port ?? (hostPort === undefined ? undefined : Number(hostPort));
  if (port !== undefined && !(Number.isInteger(port) && port >= 1 && port <= 65535)) {
    refuse('port', port, 'use a whole number from 1 to 65535');
  }
  if (!TOKEN.test(method)) refuse('method', method, 'give one word such as "GET"');
  if (!/^\/[!-~]*$/.test(target)) {
    refuse('path', target, 'start it with "/", and percent-encode spaces and all that is not ASCII');
  }
  if (gateway !== undefined && !/^[^/]+\/[^/]+$/.test(gateway)) {
    refuse('gateway', gateway, 'write it as "namespace/name"');
  }

  const [, path, query] = /^([^?#]*)([^#]*)/.exec(target) ?? [];
  const namespace = request.namespace ?? gateway?.split('/')[0] ?? 'default';
  return {
    host: host.toLowerCase(),
    authority,
    port,
    protocol,
    method,
    path: normalize(path),
    query,
    headers: headersOf(request),
    gateway,
    namespace,
    labels,
    canaryWeight,
  };
}

/** The port that a call is for, given those of its service. */
export function dialledPort({ host, port }: Call, ports: readonly number[]): number {
  if (port !== undefined || ports.length === 1) return port ?? ports[0];
  return ports.length === 0 || ports.includes(80)
    ? 80
    : refuse('host', host, `say which of its ports is meant: ${ports.join(', ')}`);
}

/** The first value of a query parameter. Proxies compare it as it was sent, without decoding. */
export function queryValue({ query }: Call, name: string): string | undefined {
  return query
    .slice(1)
    .split('&')
    .find((pair) => pair.split('=')[0] === name)
    ?.slice(name.length + 1);
}

export function isPreflight({ method, headers }: Call): boolean {
  return method === 'OPTIONS' && Boolean(headers.get('origin') && headers.get('access-control-request-method'));
}

function headersOf({ headers = {} }: Request): Map<string, string> {
  const all = new Map<string, string>();
  for (const [name, value] of Object.entries(headers)) {
    const key = name.toLowerCase();
    if (!TOKEN.test(name) || key === 'host') {
      refuse('header', name, 'use a plain name; the host, method and path have options of their own');
    }
    all.set(key, all.has(key) ? `${all.get(key)},${value.trim()}` : value.trim());
  }
  return all;
}

/** RFC 3986 as Envoy applies it. Double slashes and an encoded slash stay. */
function normalize(path: string): string {
  const segments = path
    .replace(/%[\da-f]{2}/gi, (escape) => {
      const character = String.fromCharCode(parseInt(escape.slice(1), 16));
      return /[-.~\w]/.test(character) ? character : escape;
    })
    .replace(/["<>^`{|}]/g, encodeURIComponent)
    .split(/[/\\]/)
    .slice(1);
  const kept: string[] = [];
  segments.forEach((segment, i) => {
    if (segment === '..') kept.pop();
    if (segment !== '.' && segment !== '..') kept.push(segment);
    else if (i === segments.length - 1) kept.push('');
  });
  return `/${kept.join('/')}`;
}

/** The request is at fault, not the manifests. */
export class UntraceableRequest extends Error {}

export function refuse(what: string, value: unknown, fix: string): never {
  throw new UntraceableRequest(`cannot trace a request with the ${what} ${quote(value)}; ${fix}`);
}
