// How the checks and the hooks bear on a stage.
import { type Analysis, analyze } from '../../analysis';
import type { AnalysisContext, Exposure } from '../../analysis/context';
import { NOT_SEEN_YET } from '../../analysis/evidence';
import type { CheckStatus, Withholding } from '../../analysis/state';
import { timestamp } from '../../core/time';
import { type Asking, consult, rollbackAsked } from '../hooks/consult';
import type { HookType } from '../hooks/spec';
import { REVISION_LABEL } from '../api/names';
import type { ReplicaSetView } from '../observed';
import { type Onward, revised, type Underway, type Wait, type WithAttempt } from '../scene';
import { replicaSetName } from '../template';
import { reject } from './transitions';

export interface Scrutiny {
  /** With the new evidence. */
  readonly scene: Underway;
  readonly analysis: Analysis;
  /** A rollback, or a fresh look at the stage because the canary is to lose its traffic or get it back. */
  readonly turn?: Onward;
}

/** What goes on for as long as a canary can be rolled back: the checks, and the `rollback` hooks. */
export function scrutinize(before: Underway, exposure: Exposure): Scrutiny {
  if (!isJudged(before)) return { scene: before, analysis: { lookedAt: Infinity } };
  const analysis = analyze(contextOf(before, exposure), before.attempt.evidence, before.state.checks);
  const { evidence, checks, failed } = analysis;
  const scene = revised(before, { evidence }, { checks });
  tellNews(before, analysis);
  if (failed) {
    const exposed = revised(scene, {}, { weight: scene.state.weight || (evidence?.weight ?? 0) });
    const message = `${describeFailure(failed.status)} ${position(exposed)}${crashBeside(failed.status, analysis)}`;
    return { scene, analysis, turn: reject(exposed, { reason: 'CheckFailed', message }, failed.failure) };
  }
  const asked = rollbackAsked(scene, aboutStep(scene));
  if (asked) return { scene, analysis, turn: reject(scene, asked) };
  const [was, is] = [before, scene].map((each) => withheld(each) !== undefined);
  const lostPods = (evidence?.pods ?? 0) < (before.attempt.evidence?.pods ?? 0);
  if (was === is && !(is && lostPods)) return { scene, analysis };
  // The time without traffic does not count towards the progress deadline.
  const { clock } = scene.attempt;
  const afresh = clock.running ? clock : { ...clock, since: timestamp(scene.now) };
  return { scene, analysis, turn: { next: revised(scene, { clock: afresh }).state } };
}

/** Why the canary is to have no weight, whatever its step says. */
export function withheld(scene: WithAttempt): Withholding | undefined {
  const { evidence, waived } = scene.attempt;
  if (!isJudged(scene) || waived || scene.spec.checks.length === 0) return undefined;
  if (evidence) return evidence.withheld;
  return scene.state.weight === 0 ? NOT_SEEN_YET : undefined;
}

function isJudged({ attempt }: WithAttempt): boolean {
  return attempt.purpose === 'Canary' && !attempt.hurried;
}

function contextOf(scene: Underway, exposure: Exposure): AnalysisContext {
  const { spec, state, attempt, observed, deployment, target, notes, now } = scene;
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
    canary: revisionOf(attempt.revision, target.canaryService, scene.canary),
    stable: revisionOf(state.stable?.revision ?? '', target.stableService, scene.stable),
    step: attempt.stage === 'Switching' ? spec.steps.length : attempt.step,
    weight: state.weight,
    startedAt: Date.parse(attempt.startedAt),
    formerEndedAt: former && Date.parse(former.endedAt),
    now,
    ask: (kind, about, next) => notes.ask(kind, about, next),
    due: (time) => notes.due(time),
  };
}

function tellNews({ attempt, state, notes }: Underway, { evidence, checks = [] }: Analysis): void {
  const message = evidence?.forecast;
  if (message && !attempt.evidence?.forecast) notes.events.push({ type: 'Normal', reason: 'FewRequests', message });
  for (const check of checks.filter(({ advisory, verdict }) => advisory && verdict === 'Fail')) {
    if (state.checks?.some(({ name, verdict }) => name === check.name && verdict === 'Fail')) continue;
    notes.events.push({ type: 'Warning', reason: 'AdvisoryCheckFailed', message: describeFailure(check) });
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

function position({ state, attempt: { stage, step } }: WithAttempt): string {
  return `That was ${stage === 'Stepping' ? `in step ${step + 1}` : 'after the steps'}, at ${state.weight}%.`;
}

/** Nothing, if the hooks of this type have passed. Otherwise a move to make first, or what to wait for. */
export function hold(scene: WithAttempt, type: HookType, asking: Asking): Onward | Wait | undefined {
  const counsel = consult(scene, type, asking);
  if (!counsel || 'wait' in counsel) return counsel?.wait;
  return 'failed' in counsel ? reject(scene, counsel.failed) : { next: revised(scene, counsel).state };
}

export const AT_THE_START: Asking = { occasion: 'start', step: 0, weight: 0 };

export function aboutStep({ spec, attempt }: WithAttempt, index = attempt.step): Asking {
  return { occasion: `step ${index + 1}`, step: index + 1, weight: spec.steps[index]?.weight ?? 0 };
}
