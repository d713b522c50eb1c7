import { timestamp } from '../../core/time';
import { OVERDUE } from './deadlines';
import type { ReleaseEvent } from '../effects';
import type { StageResult, AttemptContext } from '../context';
import type { Attempt, Cause, ReleaseState } from '../api/status';
import { disown, steer } from '../traffic';
import { refused } from './exposure';
import { withOutcome } from './transitions';

/** Leaves the Services and routes as their manifests have them. */
export function finishing(context: AttemptContext): StageResult {
  const { state, attempt } = context;
  const steering = steer(context, { weight: 0 });
  const changes = steering.done ? disown(context) : steering.changes;
  if (changes.length === 0) {
    return { next: { ...state, attempt: undefined, history: historyAfter(context) }, event: ending(attempt) };
  }

  const wait = refused(context) ??
    attempt.givenUp ?? { reason: 'Finishing', message: 'Restoring the Services and routes.' };
  return {
    state,
    changes,
    report: { phase: attempt.givenUp ? 'RollingBack' : 'Promoting', ...wait, stallsAs: OVERDUE },
  };
}

function historyAfter({ state, attempt, now }: AttemptContext): ReleaseState['history'] {
  const { purpose, revision, startedAt, givenUp, circumstances, orders } = attempt;
  if (purpose !== 'Canary') return state.history;
  const cause = givenUp ?? whyPromoted(attempt);
  const result = givenUp ? 'RolledBack' : 'Promoted';
  return withOutcome(state, { revision, result, ...cause, startedAt, endedAt: timestamp(now), circumstances, orders });
}

function whyPromoted({ hurried, waived }: Attempt): Cause {
  if (hurried) return { reason: 'AnalysisSkipped', message: 'It was promoted without all of its steps.' };
  return waived
    ? { reason: 'NoVerdict', message: 'It was promoted without a verdict.' }
    : { reason: 'Passed', message: 'It passed every step.' };
}

function ending({ purpose, revision, givenUp }: Attempt): ReleaseEvent {
  if (givenUp) {
    return {
      type: 'Warning',
      reason: 'RolledBack',
      message: `Revision ${revision} was rolled back. ${givenUp.message}`,
    };
  }
  const reason = { Canary: 'Promoted', Install: 'Installed', Restore: 'Restored', Tidy: 'Tidied' }[purpose];
  return { type: 'Normal', reason, message: `Revision ${revision} is stable, and no other runs.` };
}
