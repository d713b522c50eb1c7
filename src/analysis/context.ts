// What the analysis is told about a release.
import type { JobRun } from './jobs';
import type { Ask } from './queries';
import type { ByRevision } from './requests';
import type { TelemetryName } from './telemetry';
import type { RouteBackend } from './telemetry/telemetry';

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
    readonly telemetry?: TelemetryName;
    readonly metricsSource?: string;
    readonly probes?: { readonly paths: readonly string[]; readonly perMinute: number };
    readonly minRequests: number;
    readonly settleSeconds: number;
    readonly steps: readonly { readonly weight: number; readonly durationSeconds: number }[];
  };
  readonly namespace: string;
  readonly deployment: string;
  readonly canary: Revision;
  readonly stable: Revision;
  /** Where the release's pairs stand in the live routes. */
  readonly backends?: ByRevision<readonly RouteBackend[]>;
  /** The index of the step. The bake time follows the last. */
  readonly step: number;
  readonly weight: number;
  /** Whether the weight is the canary's share of the pods, which need not be its share of the work. */
  readonly splitsByPods?: boolean;
  /** Whether its pods fetch their own work, ready or not, for as long as they run. */
  readonly isWorker?: boolean;
  readonly startedAt: number;
  /** When the last canary before this one was gone. */
  readonly formerEndedAt?: number;
  /** Where the checks that run Jobs stand. */
  readonly jobs?: readonly JobRun[];
  readonly now: number;
  readonly ask: Ask;
  /** Whether a time has come. If not, the analysis is run again at that time. */
  readonly due: (time: number) => boolean;
}
