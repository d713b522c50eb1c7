// Finds out whether the canary's missing pods lack room: a quota refuses them, or no node can take them.
import type { Cause, Clock } from './api/status';
import { unbrokenFor } from './clock';
import type { AttemptContext } from './context';
import { podSelector } from './pods';

const RECHECK_MILLIS = 5000;

export interface Room {
  /** Why there is none. */
  readonly lack?: string;
  /** Whether the pods have yet to be listed. */
  readonly unknown?: boolean;
}

export function roomFor(context: AttemptContext): Room {
  const { attempt, canary, deployment, effects, now } = context;
  if (!deployment || !canary || canary.available >= canary.replicas) return {};
  if (attempt.noRoom === undefined && !hasWaitedForRoom(context, attempt.clock)) return {};

  const selector = podSelector(deployment, canary.revision);
  const next = (last?: number) => (last === undefined ? now : last + RECHECK_MILLIS);
  const answer = effects.ask('unscheduled', { namespace: canary.namespace, selector, total: canary.pods }, next);
  // A list that is missing or has failed changes nothing.
  if (!answer?.value) return { lack: attempt.noRoom, unknown: !answer };
  // A pod that has found room and is not available is waited for as any other, and can still fail the revision.
  if (canary.pods - answer.value.pods > canary.available) return {};
  if (canary.failure?.includes('exceeded quota')) return { lack: canary.failure };
  return awaitsNodes(context) ? {} : { lack: answer.value.why };
}

/** Batches give up the instant rollback. So a promotion that is to double gives new nodes half of the deadline. */
function awaitsNodes({ spec, attempt, effects }: AttemptContext): boolean {
  const { purpose, stage, batched, noRoom, clock } = attempt;
  const doubles =
    purpose === 'Canary' && (stage === 'Growing' || stage === 'Switching') && !spec.withinMaxSurge && !batched;
  return doubles && noRoom === undefined && !effects.due(unbrokenFor(clock, spec.progressDeadlineSeconds / 2));
}

/** Waits a tenth of the deadline, since pods that are shutting down hold their room, and a node may be starting. */
export function hasWaitedForRoom({ spec, effects }: AttemptContext, clock: Clock): boolean {
  return !clock.running && effects.due(unbrokenFor(clock, spec.progressDeadlineSeconds / 10));
}

/** Whether more room could end a wait. */
export function isForPods({ reason }: Cause): boolean {
  return reason === 'WaitingForPods' || reason === 'PodsRefused';
}
