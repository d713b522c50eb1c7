// Carries out a person's order, and leaves a receipt for it in the status.
import { timestamp } from '../../core/time';
import { describeAttribution, type Order, parseOrder, type Verb, VERBS } from '../api/orders';
import type { Cause, OrderRecord, ReleaseState } from '../api/status';
import { hasStarted } from '../clock';
import { waitingForCopies } from '../config-maps';
import { type DeploymentContext, type ReleaseContext, type StageContext, wants, withAttempt } from '../context';
import { waitingForRound } from '../group/barriers';
import { isPastReturn } from '../group/lane-turns';
import {
  ONLY_BY_REVERT,
  orderedAt,
  orderOfPeer,
  shareLateAbort,
  shareOrder,
  whyGroupCannotReturn,
} from '../group/orders';
import { retry } from '../group/retries';
import { isDecided, withRound } from '../group/round';
import { passGuardrails } from '../guardrails/gate';
import { knownHold } from '../guardrails/report';
import { transition, type Transition } from '../result';
import { sameJson } from '../same-json';
import { withheld } from './analysis';
import { approvalsAfterStep, REPEAT_SECONDS, repeatsUntil } from './approvals';
import { start } from './starting';
import { advance, isLastStep, promote } from './stepping';
import { begin, enter, reject, withOutcome } from './transitions';

/** What an order comes to. One that asks for what has happened already is accepted, so that it is safe to repeat. */
type OrderResult =
  | { readonly kind: 'done'; readonly state: ReleaseState }
  | { readonly kind: 'needless' | 'refused'; readonly message: string };

const done = (state: ReleaseState): OrderResult => ({ kind: 'done', state });
const needless = (why: string): OrderResult => ({ kind: 'needless', message: `The order changes nothing: ${why}` });
const refused = (message: string): OrderResult => ({ kind: 'refused', message });

/** How many orders an attempt remembers. They are few, because the history keeps them for ten releases. */
const MAX_ORDERS_KEPT = 5;
const SYNTAX = `An order is one of ${VERBS.join(', ')}, and then a revision. After that, promote may name a step.`;

/** Carries out the order on the release, once. */
export function applyOrder(context: ReleaseContext): Transition | undefined {
  const { state, effects, now } = context;
  const { release } = context.observed;
  const text = release.order;
  const taken = state.order?.cleared === false ? state.order : undefined;
  if (text === undefined && taken) return transition({ ...state, order: { ...taken, cleared: true } });
  if (text === undefined || taken?.text === text) return followOrderOfPeer(context);

  const order = parseOrder(text);
  const result = order ? carryOut(context, order) : refused(SYNTAX);
  const accepted = result.kind !== 'refused';
  const passed = order?.verb.startsWith('promote') ? knownHold(state.attempt)?.message : undefined;
  const passing = passed ? ` It passes the guardrails, which had said: ${passed}` : '';
  const message =
    result.kind === 'done'
      ? `Carried out the order to ${order?.verb} revision ${order?.revision}.${passing}`
      : result.message;
  effects.events.push({
    type: accepted ? 'Normal' : 'Warning',
    reason: accepted ? 'OrderAccepted' : 'OrderRefused',
    message: message + whoGaveIt(context),
  });
  const receipt = { text, accepted, message, at: timestamp(now), cleared: false, ...release.orderAttribution };
  if (!order || result.kind !== 'done') return transition({ ...state, order: receipt });
  const next = withOrder(context, result.state, { ...orderRecord(context, order.verb), passed });
  return transition({ ...shareOrder(context, next, order, passed), order: receipt });
}

/**
 * Carries out an order that another participant of the group was given. A `promote` ends only the same wait, and
 * passes the guardrails only if it did so where it was given.
 */
function followOrderOfPeer(context: ReleaseContext): Transition | undefined {
  const { state, deployment, now } = context;
  const { attempt } = state;
  const order = orderOfPeer(context);
  if (!order || !attempt || !deployment) return undefined;
  const { verb, step, position, passed, by, reason } = order;
  const applies = verb !== 'promote' || position === orderedAt(state);
  const own = {
    verb,
    revision: attempt.revision,
    step: attempt.stage === 'Stepping' && step ? attempt.step + 1 : undefined,
  };
  const active = passed ? passGuardrails({ ...context, attempt, deployment }) : { ...context, attempt, deployment };
  const result = applies ? applyToCanary(active, own, Boolean(passed)) : undefined;
  const record = { verb, at: timestamp(now), passed, by, reason };
  const next = withOrder(context, result?.kind === 'done' ? result.state : active.state, record);
  return transition(withRound(next, { order }));
}

