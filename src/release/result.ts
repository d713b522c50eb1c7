// What a stage returns: the release moves to another state, or it stays and reports why.
import type { Cause, Phase, ReleaseState } from './api/status';
import type { Change } from './change';
import type { ReleaseEvent } from './effects';

export type StageResult = Transition | Stay;

/** The release moves to another state, and the stage of that state runs in the same decision. */
export interface Transition {
  readonly kind: 'transition';
  readonly next: ReleaseState;
  readonly event?: ReleaseEvent;
}

/** The decision ends here. The release is decided again when its changes have been observed, or when a time is due. */
export interface Stay {
  readonly kind: 'stay';
  readonly state: ReleaseState;
  readonly report: Report;
  readonly changes: readonly Change[];
}

/** What a release is waiting for. The stage supplies the phase where this names none. */
export interface Wait extends Cause {
  readonly phase?: Phase;
  /** Whether a person should hear of it. */
  readonly warning?: boolean;
  /** Set on a wait that no rollback could end: the reason under which it is stalled at the progress deadline. */
  readonly stallsAs?: string;
}

/** What the status says of a release that stays. */
export interface Report extends Wait {
  readonly phase: Phase;
}

/** Why a stage cannot go on yet: a hook, an approval or a verdict needs a transition first, or has to be waited for. */
export type Delay = Transition | { readonly kind: 'wait'; readonly wait: Wait };

export function transition(next: ReleaseState, event?: ReleaseEvent): Transition {
  return { kind: 'transition', next, event };
}

export function stay(state: ReleaseState, report: Report, changes: readonly Change[] = []): Stay {
  return { kind: 'stay', state, report, changes };
}

export function waitFor(wait: Wait): Delay {
  return { kind: 'wait', wait };
}
