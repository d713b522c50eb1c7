// What the analysis keeps in a release's status.
import type { Timestamp } from '../core/time';
import type { Reading } from './queries';
import type { ByRevision, Requests } from './requests';
import type { Arms, Test } from './statistics/sequential';

export const VERDICTS = ['Pass', 'Fail', 'NoData', 'SourceError'] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface CheckStatus {
  readonly name: string;
  readonly verdict: Verdict;
  readonly advisory?: boolean;
  readonly value?: string;
  /** What the value is held to, in a few words. */
  readonly limit?: string;
  readonly message: string;
}

/** What a failed check saw, for whoever has to find out why. */
export interface Failure {
  readonly check: string;
  /** The query or the URL that shows it, and the time to look at. */
  readonly query?: string;
  readonly from: Timestamp;
  readonly to: Timestamp;
  /** Each revision's commonest responses in that time, as in `HTTP 503: 12`. */
  readonly responses?: ByRevision<readonly string[]>;
}

/** `Suspected` lasts until a check has made up its mind. With the others, the checks cannot see the canary. */
export const WITHHOLDING_REASONS = ['Suspected', 'Preparing', 'NoData', 'SourceError'] as const;

/** Why the canary gets no traffic although nothing has failed. */
export interface Withholding {
  readonly reason: (typeof WITHHOLDING_REASONS)[number];
  readonly message: string;
}

/** What the analysis carries from one look to the next, for the length of an attempt. */
export interface Evidence {
  /** Since when the canary has been judged. Unset until it has its traffic, and while a fence is missing. */
  readonly since?: Timestamp;
  readonly refencing?: boolean;
  /** Before this time, requests to the canary Service may have been another revision's. */
  readonly notBefore?: Timestamp;
  /** The step and the number of available pods, and when the first changed or the second grew. */
  readonly step: number;
  readonly pods: number;
  readonly changedAt: Timestamp;
  readonly steppedAt?: Timestamp;
  /** The last weight that it has had in that step. A crash or a suspicion takes the weight away before the verdict. */
  readonly weight?: number;
  readonly traffic?: TrafficState;
  readonly tallies: readonly CheckState[];
  /** Since when some check has been unable to see the canary. */
  readonly blindSince?: Timestamp;
  readonly withheld?: Withholding;
  /** How long a verdict will take, or empty where the steps leave time enough. */
  readonly forecast?: string;
}

/** What the checks on requests share. Times are in epoch milliseconds. */
export interface TrafficState {
  /** The anchor of the running counts, and what they held at the last look. */
  readonly anchor: number;
  readonly seen?: Reading;
  /** Which series they are of. Counts of other series cannot be compared with them. */
  readonly series: string;
  /** How many requests the canary should have answered since it last answered one. */
  readonly unanswered?: number;
  /** When a count last fell, and whether every look since has been discarded. */
  readonly fellAt?: number;
  readonly falling?: boolean;
  /** Requests a second in the last window. */
  readonly rate?: number;
  /** The last few weights, the latest last. */
  readonly weights: readonly { readonly at: number; readonly weight: number }[];
  /** Every response that has been judged, and the latest latencies. */
  readonly judged: ByRevision<Requests>;
}

/** One check's part of the evidence. */
export interface CheckState {
  /** A fingerprint of the check, so that an edited one starts afresh. */
  readonly check: string;
  /** When its source was last asked, in epoch milliseconds. */
  readonly lookedAt?: number;
  readonly tests?: readonly Test[];
  /** The canary's requests in the current step. */
  readonly stepRequests?: number;
  readonly warmUp?: WarmUp;
  readonly shortfall?: Shortfall;
  /** The restarts of each canary pod that has been ready. */
  readonly restarts?: Readonly<Record<string, number>>;
  /**
   * The readings that were out of range or the crashes, when the last that counted was, and how the last crash ended.
   */
  readonly failures?: number;
  readonly failedAt?: Timestamp;
  readonly exit?: string;
}

/** Kept once a canary has been slow while its pods were young. */
export interface WarmUp {
  /** For how long pods count as young. */
  readonly seconds: number;
  /** Whether the weight stands until the canary has shown that it gets up to speed. */
  readonly holding: boolean;
  /** The lowest level of latency that it has fallen to while slow. */
  readonly level: number;
  /** For how long it has been judged with no young pod. */
  readonly warmSeconds: number;
  /** Since when it has been slow without catching up, in epoch milliseconds. */
  readonly slowSince?: number;
}

export interface Throughput {
  readonly requests: number;
  readonly seconds: number;
  /** By how many seconds that may be wrong. */
  readonly blur: number;
}

/** The requests that have ended, in all, to tell whether those that the canary lacks have gone missing. */
export interface Shortfall {
  /** By what share the traffic changes in a few minutes by itself. */
  readonly drift: number;
  readonly before: Throughput;
  /** With the canary's part, and what its weight called for. */
  readonly during: Throughput & { readonly canary: number; readonly expected: number };
  /** Set while its traffic is withheld, to see whether they come back. */
  readonly after?: Throughput;
  /** Whether that has been done once, and they did not. */
  readonly tried?: boolean;
}

/** A check's state as the first controllers stored it. See `migrate`. */
export interface FormerCheckState {
  readonly count?: unknown;
  readonly slowMillis?: number;
  readonly test?: Arms & { readonly windows: number; readonly harm: readonly number[] };
}
