// How the checks and the hooks bear on a stage.
import { type Analysis, analyze } from '../../analysis';
import type { AnalysisContext, Exposure } from '../../analysis/context';
import { NOT_SEEN_YET } from '../../analysis/evidence';
import type { CheckStatus, Withholding } from '../../analysis/state';
import { timestamp } from '../../core/time';
import type { HookType } from '../api/hooks';
import { REVISION_LABEL } from '../api/names';
import { type AttemptContext, type StageContext, type Transition, type Wait, withAttempt } from '../context';
import type { ReplicaSetView } from '../observed';
import { replicaSetName } from '../template';
import { consult, type HookOccasion, rollbackAsked } from './hooks';
import { reject } from './transitions';

export interface AnalysisResult {
  /** With the new evidence. */
  readonly context: StageContext;
  readonly analysis: Analysis;
  /** A rollback, or a fresh look at the stage because the canary is to lose its traffic or get it back. */
  readonly transition?: Transition;
}

/** What goes on for as long as a canary can be rolled back: the checks, and the `rollback` hooks. */
export function runAnalysis(before: StageContext, exposure: Exposure): AnalysisResult {
  if (!isJudged(before)) return { context: before, analysis: { lookedAt: Infinity } };
  const analysis = analyze(analysisContextOf(before, exposure), before.attempt.evidence, before.state.checks);
  const { evidence, checks, failed } = analysis;
  const context = withAttempt(before, { evidence }, { checks });
  recordAnalysisEvents(before, analysis);
  if (failed) {
    const exposed = withAttempt(context, {}, { weight: context.state.weight || (evidence?.weight ?? 0) });
    const message = `${describeFailure(failed.status)} ${position(exposed)}${crashBeside(failed.status, analysis)}`;
    return { context, analysis, transition: reject(exposed, { reason: 'CheckFailed', message }, failed.failure) };
  }
  const asked = rollbackAsked(context, aboutStep(context));
  if (asked) return { context, analysis, transition: reject(context, asked) };
  const [was, is] = [before, context].map((each) => withheld(each) !== undefined);
  const lostPods = (evidence?.pods ?? 0) < (before.attempt.evidence?.pods ?? 0);
  if (was === is && !(is && lostPods)) return { context, analysis };
  // The time without traffic does not count towards the progress deadline.
  const { clock } = context.attempt;
  const afresh = clock.running ? clock : { ...clock, since: timestamp(context.now) };
  return { context, analysis, transition: { next: withAttempt(context, { clock: afresh }).state } };
}

/** Why the canary is to have no weight, whatever its step says. */
export function withheld(context: AttemptContext): Withholding | undefined {
  const { evidence, waived } = context.attempt;
  if (!isJudged(context) || waived || context.spec.checks.length === 0) return undefined;
  if (evidence) return evidence.withheld;
  return context.state.weight === 0 ? NOT_SEEN_YET : undefined;
}

function isJudged({ attempt }: AttemptContext): boolean {
  return attempt.purpose === 'Canary' && !attempt.hurried;
}

function analysisContextOf(context: StageContext, exposure: Exposure): AnalysisContext & Pick<StageContext, 'spec'> {
  const { spec, state, attempt, observed, deployment, target, effects, now } = context;
  const revisionOf = (revision: string, service: string, set?: ReplicaSetView) => ({
    revision,
    service,
    replicaSet: set?.name ?? replicaSetName(deployment.name, revision),
    podSelector: { ...deployment.selector.matchLabels, [REVISION_LABEL]: revision },
    available: set?.available ?? 0,
  });
  const former = state.history?.[0];
  return {
    ...exposure,
    spec,
    namespace: observed.release.namespace,
    deployment: target.deployment,
    canary: revisionOf(attempt.revision, target.canaryService, context.canary),
    stable: revisionOf(state.stable?.revision ?? '', target.stableService, context.stable),
    step: attempt.stage === 'Switching' ? spec.steps.length : attempt.step,
    weight: state.weight,
    startedAt: Date.parse(attempt.startedAt),
    formerEndedAt: former && Date.parse(former.endedAt),
    now,
    ask: (kind, about, next) => effects.ask(kind, about, next),
    due: (time) => effects.due(time),
  };
}

function recordAnalysisEvents({ attempt, state, effects }: StageContext, { evidence, checks = [] }: Analysis): void {
  const message = evidence?.forecast;
  if (message && !attempt.evidence?.forecast) effects.events.push({ type: 'Normal', reason: 'FewRequests', message });
  for (const check of checks.filter(({ advisory, verdict }) => advisory && verdict === 'Fail')) {
    if (state.checks?.some(({ name, verdict }) => name === check.name && verdict === 'Fail')) continue;
    effects.events.push({ type: 'Warning', reason: 'AdvisoryCheckFailed', message: describeFailure(check) });
  }
}

function describeFailure({ name, message, limit }: CheckStatus): string {
  return `Check ${name} failed: ${message}. It must be ${limit}.`;
}

/** The requests that a crash has failed can decide before the crash itself does. */
function crashBeside({ message }: CheckStatus, { evidence }: Analysis): string {
  const exit = evidence?.tallies.find((state) => state.exit)?.exit;
  return exit && !message.includes(exit) ? ` Before that, ${exit}.` : '';
}

function position({ state, attempt: { stage, step } }: AttemptContext): string {
  return `That was ${stage === 'Stepping' ? `in step ${step + 1}` : 'after the steps'}, at ${state.weight}%.`;
}

/** Nothing, if the hooks of this type have passed. Otherwise a move to make first, or what to wait for. */
export function awaitHooks(
  context: AttemptContext,
  type: HookType,
  asking: HookOccasion,
): Transition | Wait | undefined {
  const outcome = consult(context, type, asking);
  if (!outcome || 'wait' in outcome) return outcome?.wait;
  return 'failed' in outcome ? reject(context, outcome.failed) : { next: withAttempt(context, outcome).state };
}

export const AT_THE_START: HookOccasion = { occasion: 'start', step: 0, weight: 0 };

export function aboutStep({ spec, attempt }: AttemptContext, index = attempt.step): HookOccasion {
  return { occasion: `step ${index + 1}`, step: index + 1, weight: spec.steps[index]?.weight ?? 0 };
}
