// What the status says of a release that a guardrail holds.
import type { Attempt, Hold } from '../api/status';
import type { AttemptContext } from '../context';
import type { Report } from '../result';

export const ASKING = 'AskingHoldQuery';
export const QUERY_FAILED = 'HoldQueryFailed';

/** The guardrail that is known to hold an attempt. One that only waits for an answer is not held by any. */
export function knownHold(attempt?: Attempt): Hold | undefined {
  return attempt?.held?.reason === ASKING ? undefined : attempt?.held;
}

/** A guardrail that does its job is no trouble. A query that cannot be answered is, and stalls at the deadline. */
export function holdReport({ spec, attempt: { held }, effects }: AttemptContext): Report | undefined {
  if (!held) return undefined;
  const { reason, message, since } = held;
  if (reason !== QUERY_FAILED) return { phase: reason === ASKING ? 'Progressing' : 'Paused', reason, message };
  const isOverdue = effects.due(Date.parse(since) + spec.progressDeadlineSeconds * 1000);
  return { phase: isOverdue ? 'Stalled' : 'Paused', reason, message, warning: true };
}
