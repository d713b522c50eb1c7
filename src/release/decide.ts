// The controller's logic as one pure function: from a release and the observed cluster to a status and changes.
import type { ReleaseSpec } from './api/spec';
import type { ReleaseState, ReleaseStatus } from './api/status';
import { holdFromArgoCd } from './argo-cd-hold';
import type { Change } from './change';
import { syncConfigCopies } from './config-maps';
import { contextOf, type ReleaseContext } from './context';
import { Effects, type Query } from './effects';
import { followGroup, shareFailure } from './group/follow';
import { unawarePeer } from './group/round';
import { makeWayForHelm } from './helm';
import { cleanUpJobs } from './jobs/clean-up';
import { followJobs } from './jobs/runs';
import { type Notification, notificationOf } from './notifications';
import type { Observed } from './observed';
import { forgetRejectedPod, removeRejectedPods } from './rejected-pod';
import type { Stay } from './result';
import { syncOverrides } from './services/fences';
import { dropOutdatedOverrides } from './services/overrides';
import { runStage, steersServices } from './stages';
import { stallIfOverdue } from './stages/deadlines';
import { newCondition, OVERRIDDEN, stateOf, statusOf, summarize } from './summary';

export interface Decision {
  /** It must be stored before any change is made, so that a crash cannot leave a change that nothing remembers. */
  readonly status: ReleaseStatus;
  readonly changes: readonly Change[];
  readonly queries: readonly Query[];
  readonly events: readonly Notification[];
  /** When to decide again if nothing happens before, in epoch milliseconds. */
  readonly wakeAt?: number;
}

/** Far more transitions than the longest list of steps can take in one decision. */
const MAX_TRANSITIONS = 1000;

/** Runs the release's stages until one stays. The same arguments give the same decision, in any process. */
export function decide(spec: ReleaseSpec, status: ReleaseStatus, observed: Observed, now: number): Decision {
  const effects = new Effects(observed.answers, now);
  const events: Notification[] = [];
  let state = stateOf(status);
  for (let i = 0; i < MAX_TRANSITIONS; i++) {
    const context = dropOutdatedOverrides(contextOf(spec, state, observed, now, effects));
    const result =
      forgetRejectedPod(context) ??
      followGroup(context) ??
      shareFailure(context, followJobs(context) ?? runStage(context));
    if (result.kind === 'stay') return conclude(context, stallIfOverdue(context, result), status, events);

    for (const event of effects.events) events.push(notificationOf(event, state));
    if (result.event) events.push(notificationOf(result.event, state, result.next));
    state = result.next;
    effects.reset();
  }
  throw new Error(`the release does not come to rest in stage ${state.attempt?.stage ?? 'none'}`);
}

/** Stands in for a decision that has thrown. It changes nothing, since nothing is known to be safe, and says why. */
export function undecided(status: ReleaseStatus, generation: number, cause: string, now: number): Decision {
  const state = stateOf(status);
  const reason = 'CannotDecide';
  const message =
    `The controller cannot decide, and leaves everything as it is: ${cause}. ` +
    'Unless the status was edited, please report this.';
  const warning = notificationOf({ type: 'Warning', reason, message }, state);
  return {
    status: statusOf({ state, generation, now }, { phase: 'Stalled', reason, message }, status),
    changes: [],
    queries: [],
    events: status.reason === reason ? [] : [{ ...warning, severity: 'Error' }],
  };
}

function conclude(context: ReleaseContext, stay: Stay, before: ReleaseStatus, earlier: Notification[]): Decision {
  const { effects } = context;
  const changes = makeWayForHelm(context, changesOf(context, stay));
  const status = summarize({ ...context, state: stay.state }, stay.report, before);
  const events = [
    ...earlier,
    ...effects.events.map((event) => notificationOf(event, stay.state)),
    ...statusEvents(stay, before, status),
  ];
  const wakeAt = Number.isFinite(effects.wakeAt) ? effects.wakeAt : undefined;
  return { status, changes, queries: effects.queries, events, wakeAt };
}

/** The stage's changes, and those that are made in any stage. A change of the finalizer goes first and alone. */
function changesOf(context: ReleaseContext, stay: Stay): Change[] {
  const { state, observed } = context;
  const { release } = observed;
  const others = steersServices(state) ? holdFromArgoCd(context, stay.changes) : syncOverrides(context);
  const changes = [...stay.changes, ...others];

  // A member that is being deleted stays until the rest of its group has read why it failed.
  const isUnread = release.hasFinalizer && unawarePeer(context) !== undefined;
  const needed = isUnread || needsFinalizer(stay.state, observed, changes);
  // The API server refuses a new finalizer on an object that is being deleted.
  const cannotAdd = needed && release.deleting;
  if (needed !== release.hasFinalizer && !cannotAdd) return [{ op: 'setFinalizer', present: needed }];

  const orderTaken = state.order?.cleared === false && release.order === state.order.text;
  const clearing: Change[] = orderTaken ? [{ op: 'clearOrder' }] : [];
  const cleaning = [...removeRejectedPods(context), ...cleanUpJobs(stay.state, observed)];
  return [...clearing, ...syncConfigCopies(context), ...cleaning, ...changes];
}

/** Only the controller cleans up after a canary or an override, so it touches nothing before it holds a finalizer. */
function needsFinalizer(state: ReleaseState, { release, services }: Observed, changes: readonly Change[]): boolean {
  if (state.attempt && state.attempt.purpose !== 'Install') return true;
  if (services.some(({ override, fencedBy }) => override && fencedBy === release.name)) return true;
  return changes.some(({ op }) => op === 'fence' || op === 'disown');
}

/** The events for a warning or an override that the status did not show before. */
function statusEvents({ state, report }: Stay, before: ReleaseStatus, after: ReleaseStatus): Notification[] {
  const { warning, phase, reason, message } = report;
  const events: Notification[] = [];
  const stalled = phase === 'Stalled';
  if (warning && (reason !== before.reason || (stalled && before.phase !== 'Stalled'))) {
    const event = notificationOf({ type: 'Warning', reason, message }, state);
    events.push(stalled ? { ...event, severity: 'Error' } : event);
  }
  const overridden = newCondition(OVERRIDDEN, before, after);
  if (overridden) {
    events.push(notificationOf({ type: 'Normal', reason: OVERRIDDEN, message: overridden.message }, state));
  }
  return events;
}
