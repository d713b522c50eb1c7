import { Finding } from '../rules/finding';
import { groupBy, Manifest } from '../rules/manifests';
import { withAudiences } from './audiences/rows';
import { FindService } from './backends';
import { amendService } from './existing-service';
import { meaningOf, missingFeatures } from './features';
import { AppIntent, ServiceIntent } from './intent';
import { kubernetesManifests, serviceManifest } from './kubernetes';
import { RouteTable, Service, Subset, TrafficModel } from './model';
import { keyOf } from './names';
import { podMonitors } from './pod-monitor';
import { applyPolicies } from './policies/apply';
import { resolvePolicies } from './policies/resolve';
import { problem, Report, ReportAt } from './problems';
import { holdDeployment } from './release';
import { Renderer } from './renderer';
import { rendererOf, RENDERERS } from './renderers';
import { adoptRoute, avoidingNamesOf, withoutReplaced } from './routes/adoption';
import { claimsOf, portsRoutedBy } from './routes/claims';
import { mergeTables } from './routes/merge';
import { resolveService } from './service';
import { subsetsIn } from './subsets';
import { tablesOf } from './tables';

/** What one construct contributes to the app's manifests. Namespaces are the construct's business. */
export interface Output {
  readonly manifests: Manifest[];
  /** The user's own objects, where they have to change. */
  readonly deployment?: Manifest;
  readonly existingService?: Manifest;
  readonly adopted?: Manifest;
}

export interface Compilation {
  readonly model: TrafficModel;
  /** By construct path. */
  readonly outputs: ReadonlyMap<string, Output>;
  readonly findings: readonly Finding[];
}

/** From intent to manifests, by way of the traffic model. Pure, and linear in the size of the app. */
export function compile(app: AppIntent, renderers = RENDERERS): Compilation {
  const findings: Finding[] = [];
  const reportAt: ReportAt = (owner) => (...details) => findings.push(problem(owner, ...details));

  const services = app.services.map((intent) => resolveService(intent, reportAt(intent.owner)));
  const byKey = new Map(services.map((service) => [keyOf(service), service]));
  const findService: FindService = (address) => byKey.get(keyOf(address));
  const policies = resolvePolicies(app.policies ?? [], findService, reportAt);
  const claims = (app.routes ?? []).flatMap((route) => claimsOf(route, findService, reportAt(route.owner)));
  const routed = portsRoutedBy(claims);
  const governed = (service: Service, port: number) => policies.on(service, port).length > 0 || routed(service, port);
  const own = services.flatMap((service, i) =>
    tablesOf(service, app.services[i], ({ port }) => governed(service, port), reportAt(service.owner)));
  const adopted = (app.adoptions ?? []).map((intent) => adoptRoute(intent, findService, policies, reportAt(intent.owner)));
  const merged = applyPolicies(mergeTables(own, claims, reportAt), policies, findService, reportAt);
  const tables = withoutReplaced(merged, adopted, findService, reportAt);

  const model = { services, tables };
  const refused = checkFeatures(model, renderers, reportAt);

  const subsetsOf = subsetsIn(tables);
  const outputs = new Map<string, Output>();
  for (const [i, service] of services.entries()) {
    const { owner, mesh } = service;
    outputs.set(owner, serviceOutput(app.services[i], service, subsetsOf(service), rendererOf(mesh, renderers), reportAt(owner)));
  }
  for (const { owner } of claims) outputs.set(owner, { manifests: [] });
  for (const { owner, manifest } of adopted) outputs.set(owner, { manifests: [], adopted: manifest });
  const withFreeName = avoidingNamesOf(adopted);
  for (const table of tables.filter(({ owner }) => !refused.has(owner))) {
    const context = { find: findService, report: reportAt(table.owner) };
    const complete = withAudiences(table, context.report);
    const manifests = rendererOf(table.mesh, renderers).renderTable(complete, context);
    outputs.get(table.owner)?.manifests.push(...manifests.map((manifest) => withFreeName(manifest, table)));
  }
  return { model, outputs, findings };
}

/** Returns the constructs that ask for more than their mesh can express. */
function checkFeatures({ services, tables }: TrafficModel, renderers: typeof RENDERERS, reportAt: ReportAt): Set<string> {
  const refused = new Set<string>();
  const serviceAt = new Map(services.map((service) => [service.owner, service]));
  const tablesAt = groupBy(tables, ({ owner }) => owner);
  for (const [owner, mesh] of new Map([...services, ...tables].map((part) => [part.owner, part.mesh]))) {
    const renderer = rendererOf(mesh, renderers);
    for (const feature of missingFeatures(renderer.features, serviceAt.get(owner), tablesAt.get(owner) ?? [])) {
      const able = Object.values(renderers).filter(({ features }) => features.includes(feature)).map(({ name }) => name);
      reportAt(owner)('unsupported-feature', feature, `${renderer.name} cannot express ${feature}: ${meaningOf(feature)}`,
        able.length > 0 ? `leave it out, or use ${able.join(' or ')}` : 'leave it out');
      refused.add(owner);
    }
    const forSomeCallers = ({ gateways, rows }: RouteTable) => gateways.length === 0 && rows.some(({ match }) => match.caller);
    if (mesh.telemetry === 'IstioWaypoint' && tablesAt.get(owner)?.some(forSomeCallers)) {
      reportAt(owner)('unsupported-feature', 'sources', 'a waypoint does not route by who is calling', 'leave the sources out, or use sidecars');
    }
  }
  return refused;
}

function serviceOutput(intent: ServiceIntent, service: Service, subsets: Subset[], renderer: Renderer, report: Report): Output {
  const { workload, existingService } = intent;
  return {
    manifests: [
      ...kubernetesManifests(service, renderer, intent.release?.controllerClass),
      ...renderer.renderService(service, subsets),
      ...podMonitors(intent, service, report),
    ],
    deployment: service.release && workload.deployment && holdDeployment(workload.deployment, service.release),
    existingService: existingService && amendService(existingService, serviceManifest(service.name, service, renderer).spec?.ports ?? []),
  };
}
