import {
  VirtualService,
  VirtualServiceSpec,
  VirtualServiceSpecHttp,
  VirtualServiceSpecHttpRoute,
} from '../../../../imports/networking.istio.io';
import { Manifest } from '../../../core/manifests';
import { Backend, MeshConfig, RouteTable, Row, runsOf } from '../../traffic/model';
import { gatewayReference, subsetName } from '../../traffic/names';
import { routeLabels, weighted } from '../../traffic/pairs';
import { actionsOf } from './actions';
import { connectionMatch, httpMatch } from './match';
import { duration, hostOf } from './values';

/**
 * The bindings' `manifest()` is left out: it would rename none of these fields, and copies each object once for every
 * field.
 */
export function virtualService({ name, mesh, gateways, rows, hosts: names }: RouteTable): Manifest<VirtualServiceSpec> {
  const hosts = names.map((host) => (typeof host === 'string' ? host : hostOf(host, mesh)));
  const rulesOf = <Match extends object, Body>(
    layer: Row['layer'],
    matchOf: (match: Row['match']) => Match,
    bodyOf: (row: Row) => Body,
  ) =>
    unlessEmpty(
      runsOf(rows.filter((row) => row.layer === layer)).map((run) => ({
        match: run.map((row) => matchOf(row.match)),
        ...bodyOf(run[0]),
      })),
    );
  const opaque = (row: Row) => ({ route: destinations(row, mesh) });
  return {
    apiVersion: VirtualService.GVK.apiVersion,
    kind: VirtualService.GVK.kind,
    metadata: { name, labels: routeLabels(rows) },
    spec: {
      hosts,
      gateways: unlessEmpty(gateways.map(gatewayReference)),
      http: rulesOf('http', httpMatch, (row) => httpRule(row, mesh))?.map(withoutEmptyMatch),
      tls: rulesOf('tls', (match) => ({ ...connectionMatch(match), sniHosts: [...(match.sniHosts ?? hosts)] }), opaque),
      tcp: rulesOf('tcp', connectionMatch, opaque)?.map(withoutEmptyMatch),
    },
  };
}

function withoutEmptyMatch<Rule extends { match: object[] }>(
  rule: Rule,
): Omit<Rule, 'match'> & Partial<Pick<Rule, 'match'>> {
  return rule.match.some((match) => Object.values(match).every((field) => field === undefined))
    ? { ...rule, match: undefined }
    : rule;
}

function httpRule(row: Row, mesh: MeshConfig): Omit<VirtualServiceSpecHttp, 'match'> {
  const {
    rule,
    actions,
    mirrors = [],
    policy: { timeout, retries },
  } = row;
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

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
