// Routes that users wrote in their mesh's own API.
import { quote } from '../../core/findings';
import { groupBy, Manifest } from '../../core/manifests';
import { routerOf } from '../../routers';
import { Route } from '../../routers/common/route';
import { Address, Callee, Caller, isSet, MeshConfig, RouteTable, Row } from '../../routers/traffic/model';
import { meshRouteName, serviceKey } from '../../routers/traffic/names';
import { Report, ReportAt, withoutRepeats } from '../../routers/traffic/problems';
import { dialectOf, FindCallee, FindService, PortClaim } from '../../routers/traffic/renderer';
import { serviceOf } from '../backends';
import { AdoptionIntent } from '../intent';
import { Policies } from '../policies/resolve';
import { routerFor } from '../renderers';

export interface Adopted {
  readonly owner: string;
  readonly manifest: Manifest;
  readonly claimed: readonly PortClaim[];
  /** The services whose canaries it leads to. */
  readonly paired: readonly Callee[];
}

export function adoptRoute(intent: AdoptionIntent, find: FindService, policies: Policies, report: Report): Adopted {
  const { owner, manifest: original, references } = intent;
  const findCallee: FindCallee = (address) => {
    const reference = references.find(({ service }) => serviceKey(service) === serviceKey(address));
    // An app that states no namespace is in "default" if its own route calls it so.
    const inDefault = address.namespace === 'default' && !original.metadata?.namespace;
    return serviceOf(reference ?? { service: address }, find) ?? (inDefault ? find({ name: address.name }) : undefined);
  };
  const { adopt } = routerOf(original.kind);
  if (!adopt) return { owner, manifest: original, claimed: [], paired: [] };
  const adoption = adopt(original, findCallee, withoutRepeats(report));
  const { manifest, route, claimed, reached, paired, pairedForHttp } = adoption;

  for (const service of new Set(paired.flatMap((callee) => find(callee) ?? []))) {
    // Where a further Service stands for the stable pods, a pair names that one, and the user's route does not.
    const router = routerFor(service.mesh);
    if (!router?.stableServiceName) continue;
    report(
      'unsupported-feature',
      service.name,
      `${quote(service.name)} is released through ${router.name}, which cannot step a ${original.kind}`,
      'give the service the mesh that reads this route',
    );
  }
  for (const name of new Set(pairedForHttp.filter(({ audience }) => audience).map((service) => service.name))) {
    report(
      'unsupported-feature',
      name,
      `the strategy of ${quote(name)} has testers, a mirror or affinity, and an adopted route gets only weights`,
      'write the route as a MeshRoute',
    );
  }
  const clauses = reached.flatMap(
    (address) => findCallee(address)?.ports.flatMap(({ port }) => policies.on(address, port)) ?? [],
  );
  const passedBy = clauses.filter(({ caller }) => route.inMesh || mayBeGatewayOf(route, caller));
  for (const policy of new Set(passedBy.map((clause) => clause.owner))) {
    report(
      'unapplied-policy',
      policy,
      `${quote(policy)} does not apply to requests that take this route`,
      'write the route as a MeshRoute',
    );
  }
  const meshes = [...paired.map((callee) => find(callee)?.mesh), intent.mesh];
  return {
    owner,
    manifest: paired.length > 0 ? inDialect(manifest, meshes, report) : manifest,
    paired,
    claimed: claimed.map((claim) => ({ ...claim, service: findCallee(claim.service) ?? claim.service })),
  };
}

/** The first of these meshes that names an implementation of the route's API says what else the route needs. */
function inDialect(route: Manifest, meshes: readonly (MeshConfig | undefined)[], report: Report): Manifest {
  const router = routerOf(route.kind);
  const mesh = meshes.find((candidate) => candidate?.implementation && routerFor(candidate) === router);
  return (mesh && dialectOf(router.renderer, mesh).amendStepped?.(route, report)) ?? route;
}

/** Istio's charts and Gateway API's controllers put one of these on a gateway's pods. */
const GATEWAY_LABELS = ['istio', 'gateway.networking.k8s.io/gateway-name'];

/** Behind a gateway the caller is the gateway's pod, which runs beside its Gateway or in a namespace of Istio's. */
function mayBeGatewayOf({ gateways }: Route, { namespace, podLabels }: Caller): boolean {
  if (podLabels) return GATEWAY_LABELS.some((label) => Object.hasOwn(podLabels, label));
  return !namespace || namespace.startsWith('istio-') || gateways.some((id) => id.startsWith(`${namespace}/`));
}

/**
 * A service's own rows give way to an adopted route if they hold only pairs. Rows that say more would be lost, which is
 * an error.
 */
export function withoutReplaced(
  tables: readonly RouteTable[],
  adopted: readonly Adopted[],
  find: FindService,
  reportAt: ReportAt,
): RouteTable[] {
  const claims = groupBy(
    adopted.flatMap((route) => route.claimed.map((claim) => ({ route, claim }))),
    ({ claim }) => serviceKey(claim.service),
  );
  return tables.flatMap((table) => {
    const [host] = table.hosts;
    if (typeof host !== 'object') return [table];
    let { rows } = table;
    for (const { route, claim } of claims.get(serviceKey(host)) ?? []) {
      const port =
        typeof claim.port === 'string' ? find(host)?.ports.find(({ name }) => name === claim.port)?.port : claim.port;
      const taken = ({ layer, match }: Row) =>
        (!claim.httpOnly || layer === 'http') && (claim.port === undefined || match.port === port);
      if (!rows.filter(taken).every(holdsOnlyPairs)) reportLoss(route, host, table.owner, reportAt(route.owner));
      rows = rows.filter((row) => !taken(row));
    }
    return rows.length > 0 ? [{ ...table, rows }] : [];
  });
}

function holdsOnlyPairs({ rule, match, policy, backends }: Row): boolean {
  return !rule && !match.caller && !isSet(policy) && backends.every(({ canary }) => canary);
}

function reportLoss({ manifest: { kind, metadata } }: Adopted, service: Address, owner: string, report: Report): void {
  report(
    'invalid-mesh-route',
    service.name,
    `${kind} ${quote(metadata?.name)} replaces the route of ${owner}, whose timeout, retries, versions, ` +
      'policies or rules would be lost',
    `move them into the ${kind}, or write it as a MeshRoute`,
  );
}

/** Charts name a route after its Service, as the library does. The user's route keeps that name. */
export function avoidingNamesOf(adopted: readonly Adopted[]): (generated: Manifest, table: RouteTable) => Manifest {
  const idOf = ({ kind, metadata }: Manifest, home?: string) =>
    `${kind} ${metadata?.namespace ?? home}/${metadata?.name}`;
  const taken = new Set(adopted.map(({ manifest }) => idOf(manifest)));
  return (generated, { hosts, namespace }) =>
    typeof hosts[0] === 'object' && taken.has(idOf(generated, namespace))
      ? { ...generated, metadata: { ...generated.metadata, name: meshRouteName(generated.metadata?.name ?? '') } }
      : generated;
}
