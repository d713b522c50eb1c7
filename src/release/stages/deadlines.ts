// Every release ends, or says that it is stalled, by its progress deadline.
import { timestamp } from '../../core/time';
import type { Cause, Clock } from '../api/status';
import { unbrokenFor } from '../clock';
import type { AttemptContext, ReleaseContext } from '../context';
import { type Stay, stay, type Transition } from '../result';
import { pauseReport, reject, updateAttempt } from './transitions';

export const OVERDUE = 'ProgressDeadlineExceeded';

/** Two losses of pods are unrelated if the clock has counted this long between them, beyond the settle delay. */
const RECOVERY_SECONDS = 120;

/** Whether the clock has stood for the whole progress deadline. */
export function isOverdue(context: AttemptContext, clock: Clock): boolean {
  if (clock.running || pauseReport(context)) return false;
  return context.effects.due(unbrokenFor(clock, context.spec.progressDeadlineSeconds));
}

export function rejectIfOverdue(context: AttemptContext, clock: Clock, waitingFor: Cause): Transition | undefined {
  if (!isOverdue(context, clock)) return undefined;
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
