// Which renderer writes a mesh's objects, and whether it can express what an app asks for.
import { groupBy } from '../core/manifests';
import { ALL_ROUTERS, ROUTERS } from '../routers';
import { Router } from '../routers/router';
import { Feature, meaningOf, missingFeatures } from '../routers/traffic/features';
import { MeshConfig, RouteTable, Service, TrafficModel } from '../routers/traffic/model';
import { ReportAt } from '../routers/traffic/problems';
import { Dialect, dialectOf, Renderer } from '../routers/traffic/renderer';

/** Every API that routes can be written in. Dialects that share a name have the same features, and count as one. */
export const DIALECTS: readonly Dialect[] = ALL_ROUTERS.flatMap(({ renderer }) => renderer.dialects).filter(
  ({ name }, i, all) => all.findIndex((other) => other.name === name) === i,
);

/** What would need a route is reported by the feature that it uses, which says more than `service-routes` would. */
const NO_MESH: Renderer = {
  dialects: [{ name: 'Mesh.none()', features: ['service-routes', 'weighted-steps'] }],
  appProtocol: ROUTERS['gateway-api'].renderer.appProtocol,
  expectedObjects: () => [],
  renderService: () => [],
  renderTable: () => [],
};

/** Unset for `Mesh.none()`. */
export function routerFor({ kind }: MeshConfig): Router | undefined {
  return kind === 'none' ? undefined : ROUTERS[kind];
}

export function rendererOf(mesh: MeshConfig): Renderer {
  return routerFor(mesh)?.renderer ?? NO_MESH;
}

/** Reports what constructs ask for and their meshes cannot express, and returns the paths of those constructs. */
export function checkFeatures({ services, tables }: TrafficModel, reportAt: ReportAt): Set<string> {
  const refused = new Set<string>();
  const serviceAt = new Map(services.map((service) => [service.owner, service]));
  const tablesAt = groupBy(tables, ({ owner }) => owner);
  const meshAt = new Map([...services, ...tables].map(({ owner, mesh }) => [owner, mesh]));
  for (const [owner, mesh] of meshAt) {
    const report = reportAt(owner);
    const own = tablesAt.get(owner) ?? [];
    const dialect = dialectOf(rendererOf(mesh), mesh);
    for (const feature of lackedBy(dialect, serviceAt.get(owner), own)) {
      const able = DIALECTS.filter(({ features }) => features.includes(feature)).map(({ name }) => name);
      report(
        'unsupported-feature',
        feature,
        `${dialect.name} cannot express ${feature}: ${meaningOf(feature)}`,
        able.length > 0 ? `leave it out, or use ${able.join(' or ')}` : 'leave it out',
      );
      refused.add(owner);
    }
    if (mesh.telemetry === 'IstioWaypoint' && own.some(routesByCaller)) {
      report(
        'unsupported-feature',
        'sources',
        'a waypoint does not route by who is calling',
        'leave the sources out, or use sidecars',
      );
    }
  }
  return refused;
}

function lackedBy(
  { features, atGateways }: Dialect,
  service: Service | undefined,
  tables: readonly RouteTable[],
): Feature[] {
  if (!atGateways) return missingFeatures(features, service, tables);
  const inMesh = tables.filter(({ hosts }) => typeof hosts[0] !== 'string');
  const missing = [missingFeatures(features, service, inMesh), missingFeatures(atGateways.features, service, tables)];
  return [...new Set(missing.flat())];
}

function routesByCaller({ gateways, rows }: RouteTable): boolean {
  return gateways.length === 0 && rows.some(({ match }) => match.caller);
}
