// A Gateway API match knows neither port nor caller. Both are said by where a route is and what it is attached to.
import { HttpRouteSpecParentRefs as Parent } from '../../../../imports/gateway.networking.k8s.io';
import { quote } from '../../../core/findings';
import { groupBy } from '../../../core/manifests';
import { Callee, RouteTable, Row, Service } from '../../traffic/model';
import { gatewayReference, isDnsLabel } from '../../traffic/names';
import { Report } from '../../traffic/problems';
import { isHostname } from './limits';
import { fitsGrpcRoute } from './rules';

/** Some rows of a table, and the place where they apply. */
export interface Placement {
  readonly name: string;
  readonly namespace?: string;
  readonly parents: readonly Parent[];
  readonly hostnames: readonly string[];
  readonly grpc: boolean;
  readonly rows: readonly Row[];
}

/** A route for each port, since a route can name a parent only once. The first port's has the service's plain name. */
export function onService({ name, namespace, rows }: RouteTable, { ports }: Service, report: Report): Placement[] {
  const byPort = groupBy(rows, ({ match }) => String(match.port));
  const routed = ports.filter(
    ({ port, protocol }) => byPort.has(String(port)) && protocol !== 'udp' && protocol !== 'sctp',
  );
  return routed.flatMap(({ port, protocol }, i) => {
    const own = byPort.get(String(port)) ?? [];
    const callers = [...new Set(own.flatMap(({ match }) => match.caller?.namespace ?? []))];
    if (callers.length > 0 && namespace === undefined) {
      report(
        'namespace-required',
        callers,
        "a route in a caller's namespace must name the service's, and the service has none",
        'set a namespace on the chart',
      );
    }
    const shared = { hostnames: [], grpc: protocol === 'grpc' && own.every(fitsGrpcRoute) };
    const parent = { group: '', kind: 'Service', name, port };
    return [
      {
        ...shared,
        name: i === 0 ? name : `${name}.${port}`,
        namespace,
        parents: [parent],
        rows: rowsFor(undefined, own),
      },
      // A consumer route replaces the service's own for its namespace, so it repeats the rows for everyone, pairs
      // included.
      ...callers.map((caller) => ({
        ...shared,
        name: `${name}.${namespace}.${port}`,
        namespace: caller,
        parents: [{ ...parent, namespace }],
        rows: rowsFor(caller, own),
      })),
    ];
  });
}

/** A route for each port of another app's service, in the callers' namespace. */
export function asConsumer({ name, namespace, rows }: RouteTable, service: Callee): Placement[] {
  const byPort = groupBy(rows, ({ match }) => String(match.port));
  return service.ports
    .filter(({ port }) => byPort.has(String(port)))
    .map(({ port, protocol }, i) => {
      const own = byPort.get(String(port)) ?? [];
      return {
        name: i === 0 ? name : `${name}.${port}`,
        namespace,
        parents: [{ group: '', kind: 'Service', name: service.name, namespace: service.namespace, port }],
        hostnames: [],
        grpc: protocol === 'grpc' && own.every(fitsGrpcRoute),
        rows: own,
      };
    });
}

/** At a gateway the caller is the gateway, so one in a namespace that some row names gets a route of its own. */
export function onGateways({ name, namespace, hosts, gateways, rows }: RouteTable, report: Report): Placement[] {
  const names = [...new Set(hosts.map((host) => String(host).toLowerCase()))];
  for (const host of names.filter((other) => other !== '*' && !isHostname(other.replace(/^\*\./, '')))) {
    report(
      'invalid-mesh-route',
      host,
      `Gateway API cannot route the host ${quote(host)}`,
      'use a DNS name, which may start with "*."',
    );
  }
  const parents = [
    ...new Map(
      gateways
        .map((gateway) => parentOf(gateway, report))
        .map((parent) => [`${parent.namespace ?? namespace}/${parent.name}`, parent]),
    ).values(),
  ];
  const callers = new Set(rows.map(({ match }) => match.caller?.namespace));
  const groups = groupBy(parents, (parent) =>
    callers.has(parent.namespace ?? namespace) ? (parent.namespace ?? namespace ?? '') : '',
  );
  return [...groups].map(([caller, some], i) => {
    const own = rowsFor(caller, rows);
    const grpc = own.every((row) => row.match.path?.kind === 'grpc' && fitsGrpcRoute(row));
    return {
      name: i === 0 ? name : `${name}.from.${caller || 'other.namespaces'}`,
      namespace,
      parents: some,
      hostnames: names.includes('*') ? [] : names,
      grpc,
      rows: own,
    };
  });
}

function rowsFor(namespace: string | undefined, rows: readonly Row[]): Row[] {
  return rows.filter(({ match }) => match.caller?.namespace === undefined || match.caller.namespace === namespace);
}

function parentOf(gateway: string, report: Report): Parent {
  const parts = gatewayReference(gateway).split('/');
  const [name, namespace] = parts.reverse();
  if (parts.length > 2 || !isHostname(name) || (namespace !== undefined && !isDnsLabel(namespace))) {
    report('invalid-mesh-route', gateway, `${quote(gateway)} cannot name a Gateway`, 'write it as "namespace/name"');
  }
  return { group: 'gateway.networking.k8s.io', kind: 'Gateway', namespace, name };
}
