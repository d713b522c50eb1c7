import type { Timestamp } from '../../core/time';
import type { HookState } from './hooks';
import type { CheckStatus, Evidence, Failure } from '../../analysis/state';
import type { Labels, ServiceSpec } from '../observed';
import type { Attribution, Verb } from '../orders';
import type { Target } from './spec';

export const PHASES = [
  'Pending',
  'Stable',
  'Progressing',
  'Paused',
  'Promoting',
  'Promoted',
  'RollingBack',
  'RolledBack',
  'Stalled',
] as const;
export type Phase = (typeof PHASES)[number];

export const STAGES = [
  'Installing',
  'Waiting',
  'Preparing',
  'Stepping',
  'Growing',
  'Switching',
  'Retiring',
  'RollingBack',
  'Finishing',
] as const;
export type Stage = (typeof STAGES)[number];

/**
 * Why the controller acts: to judge a new revision, to install one where there is nothing to protect, to bring back the
 * stable revision, or to remove what should not be there.
 */
export const PURPOSES = ['Canary', 'Install', 'Restore', 'Tidy'] as const;
export type Purpose = (typeof PURPOSES)[number];

export const ORIGINS = ['Adopted', 'Installed', 'Promoted'] as const;
export type Origin = (typeof ORIGINS)[number];

/** A cause in one CamelCase word, and in a sentence. */
export interface Cause {
  readonly reason: string;
  readonly message: string;
}

/** The revision that serves. The template is kept because its ReplicaSet can be deleted. */
export interface StableRecord {
  readonly revision: string;
  /** See `templateText`. As a tree, the API server would walk it several times in every write of the status. */
  readonly template: string;
  readonly podLabels: Labels;
  readonly origin: Origin;
  /** Whether a pod of it was ever available. Until then there is nothing to protect. */
  readonly served: boolean;
  /** The Services over its pods, as they reached them. */
  readonly services?: readonly ServiceRecord[];
}

export interface ServiceRecord extends ServiceSpec {
  readonly name: string;
}

export interface Rejection extends Cause {
  readonly revision: string;
}

/** Runs while the cluster is as the stage wants it, and stands while it is not. */
export interface Clock {
  readonly running: boolean;
  /** When it last started or stopped. */
  readonly since: Timestamp;
  /** What it had counted before that. */
  readonly elapsedMillis: number;
}

/** A series of times at which lost pods stopped the clock, each soon after the one before. */
export interface PodLosses {
  /** When the first was. */
  readonly since: Timestamp;
  /** What the clock had counted at the last. */
  readonly elapsedMillis: number;
}

/** One attempt to make a revision stable, from its first write to its last. */
export interface Attempt {
  readonly id: string;
  readonly purpose: Purpose;
  readonly revision: string;
  /** Kept so that an edit of the spec cannot make the controller forget what it has to restore. */
  readonly target: Target;
  readonly stage: Stage;
  readonly clock: Clock;
  /** The replicas that the steps are sized from. See `followResize`. */
  readonly replicas: number;
  /** The index of the current step, valid for the steps that `stepsHash` names. */
  readonly step: number;
  readonly stepsHash: string;
  readonly startedAt: Timestamp;
  /** The weight at which the steps ended. The canary keeps it until it is at full size. */
  readonly finalWeight?: number;
  /** How many pods it needs to be given all traffic. */
  readonly switchedReplicas?: number;
  /** The weight at which each approval so far was given. */
  readonly approvals?: readonly number[];
  /** Whether the current step has asked for its approval. */
  readonly awaitingApproval?: boolean;
  /** When the last order to promote was carried out. */
  readonly promotedAt?: Timestamp;
  readonly podLosses?: PodLosses;
  /** Whether a person has paused it. */
  readonly paused?: boolean;
  /** Whether it goes on without steps, checks, gates and bake time. */
  readonly hurried?: boolean;
  /** Whether only `skipAnalysis` hurries it, which therefore has to stay set. */
  readonly skipping?: boolean;
  /** Whether the evidence deadline has passed, and the spec says to go on without a verdict. */
  readonly waived?: boolean;
  /** Since when it has waited for nothing but its turn. */
  readonly queuedAt?: Timestamp;
  /** Whether it has stopped putting back the fences that someone keeps removing. */
  readonly unfenced?: boolean;
  readonly evidence?: Evidence;
  readonly hooks?: readonly HookState[];
  /** The Services over these pods alone, which are fenced. The canary Service is not listed. */
  readonly fencedServices: readonly string[];
  /** Services that also select other pods. They cannot be fenced, so their callers reach the canary. */
  readonly sharedServices: readonly string[];
  /** Set once the attempt has been given up. */
  readonly givenUp?: Cause;
  /** Set once it has been handed over or given up. */
  readonly circumstances?: Circumstances;
  /** The last few orders that changed its course, the earliest first. */
  readonly orders?: readonly OrderRecord[];
  /** Set once the rollback has turned to keeping one of its pods. */
  readonly podKeeping?: PodKeeping;
}

