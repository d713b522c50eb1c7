import type { Failure } from '../../analysis/state';
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { parseOrder } from '../api/orders';
import type { ReleaseSpec } from '../api/spec';
import type {
  Attempt,
  Cause,
  Circumstances,
  Clock,
  OrderRecord,
  Outcome,
  Purpose,
  ReleaseState,
  Stage,
} from '../api/status';
import { newClock } from '../clock';
import type { AttemptContext, ReleaseContext, Report, Transition } from '../context';
import type { ReleaseEvent } from '../effects';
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
  return {
    next: { ...state, attempt, waitingSince: undefined, checks: purpose === 'Canary' ? undefined : state.checks },
    event,
  };
}

/** The order that a new attempt goes back to, if the last one was to retry its revision and no attempt has followed. */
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

/** Rolls back for a reason that says nothing about the revision, which is therefore tried again. */
export function giveUp(context: AttemptContext, { reason, message }: Cause, failure?: Failure): Transition {
  const givenUp = { reason, message };
  const circumstances = { ...circumstancesOf(context), failure };
  const stage = ['Installing', 'Waiting'].includes(context.attempt.stage) ? 'Finishing' : 'RollingBack';
  return {
    next: { ...enter(context, stage, { givenUp, circumstances, evidence: undefined }), weight: 0 },
    event: { type: 'Warning', reason, message: `Rolling back revision ${context.attempt.revision}. ${message}` },
  };
}

/** Rolls back, and remembers not to try this revision again. */
export function reject(context: AttemptContext, cause: Cause, failure?: Failure): Transition {
  const { next, ...move } = giveUp(context, cause, failure);
  // A stable revision that cannot be brought back is forgotten, so that whatever runs in its place is adopted.
  if (context.attempt.purpose === 'Restore') return { ...move, next: { ...next, stable: undefined } };
  return {
    ...move,
    next: { ...next, rejected: { revision: context.attempt.revision, reason: cause.reason, message: cause.message } },
  };
}

/**
 * What the history keeps of a release besides its cause. The number of images is bounded, since ten releases are kept.
 */
export function circumstancesOf({
  state,
  attempt: { stage, step, revision },
  canary,
  deployment,
}: AttemptContext): Circumstances {
  const template = canary?.template ?? (deployment?.fingerprint === revision ? deployment.template : undefined);
  const [ofCanary, stable] = [template, state.stable?.template].map((text) => imagesIn(text).slice(0, MAX_IMAGES));
  return {
    step: stage === 'Stepping' ? step + 1 : undefined,
    weight: state.weight,
    images: { canary: ofCanary, stable },
  };
}

/** The history with one more release. */
export function withOutcome({ history = [] }: ReleaseState, outcome: Outcome): Outcome[] {
  return [outcome, ...history].slice(0, HISTORY_LENGTH);
}

/** Why a canary stands still on a person's word, if it does. It is still judged, and can still be rolled back. */
export function pause({ spec, attempt }: AttemptContext): Report | undefined {
  if (attempt.purpose !== 'Canary') return undefined;
  if (spec.suspend) return { phase: 'Paused', reason: 'Suspended', message: 'The release is suspended.' };
  return attempt.paused
    ? { phase: 'Paused', reason: 'Paused', message: `Revision ${attempt.revision} waits for the order to resume.` }
    : undefined;
}

/** Whether proxies have had the whole settle delay to learn of the stage's goal. */
export function settled({ spec, effects, observed }: ReleaseContext, clock: Clock): boolean {
  const from = Math.max(Date.parse(clock.since), observed.reconnectingUntil ?? 0);
  return clock.running && effects.due(from + spec.settleSeconds * 1000);
}
