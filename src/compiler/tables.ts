// A service's route tables, one for its own name and one for its further hosts, and the subsets that tables use.
import { quote } from '../core/findings';
import { groupBy } from '../core/manifests';
import { destinationsOf, isSet, Port, RequestPolicy, RouteTable, Row, Service, Subset } from '../routers/traffic/model';
import { hostsRouteName, serviceKey, subsetName } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { backendsOf } from './backends';
import { ServiceIntent } from './intent';

/**
 * `needsRow` says whether a per-source policy or a route applies to a port, which then needs a row for all other
 * traffic.
 */
export function tablesOf(
  service: Service,
  intent: ServiceIntent,
  needsRow: (port: number) => boolean,
  report: Report,
): RouteTable[] {
  const { owner, mesh, name, namespace, ports } = service;
  const { requestPolicy, hosts, gateways } = intent;
  if (isSet(requestPolicy) && ports.length > 0 && !ports.some(takesRequestPolicy)) {
    report(
      'ignored-setting',
      requestPolicy,
      'timeout and retries have no effect, because the service has no HTTP or gRPC port',
      'leave them out',
    );
  }

  // Every row names its port, so a port without a row keeps the mesh's default route to the Service.
  const rows = ports.flatMap((port) =>
    rowsTo(service, port, requestPolicy, { port: port.port }).filter(
      (row) => differsFromDefault(row) || needsRow(port.port),
    ),
  );
  const entry = entryPort(service, intent, report);
  const tables: RouteTable[] = [
    { owner, mesh, namespace, name, hosts: [{ name, namespace }], gateways: [], rows },
    // At a gateway, the port that a match sees is the gateway's own, so this row names none.
    {
      owner,
      mesh,
      namespace,
      name: hostsRouteName(name),
      hosts,
      gateways,
      rows: entry ? rowsTo(service, entry, requestPolicy, {}) : [],
    },
  ];
  return tables.filter((table) => table.rows.length > 0);
}

function rowsTo(service: Service, port: Port, policy: RequestPolicy, match: Row['match']): Row[] {
  const layer = layerOf(port.protocol);
  return layer
    ? [{ layer, match, policy: takesRequestPolicy(port) ? policy : {}, backends: backendsOf(service, port) }]
    : [];
}

function takesRequestPolicy({ protocol, role }: Port): boolean {
  return layerOf(protocol) === 'http' && role !== 'metrics';
}

function differsFromDefault({ policy, backends }: Row): boolean {
  return isSet(policy) || backends.some(({ canary, version }) => canary ?? version);
}

function entryPort(
  { ports }: Service,
  { hosts, gateways, gatewayPort }: ServiceIntent,
  report: Report,
): Port | undefined {
  if (hosts.length === 0) {
    if (gateways.some((gateway) => gateway !== 'mesh') || gatewayPort !== undefined) {
      report(
        'ignored-setting',
        gatewayPort ?? gateways,
        'gateways and gatewayPort have no effect without hosts',
        'list the hosts that the gateway serves',
      );
    }
    return undefined;
  }
  const routable = ports.filter(({ protocol }) => layerOf(protocol));
  const split = routable.filter(({ role }) => role === 'split');
  const candidates = gatewayPort === undefined ? split : routable.filter(({ port }) => port === gatewayPort);
  const fix = `set gatewayPort to one of ${routable.map(({ port, name }) => `${port} (${name})`).join(', ')}`;
  if (gatewayPort !== undefined && candidates.length === 0) {
    report(
      'invalid-port',
      gatewayPort,
      `gatewayPort is ${quote(gatewayPort)}, which is no TCP port of the service`,
      fix,
    );
  } else if (candidates.length !== 1 && ports.length > 0) {
    report(
      'ambiguous-gateway-port',
      hosts,
      `the hosts lead to one port, but the service has ${split.length} split ports`,
      fix,
    );
  }
  return candidates[0] ?? routable[0];
}

/**
 * A service has a subset for each of its versions, and for each mix of version, cluster and caller that some row uses.
 */
export function subsetsIn(tables: readonly RouteTable[]): (service: Service) => Subset[] {
  const special = tables
    .flatMap(({ rows }) => rows.flatMap(destinationsOf))
    .filter(({ cluster, override }) => cluster ?? override);
  const byService = groupBy(special, ({ service }) => serviceKey(service));
  return (service) => {
    const subsets = new Map<string, Subset>(service.versions.map(({ name, labels }) => [name, { name, labels }]));
    for (const backend of byService.get(serviceKey(service)) ?? []) {
      const name = subsetName(backend) ?? '';
      const labels = service.versions.find((version) => version.name === backend.version)?.labels ?? {};
      subsets.set(name, { name, labels, cluster: backend.cluster, policy: backend.override?.policy });
    }
    return [...subsets.values()];
  };
}
