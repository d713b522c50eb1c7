// A call that leaves a pod through its sidecar.
import { bestFitting, hostFit } from '../../../core/hosts';
import type { Entry } from '../../../core/manifests';
import { dialledPort } from '../../common/trace/call';
import type { Arrival, Call, Skip, Trace } from '../../common/trace/model';
import { MESH } from '../parse';
import { narrowestFirst } from '../visibility';
import { DEFAULT_RETRIES } from './action';
import { clusterOf } from './destination';
import { isDelivered, rowsOf, throughTable } from './http';
import { connect } from './opaque';
import { type Registry, skippedAsHidden } from './registry';

export function throughSidecar(call: Call, registry: Registry): Trace {
  const bound = registry.boundTo(MESH);
  const host = dialledHost(call, bound, registry);
  const known = registry.find(host);
  const port = dialledPort(call, known?.ports.map(({ number }) => number) ?? []);
  const listed = known?.ports.find(({ number }) => number === port);
  // A Service that is not among the manifests is taken to exist, with this port.
  const served = known ? listed !== undefined : registry.directory.serviceAt(host) !== undefined;
  const arrival: Arrival = { ...call, host, port, scheme: 'http', protocol: listed?.layer ?? call.protocol };

  const forHost = bound.filter((entry) => hostFit(registry.hostsOf(entry), host) > 0);
  const isHttp = arrival.protocol === 'http';
  const applying = narrowestFirst(forHost, call.namespace).filter(
    (entry) => served || (isHttp && listensOn(port, entry, registry)),
  );
  const routed = isHttp ? routeRequest(applying, arrival, registry) : connect(applying, arrival, registry);
  const skipped = [...skippedAsHidden(forHost, call.namespace), ...routed.skipped];
  if (routed.rule || routed.status) return { ...routed, skipped };
  if (served) return defaultRoute(arrival, skipped, registry);

  const reason = known
    ? `${host} has no port ${port}`
    : `no Service or ServiceEntry names ${host}, and no rule applies on port ${port}`;
  return { outcome: 'passthrough', reason, skipped, destinations: [] };
}

/** The full name that the pod's DNS finds among the known hosts, or else among those that have a route. */
function dialledHost({ host, namespace }: Call, bound: readonly Entry[], registry: Registry): string {
  const names = registry.directory.searchPath(host, namespace);
  const isRouted = (name: string): boolean => bound.some((entry) => registry.hostsOf(entry).includes(name));
  return names.find((name) => registry.find(name)) ?? names.find(isRouted) ?? names[0];
}

/** A host that is no service is routed on port 80, and on the HTTP ports of the services in its VirtualService. */
function listensOn(port: number, virtualService: Entry, registry: Registry): boolean {
  const ports = registry.hostsOf(virtualService).flatMap((host) => registry.find(host)?.ports ?? []);
  return port === 80 || ports.some(({ number, layer = 'http' }) => number === port && layer === 'http');
}

/** A sidecar does not merge: the first VirtualService that has any route for it takes the host. */
function routeRequest(virtualServices: readonly Entry[], call: Arrival, registry: Registry): Trace {
  const tables = virtualServices.map((entry) => ({ entry, rows: rowsOf(entry, call, registry) }));
  const delivered = tables.filter(({ rows }) => rows.some(isDelivered));
  const winner = bestFitting(delivered, ({ entry }) => hostFit(registry.hostsOf(entry), call.host)).at(0);
  // The earlier tables that hold nothing for this proxy are shown too, each row with its reason.
  const withheld = tables.slice(0, winner && tables.indexOf(winner)).filter((table) => !delivered.includes(table));
  const trace = throughTable([...withheld.flatMap(({ rows }) => rows), ...(winner?.rows ?? [])], call, registry);
  return winner ? trace : { ...trace, status: undefined };
}

function defaultRoute(call: Arrival, skipped: readonly Skip[], registry: Registry): Trace {
  const protocol = call.protocol.toUpperCase();
  const reason = `no ${protocol} rule applies to this caller and port, so the service's own endpoints get it`;
  const destination = clusterOf(call.host, call.port, undefined, call, registry);
  if (call.protocol !== 'http') return { outcome: 'forward', reason, skipped, destinations: [destination] };
  const headers = Object.fromEntries(call.headers);
  return {
    outcome: 'forward',
    reason,
    skipped,
    destinations: [{ ...destination, headers, responseHeaders: {} }],
    authority: call.authority,
    path: call.path + call.query,
    headers,
    retries: DEFAULT_RETRIES,
  };
}
