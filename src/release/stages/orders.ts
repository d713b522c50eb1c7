import { timestamp } from '../../core/time';
import { describeAttribution, type Order, parseOrder, type Verb, VERBS } from '../api/orders';
import type { Cause, OrderRecord, ReleaseState } from '../api/status';
import { hasStarted } from '../clock';
import { waitingForCopies } from '../config-copies';
import {
  type DeploymentContext,
  type ReleaseContext,
  type StageContext,
  type Transition,
  wants,
  withAttempt,
} from '../context';
import { sameJson } from '../same-json';
import { withheld } from './analysis';
import { approvalsAfterStep, repeatsUntil } from './approvals';
import { start } from './starting';
import { advance, promote } from './stepping';
import { begin, enter, reject, withOutcome } from './transitions';

/** What an order comes to. One that asks for what has happened already is accepted, so that it is safe to repeat. */
type Result =
  | { readonly kind: 'done'; readonly state: ReleaseState }
  | { readonly kind: 'needless' | 'refused'; readonly message: string };

const done = (state: ReleaseState): Result => ({ kind: 'done', state });
const needless = (why: string): Result => ({ kind: 'needless', message: `The order changes nothing: ${why}` });
const refused = (message: string): Result => ({ kind: 'refused', message });

/** Of one release. The history holds ten of those. */
const MAX_ORDERS_KEPT = 5;
const SYNTAX = `An order is one of ${VERBS.join(', ')}, and then a revision. After that, promote may name a step.`;

/** Carries out the order on the release, once. */
export function applyOrder(context: ReleaseContext): Transition | undefined {
  const {
    state,
    observed: { release },
    effects,
    now,
  } = context;
  const text = release.order;
  const taken = state.order?.cleared === false ? state.order : undefined;
  if (text === undefined) return taken && { next: { ...state, order: { ...taken, cleared: true } } };
  if (taken?.text === text) return undefined;

  const order = parseOrder(text);
  const result = order ? carryOut(context, order) : refused(SYNTAX);
  const accepted = result.kind !== 'refused';
  const message =
    result.kind === 'done' ? `Carried out the order to ${order?.verb} revision ${order?.revision}.` : result.message;
  effects.events.push({
    type: accepted ? 'Normal' : 'Warning',
    reason: accepted ? 'OrderAccepted' : 'OrderRefused',
    message: message + whoGaveIt(context),
  });
  const receipt = { text, accepted, message, at: timestamp(now), cleared: false, ...release.orderAttribution };
  const next = order && result.kind === 'done' ? withOrder(context, result.state, order.verb) : state;
  return { next: { ...next, order: receipt } };
}

/** A sentence to follow another, or nothing. */
function whoGaveIt({ observed: { release } }: ReleaseContext): string {
  const attribution = describeAttribution(release.orderAttribution ?? {});
  return attribution && ` The order was given${attribution}.`;
}

function aborted(context: ReleaseContext, when = ''): Cause {
  return { reason: 'Aborted', message: `It was aborted by an order${when}.${whoGaveIt(context)}` };
}

function recordOf({ observed: { release }, now }: ReleaseContext, verb: Verb): OrderRecord {
  return { verb, at: timestamp(now), ...release.orderAttribution };
}

/** Notes an order in the attempt, if it has changed that. */
function withOrder(context: ReleaseContext, after: ReleaseState, verb: Verb): ReleaseState {
  const { attempt } = after;
  if (!attempt || sameJson(attempt, context.state.attempt)) return after;
  const orders = [...(attempt.orders ?? []), recordOf(context, verb)].slice(-MAX_ORDERS_KEPT);
  return { ...after, attempt: { ...attempt, orders } };
}

function carryOut(context: ReleaseContext, order: Order): Result {
  const {
    state,
    state: { attempt },
    deployment,
  } = context;
  const { verb, revision } = order;
  if (deployment && attempt?.purpose === 'Canary' && attempt.revision === revision && !attempt.givenUp) {
    return steerCanary({ ...context, attempt, deployment }, order);
  }
  if (state.rejected?.revision === revision) {
    if (verb === 'retry') return done({ ...state, rejected: undefined });
    return verb === 'abort' ? done(state) : refused(`Revision ${revision} was rolled back. Retry it first.`);
  }
  if (state.stable?.revision === revision) {
    return verb === 'abort' ? abortStable(context) : refused(`Revision ${revision} is stable already.`);
  }
  // It is the revision that is next, but its release has not begun.
  if (deployment?.fingerprint === revision) {
    if (verb === 'abort') return done({ ...state, rejected: { revision, ...aborted(context) } });
    const asleep = deployment.replicas === 0 && deployment.paused && state.stable && !attempt;
    if (verb === 'promote-full' && asleep) return done(promoteWithoutPods({ ...context, deployment }));
  }
  return refused(`Revision ${revision} is not being released.`);
}

