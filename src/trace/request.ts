// Checks the request that a user asks about, and puts it in the form in which a proxy's rules see it.
import { TOKEN } from '../core/headers';
import type { Layer } from '../routers/common/route';
import { refuseRequest } from '../routers/common/trace/call';
import type { Call, Canary, Headers } from '../routers/common/trace/model';

export interface Request {
  /** The Host header, or the server name of a TLS connection. It may end in a port. */
  readonly host: string;
  readonly port?: number;
  /** What the caller speaks. A port that declares its protocol overrules this. */
  readonly protocol?: Layer;
  readonly method?: string;
  /** With its query. */
  readonly path?: string;
  readonly headers?: Headers;
  /** As "namespace/name". Without one, the request leaves through a sidecar. */
  readonly gateway?: string;
  /** Of the pod whose proxy routes the request: the caller's, or the gateway's. */
  readonly namespace?: string;
  readonly labels?: Headers;
  /** The service or worker in mid-release whose canary pod, or whose stable pod, is the caller. */
  readonly fromCanary?: string;
  readonly fromStable?: string;
  /** The percentages of canaries in mid-release, by the "name" or "namespace/name" of their service. */
  readonly canaryWeights?: Readonly<Record<string, number>>;
}

export function callOf(request: Request, canaries: readonly Canary[]): Call {
  const { host: authority, gateway, method = 'GET', path: target = '/', protocol = 'http', labels = {} } = request;
  const [, host, hostPort] =
    /^([^\s/:]+|\[[\da-f:]+\])(?::(\d+))?$/i.exec(authority) ??
    refuseRequest('host', authority, 'give a name such as "web.shop", with no scheme or path');
  const port = request.port ?? (hostPort === undefined ? undefined : Number(hostPort));
  if (port !== undefined && !(Number.isInteger(port) && port >= 1 && port <= 65535)) {
    refuseRequest('port', port, 'use a whole number from 1 to 65535');
  }
  if (!TOKEN.test(method)) refuseRequest('method', method, 'give one word such as "GET"');
  if (!/^\/[!-~]*$/.test(target)) {
    refuseRequest('path', target, 'start it with "/", and percent-encode spaces and all that is not ASCII');
  }
  if (gateway !== undefined && !/^[^/]+\/[^/]+$/.test(gateway)) {
    refuseRequest('gateway', gateway, 'write it as "namespace/name"');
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
    canaries,
  };
}

function headersOf({ headers = {} }: Request): Map<string, string> {
  const all = new Map<string, string>();
  for (const [name, value] of Object.entries(headers)) {
    const key = name.toLowerCase();
    if (!TOKEN.test(name) || key === 'host') {
      refuseRequest('header', name, 'use a plain name; the host, method and path have options of their own');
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
