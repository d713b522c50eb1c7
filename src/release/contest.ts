// What to do about a tool that keeps undoing the controller's changes, as Argo CD's self-heal does without ignore
// rules.
import type { Contest } from './observed';
import type { Scene } from './scene';
import type { Cause } from './api/status';

/** A few re-applies in a row are normal. */
const REVERTS = { toName: 3, toGiveUp: 8 };
const FIRST_PAUSE_MILLIS = 5000;
const MAX_PAUSE_MILLIS = 60_000;
export const FORGET_MILLIS = 90_000;

export function contestIn({ observed: { contest }, state, notes }: Scene): Contest | undefined {
  // One decision can end an attempt and begin the next, which has been through none of it.
  if (!contest || !state.attempt || contest.at < Date.parse(state.attempt.startedAt)) return undefined;
  return contest.reverts >= REVERTS.toName && !notes.due(contest.at + FORGET_MILLIS) ? contest : undefined;
}

/**
 * Whether to wait before giving the canary its traffic once more. A fence, and a weight that is too high, are repaired
 * at once.
 */
export function holdsBack(scene: Scene): boolean {
  const contest = contestIn(scene);
  if (!contest) return false;
  return !scene.notes.due(
    contest.at + Math.min(MAX_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ** (contest.reverts - REVERTS.toName)),
  );
}

export function isLost({ reverts }: Contest): boolean {
  return reverts >= REVERTS.toGiveUp;
}

export function describeContest({ kind, name, by, reverts }: Contest): Cause {
  const what = kind === 'Service' ? 'selector' : 'weights';
  const message = `Field manager ${JSON.stringify(by)} has undone the ${what} of ${kind} ${name} ${reverts} times in a row. Have it ignore that field.`;
  return { reason: 'Contested', message };
}
