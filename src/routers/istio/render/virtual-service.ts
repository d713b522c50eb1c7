// A route table as a VirtualService.
import {
  VirtualService,
  VirtualServiceSpecHttp,
  VirtualServiceSpecHttpRoute,
} from '../../../../imports/networking.istio.io';
import { Manifest } from '../../../core/manifests';
import { Backend, groupIntoRules, MeshConfig, RouteTable, Row } from '../../traffic/model';
import { gatewayReference, subsetName } from '../../traffic/names';
import { routeLabels, weighted } from '../../traffic/pairs';
import { actionsOf, connectionMatch, httpMatch } from './rule-fields';
import { duration, hostOf, unlessEmpty } from './values';

export function virtualService(table: RouteTable): Manifest {
  const { name, namespace, mesh, gateways, consumed, rows } = table;
  const hosts = table.hosts.map((host) => (typeof host === 'string' ? host : hostOf(host, mesh)));
  const rulesOf = (layer: Row['layer']) => groupIntoRules(rows.filter((row) => row.layer === layer));
  const http = rulesOf('http').map((run) => ({
    ...httpRule(run[0], mesh),
    match: unlessCatchAll(run.map(({ match }) => httpMatch(match))),
  }));
  const tls = rulesOf('tls').map((run) => ({
    match: run.map(({ match }) => ({ ...connectionMatch(match), sniHosts: [...(match.sniHosts ?? hosts)] })),
    route: destinations(run[0], mesh),
  }));
  const tcp = rulesOf('tcp').map((run) => ({
    match: unlessCatchAll(run.map(({ match }) => connectionMatch(match))),
    route: destinations(run[0], mesh),
  }));
  return VirtualService.manifest({
    metadata: { name, namespace, labels: routeLabels(rows) },
    spec: {
      hosts,
      // A sidecar prefers a route that is private to its own namespace to one that is exported to all.
      exportTo: consumed && ['.'],
      gateways: unlessEmpty(gateways.map(gatewayReference)),
      http: unlessEmpty(http),
      tls: unlessEmpty(tls),
      tcp: unlessEmpty(tcp),
    },
  });
}

/** A rule that takes everything is written without matches. */
function unlessCatchAll<Match extends object>(matches: Match[]): Match[] | undefined {
  const isEmpty = (match: Match) => Object.values(match).every((field) => field === undefined);
  return matches.some(isEmpty) ? undefined : matches;
}

function httpRule(row: Row, mesh: MeshConfig): VirtualServiceSpecHttp {
  const { rule, actions, mirrors = [] } = row;
  const { timeout, retries } = row.policy;
  return {
    name: rule?.name,
    route: unlessEmpty(destinations(row, mesh)),
    mirrors: unlessEmpty(
      mirrors.map(({ backend, percent }) => ({
        destination: destination(backend, mesh),
        percentage: { value: percent },
      })),
    ),
    timeout: duration(timeout),
    retries: retries && {
      attempts: retries.attempts,
      perTryTimeout: duration(retries.perTryTimeout),
      backoff: duration(retries.backoff),
      retryOn: retries.retryOn?.join(',') || undefined,
    },
    ...(actions && actionsOf(actions)),
  };
}

function destinations(row: Row, mesh: MeshConfig): VirtualServiceSpecHttpRoute[] {
  const all = weighted(row);
  return all.map(({ backend, service, weight, actions }) => ({
    destination: destination(backend, mesh, service),
    weight: all.length > 1 ? weight : undefined,
    headers: actions && actionsOf(actions).headers,
  }));
}

function destination(
  backend: Backend,
  mesh: MeshConfig,
  name = backend.service.name,
): VirtualServiceSpecHttpRoute['destination'] {
  const host = hostOf({ name, namespace: backend.service.namespace }, mesh);
  return { host, port: { number: backend.port }, subset: subsetName(backend) };
}
