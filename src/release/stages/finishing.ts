import { timestamp } from '../../core/time';
import { OVERDUE } from '../deadlines';
import type { ReleaseEvent } from '../notes';
import type { Move, WithAttempt } from '../scene';
import type { Attempt, Cause, ReleaseState } from '../api/status';
import { disown, steer } from '../traffic';
import { refused } from './exposure';
import { withOutcome } from './transitions';

/** Leaves the Services and routes as their manifests have them. */
export function finishing(scene: WithAttempt): Move {
  const { state, attempt } = scene;
  const steering = steer(scene, { weight: 0 });
  const changes = steering.done ? disown(scene) : steering.changes;
  if (changes.length === 0) {
    return { next: { ...state, attempt: undefined, history: historyAfter(scene) }, event: ending(attempt) };
  }

  const wait = refused(scene) ??
    attempt.givenUp ?? { reason: 'Finishing', message: 'Restoring the Services and routes.' };
  return {
    state,
    changes,
    report: { phase: attempt.givenUp ? 'RollingBack' : 'Promoting', ...wait, stallsAs: OVERDUE },
  };
}

function historyAfter({ state, attempt, now }: WithAttempt): ReleaseState['history'] {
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