function steerCanary(context: StageContext, order: Order): Result {
  const {
    attempt: { stage, clock, revision },
    now,
  } = context;
  // The time spent paused does not count towards the progress deadline.
  const restarted = clock.running ? {} : { clock: { ...clock, since: timestamp(now) } };
  const resumed = context.attempt.paused
    ? withAttempt(context, { paused: undefined, podLosses: undefined, ...restarted })
    : context;
  switch (order.verb) {
    case 'abort':
      return done(reject(context, aborted(context)).next);
    case 'pause':
      return done(withAttempt(context, { paused: true }).state);
    case 'resume':
      return done(resumed.state);
    case 'retry':
      return refused(`Revision ${revision} is being released already.`);
    case 'promote-full': {
      const hurried = hurry(resumed);
      return done(stage === 'Preparing' || stage === 'Stepping' ? promote(hurried).next : hurried.state);
    }
    case 'promote':
      return (
        (order.step === undefined ? unclear(context) : misdirected(context, order.step)) ??
        endWait(withAttempt(resumed, { promotedAt: timestamp(now) }))
      );
  }
}

/** Why a `promote` that names no step is not carried out, where it may have been meant for something earlier. */
function unclear({ spec, attempt, now }: StageContext): Result | undefined {
  const { stage, step, clock, promotedAt, awaitingApproval } = attempt;
  if (awaitingApproval) return undefined;
  if (promotedAt !== undefined && (now < repeatsUntil(attempt) || !hasStarted(clock))) {
    return needless(`it repeats the one of ${promotedAt}. To end the next step as well, name it with --step.`);
  }
  if (stage !== 'Stepping' || !spec.steps[step].approval) return undefined;
  // A first order is no repeat, so it may cut a preview short.
  if (promotedAt === undefined && hasStarted(clock) && spec.steps[step].durationSeconds > 0) return undefined;
  return refused(`Step ${step + 1} has not asked for its approval yet. To give it now, name the step with --step.`);
}

/** Why a `promote` that names a step is not carried out, where the release is at another. */
function misdirected({ spec: { steps }, attempt: { stage, step } }: StageContext, named: number): Result | undefined {
  const current = stage === 'Stepping' ? step + 1 : stage === 'Growing' || stage === 'Switching' ? steps.length + 1 : 0;
  if (named < current) return needless(`step ${named} has ended.`);
  return named > current ? refused(`The release has not reached step ${named}.`) : undefined;
}

function endWait(context: StageContext): Result {
  const { stage, revision } = context.attempt;
  switch (stage) {
    case 'Waiting': {
      const lacking = waitingForCopies(context);
      return lacking ? refused(lacking.message) : done(start(context).next);
    }
    case 'Preparing':
      return done(enter(context, 'Stepping'));
    case 'Stepping': {
      const last = context.attempt.step === context.spec.steps.length - 1;
      return done(
        advance(withAttempt(last ? waiving(context) : context, { approvals: approvalsAfterStep(context) })).next,
      );
    }
    case 'Switching':
      return done(hurry(context).state);
    default:
      if (waiving(context) !== context) return done(waiving(context).state);
      return needless(`revision ${revision} is being promoted, and waits only for its pods.`);
  }
}

/** Whoever promotes a canary whose traffic is withheld takes it without a verdict. */
function waiving(context: StageContext): StageContext {
  return withheld(context) ? withAttempt(context, { waived: true }) : context;
}

const hurry = (context: StageContext): StageContext => withAttempt(context, { hurried: true, skipping: undefined });

/** With no replicas there is no traffic to move, so the revision is installed as it is. */
function promoteWithoutPods(context: DeploymentContext): ReleaseState {
  const { next } = begin(context, 'Canary', 'Installing', context.deployment.fingerprint);
  return { ...next, attempt: next.attempt && { ...next.attempt, hurried: true } };
}

/**
 * The old pods are gone, so the revision before is made the stable one, and is then restored as if it had been lost.
 */
function abortStable(context: ReleaseContext): Result {
  const { state, deployment, stable, now } = context;
  if (
    !state.stable ||
    !state.previous ||
    state.attempt ||
    !deployment ||
    !wants(deployment, state.stable.revision, stable)
  ) {
    const why = state.previous ? 'another revision has followed it' : 'there is none to return to';
    return refused(`Revision ${state.stable?.revision} is stable, and ${why}.`);
  }
  const { revision } = state.stable;
  const cause = aborted(context, ' after it had become stable');
  const orders = [recordOf(context, 'abort')];
  const at = timestamp(now);
  return done({
    ...state,
    stable: state.previous,
    previous: undefined,
    rejected: { revision: wants(deployment, revision) ? revision : deployment.fingerprint, ...aborted(context) },
    history: withOutcome(state, { revision, result: 'RolledBack', ...cause, startedAt: at, endedAt: at, orders }),
  });
}
