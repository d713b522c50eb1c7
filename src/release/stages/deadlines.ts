// Every release ends, or says that it is stalled, by its progress deadline.
import { timestamp } from '../../core/time';
import { unbrokenFor } from '../clock';
import { type Transition, withAttempt, type ReleaseContext, type Stay, type AttemptContext } from '../context';
import { pause, reject } from './transitions';
import type { Cause, Clock } from '../api/status';

export const OVERDUE = 'ProgressDeadlineExceeded';

/**
 * A clock that counts this much, beyond the settle delay, between two losses of pods shows that the first has been got
 * over.
 */
const RECOVERY_SECONDS = 120;

/** Whether the clock has stood for the whole progress deadline. */
export function isOverdue(context: AttemptContext, clock: Clock): boolean {
  return (
    !clock.running && !pause(context) && context.effects.due(unbrokenFor(clock, context.spec.progressDeadlineSeconds))
  );
}

/** Rejects the revision once that is so. */
export function overdue(context: AttemptContext, clock: Clock, waitingFor: Cause): Transition | undefined {
  const message = `No progress in ${context.spec.progressDeadlineSeconds}s. ${waitingFor.message}`;
  return isOverdue(context, clock) ? reject(context, { reason: OVERDUE, message }) : undefined;
}

/**
 * Stops the clock for pods that were lost. Pods that come back in time, only to be lost again, would never let it stand
 * for a whole deadline, so a series of such losses that lasts as long rejects the revision too.
 */
export function losePods(context: AttemptContext, stopped: Clock): Transition {
  const {
    spec: { settleSeconds, progressDeadlineSeconds: seconds },
    attempt: { podLosses: before },
    now,
  } = context;
  const { elapsedMillis } = stopped;
  const recurring = before && elapsedMillis - before.elapsedMillis < (settleSeconds + RECOVERY_SECONDS) * 1000;
  const since = recurring ? before.since : timestamp(now);
  return now >= Date.parse(since) + seconds * 1000
    ? reject(context, { reason: OVERDUE, message: `It has kept losing pods for ${seconds}s.` })
    : { next: withAttempt(context, { clock: stopped, podLosses: { since, elapsedMillis } }).state };
}

/** When a wait that no rollback could end is stalled. That of an attempt begins with a settle delay. */
export function stallsAt({ spec, state: { waitingSince, attempt }, now }: ReleaseContext): number {
  const seconds = spec.progressDeadlineSeconds + (attempt ? spec.settleSeconds : 0);
  return (waitingSince === undefined ? now : Date.parse(waitingSince)) + seconds * 1000;
}

/** Times such a wait, and reports it as stalled when it has lasted too long. The controller goes on trying. */
export function stallIfOverdue(context: ReleaseContext, { state, report, changes }: Stay): Stay {
  if (!report.stallsAs) return { state: { ...state, waitingSince: undefined }, report, changes };
  const message = `No progress in ${context.spec.progressDeadlineSeconds}s. ${report.message}`;
  return {
    state: { ...state, waitingSince: state.waitingSince ?? timestamp(context.now) },
    report: context.effects.due(stallsAt(context))
      ? { phase: 'Stalled', reason: report.stallsAs, message, warning: true }
      : report,
    changes,
  };
}