export interface PodKeeping {
  readonly since: Timestamp;
  /** The pod that was chosen. */
  readonly pod?: RejectedPod;
  /** Whether it has been kept, or that has been given up. */
  readonly ended?: boolean;
}

/** A pod of a rejected revision that is kept for its logs. */
export interface RejectedPod {
  readonly name: string;
  readonly revision: string;
  readonly until: Timestamp;
  /** The command that shows them. */
  readonly logs: string;
}

/** An order that was carried out. */
export interface OrderRecord extends Attribution {
  readonly verb: Verb;
  readonly at: Timestamp;
}

/** Where a release stood when its course was decided. */
export interface Circumstances {
  /** Counted from 1. Unset outside the steps. */
  readonly step?: number;
  readonly weight: number;
  readonly images: { readonly canary: readonly string[]; readonly stable: readonly string[] };
  readonly failure?: Failure;
}

/** How an attempt to release a revision ended. */
export interface Outcome extends Cause {
  readonly revision: string;
  readonly result: 'Promoted' | 'RolledBack';
  readonly startedAt: Timestamp;
  readonly endedAt: Timestamp;
  readonly circumstances?: Circumstances;
  readonly orders?: readonly OrderRecord[];
}

/** The last order, and what came of it. */
export interface OrderReceipt extends Attribution {
  readonly text: string;
  readonly accepted: boolean;
  readonly message: string;
  readonly at: Timestamp;
  /** Whether its annotation has been seen gone, so that the same words are a new order. */
  readonly cleared: boolean;
}

export interface Condition extends Cause {
  readonly type: string;
  readonly status: 'True' | 'False';
  readonly lastTransitionTime: Timestamp;
  readonly observedGeneration: number;
}

/** All that the controller remembers. */
export interface ReleaseState {
  /** The canary's share of the traffic. Routes are repaired from this number, which is never read back from them. */
  readonly weight: number;
  readonly stable?: StableRecord;
  /** The stable revision before that one, to which an abort after the handover returns. */
  readonly previous?: StableRecord;
  /** Fingerprints of the templates that were stable before, the latest first. */
  readonly formerTemplates?: readonly string[];
  readonly attempt?: Attempt;
  readonly rejected?: Rejection;
  readonly rejectedPod?: RejectedPod;
  /** Since when the release has waited for something that no rollback could end. */
  readonly waitingSince?: Timestamp;
  readonly checks?: readonly CheckStatus[];
  readonly order?: OrderReceipt;
  /** The latest first. */
  readonly history?: readonly Outcome[];
}

/** The `status` of a `CanaryRelease`: the state, and a summary of it for people and tools. */
export interface ReleaseStatus extends Partial<ReleaseState>, Partial<Cause> {
  /** -1 until the controller has looked. */
  readonly observedGeneration: number;
  readonly phase?: Phase;
  /** The revision that the phase speaks of. */
  readonly revision?: string;
  readonly conditions?: readonly Condition[];
}
