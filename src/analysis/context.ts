// What the analysis is told about a release, and what a kind of check has to provide.
import type { Problem } from '../core/problems';
import type { Schema } from '../core/schema';
import type { Ask } from './queries';
import type { CheckSpec, TelemetryName } from './spec';
import type { CheckState, CheckStatus, Evidence, Failure } from './state';
import type { Traffic } from './traffic';

/** What the stage knows about the requests that are being served. */
export interface Exposure {
  /** Whether each Service selects one revision alone. While one does not, requests say nothing. */
  readonly fenced: boolean;
  /** Whether the canary has pods, and the traffic of its step. */
  readonly exposed: boolean;
  /** Whether the stable Service selects the canary too, so that nothing is left to compare with. */
  readonly alone?: boolean;
  /** When the step ends, in epoch milliseconds. Infinity while its clock stands. */
  readonly end: number;
  /** Whether promotion comes next, and not another step. */
  readonly final: boolean;
}

export interface Revision {
  readonly revision: string;
  readonly service: string;
  readonly replicaSet: string;
  readonly podSelector: Record<string, string>;
  readonly available: number;
}

/** Times are in epoch milliseconds. */
export interface AnalysisContext extends Exposure {
  readonly spec: {
    readonly checks: readonly CheckSpec[];
    readonly telemetry?: TelemetryName;
    readonly minRequests: number;
    readonly settleSeconds: number;
    readonly steps: readonly { readonly weight: number; readonly durationSeconds: number }[];
  };
  readonly namespace: string;
  readonly deployment: string;
  readonly canary: Revision;
  readonly stable: Revision;
  /** The index of the step. The bake time follows the last. */
  readonly step: number;
  readonly weight: number;
  readonly startedAt: number;
  /** When the last canary before this one was gone. */
  readonly formerEndedAt?: number;
  readonly now: number;
  readonly ask: Ask;
  /** Whether a time has come. If not, there is another look at that time. */
  readonly due: (time: number) => boolean;
}

export interface CheckContext extends AnalysisContext {
  readonly evidence: Evidence;
  /** Read once for all the checks that count requests. */
  readonly traffic: Traffic;
  readonly state: CheckState;
}

export interface Measurement {
  readonly state: CheckState;
  /** When the source was asked, or the release's start where it is too early to ask. Unset until it has answered. */
  readonly at?: number;
  /** Unset where there is nothing new to say. */
  readonly status?: Pick<CheckStatus, 'verdict' | 'value' | 'message'>;
  /** Whether the next step may begin although the check has not passed. Promotion always needs a pass. */
  readonly enough?: boolean;
  /** Whether the check could not see a canary that had traffic. An error of the source implies that. */
  readonly blind?: boolean;
  /** Whether the canary is to lose its traffic until the check has made up its mind. */
  readonly suspected?: boolean;
  /** Where a failure can be seen. */
  readonly source?: Pick<Failure, 'query' | 'responses'>;
}

export interface CheckKind<Spec> {
  readonly schema: Schema;
  /** What it needs of the mesh's own counts, if anything. */
  readonly reads?: 'responses' | 'latencies';
  /** `of` names the check in a sentence. */
  validate(spec: Spec, of: string): Problem[];
  /** What it holds the canary to, in a few words. */
  describe(spec: Spec): string;
  /** The same answers twice add nothing, so a decision may be repeated. */
  measure(spec: Spec, context: CheckContext): Measurement;
}

/** When to look next: after an interval, and also at the step's end. */
export function nextLook(last: number, intervalMillis: number, { end }: Exposure): number {
  return Math.min(last + intervalMillis, last < end ? end : Infinity);
}

/** A number with no more digits than a person reads. */
export function show(value: number): string {
  return `${Number(value.toPrecision(5))}`;
}

export const showPercent = (share: number): string => `${show(100 * share)}%`;
