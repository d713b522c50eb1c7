// Carries out a person's order, and leaves a receipt for it in the status.
import { timestamp } from '../../core/time';
import { type Order, parseOrder, type Verb, VERBS } from '../api/orders';
import type { OrderRecord, ReleaseState } from '../api/status';
import { type DeploymentContext, type ReleaseContext, wants } from '../context';
import { orderedAt, orderOfPeer, shareLateAbort, shareOrder, whyGroupCannotReturn } from '../group/orders';
import { retry } from '../group/retries';
import { withRound } from '../group/round';
import { passGuardrails } from '../guardrails/gate';
import { knownHold } from '../guardrails/report';
import { transition, type Transition } from '../result';
import { sameJson } from '../same-json';
import { aborted, applyToCanary, done, type OrderResult, refused, whoGaveIt } from './canary-orders';
import { begin, withOutcome } from './transitions';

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
