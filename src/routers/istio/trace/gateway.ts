import { quote } from '../../../core/findings';
import { Entry, Field } from '../../../core/manifests';
import { refTo, textMap } from '../../../trace/fields';
import { closest, fit } from '../../../trace/hosts';
import { Arrival, Call, Skip, Trace } from '../../../trace/model';
import { namespaceOf } from '../../../trace/services';
import { isDelivered, rowsOf, walk } from './http';
import { isCatchAll } from './match';
import { narrowestFirst, scopeFor } from './names';
import { connect } from './opaque';
import { hostsOf, layerOf, Registry } from './registry';

/** A Gateway that is not among the manifests is taken to serve every host on this port. */
export function throughGateway(call: Call, id: string, registry: Registry): Trace {
  const gateway = registry.gateway(id);
  const all = gateway?.spec.at('servers').items ?? [];
  const portOf = (server: Field) => Number(server.at('port', 'number').value);
  const port = call.port ?? (all.length === 0 || all.some((server) => portOf(server) === 80) ? 80 : portOf(all[0]));
  const servers = all.filter((server) => portOf(server) === port && fit(offeredBy(server), call.host) > 0);
  if (gateway && servers.length === 0) {
    const status = all.some((server) => portOf(server) === port && protocolOf(server) === 'http') ? 404 : undefined;
    return {
      outcome: 'no-route',
      reason: `the gateway serves no ${quote(call.host)} on port ${port}`,
      status,
      skipped: [],
      destinations: [],
    };
  }

  const [server] = closest(servers, (candidate) => fit(offeredBy(candidate), call.host));
  const secure = server ? server.at('port', 'protocol').text?.toUpperCase() === 'HTTPS' : port === 443;
  const labels = { ...(gateway && textMap(gateway.spec.at('selector'))), ...call.labels };
  const arrival: Arrival = {
    ...call,
    port,
    labels,
    scheme: secure ? 'https' : 'http',
    protocol: server ? protocolOf(server) : call.protocol,
  };
  if (!secure && server?.at('tls', 'httpsRedirect').value === true) {
    const location = `https://${call.authority}${call.path}${call.query}`;
    return {
      outcome: 'redirect',
      reason: 'the gateway redirects to HTTPS',
      status: 301,
      location,
      skipped: [],
      destinations: [],
    };
  }

  // A route is served under the narrower of its own host and the server's.
  const fitOf = (entry: Entry) => {
    const own = fit(hostsOf(entry), call.host);
    const offered = gateway
      ? fit(
          servers.flatMap((each) => offeredBy(each, namespaceOf(entry))),
          call.host,
        )
      : 1;
    return own && offered && Math.max(own, offered);
  };
  const claims = registry.boundTo(id).filter((entry) => fitOf(entry) > 0);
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
    arrival.protocol === 'http' ? request(visible, fitOf, arrival, registry) : connect(visible, arrival, registry);
  const reason = visible.length === 0 ? `no VirtualService binds ${quote(call.host)} to the gateway` : routed.reason;
  return { ...routed, reason, skipped: [...hidden, ...routed.skipped] };
}

/** A gateway joins the routes of all VirtualServices for a host, and moves their catch-alls to the end. */
function request(
  virtualServices: readonly Entry[],
  fitOf: (entry: Entry) => number,
  call: Arrival,
  registry: Registry,
): Trace {
  const tables = virtualServices.map((entry) => ({ entry, rows: rowsOf(entry, call, registry) }));
  const serving = closest(
    tables.filter(({ rows }) => rows.some(isDelivered)),
    ({ entry }) => fitOf(entry),
  );
  const rows = (serving.length > 0 ? serving : tables).flatMap((table) => table.rows);
  const last = rows.filter((row) => isDelivered(row) && isCatchAll(row.match));
  return walk([...rows.filter((row) => !last.includes(row)), ...last], call, registry);
}

/** A server's hosts; given a namespace, those that its routes may use. */
function offeredBy(server: Field, namespace?: string): string[] {
  return server.at('hosts').texts.flatMap((text) => {
    const [host, scope = '*'] = text.split('/').reverse();
    return namespace === undefined || scope === '*' || (scope === '.' ? namespaceOf(server.entry) : scope) === namespace
      ? host
      : [];
  });
}

function protocolOf(server: Field): Call['protocol'] {
  const protocol = server.at('port', 'protocol').text?.toUpperCase() ?? '';
  if (server.at('tls', 'mode').text?.endsWith('PASSTHROUGH')) return 'tls';
  return protocol === 'HTTPS' || layerOf(protocol, 0) === 'http' ? 'http' : 'tcp';
}
