import { Entry } from '../../../core/manifests';
import { dialledPort } from '../../../trace/call';
import { refTo } from '../../../trace/fields';
import { closest, fit } from '../../../trace/hosts';
import { Arrival, Call, Skip, Trace } from '../../../trace/model';
import { DOMAIN, searchPath } from '../../../trace/services';
import { DEFAULT_RETRIES } from './action';
import { clusterOf } from './destination';
import { isDelivered, rowsOf, walk } from './http';
import { MESH, narrowestFirst, scopeFor } from './names';
import { connect } from './opaque';
import { hostsOf, Registry, Service } from './registry';

export function throughSidecar(call: Call, registry: Registry): Trace {
  const bound = registry.boundTo(MESH);
  const { host, service } = dialled(call, bound, registry);
  const port = dialledPort(call, service?.ports.map(({ number }) => number) ?? []);
  const listed = service?.ports.find(({ number }) => number === port);
  // A Service that is not among the manifests is taken to exist, with this port.
  const served = service ? listed !== undefined : host.endsWith(DOMAIN);
  const arrival: Arrival = { ...call, host, port, scheme: 'http', protocol: listed?.layer ?? call.protocol };

  const claims = bound.filter((entry) => fit(hostsOf(entry), host) > 0);
  const visible = narrowestFirst(claims, call.namespace);
  const hidden = claims
    .filter((entry) => !scopeFor(entry, call.namespace))
    .map(
      ({ spec }): Skip => ({
        rule: refTo(spec.at('exportTo')),
        reason: `it is not exported to the namespace "${call.namespace}"`,
      }),
    );
  const routed =
    arrival.protocol === 'http'
      ? request(
          visible.filter((entry) => served || listensOn(port, entry, registry)),
          arrival,
          registry,
        )
      : connect(served ? visible : [], arrival, registry);
  const skipped = [...hidden, ...routed.skipped];
  if (routed.rule || routed.status) return { ...routed, skipped };

  if (!served) {
    const reason = service
      ? `${host} has no port ${port}`
      : `no Service or ServiceEntry names ${host}, and no rule applies on port ${port}`;
    return { outcome: 'passthrough', reason, skipped, destinations: [] };
  }
  const headers = Object.fromEntries(call.headers);
  const http = arrival.protocol === 'http' && {
    authority: call.authority,
    path: call.path + call.query,
    headers,
    retries: DEFAULT_RETRIES,
  };
  return {
    outcome: 'forward',
    reason: `no ${arrival.protocol.toUpperCase()} rule applies to this caller and port, so the service's own endpoints get it`,
    skipped,
    destinations: [
      { ...clusterOf(host, port, undefined, arrival, registry), ...(http && { headers, responseHeaders: {} }) },
    ],
    ...http,
  };
}

function dialled(
  { host, namespace }: Call,
  bound: readonly Entry[],
  registry: Registry,
): { host: string; service?: Service } {
  const names = searchPath(host, namespace);
  const known =
    names.find((name) => registry.service(name)) ??
    names.find((name) => bound.some((entry) => hostsOf(entry).includes(name)));
  return { host: known ?? names[0], service: registry.service(known ?? names[0]) };
}

/**
 * A host that is no service is routed on port 80, and on the HTTP ports of the services that share its VirtualService.
 */
function listensOn(port: number, virtualService: Entry, registry: Registry): boolean {
  return (
    port === 80 ||
    hostsOf(virtualService).some((host) =>
      registry.service(host)?.ports.some(({ number, layer = 'http' }) => number === port && layer === 'http'),
    )
  );
}

/** A sidecar does not merge: the first VirtualService that has any route for it takes the host. */
function request(virtualServices: readonly Entry[], call: Arrival, registry: Registry): Trace {
  const tables = virtualServices.map((entry) => ({ entry, rows: rowsOf(entry, call, registry) }));
  const [winner] = closest(
    tables.filter(({ rows }) => rows.some(isDelivered)),
    ({ entry }) => fit(hostsOf(entry), call.host),
  );
  const idle = tables
    .slice(0, winner && tables.indexOf(winner))
    .flatMap(({ rows }) => (rows.some(isDelivered) ? [] : rows));
  const trace = walk([...idle, ...(winner?.rows ?? [])], call, registry);
  return winner ? trace : { ...trace, status: undefined };
}
