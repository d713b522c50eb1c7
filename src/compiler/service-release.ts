// The release of a service: what splits its traffic, and which of its checks can measure.
import { CheckSpec, countsRequests } from '../analysis/checks';
import { ReleaseSpec, StepSpec } from '../release/api/spec';
import { Port } from '../routers/traffic/model';
import { canaryName } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { reportUnmeasurable } from './check-findings';
import { ReleaseIntent, ServiceIntent } from './intent';
import { probesOf } from './probes';
import { checksThat, releaseSpec } from './release';
import { routerFor } from './renderers';
import { stepsOf } from './strategy';

/**
 * A release that is switched off is checked all the same, so that a development synth finds what would stop
 * production's.
 */
export function resolveRelease(intent: ServiceIntent, ports: readonly Port[], report: Report): ReleaseSpec | undefined {
  const { name, mesh, release, workload } = intent;
  if (!release) return undefined;
  const steps = stepsOf(release.strategy, report);
  const weighted = steps.some(({ weight }) => weight > 0);
  const meshless = mesh.kind === 'none';
  const splittable = checkSplittable(intent, ports, weighted, report);
  if (meshless && weighted) checkPodShares(steps, report);
  checkBakeTime(release, report);

  const spec = releaseSpec(
    release,
    workload.deployment,
    {
      target: {
        deployment: workload.deployment?.metadata?.name ?? '',
        stableService: routerFor(mesh)?.stableServiceName?.(name) ?? name,
        canaryService: canaryName(name),
      },
      steps,
      // Without routes, batches too can move the traffic only with the pods.
      splitBy: meshless && (weighted || release.withinMaxSurge) ? 'Pods' : undefined,
      withinMaxSurge: release.withinMaxSurge || undefined,
      checks:
        meshless && !mesh.ownSeries
          ? checksWithoutMesh(release, weighted && splittable, report)
          : checksOf(release, splittable ? ports : [], report),
      telemetry: mesh.ownSeries ? 'OpenTelemetry' : mesh.telemetry,
      ...(mesh.ownSeries && { probes: probesOf(intent) }),
      bakeSeconds: release.strategy.bakeSeconds,
    },
    report,
  );
  reportUnmeasurable(spec, ports, report);
  return release.enabled ? spec : undefined;
}

/** Whether the release has traffic to move. If it has none, that is reported. */
function checkSplittable(intent: ServiceIntent, ports: readonly Port[], weighted: boolean, report: Report): boolean {
  if (ports.some(({ role }) => role === 'split')) return true;
  // Blue/green moves whole Services, so it suits an exporter too, whose only port is for metrics.
  if (!weighted && ports.length > 0) return true;
  const names = ports.map(({ name }) => name);
  if (ports.some(({ role }) => role === 'unsplit')) {
    if (intent.mesh.kind === 'none') return true;
    report(
      'nothing-to-split',
      names,
      'no route can give the canary a weight, because none of the ports is split',
      'split one, or use Mesh.none() for shares of the pods, or a CanaryWorker if the pods fetch their own work',
    );
  } else if (ports.length > 0 || intent.ports.length === 0) {
    report(
      'nothing-to-split',
      names,
      `the service has ${ports.length > 0 ? 'no port but for metrics' : 'no port'}, and so no traffic to split`,
      'use a CanaryWorker if the pods fetch their own work; otherwise declare the port that callers use on a ' +
        'container, or list it, as in ports: [MeshPort.http(80)]',
    );
  }
  return false;
}

function checkPodShares(steps: readonly StepSpec[], report: Report): void {
  if (steps.every(({ scale }) => scale === undefined)) return;
  report(
    'invalid-release',
    steps,
    "without a mesh a weight is the canary's share of the pods, so Step.scale would raise the weights",
    'leave Step.scale out',
  );
}

function checkBakeTime({ withinMaxSurge, strategy }: ReleaseIntent, report: Report): void {
  if (!withinMaxSurge || !strategy.bakeSeconds) return;
  report(
    'invalid-release',
    strategy.bakeSeconds,
    'a bake time keeps all old pods beside all new ones, which withinMaxSurge forbids',
    'use a strategy without bakeTime, or set withinMaxSurge to false',
  );
}

function checksWithoutMesh(release: ReleaseIntent, takesTraffic: boolean, report: Report): readonly CheckSpec[] {
  const { checks, ownChecks } = release;
  const ownSeries = "judge the app's own series with Mesh.none({ metrics: MeshMetrics.OPEN_TELEMETRY })";
  const kept = checksThat(checks, (check) => !countsRequests(check));
  if (ownChecks?.some(countsRequests)) {
    report(
      'invalid-release',
      ownChecks,
      'the checks could never pass: success rate and latency are measured by a mesh, and there is none',
      `${ownSeries}, or leave these checks out`,
    );
  } else if (takesTraffic && !ownChecks && checks.some(countsRequests) && kept.every(({ restarts }) => restarts)) {
    report(
      'unjudged-release',
      'Mesh.none()',
      'a revision is promoted if its pods keep running, whatever they answer: no mesh measures its requests',
      `${ownSeries}, add a Check.counters, or pass checks: [Check.restarts()] to accept this`,
    );
  }
  return kept;
}

function checksOf({ checks, ownChecks }: ReleaseIntent, ports: readonly Port[], report: Report): readonly CheckSpec[] {
  const judgeable = ports.some(({ role, protocol }) => role === 'split' && layerOf(protocol) === 'http');
  const custom = checksThat(checks, (check) => !countsRequests(check));
  if (judgeable || !checks.some(countsRequests) || ports.length === 0) return checks;

  const cause = 'no HTTP or gRPC port is split, and success rate and latency exist only for those';
  if (ownChecks?.some(countsRequests)) {
    report(
      'invalid-release',
      ownChecks,
      `the checks could never pass: ${cause}`,
      'split such a port, or use only checks that count no requests, such as Check.counters and Check.query',
    );
  } else if (!ownChecks && custom.every(({ restarts }) => restarts)) {
    report(
      'unjudged-release',
      ports.map(({ name }) => name),
      `a revision is promoted if its pods keep running, whatever they answer: ${cause}`,
      'split such a port, add a Check.query, or pass checks: [Check.restarts()] to accept this',
    );
  }
  return custom;
}
