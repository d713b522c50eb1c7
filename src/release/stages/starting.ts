// The first stages of an attempt: Waiting and Preparing for a canary, or Installing where no pod is serving.
import { timestamp } from '../../core/time';
import { isWorker } from '../api/spec';
import type { Change } from '../change';
import { tick } from '../clock';
import { waitingForCopies } from '../config-maps';
import { type StageContext, wants, withAttempt } from '../context';
import { awaitPeers, hasPeers, PREPARED, START, waitingForRound } from '../group/barriers';
import { isDecided } from '../group/round';
import { waitingForJobTemplates } from '../jobs/waits';
import { hasShare, podsForShare, splitsByPods } from '../pod-shares';
import { conflictingReplicaSets, podsForStep, remove, deleteIdleUnpromoted, templateOf } from '../pods';
import { APPLY_GRACE_MILLIS } from '../preconditions';
import { type Report, type StageResult, stay, type Transition, transition } from '../result';
import { serviceMismatch } from '../services/mismatch';
import { allowedPods, canaryLimit } from '../surge';
import { OVERDUE, rejectIfOverdue } from './deadlines';
import { expose, refusedChange } from './exposure';
import { aboutStep, AT_THE_START, awaitHooks, hooksOf } from './hooks';
import { enter, hasSettled, hold, pauseReport } from './transitions';

/** Nothing has been touched yet. The release waits here for whatever must agree to its start. */
export function waiting(context: StageContext): StageResult {
  const { spec, attempt, observed, now } = context;
  const stayWaiting = (report: Report, queuedAt?: string) =>
    stay(withAttempt(context, { queuedAt }).state, report, deleteIdleUnpromoted(context));

  const blocked =
    pauseReport(context) ?? waitingForRound(context) ?? waitingForCopies(context) ?? waitingForServices(context);
  // A release that a guardrail holds takes no slot, but keeps its place in the queue.
  if (blocked) return stayWaiting(blocked, attempt.held && attempt.queuedAt);

  const returning = isReturning(context);
  const skipping = spec.skipAnalysis && !attempt.hurried && !returning;
  const hurried = attempt.hurried || returning || skipping || isDecided(context.state);
  const untestable = hurried ? undefined : waitingForJobTemplates(context);
  if (untestable) return stayWaiting(untestable);
  const gate = hurried ? undefined : awaitHooks(context, 'confirm-rollout', AT_THE_START);
  if (gate?.kind === 'transition') return gate;
  if (gate) return stayWaiting({ phase: 'Paused', ...gate.wait });
  const peers = awaitPeers(context, START);
  if (peers) return peers.kind === 'transition' ? peers : stayWaiting({ phase: 'Progressing', ...peers.wait });

  // The time of queueing is stored even by a release whose turn it is, so that the order outlasts a restart. A return
  // to a former revision does not queue, since it may be the way out of a bad one.
  const capped = observed.isAdmitted !== undefined && !returning;
  if (capped && (!observed.isAdmitted || attempt.queuedAt === undefined)) {
    const { revision } = attempt;
    const message = `The controller caps the releases in progress, and revision ${revision} waits for its turn.`;
    return stayWaiting({ phase: 'Progressing', reason: 'Queued', message }, attempt.queuedAt ?? timestamp(now));
  }
  return start(withAttempt(context, { hurried: hurried || undefined, skipping: skipping || undefined }));
}

/** Whether the Deployment asks for a revision within the rollback window. */
export function isReturning({ spec, state, deployment }: StageContext): boolean {
  const window = state.formerTemplates?.slice(0, spec.rollbackWindow ?? 0) ?? [];
  return window.some((former) => wants(deployment, former));
}

/** The Services of a commit may be applied after its Deployment. */
function waitingForServices(context: StageContext): Report | undefined {
  const mismatch = serviceMismatch(context);
  if (!mismatch) return undefined;
  const warning = context.effects.due(Date.parse(context.attempt.startedAt) + APPLY_GRACE_MILLIS);
  return { ...mismatch, phase: warning ? 'Stalled' : 'Progressing', warning };
}

/** Leaves Waiting for the first stage that the attempt needs. */
export function start(context: StageContext): Transition {
  const started = { replicas: context.deployment.replicas, queuedAt: undefined };
  if (context.attempt.hurried) return transition(enter(context, 'Growing', started));
  // A check's first Job must find the proxies ready too. And no member of a group gets traffic before all have pods.
  const prepares =
    hasPeers(context) ||
    hooksOf(context, 'pre-rollout', 'confirm-traffic-increase').length > 0 ||
    context.spec.checks.some(({ job }) => job);
  return transition(enter(context, prepares ? 'Preparing' : 'Stepping', started));
}

/** Runs the first step's pods with no traffic, for the hooks that test them first. */
export function preparing(before: StageContext): StageResult {
  const { spec, attempt, now } = before;
  const [first] = spec.steps;
  const wanted = podsToPrepare(before);
  const exposure = expose(before, { weight: 0 }, { wanted, needed: Math.min(wanted, canaryLimit(before)) });
  const clock = tick(attempt.clock, exposure.complete && !pauseReport(before), now);
  const context = withAttempt(exposure.context, { clock });

  // Until the proxies have learnt of the fence, a test of the canary Service would reach stable pods.
  if (!hasSettled(context, clock)) {
    const message = `Waiting for the proxies to learn of revision ${attempt.revision}.`;
    const wait = exposure.waitingFor ?? { reason: 'Preparing', message };
    return rejectIfOverdue(context, clock, wait) ?? hold(context, 'Progressing', wait, exposure.changes);
  }
  const delay =
    // This gate has passed in Waiting, unless it was applied only after the release had started.
    (attempt.promotedAt ? undefined : awaitHooks(context, 'confirm-rollout', AT_THE_START)) ??
    awaitHooks(context, 'pre-rollout', AT_THE_START) ??
    (hasShare(context, first) ? awaitHooks(context, 'confirm-traffic-increase', aboutStep(context, 0)) : undefined) ??
    awaitPeers(context, PREPARED);
  if (!delay) return transition(enter(context, 'Stepping'));
  return delay.kind === 'transition' ? delay : hold(context, 'Progressing', delay.wait, exposure.changes);
}

/** A worker's pods cannot run without working, so its first gates come before any of them. */
function podsToPrepare(context: StageContext): number {
  const [first] = context.spec.steps;
  if (isWorker(context.target)) return 0;
  if (splitsByPods(context)) return podsForShare(context, first);
  return Math.min(podsForStep(context.attempt.replicas, first), allowedPods(context));
}

/** Gives the Deployment a ReplicaSet at once, because no pod is serving. */
export function installing(context: StageContext): StageResult {
  const { state, attempt, deployment } = context;
  // The Deployment has been scaled up since the order to promote it without pods, so there is traffic to move.
  if (attempt.purpose === 'Canary' && deployment.replicas > 0) return transition(enter(context, 'Waiting'));
  const wait = refusedChange(context) ?? { reason: 'Installing', message: `Starting revision ${attempt.revision}.` };
  return stay(state, { phase: 'Progressing', ...wait, stallsAs: OVERDUE }, install(context));
}

function install(context: StageContext): Change[] {
  const conflicting = conflictingReplicaSets(context);
  if (conflicting.length > 0) return conflicting.map(remove);
  const { deployment } = context;
  const { revision, id } = context.attempt;
  const { replicas } = deployment;
  const template = templateOf(context);
  return [{ op: 'create', deployment, revision, template, replicas, attempt: id, handedOver: true }];
}
