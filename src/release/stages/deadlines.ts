// Every release ends, or says that it is stalled, by its progress deadline.
import { timestamp } from '../../core/time';
import type { Cause, Clock } from '../api/status';
import { tick, unbrokenFor } from '../clock';
import { type AttemptContext, type ReleaseContext, withAttempt } from '../context';
import { type StageResult, type Stay, stay, type Transition, transition } from '../result';
import { isForPods, roomFor } from '../room';
import { pauseReport, reject, updateAttempt } from './transitions';

export const OVERDUE = 'ProgressDeadlineExceeded';
const NO_ROOM = 'NoRoom';

/** Two losses of pods are unrelated if the clock has counted this long between them, beyond the settle delay. */
const RECOVERY_SECONDS = 120;

/** Whether the clock has stood for the whole progress deadline. */
export function isOverdue(context: AttemptContext, clock: Clock): boolean {
  if (clock.running || pauseReport(context) || context.attempt.lane?.waitingSince) return false;
  return context.effects.due(unbrokenFor(clock, context.spec.progressDeadlineSeconds));
}

export function rejectIfOverdue(context: AttemptContext, clock: Clock, waitingFor: Cause): Transition | undefined {
  if (!isOverdue(context, clock)) return undefined;
  // A lack of room says nothing about the revision, so the release stalls instead.
  if (isForPods(waitingFor) && (context.attempt.noRoom !== undefined || roomFor(context).unknown)) return undefined;
  const message = `No progress in ${context.spec.progressDeadlineSeconds}s. ${waitingFor.message}`;
  return reject(context, { reason: OVERDUE, message });
}

/**
 * Stops the clock for pods that were lost. Pods that come back in time, only to be lost again, would never let it stand
 * for a whole deadline, so a series of such losses that lasts as long rejects the revision too.
 */
export function losePods(context: AttemptContext, stopped: Clock): Transition {
  const { spec, now } = context;
  const { elapsedMillis } = stopped;
  const before = context.attempt.podLosses;
  const recurring = before && elapsedMillis - before.elapsedMillis < (spec.settleSeconds + RECOVERY_SECONDS) * 1000;
  const since = recurring ? before.since : timestamp(now);
  if (now >= Date.parse(since) + spec.progressDeadlineSeconds * 1000) {
    const message = `It has kept losing pods for ${spec.progressDeadlineSeconds}s.`;
    return reject(context, { reason: OVERDUE, message });
  }
  return updateAttempt(context, { clock: stopped, podLosses: { since, elapsedMillis } });
}

/** Notes when the canary's pods begin or cease to lack room. Pods that have only just found it get a new deadline. */
export function followRoom(context: AttemptContext): Transition | undefined {
  const { attempt, canary, now } = context;
  const available = canary?.available ?? 0;
  const { lack } = roomFor(context);
  if ((lack === undefined) === (attempt.noRoom === undefined)) return undefined;
  if (lack !== undefined) {
    const message = describeLack(attempt.revision, lack);
    return updateAttempt(
      context,
      { noRoom: lack, podsWithRoom: available },
      { type: 'Warning', reason: NO_ROOM, message },
    );
  }
  // A step then counts on more pods. Its clock stops here, or those that are still starting would pass for lost.
  const stopped = attempt.stage === 'Stepping' ? tick(attempt.clock, false, now) : attempt.clock;
  const clock = stopped.running ? stopped : { ...stopped, since: timestamp(now) };
  const next = withAttempt(context, { noRoom: undefined, podsWithRoom: undefined, clock });
  // A pod that keeps failing in the room that it has must not earn a new deadline each time.
  const counts = attempt.stage !== 'Stepping' || attempt.clock.running;
  const lost = counts && available < Math.min(attempt.podsWithRoom ?? 0, canary?.replicas ?? 0);
  return lost ? losePods(next, clock) : transition(next.state);
}

/** Says that a wait for pods is one for room, and at the deadline that it is stalled. It goes on once there is room. */
export function reportLackOfRoom(context: AttemptContext, result: StageResult): StageResult {
  if (result.kind === 'transition') return result;
  const { state, report, changes } = result;
  const { attempt } = state;
  if (attempt?.noRoom === undefined || !isForPods(report)) return result;
  const message = describeLack(attempt.revision, attempt.noRoom);
  if (!isOverdue(context, attempt.clock)) {
    return stay(state, { phase: report.phase, reason: NO_ROOM, message }, changes);
  }
  const overdue = `No progress in ${context.spec.progressDeadlineSeconds}s. ${message} Make room, or abort it.`;
  // Its pods have held for a whole deadline, so the next loss of one begins a new series.
  const steady = { ...state, attempt: { ...attempt, podLosses: undefined } };
  return stay(steady, { phase: 'Stalled', reason: NO_ROOM, message: overdue, warning: true }, changes);
}

function describeLack(revision: string, lack: string): string {
  return `There is no room for more pods of revision ${revision}: ${lack}.`;
}

/** When a wait that no rollback could end is reported as stalled. Within an attempt, a settle delay is added. */
export function stallsAt({ spec, state, now }: ReleaseContext): number {
  const seconds = spec.progressDeadlineSeconds + (state.attempt ? spec.settleSeconds : 0);
  return (state.waitingSince === undefined ? now : Date.parse(state.waitingSince)) + seconds * 1000;
}

/** Times a wait that no rollback could end, and reports it as stalled at the deadline. The controller keeps trying. */
export function stallIfOverdue(context: ReleaseContext, { state, report, changes }: Stay): Stay {
  if (!report.stallsAs) return stay({ ...state, waitingSince: undefined }, report, changes);
  const waiting = { ...state, waitingSince: state.waitingSince ?? timestamp(context.now) };
  if (!context.effects.due(stallsAt(context))) return stay(waiting, report, changes);
  const message = `No progress in ${context.spec.progressDeadlineSeconds}s. ${report.message}`;
  return stay(waiting, { phase: 'Stalled', reason: report.stallsAs, message, warning: true }, changes);
}
