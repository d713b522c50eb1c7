// Turns the checks' verdicts into what a stage does. A failure rolls the canary back, but the lack of one is no pass:
// without a verdict the release holds, and at the evidence deadline it does what the spec says.
import { type Analysis, analyze } from '../../analysis';
import type { AnalysisContext, Exposure, Revision } from '../../analysis/context';
import { NOT_SEEN_YET } from '../../analysis/evidence';
import type { CheckStatus, Withholding } from '../../analysis/state';
import { timestamp } from '../../core/time';
import { isWorker } from '../api/spec';
import type { Cause } from '../api/status';
import { type AttemptContext, type StageContext, withAttempt } from '../context';
import { isDecided } from '../group/round';
import type { ReplicaSetView } from '../observed';
import { backendsIn } from '../pairs';
import { isKeptOnStable, splitsByPods } from '../pod-shares';
import { podSelector } from '../pods';
import { type Delay, type Transition, waitFor } from '../result';
import { replicaSetName } from '../template';
import { whereRoutesAreSought } from '../traffic';
import { aboutStep, rollbackAsked } from './hooks';
import { pauseReport, reject, updateAttempt } from './transitions';

const AT_THE_DEADLINE = {
  Hold: 'waiting for an order',
  RollBack: 'rolling back',
  Promote: 'going on without a verdict',
};

export interface AnalysisResult {
  /** With the new evidence. */
  readonly context: StageContext;
  readonly analysis: Analysis;
  /** A rollback, or another run of the stage because the canary is to lose its traffic or get it back. */
  readonly interruption?: Transition;
}

/** Runs what goes on for as long as a canary can be rolled back: the checks, and the `rollback` hooks. */
export function runAnalysis(before: StageContext, exposure: Exposure): AnalysisResult {
  if (!isJudged(before)) return { context: before, analysis: { lookedAt: Infinity } };
  const analysis = analyze(analysisContextOf(before, exposure), before.attempt.evidence, before.state.checks);
  const context = withAttempt(before, { evidence: analysis.evidence }, { checks: analysis.checks });
  recordEvents(before, analysis);
  const interruption = rollbackFor(context, analysis) ?? followWithholding(before, context);
  return { context, analysis, interruption };
}

/** Why the canary is to have no weight, whatever its step says. */
export function withheld(context: AttemptContext): Withholding | undefined {
  const { evidence, waived } = context.attempt;
  if (!isJudged(context) || waived || context.spec.checks.length === 0) return undefined;
  if (evidence) return evidence.withheld;
  return context.state.weight === 0 ? NOT_SEEN_YET : undefined;
}

/**
 * Holds a step whose time was up at `end`, until a source whose data arrives late has all of it. A release that goes on
 * without a verdict waits too, since that data can still fail it.
 */
export function awaitData(context: AttemptContext, analysis: Analysis, end: number): Delay | undefined {
  const { behind, delaySeconds } = analysis;
  if (!behind) return undefined;
  const message =
    `Check ${behind} waits for its source's data up to ${timestamp(end)}. ` +
    `That is read ${delaySeconds}s late, and as often as the source's rate limit allows.`;
  const cause = { reason: 'AwaitingData', message };
  if (!isOverdue(context, analysis, evidenceDeadline(context, analysis, end))) return waitFor(cause);
  return context.attempt.waived ? undefined : atEvidenceDeadline(context, cause);
}

/** Holds a step whose time was up at `end`, if a check lacks evidence. */
export function awaitVerdict(context: AttemptContext, analysis: Analysis, end: number): Delay | undefined {
  const { lacking } = analysis;
  if (!lacking || context.attempt.waived) return undefined;
  const deadline = evidenceDeadline(context, analysis, end);
  const cause = describeLack(context, lacking);
  return isOverdue(context, analysis, deadline)
    ? atEvidenceDeadline(context, cause)
    : waitUntil(context, cause, deadline);
}

/**
 * Holds a canary at 0% because a check has no metrics for it, or suspects a crash or a hang. The step's timer is
 * paused meanwhile.
 */