/** A sentence on who gave the order, to follow another. It is empty where that is unknown. */
function whoGaveIt({ observed: { release } }: ReleaseContext): string {
  const attribution = describeAttribution(release.orderAttribution ?? {});
  return attribution && ` The order was given${attribution}.`;
}

function aborted(context: ReleaseContext, when = ''): Cause {
  return { reason: 'Aborted', message: `It was aborted by an order${when}.${whoGaveIt(context)}` };
}

function orderRecord({ observed: { release }, now }: ReleaseContext, verb: Verb): OrderRecord {
  return { verb, at: timestamp(now), ...release.orderAttribution };
}

/** Records an order in the attempt, if the order has changed the attempt. */
function withOrder(context: ReleaseContext, after: ReleaseState, record: OrderRecord): ReleaseState {
  const { attempt } = after;
  if (!attempt || sameJson(attempt, context.state.attempt)) return after;
  const orders = [...(attempt.orders ?? []), record].slice(-MAX_ORDERS_KEPT);
  return { ...after, attempt: { ...attempt, orders } };
}

function carryOut(context: ReleaseContext, order: Order): OrderResult {
  const { state, deployment } = context;
  const { attempt } = state;
  const { verb, revision } = order;
  if (deployment && attempt?.purpose === 'Canary' && attempt.revision === revision && !attempt.givenUp) {
    return applyToCanary({ ...context, attempt, deployment }, order, knownHold(attempt) !== undefined);
  }
  if (state.rejected?.revision === revision) {
    if (verb === 'retry') return done(retry(context));
    return verb === 'abort' ? done(state) : refused(`Revision ${revision} was rolled back. Retry it first.`);
  }
  if (state.stable?.revision === revision) {
    return verb === 'abort' ? abortStable(context) : refused(`Revision ${revision} is stable already.`);
  }
  // The Deployment asks for the revision, but its release has not begun.
  if (deployment?.fingerprint === revision) {
    if (verb === 'abort') return done({ ...state, rejected: { revision, ...aborted(context) } });
    const scaledToZero = deployment.replicas === 0 && deployment.paused && state.stable && !attempt;
    if (verb === 'promote-full' && scaledToZero) return done(promoteWithoutPods({ ...context, deployment }));
  }
  return refused(`Revision ${revision} is not being released.`);
}

function applyToCanary(context: StageContext, order: Order, isHeld: boolean): OrderResult {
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

/** With no replicas there is no traffic to move, so the revision is installed as it is, though not before its group. */
function promoteWithoutPods(context: DeploymentContext): ReleaseState {
  const { spec, deployment } = context;
  const { next } = begin(context, 'Canary', spec.group ? 'Waiting' : 'Installing', deployment.fingerprint);
  return { ...next, attempt: next.attempt && { ...next.attempt, hurried: true } };
}

/** The old pods are gone, so the previous revision is made the stable one, and is restored as if it had been lost. */
function abortStable(context: ReleaseContext): OrderResult {
  const { state, deployment, stable, now } = context;
  const current = state.stable && !state.attempt && deployment && wants(deployment, state.stable.revision, stable);
  if (!current || !state.stable || !state.previous) {
    const why = state.previous ? 'another revision has followed it' : 'there is none to return to';
    return refused(`Revision ${state.stable?.revision} is stable, and ${why}.`);
  }
  const { revision } = state.stable;
  const obstacle = whyGroupCannotReturn(context);
  if (obstacle) return refused(`Revision ${revision} is stable, and ${obstacle}.`);
  const cause = aborted(context, ' after it had become stable');
  const orders = [orderRecord(context, 'abort')];
  const at = timestamp(now);
  return done({
    ...shareLateAbort(context, cause),
    stable: state.previous,
    previous: undefined,
    rejected: { revision: wants(deployment, revision) ? revision : deployment.fingerprint, ...aborted(context) },
    history: withOutcome(state, { revision, result: 'RolledBack', ...cause, startedAt: at, endedAt: at, orders }),
  });
}
