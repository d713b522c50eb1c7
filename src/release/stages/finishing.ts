// The last stages of an attempt: Retiring removes the old pods after a handover, and Finishing restores the Services
// and routes.
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { isWorker, MAX_ROLLBACK_WINDOW } from '../api/spec';
import type { Attempt, Cause, ReleaseState, StableRecord } from '../api/status';
import { tick } from '../clock';
import { type AttemptContext, type StageContext, wants } from '../context';
import type { ReleaseEvent } from '../effects';
import { awaitOldPods } from '../group/lane-turns';
import type { ReplicaSetView } from '../observed';
import { stop } from '../pods';
import { type Report, type StageResult, stay, type Transition, transition } from '../result';
import { withServices } from '../services/records';
import { recordOf } from '../template';
import { borrowed, disown, steer } from '../traffic';
import { OVERDUE } from './deadlines';
import { refusedChange } from './exposure';
import { circumstancesOf, enter, hasSettled, withOutcome } from './transitions';

const SUCCESS_REASONS = { Canary: 'Promoted', Install: 'Installed', Restore: 'Restored', Tidy: 'Tidied' };

/** Records the handed-over ReplicaSet as the stable revision. There is no way back from here. */
export function acceptHandover(context: StageContext, canary: ReplicaSetView): Transition {
  const { state, attempt } = context;
  const record = recordAfterHandover(context, canary);
  const circumstances = attempt.purpose === 'Canary' ? { ...circumstancesOf(context), weight: 100 } : undefined;
  const next = { ...enter(context, 'Retiring', { givenUp: undefined, circumstances, evidence: undefined }), weight: 0 };
  if (attempt.purpose === 'Restore') return transition({ ...next, stable: state.stable ?? record });

  const previous = state.stable?.served ? state.stable : undefined;
  const former = [...(previous ? [fingerprint(previous.template)] : []), ...(state.formerTemplates ?? [])];
  const formerTemplates = former.slice(0, MAX_ROLLBACK_WINDOW);
  return transition({ ...next, stable: record, rejected: undefined, previous, formerTemplates });
}

function recordAfterHandover(context: StageContext, canary: ReplicaSetView): StableRecord {
  const { deployment } = context;
  const { purpose, revision } = context.attempt;
  const judged = purpose === 'Canary';
  const record = recordOf(revision, canary.template ?? deployment.template, judged ? 'Promoted' : 'Installed', judged);
  if (!wants(deployment, revision, canary)) return record;
  return withServices(context, record) ?? record;
}

/** Restores the weights, and keeps the fences until the pods of every other revision are gone. */
export function retiring(context: AttemptContext): StageResult {
  const { state, attempt, deployment, stable, owned, otherRevisions, now } = context;
  const stableLost = !stable || (stable.replicas === 0 && otherRevisions.length > 0);
  if (!deployment?.paused || stableLost) return transition(enter(context, 'Finishing'));

  const fence = attempt.purpose === 'Install' || attempt.unfenced ? undefined : attempt.revision;
  const steering = steer(context, { weight: 0, stableFence: fence, canaryFence: fence });
  const alone = owned.every((set) => set === stable || set.empty);
  // Once no other pods are left, the fences keep nothing out, and their removal must not stop the clock.
  const weighed = !steering.easing && !steering.changes.some(({ op }) => op === 'weigh');
  const clock = tick(attempt.clock, alone ? weighed : steering.done, now);
  const message =
    `Revision ${attempt.revision} is stable. ` +
    `Removing the pods of other revisions${isWorker(context.target) ? '' : `, and restoring ${borrowed(context)}`}.`;
  const wait = refusedChange(context) ?? { reason: 'Retiring', message };
  const report: Report = { phase: 'Promoting', ...wait, stallsAs: OVERDUE };

  // Even with the old pods gone, a proxy may still hold the weight of 100, and the next canary must not inherit it.
  if (fence && !hasSettled(context, clock)) {
    return stay({ ...state, attempt: { ...attempt, clock } }, report, steering.changes);
  }
  // From here on nothing waits for the clock, so it is not worth a write of the status.
  if (!alone) return stay(state, report, [...steering.changes, ...otherRevisions.map(stop)]);
  const draining = awaitOldPods(context);
  if (draining?.kind === 'transition') return draining;
  if (draining) return stay(state, { ...report, ...draining.wait }, steering.changes);
  // Nor is the stage Finishing worth one, since whatever is left to do can be seen in the cluster.
  const result = finishing(context);
  return result.kind === 'transition' ? result : { ...result, report };
}

/** Leaves the Services and routes as their manifests have them, and ends the attempt. */
export function finishing(context: AttemptContext): StageResult {
  const { state, attempt } = context;
  const steering = steer(context, { weight: 0 });
  const changes = steering.done ? disown(context) : steering.changes;
  if (changes.length === 0 && !steering.easing) {
    return transition({ ...state, attempt: undefined, history: historyAfter(context) }, finalEvent(attempt));
  }

  const restoring = { reason: 'Finishing', message: `Restoring ${borrowed(context)}.` };
  const wait = refusedChange(context) ?? attempt.givenUp ?? restoring;
  return stay(state, { phase: attempt.givenUp ? 'RollingBack' : 'Promoting', ...wait, stallsAs: OVERDUE }, changes);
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
  if (waived) return { reason: 'NoVerdict', message: 'It was promoted without a verdict.' };
  return { reason: 'Passed', message: 'It passed every step.' };
}

function finalEvent({ purpose, revision, givenUp }: Attempt): ReleaseEvent {
  if (givenUp) {
    const message = `Revision ${revision} was rolled back. ${givenUp.message}`;
    return { type: 'Warning', reason: 'RolledBack', message };
  }
  const message = `Revision ${revision} is stable, and no other runs.`;
  return { type: 'Normal', reason: SUCCESS_REASONS[purpose], message };
}
