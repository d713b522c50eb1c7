import { type AlertSpec, hookProblems, type HookSpec } from './hooks';
import { checkProblems } from '../../analysis/checks';
import type { CheckSpec, TelemetryName } from '../../analysis/spec';
import { MAX_SECONDS, whole } from '../../core/problems';

/** The objects that a release acts on, all in its own namespace. */
export interface Target {
  readonly deployment: string;
  readonly stableService: string;
  readonly canaryService: string;
}

export interface StepSpec {
  /** The canary's share of the traffic, in whole percent. */
  readonly weight: number;
  readonly durationSeconds: number;
  /** The canary's size in percent of the replicas, where that is more than its traffic needs. */
  readonly scale?: number;
  /** Whether testers reach the canary, whatever the weight. */
  readonly testers?: boolean;
  /** The percentage of requests that the canary gets a copy of. */
  readonly mirror?: number;
  /** Whether the step, once its time is up, waits for the order to promote. */
  readonly approval?: boolean;
}

export const DEADLINE_POLICIES = ['Hold', 'RollBack', 'Promote'] as const;
export type DeadlinePolicy = (typeof DEADLINE_POLICIES)[number];

/** An admission policy pauses a Deployment only when its template changes, and the controller resumes it afterwards. */
export const PAUSERS = ['Manifest', 'AdmissionPolicy'] as const;

/** The `spec` of a `CanaryRelease`, with the API server's defaults filled in. */
export interface ReleaseSpec {
  readonly target: Target;
  /** Changes with the pod template, so that a new image bumps the release's generation. Never interpreted. */
  readonly templateHash?: string;
  readonly steps: readonly StepSpec[];
  readonly checks: readonly CheckSpec[];
  /** Unset means `IstioSidecar`. */
  readonly telemetry?: TelemetryName;
  /** How many requests the canary must serve in a step before the step can end. */
  readonly minRequests: number;
  /** How long past its duration a step may wait for a verdict, and what happens then. */
  readonly evidenceDeadlineSeconds: number;
  readonly onEvidenceDeadline: DeadlinePolicy;
  /** How long the release may wait for pods or routes before it is rolled back. */
  readonly progressDeadlineSeconds: number;
  /** How long proxies may take to learn of a change. */
  readonly settleSeconds: number;
  /** How long the canary has all traffic while the old pods still stand. */
  readonly bakeSeconds?: number;
  /** How many of the revisions that were stable before may come back without steps. */
  readonly rollbackWindow?: number;
  /** How long one pod of a rejected revision is kept, for its logs. */
  readonly keepRejectedPodSeconds?: number;
  /** Whether every revision is promoted without steps, checks or gates. */
  readonly skipAnalysis?: boolean;
  /** Whether no release starts, and one under way stands still. */
  readonly suspend?: boolean;
  /** Unset means `Manifest`. */
  readonly pausedBy?: (typeof PAUSERS)[number];
  readonly hooks?: readonly HookSpec[];
  readonly alerts?: readonly AlertSpec[];
}

export const SPEC_DEFAULTS = {
  minRequests: 10,
  evidenceDeadlineSeconds: 1800,
  onEvidenceDeadline: 'Hold',
  progressDeadlineSeconds: 600,
  settleSeconds: 10,
} as const;

export const MAX_STEPS = 100;
export const MAX_ROLLBACK_WINDOW = 10;
export const MAX_KEEP_SECONDS = 7 * 86_400;

/** What is wrong with a spec, in words for its author. The synth and the controller apply the same test. */
export function specProblems(spec: ReleaseSpec): string[] {
  return [
    spec.target.stableService === spec.target.canaryService && 'the stable and the canary Service must differ',
    whole('the number of steps', spec.steps.length, 1, MAX_STEPS),
    ...spec.steps.flatMap((step, i) => [
      whole(`the weight of step ${i + 1}`, step.weight, 0, 100),
      whole(`the scale of step ${i + 1}`, step.scale ?? 0, 0, 100),
      whole(`the mirrored share of step ${i + 1}`, step.mirror ?? 0, 0, 100),
      whole(`the duration of step ${i + 1} in seconds`, step.durationSeconds, 0, MAX_SECONDS),
    ]),
    ...checkProblems(spec.checks),
    ...hookProblems(spec.hooks ?? [], spec.alerts ?? []),
    whole('the minimum of requests', spec.minRequests, 1, 1_000_000_000),
    whole('the evidence deadline in seconds', spec.evidenceDeadlineSeconds, 1, MAX_SECONDS),
    whole('the progress deadline in seconds', spec.progressDeadlineSeconds, 1, MAX_SECONDS),
    whole('the settle delay in seconds', spec.settleSeconds, 0, MAX_SECONDS),
    whole('the bake time in seconds', spec.bakeSeconds ?? 0, 0, MAX_SECONDS),
    whole('the rollback window', spec.rollbackWindow ?? 0, 0, MAX_ROLLBACK_WINDOW),
    whole('the time to keep a rejected pod in seconds', spec.keepRejectedPodSeconds ?? 0, 0, MAX_KEEP_SECONDS),
  ].filter((problem) => problem !== false);
}