export function awaitMetrics(context: AttemptContext, { reason, message }: Withholding): Delay {
  const { spec, attempt, effects } = context;
  const since = attempt.evidence?.blindSince ?? attempt.clock.since;
  const deadline = Date.parse(since) + spec.evidenceDeadlineSeconds * 1000;
  const cause = { reason, message: `${message} ${whatIsWithheld(context, reason)}` };
  if (!pauseReport(context) && effects.due(deadline)) return atEvidenceDeadline(context, cause);
  return reason === 'Preparing' ? waitFor({ reason, message }) : waitUntil(context, cause, deadline);
}

function whatIsWithheld({ target, attempt }: AttemptContext, reason: Withholding['reason']): string {
  if (attempt.stage === 'Batching') return 'No further batch starts meanwhile.';
  const more = isWorker(target) ? 'no more pods' : 'no traffic';
  if (reason === 'Suspected') return `It gets ${more} until that is clear.`;
  return `A canary that cannot be seen gets ${isWorker(target) ? 'no pods' : 'no traffic'}.`;
}

/** The wait for a late source does not use up the time that a check has for its verdict. */
function evidenceDeadline({ spec }: AttemptContext, { delaySeconds = 0 }: Analysis, end: number): number {
  return end + (delaySeconds + spec.evidenceDeadlineSeconds) * 1000;
}

/** Only looks from after the deadline count, so that an outage of the controller alone decides nothing. */
function isOverdue({ effects }: AttemptContext, { lookedAt }: Analysis, deadline: number): boolean {
  return effects.due(deadline) && lookedAt >= deadline;
}

/** After its group's decision only the handover is left of a release, unless it has batches to go through. */
function isJudged({ state, attempt }: AttemptContext): boolean {
  return attempt.purpose === 'Canary' && !attempt.hurried && (attempt.batched || !isDecided(state));
}

function analysisContextOf(context: StageContext, exposure: Exposure): AnalysisContext & Pick<StageContext, 'spec'> {
  const { spec, state, attempt, observed, deployment, target, effects, now } = context;
  const describe = (revision: string, service = '', set?: ReplicaSetView): Revision => ({
    revision,
    service,
    replicaSet: set?.name ?? replicaSetName(deployment.name, revision),
    podSelector: podSelector(deployment, revision),
    available: set?.available ?? 0,
  });
  const former = state.history?.[0];
  const routes = context.routes.map(({ route }) => route);
  return {
    ...exposure,
    spec,
    namespace: observed.release.namespace,
    deployment: target.deployment,
    canary: describe(attempt.revision, target.canaryService, context.canary),
    stable: describe(state.stable?.revision ?? '', target.stableService, context.stable),
    backends: backendsIn(routes, observed.release.namespace, target),
    step: attempt.stage === 'Switching' ? spec.steps.length : attempt.step,
    weight: state.weight,
    splitsByPods: splitsByPods(context),
    isWorker: isWorker(target),
    startedAt: Date.parse(attempt.startedAt),
    formerEndedAt: former && Date.parse(former.endedAt),
    jobs: attempt.jobs,
    now,
    ask: (kind, about, next) => effects.ask(kind, about, next),
    due: (time) => effects.due(time),
  };
}

/** Records an event for a new forecast, and for each advisory check that has just failed. */
function recordEvents({ attempt, state, effects }: StageContext, { evidence, checks = [] }: Analysis): void {
  const message = evidence?.forecast;
  if (message && !attempt.evidence?.forecast) effects.events.push({ type: 'Normal', reason: 'FewRequests', message });
  for (const check of checks) {
    if (!check.advisory || check.verdict !== 'Fail') continue;
    if (state.checks?.some(({ name, verdict }) => name === check.name && verdict === 'Fail')) continue;
    effects.events.push({ type: 'Warning', reason: 'AdvisoryCheckFailed', message: describeFailure(check) });
  }
}

