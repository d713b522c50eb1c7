// A call that enters by one of Istio's Gateways: the server that takes it, and the VirtualServices that it serves.
import { quote } from '../../../core/findings';
import { bestFitting, hostFit } from '../../../core/hosts';
import type { Entry, Field } from '../../../core/manifests';
import type { Layer } from '../../common/route';
import type { Arrival, Call, Trace } from '../../common/trace/model';
import { isOfferedTo, offersOf } from '../gateways';
import { GATEWAY } from '../kinds';
import { narrowestFirst } from '../visibility';
import { isCatchAll, isDelivered, rowsOf, throughTable } from './http';
import { connect } from './opaque';
import { layerOfPort, type Registry, skippedAsHidden } from './registry';

/** A Gateway that is not among the manifests is taken to serve every host on this port. */
export function throughGateway(call: Call, id: string, registry: Registry): Trace {
  const [namespace, name] = id.split('/');
  const gateway = registry.manifests.find(GATEWAY, namespace, name);
  const all = gateway?.spec.at('servers').items ?? [];
  const ports = all.map(portOf);
  const port = call.port ?? (ports.length === 0 || ports.includes(80) ? 80 : ports[0]);
  const servers = all.filter((each) => portOf(each) === port);
  const server = bestFitting(servers, (each) => serverFit([each], call.host)).at(0);
  if (gateway && !server) {
    const reason = `the gateway serves no ${quote(call.host)} on port ${port}`;
    const status = servers.some((each) => layerOfServer(each) === 'http') ? 404 : undefined;
    return { outcome: 'no-route', reason, status, skipped: [], destinations: [] };
  }

  const secure = server ? protocolOf(server) === 'HTTPS' : port === 443;
  if (!secure && server?.at('tls', 'httpsRedirect').value === true) return redirectToHttps(call);
  const arrival: Arrival = {
    ...call,
    port,
    labels: { ...gateway?.spec.at('selector').textMap, ...call.labels },
    scheme: secure ? 'https' : 'http',
    protocol: server ? layerOfServer(server) : call.protocol,
  };

  // A route is served under the narrower of its own host and the server's.
  const fitOf = (entry: Entry): number => {
    const own = hostFit(registry.hostsOf(entry), call.host);
    const offered = gateway ? serverFit(servers, call.host, entry.namespace) : 1;
    return own && offered && Math.max(own, offered);
  };
  const forHost = registry.boundTo(id).filter((entry) => fitOf(entry) > 0);
  const visible = narrowestFirst(forHost, call.namespace);
  const routed =
    arrival.protocol === 'http' ? routeRequest(visible, fitOf, arrival, registry) : connect(visible, arrival, registry);
  const reason = visible.length === 0 ? `no VirtualService binds ${quote(call.host)} to the gateway` : routed.reason;
  return { ...routed, reason, skipped: [...skippedAsHidden(forHost, call.namespace), ...routed.skipped] };
}

/** A gateway joins the routes of all VirtualServices for a host, and moves their catch-alls to the end. */
function routeRequest(
  virtualServices: readonly Entry[],
  fitOf: (entry: Entry) => number,
  call: Arrival,
  registry: Registry,
): Trace {
  const tables = virtualServices.map((entry) => ({ entry, rows: rowsOf(entry, call, registry) }));
  const delivered = tables.filter(({ rows }) => rows.some(isDelivered));
  const serving = bestFitting(delivered, ({ entry }) => fitOf(entry));
  const rows = (serving.length > 0 ? serving : tables).flatMap((table) => table.rows);
  const catchAlls = rows.filter((row) => isDelivered(row) && isCatchAll(row.match));
  return throughTable([...rows.filter((row) => !catchAlls.includes(row)), ...catchAlls], call, registry);
}

function redirectToHttps({ authority, path, query }: Call): Trace {
  const reason = 'the gateway redirects to HTTPS';
  const location = `https://${authority}${path}${query}`;
  return { outcome: 'redirect', reason, status: 301, location, skipped: [], destinations: [] };
}

/** How closely some servers' hosts fit a host. Given a namespace, only those count that its routes may use. */
function serverFit(servers: readonly Field[], host: string, namespace?: string): number {
  const offers = servers.flatMap(offersOf).filter((offer) => !namespace || isOfferedTo(offer, namespace));
  const hosts = offers.map((offer) => offer.host);
  return hostFit(hosts, host);
}

const portOf = (server: Field): number => Number(server.at('port', 'number').asText);

const protocolOf = (server: Field): string => server.at('port', 'protocol').asText.toUpperCase();

function layerOfServer(server: Field): Layer {
  if (server.at('tls', 'mode').asText.endsWith('PASSTHROUGH')) return 'tls';
  const protocol = protocolOf(server);
  return protocol === 'HTTPS' || layerOfPort(protocol, 0) === 'http' ? 'http' : 'tcp';
}
