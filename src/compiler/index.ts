// The compiler: from what the constructs ask for, by way of the traffic model, to manifests.
import { Finding } from '../core/findings';
import { Manifest } from '../core/manifests';
import { RouteTable, Service, Subset, TrafficModel } from '../routers/traffic/model';
import { serviceKey } from '../routers/traffic/names';
import { problem, Report, ReportAt } from '../routers/traffic/problems';
import { FindService } from '../routers/traffic/renderer';
import { Amendment, attachToAliases } from './attachments';
import { withAudiences } from './audiences';
import { reportSharedSeries } from './check-findings';
import { checkVersions, consumerTables, limitToNamespace } from './consumer-routes';
import { amendService } from './existing-service';
import { checkRouted, gatewayOnly, withoutServiceRoutes } from './gateway-only';
import { resolveGroups, withGroups } from './groups';
import { inboundManifests } from './inbound-service';
import { AppIntent, ServiceIntent } from './intent';
import { aliasManifests, releaseManifests, serviceManifest } from './kubernetes';
import { adoptedWithLanes, resolveLanes, withLanes } from './lanes';
import { podMonitors } from './pod-monitor';
import { applyPolicies } from './policies/apply';
import { Policies, resolvePolicies } from './policies/resolve';
import { holdDeployment } from './release';
import { checkFeatures, rendererOf, routerFor } from './renderers';
import { adoptRoute, avoidingNamesOf, withoutReplaced } from './routes/adoption';
import { claimsOf, consumerScopesOf, portsRoutedBy } from './routes/claims';
import { mergeTables } from './routes/merge';
import { resolveService, workloadOf } from './service';
import { subsetsIn, tablesOf } from './tables';
import { compileWorker } from './worker';

/** What one construct contributes to the app's manifests. A manifest without a namespace gets the construct's. */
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

/** It is pure, and takes time in proportion to the size of the app. */
export function compile(written: AppIntent): Compilation {
  const findings: Finding[] = [];
  const reportAt: ReportAt = (owner) => (id, value, message, fix) =>
    findings.push(problem(owner, id, value, message, fix));

  const groups = resolveGroups(written, reportAt);
  const app = withGroups(written, groups);
  const services = app.services.map((intent) => resolveService(intent, reportAt(intent.owner)));
  reportSharedSeries(services, reportAt);
  const byKey = new Map(services.map((service) => [serviceKey(service), service]));
  const find: FindService = (address) => byKey.get(serviceKey(address));
  const policies = resolvePolicies(app.policies ?? [], find, reportAt);
  const merged = buildTables(app, services, policies, find, reportAt);
  const adopted = (app.adoptions ?? []).map((intent) => adoptRoute(intent, find, policies, reportAt(intent.owner)));
  const applied = withoutServiceRoutes(applyPolicies(merged, policies, find, reportAt));
  const tables = withoutReplaced(applied, adopted, find, reportAt);
  for (const table of tables) checkVersions(table, reportAt(table.owner));
  const model = { services, tables };
  const refused = checkFeatures(model, reportAt);
  checkRouted(
    model,
    adopted.flatMap(({ paired }) => paired),
    reportAt,
  );

  const lanes = resolveLanes(groups, find, reportAt);
  const subsetsOf = subsetsIn(tables);
  const outputs = new Map<string, Output>();
  const amendments: Amendment[] = [];
  for (const [i, service] of services.entries()) {
    const compiled = compileService(app.services[i], service, subsetsOf(service), reportAt(service.owner));
    outputs.set(service.owner, compiled.output);
    amendments.push(...compiled.amendments);
  }
  for (const worker of app.workers ?? []) outputs.set(worker.owner, compileWorker(worker, reportAt(worker.owner)));
  for (const route of adopted) {
    outputs.set(route.owner, { manifests: [], adopted: adoptedWithLanes(route, lanes, find, reportAt(route.owner)) });
  }
  const withFreeName = avoidingNamesOf(adopted);
  for (const table of tables.filter(({ owner }) => !refused.has(owner))) {
    const report = reportAt(table.owner);
    const manifests = rendererOf(table.mesh)
      .renderTable(withAudiences(table, report), { find, report })
      .map((manifest) => withLanes(manifest, routerFor(table.mesh), lanes, report));
    const output = outputs.get(table.owner) ?? { manifests: [] };
    output.manifests.push(...manifests.map((manifest) => withFreeName(manifest, table)));
    outputs.set(table.owner, output);
  }
  return { model, outputs, amendments, findings };
}

/** One table for each set of hosts, with the rules of routes ahead of the rows that services have by themselves. */
function buildTables(
  app: AppIntent,
  services: readonly Service[],
  policies: Policies,
  find: FindService,
  reportAt: ReportAt,
): RouteTable[] {
  const claims = (app.routes ?? []).flatMap((route) => claimsOf(route, find, reportAt(route.owner)));
  const hasRules = portsRoutedBy(claims);
  const own = services.flatMap((service, i) => {
    const needsRow = (port: number) => policies.on(service, port).length > 0 || hasRules(service, port);
    return tablesOf(service, app.services[i], needsRow, reportAt(service.owner));
  });
  const consumers = consumerTables([...consumerScopesOf(claims), ...policies.consumerScopes]);
  return mergeTables([...own, ...consumers], claims, reportAt).map((table) => limitToNamespace(table, reportAt));
}

/** All that a service needs besides its routes. */
function compileService(
  intent: ServiceIntent,
  service: Service,
  subsets: Subset[],
  report: Report,
): { output: Output; amendments: readonly Amendment[] } {
  const { existingService } = intent;
  const { deployment } = intent.workload;
  const { owner, release, selector } = service;
  const renderer = rendererOf(service.mesh);
  const own = serviceManifest(service.name, service, renderer);
  const existing = existingService && amendService(existingService, own.spec?.ports ?? [], !gatewayOnly(service.mesh));
  const bare = aliasManifests(service, own, existingService);
  const workload = release && workloadOf(intent, selector);
  const { aliases, copies, amendments } = workload
    ? attachToAliases({ ...workload, owner, aliases: bare, root: existing ?? intent.asWritten?.(own) ?? own })
    : { aliases: bare, copies: [], amendments: [] };
  const output = {
    manifests: [
      ...(existing ? [] : [own]),
      ...aliases,
      ...inboundManifests(service, aliases),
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
