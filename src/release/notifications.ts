// What `event` hooks, `post-rollout` hooks and alerts hear.
import type { AlertLevel, HookPhase } from './api/hooks';
import type { Attempt, ReleaseState } from './api/status';
import type { ReleaseEvent } from './effects';

/**
 * An event, and where the release stood when it happened. The status cannot say that, because one decision can end an
 * attempt and begin the next.
 */
export interface Notification extends ReleaseEvent {
  readonly phase: HookPhase;
  /** Empty before the first revision is known. */
  readonly revision: string;
  /** Counted from 1. Zero outside the steps of a canary. */
  readonly step: number;
  readonly weight: number;
  /** Unset for what is too routine for an alert. */
  readonly severity?: AlertLevel;
  /** Whether a canary has ended with it, for better or worse. */
  readonly final: boolean;
}

const ROUTINE = ['WeightRaised', 'Promoting', 'Batching'];

export function notificationOf(event: ReleaseEvent, before: ReleaseState, after = before): Notification {
  const attempt = after.attempt ?? before.attempt;
  const canary = attempt?.purpose === 'Canary';
  const final = canary && !after.attempt;
  // The stage of a rollback does not say whether the steps had begun, but the stage before it does.
  const stepped = canary && !final && !['Waiting', 'Preparing'].includes((before.attempt ?? attempt).stage);
  const rejected = after.rejected !== undefined && after.rejected !== before.rejected;
  return {
    ...event,
    phase: final ? finalPhaseOf(attempt) : phaseOf(after),
    revision: (attempt ?? after.rejected ?? after.stable)?.revision ?? '',
    step: stepped ? attempt.step + 1 : 0,
    weight: after.weight,
    severity: rejected ? 'Error' : severityOf(event, final),
    final,
  };
}

function finalPhaseOf({ givenUp }: Attempt): HookPhase {
  return givenUp ? 'Failed' : 'Succeeded';
}

function severityOf({ type, reason }: ReleaseEvent, final: boolean): AlertLevel | undefined {
  // The end of a rollback is no warning, since its beginning was one.
  if (type === 'Warning' && !final) return 'Warning';
  return ROUTINE.includes(reason) ? undefined : 'Info';
}

/** What Flagger would call this state. */
export function phaseOf({ attempt, rejected, stable }: ReleaseState): HookPhase {
  if (attempt?.purpose !== 'Canary') {
    if (!stable || attempt?.purpose === 'Install') return 'Initializing';
    if (rejected) return 'Failed';
    return stable.origin === 'Promoted' ? 'Succeeded' : 'Initialized';
  }
  if (attempt.givenUp) return 'Failed';
  if (attempt.stage === 'Waiting') return 'Waiting';
  if (['Growing', 'Batching', 'Switching'].includes(attempt.stage)) return 'Promoting';
  return ['Retiring', 'Finishing'].includes(attempt.stage) ? 'Finalising' : 'Progressing';
}
