// A stage's clock. It is kept in the status, so that a restart neither shortens nor repeats a step.
import { timestamp } from '../core/time';
import type { Clock } from './api/status';

export function newClock(now: number): Clock {
  return { running: false, since: timestamp(now), elapsedMillis: 0 };
}

/** Starts or stops a clock. `stoppedAt` is when the reason to stop arose, where that is known to be before now. */
export function tick(clock: Clock, running: boolean, now: number, stoppedAt = now): Clock {
  if (clock.running === running) return clock;
  const since = Date.parse(clock.since);
  const counted = running ? 0 : Math.max(0, Math.min(stoppedAt, now) - since);
  return { running, since: timestamp(now), elapsedMillis: clock.elapsedMillis + counted };
}

/** Whether the clock has ever run. */
export function hasStarted({ running, elapsedMillis }: Clock): boolean {
  return running || elapsedMillis > 0;
}

/** When a running clock will have counted this many seconds in all. */
export function reaches(clock: Clock, seconds: number): number {
  return clock.running ? Date.parse(clock.since) + seconds * 1000 - clock.elapsedMillis : Infinity;
}

/** When the clock will have run, or stood, for this many seconds without a break. */
export function unbrokenFor(clock: Clock, seconds: number): number {
  return Date.parse(clock.since) + seconds * 1000;
}

/** The start of a wait, moved on by an interruption that has lasted until now and is not to count. */
export function postponed(time: string, interruptedAt: string, now: number): string {
  return timestamp(Math.min(now, Date.parse(time) + now - Date.parse(interruptedAt)));
}
