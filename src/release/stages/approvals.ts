// An approval is passed only by an order that was given for it: neither by a repeated order, nor by an edit of the
// steps.
import type { ReleaseSpec } from '../api/spec';
import type { Attempt } from '../api/status';
import type { AttemptContext } from '../context';
import { type Delay, transition, type Transition, waitFor } from '../result';
import { enter, stepsHash, updateAttempt } from './transitions';

/** For this long after an order to promote, another in the same words is taken for a repeat of it. */
export const REPEAT_SECONDS = 30;

export function repeatsUntil({ promotedAt }: Attempt): number {
  return promotedAt === undefined ? 0 : Date.parse(promotedAt) + REPEAT_SECONDS * 1000;
}

/** Asks for the step's approval, but not while the answer would be taken for a repeat. */
export function awaitApproval(context: AttemptContext, step: string): Delay {
  const { attempt, effects } = context;
  if (attempt.awaitingApproval) {
    const message = `${step}, until the order to promote revision ${attempt.revision}.`;
    return waitFor({ phase: 'Paused', reason: 'WaitingForApproval', message, warning: true });
  }
  if (effects.due(repeatsUntil(attempt))) return updateAttempt(context, { awaitingApproval: true });
  return waitFor({
    reason: 'Stepping',
    message: `${step}. It asks for approval ${REPEAT_SECONDS}s after the last order.`,
  });
}

/** The record of approvals once a person has ended the current step. */
export function approvalsAfterStep({ spec, attempt: { step, approvals = [] } }: AttemptContext): readonly number[] {
  const position = approvalSteps(spec).indexOf(step);
  return position < 0 ? approvals : [...approvals.slice(0, position), spec.steps[step].weight];
}

/**
 * Finds the attempt's place in steps that have been edited, if they have. That is the first step at or above the
 * current weight, so that the weight never jumps past a step, or else an earlier approval that has not been given.
 */
export function followEditedSteps(context: AttemptContext): Transition | undefined {
  const { spec, state, attempt } = context;
  const { steps } = spec;
  const { approvals } = attempt;
  const reweighed = attempt.stepsHash !== stepsHash(spec);
  // An attempt that an earlier controller began has no record of approvals. Those behind it count as given.
  if (!approvals) {
    const passed = approvalSteps(spec).filter((index) => index < attempt.step);
    return updateAttempt(context, { approvals: reweighed ? [] : passed.map((index) => steps[index].weight) });
  }
  const found = reweighed ? steps.findIndex(({ weight }) => weight >= state.weight) : attempt.step;
  // An approval that was given covers the one in the same place in the new steps, unless that is for more traffic.
  const unapproved = approvalSteps(spec).find((index, position) => steps[index].weight > (approvals[position] ?? -1));
  const step = Math.min(found < 0 ? steps.length - 1 : found, unapproved ?? Infinity);
  if (!reweighed && step === attempt.step) return undefined;
  const place = { step, stepsHash: stepsHash(spec) };
  const sameWeight = steps[step].weight === state.weight;
  return transition(enter(context, 'Stepping', sameWeight ? { ...place, clock: attempt.clock } : place));
}

function approvalSteps({ steps }: ReleaseSpec): number[] {
  return steps.flatMap(({ approval }, index) => (approval ? [index] : []));
}
