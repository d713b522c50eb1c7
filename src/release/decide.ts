import type { Change } from './change';
import { syncConfigCopies } from './config-copies';
import { stallIfOverdue } from './stages/deadlines';
import { type Notification, notificationOf } from './notifications';
import { Effects } from './effects';
import type { Observed } from './observed';
import type { Query } from './queries';
import { forgetRejectedPod, removeRejectedPods } from './rejected-pod';
import { contextOf } from './context';
import { syncOverrides } from './services/fences';
import { withoutOutdated } from './services/overrides';
import type { ReleaseSpec } from './api/spec';
import { runStage, steersServices } from './stages';
import type { ReleaseState, ReleaseStatus } from './api/status';
import { newCondition, OVERRIDDEN, stateOf, summarize } from './summary';

export interface Decision {
  /** It must be stored before any change is made, so that a crash cannot leave a change that nothing remembers. */
  readonly status: ReleaseStatus;
  readonly changes: readonly Change[];
  readonly queries: readonly Query[];
  readonly events: readonly Notification[];
  /** When to decide again if nothing happens before, in epoch milliseconds. */
  readonly wakeAt?: number;
}

/** Far more moves than the longest list of steps can take in one decision. */
const MAX_MOVES = 1000;

/** What to do about one release. It is pure: the same arguments give the same decision, in any process. */
export function decide(spec: ReleaseSpec, status: ReleaseStatus, observed: Observed, now: number): Decision {
  const effects = new Effects(observed.answers, now);
  const events: Notification[] = [];
  let state = stateOf(status);
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    const context = withoutOutdated(contextOf(spec, state, observed, now, effects));
    const made = forgetRejectedPod(context) ?? runStage(context);
    if ('next' in made) {
      events.push(...effects.events.splice(0).map((event) => notificationOf(event, state)));
      if (made.event) events.push(notificationOf(made.event, state, made.next));
      state = made.next;
      effects.reset();
      continue;
    }
    const stay = stallIfOverdue(context, made);
    const clearing: Change[] =
      state.order?.cleared === false && observed.release.order === state.order.text ? [{ op: 'clearOrder' }] : [];
    const changes = [...stay.changes, ...(steersServices(state) ? [] : syncOverrides(context))];
    const { warning, phase, reason, message } = stay.report;
    events.push(...effects.events.map((event) => notificationOf(event, stay.state)));
    if (warning && (reason !== status.reason || (phase === 'Stalled' && status.phase !== phase))) {
      events.push({
        ...notificationOf({ type: 'Warning', reason, message }, stay.state),
        ...(phase === 'Stalled' && { severity: 'Error' }),
      });
    }
    const summary = summarize({ ...context, state: stay.state }, stay.report, status);
    const overridden = newCondition(OVERRIDDEN, status, summary);
    if (overridden) {
      events.push(notificationOf({ type: 'Normal', reason: OVERRIDDEN, message: overridden.message }, stay.state));
    }
    return {
      status: summary,
      changes: finalizing(stay.state, observed, changes) ?? [
        ...clearing,
        ...syncConfigCopies(context),
        ...removeRejectedPods(context),
        ...changes,
      ],
      queries: effects.queries,
      events,
      wakeAt: Number.isFinite(effects.wakeAt) ? effects.wakeAt : undefined,
    };
  }
  throw new Error(`the release does not come to rest in stage ${state.attempt?.stage ?? 'none'}`);
}

/**
 * Only the controller cleans up after a canary or an override, so nothing is touched until a finalizer makes sure that
 * it will.
 */
function finalizing(
  { attempt }: ReleaseState,
  { release, services }: Observed,
  changes: readonly Change[],
): Change[] | undefined {
  const needed =
    (attempt !== undefined && attempt.purpose !== 'Install') ||
    services.some(({ override, fencedBy }) => override && fencedBy === release.name) ||
    changes.some(({ op }) => op === 'fence' || op === 'disown');
  return needed === release.hasFinalizer || (needed && release.deleting)
    ? undefined
    : [{ op: 'setFinalizer', present: needed }];
}
