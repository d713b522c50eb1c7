// What to do about a tool that keeps undoing the controller's changes, as Argo CD's self-heal does without ignore
// rules.
import type { RevertLoop } from './observed';
import type { ReleaseContext } from './context';
import type { Cause } from './api/status';

/** A few re-applies in a row are normal. */
const REVERTS = { toName: 3, toGiveUp: 8 };
const FIRST_PAUSE_MILLIS = 5000;
const MAX_PAUSE_MILLIS = 60_000;
export const FORGET_MILLIS = 90_000;

export function revertLoopIn({ observed: { revertLoop }, state, effects }: ReleaseContext): RevertLoop | undefined {
  // One decision can end an attempt and begin the next, which has been through none of it.
  if (!revertLoop || !state.attempt || revertLoop.at < Date.parse(state.attempt.startedAt)) return undefined;
  return revertLoop.reverts >= REVERTS.toName && !effects.due(revertLoop.at + FORGET_MILLIS) ? revertLoop : undefined;
}

/**
 * Whether to wait before giving the canary its traffic once more. A fence, and a weight that is too high, are repaired
 * at once.
 */
export function holdsBack(context: ReleaseContext): boolean {
  const revertLoop = revertLoopIn(context);
  if (!revertLoop) return false;
  return !context.effects.due(
    revertLoop.at + Math.min(MAX_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ** (revertLoop.reverts - REVERTS.toName)),
  );
}

export function isLost({ reverts }: RevertLoop): boolean {
  return reverts >= REVERTS.toGiveUp;
}

export function describeRevertLoop({ kind, name, by, reverts }: RevertLoop): Cause {
  const what = kind === 'Service' ? 'selector' : 'weights';
  const message = `Field manager ${JSON.stringify(by)} has undone the ${what} of ${kind} ${name} ${reverts} times in a row. Have it ignore that field.`;
  return { reason: 'Contested', message };
}
