// Calls the hooks whose replies steer a release, and keeps in the status which of them have passed.
import { testId } from '../../analysis/jobs';
import { timestamp } from '../../core/time';
import { type HookSpec, type HookType, settingsOf } from '../api/hooks';
import type { Cause, HookState } from '../api/status';
import { hasStarted } from '../clock';
import type { AttemptContext, StageContext } from '../context';
import type { Answer } from '../effects';
import { awaitGateJob } from '../jobs/waits';
import { phaseOf } from '../notifications';
import { hasShare, podsForShare, shareOfPods, splitsByPods } from '../pod-shares';
import { type Delay, type Transition, waitFor } from '../result';
import { reject, updateAttempt } from './transitions';

/** How soon a hook that has not passed is called again. */
const RETRY_MILLIS = 5000;

/** The point in a release that a hook is asked about. */
export interface HookPoint {
  /** Names the point in the status. */
  readonly occasion: string;
  readonly step: number;
  readonly weight: number;
}

export const AT_THE_START: HookPoint = { occasion: 'start', step: 0, weight: 0 };

/** A gate that is asked about 10% must not let 50% in, so a hook is told the share that the pods will really make. */
export function aboutStep(context: StageContext, index = context.attempt.step): HookPoint {
  const step = context.spec.steps.at(index);
  const isShare = step && splitsByPods(context) && hasShare(context, step);
  const weight = isShare ? shareOfPods(context, podsForShare(context, step)) : (step?.weight ?? 0);
  return { occasion: `step ${index + 1}`, step: index + 1, weight };
}

export function hooksOf({ spec, attempt }: AttemptContext, ...types: HookType[]): HookSpec[] {
  if (attempt.hurried || attempt.purpose !== 'Canary') return [];
  return (spec.hooks ?? []).filter(({ type }) => types.includes(type));
}

/** A Deployment is applied before its release, so an attempt can begin without the gates that its commit adds. */
export function hasMissedGate(context: StageContext): boolean {
  const { spec, state, attempt } = context;
  if (attempt.step > 0 || state.weight > 0 || hasStarted(attempt.clock) || attempt.promotedAt) return false;
  const gates = [
    ...hooksOf(context, 'confirm-rollout', 'pre-rollout'),
    ...(hasShare(context, spec.steps[0]) ? hooksOf(context, 'confirm-traffic-increase') : []),
  ];
  return gates.some(({ name, job }) =>
    job
      ? !attempt.jobs?.some(({ test }) => test === testId(job, name))
      : !attempt.hooks?.some((asked) => asked.name === name),
  );
}

/** Calls the hooks of a type in their order, each once those before it have passed. Returns nothing when all have. */
export function awaitHooks(context: AttemptContext, type: HookType, point: HookPoint): Delay | undefined {
  for (const hook of hooksOf(context, type)) {
    const delay = hook.job ? awaitGateJob(context, hook.name) : awaitHook(context, hook, point);
    if (delay) return delay;
  }
  return undefined;
}

/** A `rollback` hook is the other way round: one that passes rolls the release back. */
export function rollbackAsked(context: AttemptContext, point: HookPoint): Cause | undefined {
  const hook = hooksOf(context, 'rollback').find((each) => call(context, each, point, RETRY_MILLIS)?.value);
  return hook && { reason: 'RollbackHook', message: `Hook ${hook.name} asked for a rollback.` };
}

function awaitHook(context: AttemptContext, hook: HookSpec, point: HookPoint): Delay | undefined {
  const { name } = hook;
  const { occasion } = point;
  const known = context.attempt.hooks?.find((state) => state.name === name);
  if (known?.occasion !== occasion) {
    const since = timestamp(context.now);
    return store(context, { name, occasion, since, passed: false, failures: known?.failures ?? 0 });
  }
  if (known.passed && hook.type !== 'rollout') return undefined;

  const { intervalSeconds, failureLimit } = settingsOf(hook);
  const calledAt = known.calledAt === undefined ? undefined : Date.parse(known.calledAt);
  const answer = call(context, hook, point, known.passed ? intervalSeconds * 1000 : RETRY_MILLIS, calledAt);
  const isGate = hook.type.startsWith('confirm-');
  // A closed gate is no failure, and storing each of its replies would be a write every few seconds.
  if (answer && answer.at !== calledAt && (answer.value || !isGate)) {
    const passed = answer.value !== undefined;
    const failures = known.failures + (passed ? 0 : 1);
    if (failures > failureLimit) {
      return reject(context, { reason: 'HookFailed', message: `Hook ${name} failed: ${answer.error}.` });
    }
    return store(context, { ...known, passed, failures, calledAt: timestamp(answer.at) });
  }
  if (known.passed) return undefined;
  if (isGate && answer) return awaitClosedGate(context, hook, known, answer);
  return waitFor({ reason: 'WaitingForHook', message: `Waiting for hook ${name} to pass${whyNot(answer)}.` });
}

function awaitClosedGate(context: AttemptContext, hook: HookSpec, known: HookState, answer: Answer<'hook'>): Delay {
  const { deadlineSeconds } = settingsOf(hook);
  const deadline = Date.parse(known.since) + deadlineSeconds * 1000;
  if (answer.at >= deadline) {
    const message = `Gate ${hook.name} stayed closed for ${deadlineSeconds}s${whyNot(answer)}.`;
    return reject(context, { reason: 'GateDeadlineExceeded', message });
  }
  const message = `Waiting until ${timestamp(deadline)} for gate ${hook.name} to open${whyNot(answer)}.`;
  return waitFor({ reason: 'WaitingForGate', message, warning: true });
}

function whyNot(answer?: Answer<'hook'>): string {
  return answer?.error ? `: ${answer.error}` : '';
}

function store(context: AttemptContext, state: HookState): Transition {
  const others = (context.attempt.hooks ?? []).filter(({ name }) => name !== state.name);
  return updateAttempt(context, { hooks: [...others, state] });
}

/** `calledAt` is the last call that the status knows of. It keeps a restarted controller from calling early. */
function call(
  { state, attempt, observed, effects, now }: AttemptContext,
  hook: HookSpec,
  { occasion, step, weight }: HookPoint,
  intervalMillis: number,
  calledAt?: number,
): Answer<'hook'> | undefined {
  const { namespace, name } = observed.release;
  const { id, revision } = attempt;
  const about = { hook, namespace, name, phase: phaseOf(state), revision, occasion: `${id} ${occasion}`, step, weight };
  return effects.ask('hook', about, (last = calledAt) => (last === undefined ? now : last + intervalMillis));
}
