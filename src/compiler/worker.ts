// The release of a Deployment that fetches its own work. Nothing can keep work from its pods, so it has no use for
// what steers or measures requests. What of that it inherits is left out, and what it states itself is an error.
import { CheckSpec, countsRequests, customTextOf } from '../analysis/checks';
import { variablesIn } from '../analysis/variables';
import { quote } from '../core/findings';
import { Manifest } from '../core/manifests';
import { StepSpec } from '../release/api/spec';
import { isLabelValue } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';
import { reportUnmeasurable } from './check-findings';
import { WorkerIntent } from './intent';
import { releaseManifests } from './kubernetes';
import { workerPodMonitors } from './pod-monitor';
import { checksThat, holdDeployment, releaseSpec } from './release';
import { stepsOf, USUAL_PLAN } from './strategy';
import { checkNamespaces } from './workload';

export function compileWorker(intent: WorkerIntent, report: Report): { manifests: Manifest[]; deployment?: Manifest } {
  const { name, namespace, deployment, release } = intent;
  checkNamespaces([deployment], namespace, 'worker', report);
  checkName(name, report);
  const spec = releaseSpec(
    release,
    deployment,
    {
      target: { deployment: deployment.metadata?.name ?? '' },
      steps: release.stated.strategy ? ownSteps(intent, report) : inheritedSteps(intent, report),
      splitBy: 'Pods',
      withinMaxSurge: release.withinMaxSurge ?? true,
      checks: checksOf(intent, report),
    },
    report,
  );
  reportUnmeasurable(spec, [], report);
  const monitors = workerPodMonitors(intent, report);
  if (!release.enabled) return { manifests: monitors };
  return {
    manifests: [...releaseManifests({ name, release: spec }, release.controllerClass), ...monitors],
    deployment: holdDeployment(deployment, spec),
  };
}

function checkName(name: string, report: Report): void {
  // The controller puts the name in labels.
  if (!isLabelValue(name) || !/^[a-z0-9][-.a-z0-9]*$/.test(name)) {
    report(
      'invalid-name',
      name,
      `${quote(name)} cannot name a release`,
      'set metadata.name to at most 63 lower-case letters, digits and inner hyphens',
    );
  }
}

function ownSteps({ release: { strategy } }: WorkerIntent, report: Report): StepSpec[] {
  const steps = stepsOf(strategy, report);
  const unfit = Object.entries({
    testers: strategy.testers?.length || (strategy.plan.kind === 'steps' && strategy.plan.steps.some((s) => s.testers)),
    affinity: strategy.affinity,
    'a bake time': strategy.bakeSeconds,
    'a step that mirrors': steps.some(({ mirror }) => mirror),
    'a preview or a Step.scale': steps.some(({ scale }) => scale !== undefined),
    'a step without a weight': steps.some(({ weight }) => weight === 0),
  }).find(([, present]) => present);
  if (!unfit) return steps;
  report(
    'invalid-release',
    strategy,
    `the strategy of a worker cannot have ${unfit[0]}, because every pod that runs takes its share of the work`,
    'use Strategy.linear, or Strategy.steps with Step.weight and, after it, Step.approval',
  );
  return stepsOf({ plan: USUAL_PLAN }, report);
}

/** The weights and approvals of a strategy that `MeshDefaults` may have meant for services. */
function inheritedSteps({ release: { strategy } }: WorkerIntent, report: Report): StepSpec[] {
  const steps = stepsOf(strategy, report);
  // To drop this approval, or to move it behind a weight, would let unapproved code do real work.
  if (steps.some(({ weight, approval }) => weight === 0 && approval)) {
    report(
      'invalid-release',
      strategy,
      'the strategy of MeshDefaults waits for an approval at a weight of 0, but the canary of a worker takes work ' +
        'as soon as it runs',
      'give the worker a strategy of its own, with Step.approval after a Step.weight',
    );
  }
  const weighted = steps
    .filter(({ weight, scale }) => weight > 0 && scale === undefined)
    .map(({ weight, durationSeconds, approval }) => ({ weight, durationSeconds, approval }));
  return weighted.length > 0 ? weighted : stepsOf({ plan: USUAL_PLAN }, report);
}

function checksOf({ release }: WorkerIntent, report: Report): readonly CheckSpec[] {
  for (const check of release.ownChecks?.filter(needsService) ?? []) {
    report(
      'invalid-release',
      check,
      `check ${quote(check.name)} could never pass: it measures what a Service is sent, and a worker has none`,
      'count its work with Check.counters, or select its pods in a query with {{ canaryPods }}',
    );
  }
  return checksThat(release.checks, (check) => !needsService(check));
}

function needsService(check: CheckSpec): boolean {
  const variables = variablesIn(customTextOf(check) ?? '');
  return countsRequests(check) || variables.some((name) => /^(stable|canary)(Service|Backends)$/.test(name));
}
