// Routes and policies on a service that another app synthesizes. That app owns the service's route and its
// DestinationRule. This one can only add a consumer route: a route in a caller's namespace, which the callers there
// obey in place of the owner's.
import { quote } from '../core/findings';
import { groupBy } from '../core/manifests';
import { Callee, describeRow, MeshConfig, RouteTable, Row } from '../routers/traffic/model';
import { serviceKey } from '../routers/traffic/names';
import { Report, ReportAt } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { dialectOf } from '../routers/traffic/renderer';
import { backendsOf } from './backends';
import { describeCaller, EVERYONE, intersect } from './callers';
import { rendererOf } from './renderers';

/** The place of a consumer route, and the construct that asks for one there. */
export type ConsumerScope = Pick<RouteTable, 'owner' | 'mesh' | 'name' | 'namespace'> & { readonly consumed: Callee };

/** Whether callers in this namespace can have a route of their own to the service. If not, it reports why. */
export function checkConsumer(
  service: Callee,
  namespace: string | undefined,
  mesh: MeshConfig,
  report: Report,
): boolean {
  const subject = `service ${quote(service.name)} belongs to another app, so it is routed in the callers' namespace`;
  const inOwnApp = 'define this in the app of the service';
  const dialect = dialectOf(rendererOf(mesh), mesh);
  if (!dialect.features.includes('source-namespace')) {
    report('unsupported-feature', service.name, `${subject}, which ${dialect.name} cannot do`, inOwnApp);
  } else if (mesh.telemetry === 'IstioWaypoint') {
    report('unsupported-feature', service.name, `${subject}, where a waypoint does not look`, inOwnApp);
  } else if (namespace === undefined) {
    report('namespace-required', service.name, `${subject}, and none is stated`, `state one, or ${inOwnApp}`);
  } else if (namespace === service.namespace) {
    const message = `${subject}, but ${quote(namespace)} is its own, where its app's route is`;
    report('invalid-mesh-route', namespace, message, inOwnApp);
  } else {
    return true;
  }
  return false;
}

/**
 * One table for each service and namespace of callers, with the rows for the traffic that no rule takes. The first
 * construct that asks for a table holds it.
 */
export function consumerTables(scopes: readonly ConsumerScope[]): RouteTable[] {
  const groups = groupBy(scopes, ({ consumed, namespace }) => `${serviceKey(consumed)} ${namespace}`);
  return [...groups.values()].map((group) => {
    const [{ owner, mesh, name, namespace, consumed: first }] = group;
    // Each reference may list only the ports that its own route or policy uses.
    const ports = groupBy(
      group.flatMap(({ consumed }) => consumed.ports.filter(({ protocol }) => layerOf(protocol))),
      ({ port }) => String(port),
    );
    const consumed = { ...first, ports: [...ports.values()].map(([port]) => port) };
    const rows = consumed.ports.map((port): Row => {
      const layer = layerOf(port.protocol) ?? 'tcp';
      return { layer, match: { port: port.port }, policy: {}, backends: backendsOf(consumed, port) };
    });
    const hosts = [{ name: consumed.name, namespace: consumed.namespace }];
    return { owner, mesh, name, namespace, consumed, hosts, gateways: [], rows };
  });
}

/** Limits each row of a consumer route to the callers in its namespace, so that no policy for others applies to it. */
export function limitToNamespace(table: RouteTable, reportAt: ReportAt): RouteTable {
  const { consumed, namespace, owner } = table;
  if (!consumed) return table;
  const rows = table.rows.flatMap((row) => {
    const stated = row.match.caller ?? EVERYONE;
    const caller = intersect(stated, { namespace });
    if (caller) return [{ ...row, match: { ...row.match, caller } }];
    reportAt(owner)(
      'invalid-source',
      stated.namespace,
      `${describeRow(row)} is for ${describeCaller(stated)}, but a route to another app's service applies only ` +
        `in its own namespace, ${quote(namespace)}`,
      'give those callers a route in their namespace',
    );
    return [];
  });
  return { ...table, rows };
}

/** Only a service's own app knows the weights of its versions. A row to all of its pods would pass them by. */
export function checkVersions({ consumed, rows }: RouteTable, report: Report): void {
  if (!consumed || consumed.versions.length === 0) return;
  const isSplit = (number: number) => consumed.ports.some(({ port, role }) => port === number && role === 'split');
  const toAllPods = rows
    .filter(({ rule }) => !rule)
    .flatMap(({ backends }) => backends)
    .find(({ service, port, version }) => serviceKey(service) === serviceKey(consumed) && isSplit(port) && !version);
  if (!toAllPods) return;
  report(
    'invalid-backend',
    consumed.name,
    `some traffic to port ${toAllPods.port} of ${quote(consumed.name)} would reach all of its versions alike, ` +
      'since only its own app knows their weights',
    'name the versions in a last rule without conditions, or in a shift for the whole namespace',
  );
}
