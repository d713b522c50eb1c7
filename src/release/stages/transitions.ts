// The results that all stages share: beginning an attempt, entering a stage, holding, giving up and rejecting.
import type { Failure } from '../../analysis/state';
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { parseOrder } from '../api/orders';
import { isWorker, type ReleaseSpec } from '../api/spec';
import type {
  Attempt,
  Cause,
  Circumstances,
  Clock,
  OrderRecord,
  Outcome,
  Phase,
  Purpose,
  ReleaseState,
  Stage,
} from '../api/status';
import type { Change } from '../change';
import { newClock } from '../clock';
import { type AttemptContext, type ReleaseContext, withAttempt } from '../context';
import type { ReleaseEvent } from '../effects';
import { isDecided } from '../group/round';
import { holdReport } from '../guardrails/report';
import { type Report, type Stay, stay, type Transition, transition, type Wait } from '../result';
import { asRevision, imagesIn } from '../template';

const HISTORY_LENGTH = 10;
const MAX_IMAGES = 5;

export function stepsHash(spec: ReleaseSpec): string {
  return fingerprint(JSON.stringify(spec.steps.map((step) => step.weight)));
}

export function begin(
  context: ReleaseContext,
  purpose: Purpose,
  stage: Stage,
  revision: string,
  event?: ReleaseEvent,
): Transition {
  const { spec, state, deployment, now } = context;
  const attempt: Attempt = {
    id: `${purpose}-${context.observed.release.generation}@${timestamp(now)}`,
    purpose,
    revision,
    target: spec.target,
    stage,
    clock: newClock(now),
    startedAt: timestamp(now),
    replicas: deployment?.replicas ?? 0,
    step: 0,
    stepsHash: stepsHash(spec),
    approvals: [],
    fencedServices: [],
    sharedServices: [],
    orders: purpose === 'Canary' ? retryOf(state, revision) : undefined,
  };
  const checks = purpose === 'Canary' ? undefined : state.checks;
  return transition({ ...state, attempt, waitingSince: undefined, checks }, event);
}

/** The order to retry that has caused a new attempt, if one has: it is the last order, and no attempt followed it. */
function retryOf({ order, history }: ReleaseState, revision: string): OrderRecord[] | undefined {
  const given = order?.accepted ? parseOrder(order.text) : undefined;
  if (!order || given?.verb !== 'retry' || asRevision(given.revision) !== revision) return undefined;
  const { at, by, reason } = order;
  return history?.some(({ startedAt }) => startedAt >= at) ? undefined : [{ verb: 'retry', at, by, reason }];
}

/** The state in a new stage, or a new step, whose clock has not started. */
export function enter(
  { state, attempt, now }: AttemptContext,
  stage: Stage,
  more: Partial<Attempt> = {},
): ReleaseState {
  const fresh = { stage, clock: newClock(now), podLosses: undefined, awaitingApproval: undefined };
  return { ...state, attempt: { ...attempt, ...fresh, ...more } };
}

/** Stores some fields of the attempt, and runs its stage again. */
export function updateAttempt(context: AttemptContext, fields: Partial<Attempt>, event?: ReleaseEvent): Transition {
  return transition(withAttempt(context, fields).state, event);
}

/** Stays in the stage. If a person has paused the canary, the status says that in place of the wait. */
export function hold(context: AttemptContext, phase: Phase, wait: Wait, changes: readonly Change[]): Stay {
  return stay(context.state, pauseReport(context) ?? { phase, ...wait }, changes);
}

/** Rolls back for a reason that says nothing about the revision, which is therefore tried again. */
export function giveUp(context: AttemptContext, { reason, message }: Cause, failure?: Failure): Transition {
  const givenUp = { reason, message };
  const circumstances = { ...circumstancesOf(context), failure };
  const { revision, batched } = context.attempt;
  const fields = { givenUp, circumstances, evidence: undefined, noRoom: undefined, batch: undefined, held: undefined };
  const stage = ['Installing', 'Waiting'].includes(context.attempt.stage) ? 'Finishing' : 'RollingBack';
  // After a batch the stable pods are too few for all traffic, so the way back leads through batches too.
  const next = batched ? enter(context, 'Batching', fields) : { ...enter(context, stage, fields), weight: 0 };
  return transition(next, { type: 'Warning', reason, message: `Rolling back revision ${revision}. ${message}` });
}

/** Rolls back, and remembers not to try this revision again. */
export function reject(context: AttemptContext, cause: Cause, failure?: Failure): Transition {
  const { purpose, revision } = context.attempt;
  const { next, event } = giveUp(context, cause, failure);
  // A stable revision that cannot be brought back is forgotten, so that whatever runs in its place is adopted.
  if (purpose === 'Restore') return transition({ ...next, stable: undefined }, event);
  return transition({ ...next, rejected: { revision, reason: cause.reason, message: cause.message } }, event);
}

/** What the history keeps of a release besides its cause. The images are bounded, since it keeps ten releases. */
export function circumstancesOf({ state, attempt, canary, deployment }: AttemptContext): Circumstances {
  const template = canary?.template ?? (deployment?.fingerprint === attempt.revision ? deployment.template : undefined);
  const images = (text?: string) => imagesIn(text).slice(0, MAX_IMAGES);
  return {
    step: attempt.stage === 'Stepping' ? attempt.step + 1 : undefined,
    weight: state.weight,
    images: { canary: images(template), stable: images(state.stable?.template) },
  };
}

/** The history with one more release. */
export function withOutcome({ history = [] }: ReleaseState, outcome: Outcome): Outcome[] {
  return [outcome, ...history].slice(0, HISTORY_LENGTH);
}

/** The report of a canary that is paused, suspended or held by a guardrail. It is still judged and rolled back. */
export function pauseReport(context: AttemptContext): Report | undefined {
  const { spec, state, attempt } = context;
  if (attempt.purpose !== 'Canary' || isDecided(state)) return undefined;
  if (spec.suspend) return { phase: 'Paused', reason: 'Suspended', message: 'The release is suspended.' };
  if (!attempt.paused) return holdReport(context);
  return { phase: 'Paused', reason: 'Paused', message: `Revision ${attempt.revision} waits for the order to resume.` };
}

/** Whether proxies have had the whole settle delay to learn of the stage's goal. A worker has none to wait for. */
export function hasSettled({ spec, target, effects, observed }: ReleaseContext, clock: Clock): boolean {
  if (isWorker(target)) return clock.running;
  const from = Math.max(Date.parse(clock.since), observed.meshStaleUntil ?? 0);
  return clock.running && effects.due(from + spec.settleSeconds * 1000);
}
