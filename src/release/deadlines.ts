// Every release ends, or says that it is stalled, by its progress deadline.
import { timestamp } from '../core/time';
import { unbrokenFor } from './clock';
import { type Onward, revised, type Scene, type Stay, type WithAttempt } from './scene';
import { pause, reject } from './stages/transitions';
import type { Cause, Clock } from './api/status';

export const OVERDUE = 'ProgressDeadlineExceeded';

/**
 * A clock that counts this much, beyond the settle delay, between two losses of pods shows that the first has been got
 * over.
 */
const RECOVERY_SECONDS = 120;

/** Whether the clock has stood for the whole progress deadline. */
export function isOverdue(scene: WithAttempt, clock: Clock): boolean {
  return !clock.running && !pause(scene) && scene.notes.due(unbrokenFor(clock, scene.spec.progressDeadlineSeconds));
}

/** Rejects the revision once that is so. */
export function overdue(scene: WithAttempt, clock: Clock, waitingFor: Cause): Onward | undefined {
  const message = `No progress in ${scene.spec.progressDeadlineSeconds}s. ${waitingFor.message}`;
  return isOverdue(scene, clock) ? reject(scene, { reason: OVERDUE, message }) : undefined;
}

/**
 * Stops the clock for pods that were lost. Pods that come back in time, only to be lost again, would never let it stand
 * for a whole deadline, so a series of such losses that lasts as long rejects the revision too.
 */
export function losePods(scene: WithAttempt, stopped: Clock): Onward {
  const {
    spec: { settleSeconds, progressDeadlineSeconds: seconds },
    attempt: { podLosses: before },
    now,
  } = scene;
  const { elapsedMillis } = stopped;
  const recurring = before && elapsedMillis - before.elapsedMillis < (settleSeconds + RECOVERY_SECONDS) * 1000;
  const since = recurring ? before.since : timestamp(now);
  return now >= Date.parse(since) + seconds * 1000
    ? reject(scene, { reason: OVERDUE, message: `It has kept losing pods for ${seconds}s.` })
    : { next: revised(scene, { clock: stopped, podLosses: { since, elapsedMillis } }).state };
}

/** When a wait that no rollback could end is stalled. That of an attempt begins with a settle delay. */
export function stallsAt({ spec, state: { waitingSince, attempt }, now }: Scene): number {
  const seconds = spec.progressDeadlineSeconds + (attempt ? spec.settleSeconds : 0);
  return (waitingSince === undefined ? now : Date.parse(waitingSince)) + seconds * 1000;
}

/** Times such a wait, and reports it as stalled when it has lasted too long. The controller goes on trying. */
export function stallIfOverdue(scene: Scene, { state, report, changes }: Stay): Stay {
  if (!report.stallsAs) return { state: { ...state, waitingSince: undefined }, report, changes };
  const message = `No progress in ${scene.spec.progressDeadlineSeconds}s. ${report.message}`;
  return {
    state: { ...state, waitingSince: state.waitingSince ?? timestamp(scene.now) },
    report: scene.notes.due(stallsAt(scene))
      ? { phase: 'Stalled', reason: report.stallsAs, message, warning: true }
      : report,
    changes,
  };
}
