import { Finding } from '../core/findings';
import { groupBy, Manifest } from '../core/manifests';
import { meaningOf, missingFeatures } from '../routers/traffic/features';
import { RouteTable, Service, Subset, TrafficModel } from '../routers/traffic/model';
import { keyOf } from '../routers/traffic/names';
import { problem, Report, ReportAt } from '../routers/traffic/problems';
import { dialectOf, FindService, Renderer } from '../routers/traffic/renderer';
import { Amendment, attachToAliases } from './attachments';
import { withAudiences } from './audiences/rows';
import { amendService } from './existing-service';
import { AppIntent, ServiceIntent } from './intent';
import { aliasManifests, releaseManifests, serviceManifest } from './kubernetes';
import { podMonitors } from './pod-monitor';
import { applyPolicies } from './policies/apply';
import { resolvePolicies } from './policies/resolve';
import { holdDeployment } from './release';
import { DIALECTS, rendererOf } from './renderers';
import { adoptRoute, avoidingNamesOf, withoutReplaced } from './routes/adoption';
import { claimsOf, portsRoutedBy } from './routes/claims';
import { mergeTables } from './routes/merge';
import { resolveService, workloadOf } from './service';
import { subsetsIn } from './subsets';
import { tablesOf } from './tables';

/** What one construct contributes to the app's manifests. Namespaces are the construct's business. */
export interface Output {
  readonly manifests: Manifest[];
  /** The user's own objects, where they have to change. */
  readonly deployment?: Manifest;
  readonly existingService?: Manifest;
  readonly adopted?: Manifest;
  /** For those of the manifests that are copies, the user's object that each was made from. */
  readonly originals?: ReadonlyMap<Manifest, Manifest>;
}

export interface Compilation {
  /** The changes to the user's objects that are attached to services. */
  readonly amendments: readonly Amendment[];
  readonly model: TrafficModel;
  /** By construct path. */
  readonly outputs: ReadonlyMap<string, Output>;
  readonly findings: readonly Finding[];
}

/** From intent to manifests, by way of the traffic model. Pure, and linear in the size of the app. */
export function compile(app: AppIntent): Compilation {
  const findings: Finding[] = [];
  const reportAt: ReportAt =
    (owner) =>
    (...details) =>
      findings.push(problem(owner, ...details));

  const services = app.services.map((intent) => resolveService(intent, reportAt(intent.owner)));
  const byKey = new Map(services.map((service) => [keyOf(service), service]));
  const findService: FindService = (address) => byKey.get(keyOf(address));
  const policies = resolvePolicies(app.policies ?? [], findService, reportAt);
  const claims = (app.routes ?? []).flatMap((route) => claimsOf(route, findService, reportAt(route.owner)));
  const routed = portsRoutedBy(claims);
  const governed = (service: Service, port: number) => policies.on(service, port).length > 0 || routed(service, port);
  const own = services.flatMap((service, i) =>
    tablesOf(service, app.services[i], ({ port }) => governed(service, port), reportAt(service.owner)),
  );
  const adopted = (app.adoptions ?? []).map((intent) =>
    adoptRoute(intent, findService, policies, reportAt(intent.owner)),
  );
  const merged = applyPolicies(mergeTables(own, claims, reportAt), policies, findService, reportAt);
  const tables = withoutReplaced(merged, adopted, findService, reportAt);

  const model = { services, tables };
  const refused = checkFeatures(model, reportAt);

  const subsetsOf = subsetsIn(tables);
  const outputs = new Map<string, Output>();
  const amendments: Amendment[] = [];
  for (const [i, service] of services.entries()) {
    const { owner, mesh } = service;
    const renderer = rendererOf(mesh);
    const compiled = compileService(app.services[i], service, subsetsOf(service), renderer, reportAt(owner));
    outputs.set(owner, compiled.output);
    amendments.push(...compiled.amendments);
  }
  for (const { owner } of claims) outputs.set(owner, { manifests: [] });
  for (const { owner, manifest } of adopted) outputs.set(owner, { manifests: [], adopted: manifest });
  const withFreeName = avoidingNamesOf(adopted);
  for (const table of tables.filter(({ owner }) => !refused.has(owner))) {
    const context = { find: findService, report: reportAt(table.owner) };
    const complete = withAudiences(table, context.report);
    const manifests = rendererOf(table.mesh).renderTable(complete, context);
    outputs.get(table.owner)?.manifests.push(...manifests.map((manifest) => withFreeName(manifest, table)));
  }
  return { model, outputs, amendments, findings };
}

/** Returns the constructs that ask for more than their mesh can express. */
function checkFeatures({ services, tables }: TrafficModel, reportAt: ReportAt): Set<string> {
  const refused = new Set<string>();
  const serviceAt = new Map(services.map((service) => [service.owner, service]));
  const tablesAt = groupBy(tables, ({ owner }) => owner);
  for (const [owner, mesh] of new Map([...services, ...tables].map((part) => [part.owner, part.mesh]))) {
    const dialect = dialectOf(rendererOf(mesh), mesh);
    for (const feature of missingFeatures(dialect.features, serviceAt.get(owner), tablesAt.get(owner) ?? [])) {
      const able = DIALECTS.filter(({ features }) => features.includes(feature)).map(({ name }) => name);
      reportAt(owner)(
        'unsupported-feature',
        feature,
        `${dialect.name} cannot express ${feature}: ${meaningOf(feature)}`,
        able.length > 0 ? `leave it out, or use ${able.join(' or ')}` : 'leave it out',
      );
      refused.add(owner);
    }
    const forSomeCallers = ({ gateways, rows }: RouteTable) =>
      gateways.length === 0 && rows.some(({ match }) => match.caller);
    if (mesh.telemetry === 'IstioWaypoint' && tablesAt.get(owner)?.some(forSomeCallers)) {
      reportAt(owner)(
        'unsupported-feature',
        'sources',
        'a waypoint does not route by who is calling',
        'leave the sources out, or use sidecars',
      );
    }
  }
  return refused;
}

function compileService(
  intent: ServiceIntent,
  service: Service,
  subsets: Subset[],
  renderer: Renderer,
  report: Report,
): { output: Output; amendments: readonly Amendment[] } {
  const {
    workload: { deployment },
    existingService,
  } = intent;
  const { owner, release, selector } = service;
  const own = serviceManifest(service.name, service, renderer);
  const existing = existingService && amendService(existingService, own.spec?.ports ?? []);
  const bare = aliasManifests(service, own, existingService);
  const workload = release && workloadOf(intent, selector);
  const { aliases, copies, amendments } = workload
    ? attachToAliases({ owner, aliases: bare, root: existing ?? intent.asWritten?.(own) ?? own, ...workload })
    : { aliases: bare, copies: [], amendments: [] };
  const output = {
    manifests: [
      ...(existing ? [] : [own]),
      ...aliases,
      ...releaseManifests(service, intent.release?.controllerClass),
      ...renderer.renderService(service, subsets),
      ...podMonitors(intent, service, report),
      ...copies.map(({ manifest }) => manifest),
    ],
    deployment: release && deployment && holdDeployment(deployment, release),
    existingService: existing,
    originals: new Map(copies.map(({ manifest, original }) => [manifest, original])),
  };
  return { output, amendments };
}
