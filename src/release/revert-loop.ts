// What to do about a tool that keeps undoing the controller's changes, as Argo CD's self-heal does without ignore
// rules.
import type { Cause } from './api/status';
import type { ReleaseContext } from './context';
import type { RevertLoop } from './observed';

/** After how many reverts in a row the tool is named in the status, and the release given up. A few are normal. */
const REVERTS = { toName: 3, toGiveUp: 8 };
const FIRST_PAUSE_MILLIS = 5000;
const MAX_PAUSE_MILLIS = 60_000;
/** A loop has ended when nothing has been reverted for this long. */
export const FORGET_MILLIS = 90_000;

/** The loop that the current attempt is in, if it is in one. */
export function revertLoopIn({ observed, state, effects }: ReleaseContext): RevertLoop | undefined {
  const loop = observed.revertLoop;
  // One decision can end an attempt and begin the next, which must not be blamed for the reverts of the last.
  if (!loop || !state.attempt || loop.at < Date.parse(state.attempt.startedAt)) return undefined;
  return loop.reverts >= REVERTS.toName && !effects.due(loop.at + FORGET_MILLIS) ? loop : undefined;
}

/** The loop, if it has gone on for so long that the controller gives up. */
export function endlessRevertLoop(context: ReleaseContext): RevertLoop | undefined {
  const loop = revertLoopIn(context);
  return loop && loop.reverts >= REVERTS.toGiveUp ? loop : undefined;
}

/** Whether to wait before raising a reverted weight again. A fence, or too high a weight, is repaired at once. */
export function isBackingOff(context: ReleaseContext): boolean {
  const loop = revertLoopIn(context);
  if (!loop) return false;
  const pause = Math.min(MAX_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ** (loop.reverts - REVERTS.toName));
  return !context.effects.due(loop.at + pause);
}

export function describeRevertLoop({ kind, name, by, reverts }: RevertLoop): Cause {
  const field = kind === 'Service' ? 'selector' : 'weights';
  const message =
    `Field manager ${JSON.stringify(by)} has undone the ${field} of ${kind} ${name} ${reverts} times in a row. ` +
    'Have it ignore that field.';
  return { reason: 'Contested', message };
}
