// The checks and gates of a release that run Jobs: which there are, whether they can run, and what their Jobs are told.
import { type JobRun, type JobSpec, testId } from '../../analysis/jobs';
import { JOB_TEMPLATE_LABEL } from '../api/names';
import type { ReleaseSpec } from '../api/spec';
import type { Attempt, Cause } from '../api/status';
import type { AttemptContext, ReleaseContext } from '../context';
import type { ServiceView } from '../observed';
import { splitsByPods } from '../pod-shares';
import { selects } from '../selectors';
import type { JobTemplateView } from './views';

export interface JobTest {
  readonly id: string;
  /** Such as `check smoke`. */
  readonly title: string;
  /** `check`, or the type of its hook. */
  readonly type: string;
  readonly job: JobSpec;
  readonly advisory?: boolean;
}

export function jobTestsOf({ checks = [], hooks = [] }: ReleaseSpec): JobTest[] {
  return [
    ...checks.flatMap(({ name, job, advisory }) =>
      job ? [{ id: testId(job), title: `check ${name}`, type: 'check', job, advisory }] : [],
    ),
    ...hooks.flatMap(({ name, job, type }) =>
      job ? [{ id: testId(job, name), title: `gate ${name}`, type, job }] : [],
    ),
  ];
}

export function runOf({ attempt }: AttemptContext, { id }: JobTest): JobRun | undefined {
  return attempt.jobs?.find(({ test }) => test === id);
}

/** Whether the release is in a stage in which a test runs. */
export function isActive({ spec, attempt }: AttemptContext, { type }: JobTest): boolean {
  if (attempt.purpose !== 'Canary' || attempt.hurried || attempt.idleSince) return false;
  if (type === 'pre-rollout') return attempt.stage === 'Preparing';
  if (attempt.stage === 'Switching') return type === 'check' && Boolean(spec.bakeSeconds);
  // Only another Job can give a canary its traffic back that a check has taken away.
  if (attempt.stage === 'Growing' || attempt.stage === 'Batching') return type === 'check' && isWithheld(attempt);
  return attempt.stage === 'Stepping';
}

function isWithheld({ evidence, waived }: Attempt): boolean {
  return evidence?.withheld !== undefined && !waived;
}

/** What is being tested. The step counts from 1: it is 0 before the steps, and the bake time follows the last. */
function pointOf({ spec, attempt }: AttemptContext): { step: number; weight: number; seconds: number } {
  if (attempt.stage === 'Preparing') return { step: 0, weight: 0, seconds: 0 };
  const index = attempt.stage === 'Stepping' ? attempt.step : spec.steps.length;
  const { weight, durationSeconds } = spec.steps.at(index) ?? { weight: 100, durationSeconds: spec.bakeSeconds ?? 0 };
  return { step: index + 1, weight: isWithheld(attempt) ? 0 : weight, seconds: durationSeconds };
}

/** A result holds for one occasion. So a load test that brought the first series runs again once there is a weight. */
export function occasionOf(context: AttemptContext): string {
  const { step, weight } = pointOf(context);
  return `step ${step} at ${weight}%`;
}

export function environmentOf(context: AttemptContext): Record<string, string> {
  const { observed, target, attempt, state } = context;
  const { step, weight, seconds } = pointOf(context);
  return {
    RELEASE_NAME: observed.release.name,
    RELEASE_NAMESPACE: observed.release.namespace,
    RELEASE_STEP: `${step}`,
    RELEASE_STEP_SECONDS: `${seconds}`,
    ...(target.canaryService && { CANARY_SERVICE: target.canaryService }),
    CANARY_REVISION: attempt.revision,
    CANARY_WEIGHT: `${splitsByPods(context) ? state.weight : weight}`,
    ...(target.stableService && { STABLE_SERVICE: target.stableService }),
    STABLE_REVISION: state.stable?.revision ?? '',
  };
}

/** Why no Job can be made for a test, if none can. The message is a clause. */
export function whyCannotRun({ observed, services }: ReleaseContext, { job: { cronJob } }: JobTest): Cause | undefined {
  if (!observed.jobTemplates) {
    return {
      reason: 'JobsNotAllowed',
      message: 'the controller may not run Jobs; set runJobs on the CanaryController',
    };
  }
  const template = observed.jobTemplates.find(({ name }) => name === cronJob);
  const fault = faultOf(template, services);
  return fault === undefined ? undefined : { reason: 'JobTemplateUnusable', message: `CronJob ${cronJob} ${fault}` };
}

function faultOf(template: JobTemplateView | undefined, services: readonly ServiceView[]): string | undefined {
  if (!template) return `does not exist in this namespace, or lacks the label ${JOB_TEMPLATE_LABEL}: "true"`;
  if (!template.suspended) return 'is not suspended, so it also runs on its schedule; set its suspend to true';
  // The Service would count as shared and lose its fence, and callers would reach the test's pod.
  const service = services.find(({ selector }) => selects(selector, template.podLabels));
  return service && `has pods that Service ${service.name} would send requests to; give them other labels`;
}

/** The first of these tests that cannot run, and why. */
export function firstUnrunnable(context: ReleaseContext, tests: readonly JobTest[]): Cause | undefined {
  for (const test of tests) {
    const cause = whyCannotRun(context, test);
    if (cause) return { ...cause, message: `The ${test.title} cannot run: ${cause.message}.` };
  }
  return undefined;
}
