// What each order does to a canary that is under way.
import { timestamp } from '../../core/time';
import { describeAttribution, type Order } from '../api/orders';
import type { Cause, ReleaseState } from '../api/status';
import { hasStarted } from '../clock';
import { waitingForCopies } from '../config-maps';
import { type ReleaseContext, type StageContext, withAttempt } from '../context';
import { waitingForRound } from '../group/barriers';
import { isPastReturn } from '../group/lane-turns';
import { ONLY_BY_REVERT } from '../group/orders';
import { isDecided } from '../group/round';
import { passGuardrails } from '../guardrails/gate';
import { withheld } from './analysis';
import { approvalsAfterStep, REPEAT_SECONDS, repeatsUntil } from './approvals';
import { start } from './starting';
import { advance, isLastStep, promote } from './stepping';
import { enter, reject } from './transitions';

/** What an order comes to. One that asks for what has happened already is accepted, so that it is safe to repeat. */
export type OrderResult =
  | { readonly kind: 'done'; readonly state: ReleaseState }
  | { readonly kind: 'needless' | 'refused'; readonly message: string };

export const done = (state: ReleaseState): OrderResult => ({ kind: 'done', state });
const needless = (why: string): OrderResult => ({ kind: 'needless', message: `The order changes nothing: ${why}` });
export const refused = (message: string): OrderResult => ({ kind: 'refused', message });

export function applyToCanary(context: StageContext, order: Order, isHeld: boolean): OrderResult {
  const { stage, revision } = context.attempt;
  switch (order.verb) {
    case 'abort':
      if (isPastReturn(context)) return refused(`Its group is being promoted, and ${ONLY_BY_REVERT}.`);
      return done(reject(context, aborted(context)).next);
    case 'pause':
      if (isDecided(context.state)) return refused('Its group has passed, and all of it is being promoted.');
      return done(withAttempt(context, { paused: true }).state);
    case 'resume':
      return done(resume(context).state);
    case 'retry':
      return refused(`Revision ${revision} is being released already.`);
    case 'promote-full': {
      const hurried = hurry(resume(context));
      return done(stage === 'Preparing' || stage === 'Stepping' ? promote(hurried).next : hurried.state);
    }
    case 'promote': {
      if (isHeld) return promoteHeld(context, order);
      const declined = order.step === undefined ? ifAmbiguous(context) : ifAtOtherStep(context, order.step);
      return declined ?? endCurrentWait(withAttempt(resume(context), { promotedAt: timestamp(context.now) }));
    }
  }
}

/**
 * Passes the guardrails. The step goes on and is judged, since an urgent fix needs that as much as any revision. It
 * ends only if the order names it, or if it has asked for its approval.
 */
function promoteHeld(context: StageContext, { step }: Order): OrderResult {
  const { attempt, now } = context;
  const endsStep = step !== undefined || attempt.awaitingApproval;
  if (!endsStep && now < repeatsUntil(attempt)) {
    return needless(
      `it repeats the one of ${attempt.promotedAt}. To pass the guardrails, give it again in ${REPEAT_SECONDS}s.`,
    );
  }
  const declined = step === undefined ? undefined : ifAtOtherStep(context, step);
  const passing = withAttempt(passGuardrails(resume(context)), { promotedAt: timestamp(now) });
  return declined ?? (endsStep && attempt.stage === 'Stepping' ? endCurrentWait(passing) : done(passing.state));
}

function resume(context: StageContext): StageContext {
  const { paused, clock } = context.attempt;
  if (!paused) return context;
  // The time spent paused does not count towards the progress deadline.
  const restarted = clock.running ? clock : { ...clock, since: timestamp(context.now) };
  return withAttempt(context, { paused: undefined, podLosses: undefined, clock: restarted });
}

/** Declines a `promote` that names no step, if it may have been meant for an earlier one. */
function ifAmbiguous({ spec, attempt, now }: StageContext): OrderResult | undefined {
  const { stage, step, clock, promotedAt, awaitingApproval } = attempt;
  if (awaitingApproval) return undefined;
  if (promotedAt !== undefined && (now < repeatsUntil(attempt) || (stage !== 'Waiting' && !hasStarted(clock)))) {
    return needless(`it repeats the one of ${promotedAt}. To end the next step as well, name it with --step.`);
  }
  if (stage !== 'Stepping' || !spec.steps[step].approval) return undefined;
  // A first order is no repeat, so it may cut a preview short.
  if (promotedAt === undefined && hasStarted(clock) && spec.steps[step].durationSeconds > 0) return undefined;
  return refused(`Step ${step + 1} has not asked for its approval yet. To give it now, name the step with --step.`);
}

/** Declines a `promote` that names a step, if the release is at another. The bake time counts as a last step. */
function ifAtOtherStep({ spec, attempt }: StageContext, named: number): OrderResult | undefined {
  let current = 0;
  if (attempt.stage === 'Stepping') current = attempt.step + 1;
  if (['Growing', 'Batching', 'Switching'].includes(attempt.stage)) current = spec.steps.length + 1;
  if (named < current) return needless(`step ${named} has ended.`);
  return named > current ? refused(`The release has not reached step ${named}.`) : undefined;
}

function endCurrentWait(context: StageContext): OrderResult {
  const { stage, revision } = context.attempt;
  switch (stage) {
    case 'Waiting': {
      const lacking = waitingForRound(context) ?? waitingForCopies(context);
      return lacking ? refused(lacking.message) : done(start(context).next);
    }
    case 'Preparing':
      return done(enter(context, 'Stepping'));
    case 'Stepping': {
      const ending = isLastStep(context) ? waiveIfWithheld(context) : context;
      return done(advance(withAttempt(ending, { approvals: approvalsAfterStep(context) })).next);
    }
    case 'Switching':
      return done(hurry(context).state);
    default:
      if (withheld(context)) return done(waiveIfWithheld(context).state);
      return needless(`revision ${revision} is being promoted, and waits only for its pods.`);
  }
}

/** Whoever promotes a canary whose traffic is withheld takes it without a verdict. */
function waiveIfWithheld(context: StageContext): StageContext {
  return withheld(context) ? withAttempt(context, { waived: true }) : context;
}

const hurry = (context: StageContext): StageContext => withAttempt(context, { hurried: true, skipping: undefined });

/** A sentence on who gave the order, to follow another. It is empty where that is unknown. */
export function whoGaveIt({ observed: { release } }: ReleaseContext): string {
  const attribution = describeAttribution(release.orderAttribution ?? {});
  return attribution && ` The order was given${attribution}.`;
}

export function aborted(context: ReleaseContext, when = ''): Cause {
  return { reason: 'Aborted', message: `It was aborted by an order${when}.${whoGaveIt(context)}` };
}