/** The rollback that a failed check or a `rollback` hook calls for, if one does. */
function rollbackFor(context: StageContext, { failed, evidence }: Analysis): Transition | undefined {
  if (!failed) {
    const asked = rollbackAsked(context, aboutStep(context));
    return asked && reject(context, asked);
  }
  const { stage, step } = context.attempt;
  const weight = context.state.weight || (evidence?.weight ?? 0);
  const when = stage === 'Stepping' ? `in step ${step + 1}` : 'after the steps';
  // The requests that a crash has failed can fail a check before the crash itself does.
  const exit = evidence?.tallies.find((state) => state.exit)?.exit;
  const crash = exit && !failed.status.message.includes(exit) ? ` Before that, ${exit}.` : '';
  const message = `${describeFailure(failed.status)} That was ${when}, at ${weight}%.${crash}`;
  return reject(withAttempt(context, {}, { weight }), { reason: 'CheckFailed', message }, failed.failure);
}

/** Runs the stage again if the checks have begun or ceased to withhold traffic, or a withheld canary has lost pods. */
function followWithholding(before: StageContext, after: StageContext): Transition | undefined {
  const wasWithheld = withheld(before) !== undefined;
  const isWithheld = withheld(after) !== undefined;
  const lostPods = (after.attempt.evidence?.pods ?? 0) < (before.attempt.evidence?.pods ?? 0);
  if (wasWithheld === isWithheld && !(isWithheld && lostPods)) return undefined;
  // The time without traffic does not count towards the progress deadline.
  const { clock } = after.attempt;
  return updateAttempt(after, { clock: clock.running ? clock : { ...clock, since: timestamp(after.now) } });
}

function waitUntil({ spec, state }: AttemptContext, { reason, message }: Cause, deadline: number): Delay {
  const then = AT_THE_DEADLINE[spec.onEvidenceDeadline];
  const plan = `Holding at ${state.weight}% until ${timestamp(deadline)}, then ${then}.`;
  return waitFor({ reason, message: `${message} ${plan}`, warning: true });
}

function atEvidenceDeadline(context: AttemptContext, lack: Cause): Delay {
  const { spec, state } = context;
  const reason = 'EvidenceDeadlineExceeded';
  const message = `No verdict in ${spec.evidenceDeadlineSeconds}s. ${lack.message}`;
  if (spec.onEvidenceDeadline === 'RollBack') return reject(context, { reason, message });
  if (spec.onEvidenceDeadline === 'Promote') {
    return updateAttempt(context, { waived: true }, { type: 'Warning', reason, message });
  }
  const plan = `Holding at ${state.weight}% for a verdict, or an order to promote or abort.`;
  return waitFor({ phase: 'Stalled', reason, message: `${message} ${plan}`, warning: true });
}

function describeFailure({ name, message, limit }: CheckStatus): string {
  return `Check ${name} failed: ${message}. It must be ${limit}.`;
}

function describeLack(context: AttemptContext, { name, verdict, message }: CheckStatus): Cause {
  if (verdict === 'SourceError') return { reason: verdict, message: `Check ${name} cannot measure: ${message}.` };
  const hint = context.attempt.evidence?.forecast || howWorkArrives(context);
  return { reason: verdict, message: `Check ${name} has no verdict: ${message}. ${hint}` };
}

/** Where to look when a canary gets too little to be judged on. */
function howWorkArrives(context: AttemptContext): string {
  const { target } = context;
  if (isWorker(target)) return 'A worker is judged on the work that it does, so an idle one does not pass.';
  if (splitsByPods(context)) {
    return isKeptOnStable(context)
      ? `Service ${target.stableService} cannot reach both revisions, whose labels or ports differ.`
      : 'Only new connections reach its pods, so callers that keep theirs open pass it by.';
  }
  const routes = context.routes.map(({ route }) => `${route.kind} ${route.namespace}/${route.name}`);
  return `Of the routes in ${whereRoutesAreSought(context)}, it is in ${routes.join(', ') || 'none'}.`;
}
