import { timestamp } from '../../core/time';
import { tick } from '../clock';
import { waitingForCopies } from '../config-copies';
import { overdue } from './deadlines';
import { hooksOf } from './hooks';
import { APPLY_GRACE_MILLIS } from '../preconditions';
import { podsForStep, removeIdleTwins } from '../pods';
import {
  type StageResult,
  type Transition,
  type Report,
  withAttempt,
  type StageContext,
  type Wait,
  wants,
} from '../context';
import { leftBehind } from '../services/mismatch';
import { expose } from './exposure';
import { aboutStep, AT_THE_START, awaitHooks } from './analysis';
import { enter, pause, settled } from './transitions';

/** Nothing has been touched yet. The release waits here for whatever must agree to its start. */
export function waiting(context: StageContext): StageResult {
  const { spec, state, attempt, deployment } = context;
  const returning = state.formerTemplates
    ?.slice(0, spec.rollbackWindow ?? 0)
    .some((former) => wants(deployment, former));
  const skipping = spec.skipAnalysis && !attempt.hurried && !returning;
  const hurried = attempt.hurried || returning || skipping;
  const held =
    pause(context) ??
    waitingForCopies(context) ??
    waitingForServices(context) ??
    (hurried ? undefined : awaitHooks(context, 'confirm-rollout', AT_THE_START));
  const stay = (queuedAt: string | undefined, report: Report): StageResult => ({
    state: withAttempt(context, { queuedAt }).state,
    changes: removeIdleTwins(context),
    report,
  });
  if (held) return 'next' in held ? held : stay(undefined, { phase: 'Paused', ...held });

  // Its place in the queue is stored first, so that the order outlasts a restart. The way back from a bad revision does
  // not queue.
  const { hasTurn } = context.observed;
  if (hasTurn !== undefined && !returning && (!hasTurn || attempt.queuedAt === undefined)) {
    const message = `The controller caps the releases in progress, and revision ${attempt.revision} waits for its turn.`;
    return stay(attempt.queuedAt ?? timestamp(context.now), { phase: 'Progressing', reason: 'Queued', message });
  }
  return start(withAttempt(context, { hurried: hurried || undefined, skipping: skipping || undefined }));
}

/** The Services of a commit may be applied after its Deployment. */
function waitingForServices(context: StageContext): Report | undefined {
  const mismatch = leftBehind(context);
  if (!mismatch) return undefined;
  const warning = context.effects.due(Date.parse(context.attempt.startedAt) + APPLY_GRACE_MILLIS);
  return { ...mismatch, phase: warning ? 'Stalled' : 'Progressing', warning };
}

export function start(context: StageContext): Transition {
  const {
    attempt: { hurried },
    deployment: { replicas },
  } = context;
  const prepares = hooksOf(context, 'pre-rollout', 'confirm-traffic-increase').length > 0;
  return {
    next: enter(context, hurried ? 'Growing' : prepares ? 'Preparing' : 'Stepping', { replicas, queuedAt: undefined }),
  };
}

/** Runs the first step's pods with no traffic, for the hooks that test them first. */
export function preparing(before: StageContext): StageResult {
  const [first] = before.spec.steps;
  const exposure = expose(before, { weight: 0 }, { wanted: podsForStep(before.attempt.replicas, first) });
  const clock = tick(before.attempt.clock, exposure.complete && !pause(before), before.now);
  const context = withAttempt(exposure.context, { clock });
  const stay = (wait: Wait): StageResult => ({
    state: context.state,
    changes: exposure.changes,
    report: pause(context) ?? { phase: 'Progressing', ...wait },
  });

  // Until the proxies have learnt of the fence, a test of the canary Service would reach stable pods.
  if (!settled(context, clock)) {
    const wait = exposure.waitingFor ?? {
      reason: 'Preparing',
      message: `Waiting for the proxies to learn of revision ${context.attempt.revision}.`,
    };
    return overdue(context, clock, wait) ?? stay(wait);
  }
  const held =
    awaitHooks(context, 'pre-rollout', AT_THE_START) ??
    (first.weight > 0 ? awaitHooks(context, 'confirm-traffic-increase', aboutStep(context, 0)) : undefined);
  if (!held) return { next: enter(context, 'Stepping') };
  return 'next' in held ? held : stay(held);
}
