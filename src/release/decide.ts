import type { Change } from './change';
import { tendCopies } from './config-copies';
import { stallIfOverdue } from './deadlines';
import { type News, newsOf } from './hooks/news';
import { Notes } from './notes';
import type { Observed } from './observed';
import type { Question } from './questions';
import { forgetRejectedPod, removeRejectedPods } from './rejected-pod';
import { sceneOf } from './scene';
import { tendOverrides } from './services/fences';
import { withoutOutdated } from './services/overrides';
import type { ReleaseSpec } from './api/spec';
import { move, steersServices } from './stages';
import type { ReleaseState, ReleaseStatus } from './api/status';
import { newCondition, OVERRIDDEN, stateOf, summarize } from './summary';

export interface Decision {
  /** It must be stored before any change is made, so that a crash cannot leave a change that nothing remembers. */
  readonly status: ReleaseStatus;
  readonly changes: readonly Change[];
  readonly questions: readonly Question[];
  readonly events: readonly News[];
  /** When to decide again if nothing happens before, in epoch milliseconds. */
  readonly wakeAt?: number;
}

/** Far more moves than the longest list of steps can take in one decision. */
const MAX_MOVES = 1000;

/** What to do about one release. It is pure: the same arguments give the same decision, in any process. */
export function decide(spec: ReleaseSpec, status: ReleaseStatus, observed: Observed, now: number): Decision {
  const notes = new Notes(observed.answers, now);
  const events: News[] = [];
  let state = stateOf(status);
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    const scene = withoutOutdated(sceneOf(spec, state, observed, now, notes));
    const made = forgetRejectedPod(scene) ?? move(scene);
    if ('next' in made) {
      events.push(...notes.events.splice(0).map((event) => newsOf(event, state)));
      if (made.event) events.push(newsOf(made.event, state, made.next));
      state = made.next;
      notes.moveOn();
      continue;
    }
    const stay = stallIfOverdue(scene, made);
    const clearing: Change[] =
      state.order?.cleared === false && observed.release.order === state.order.text ? [{ op: 'clearOrder' }] : [];
    const changes = [...stay.changes, ...(steersServices(state) ? [] : tendOverrides(scene))];
    const { warning, phase, reason, message } = stay.report;
    events.push(...notes.events.map((event) => newsOf(event, stay.state)));
    if (warning && (reason !== status.reason || (phase === 'Stalled' && status.phase !== phase))) {
      events.push({
        ...newsOf({ type: 'Warning', reason, message }, stay.state),
        ...(phase === 'Stalled' && { severity: 'Error' }),
      });
    }
    const summary = summarize({ ...scene, state: stay.state }, stay.report, status);
    const overridden = newCondition(OVERRIDDEN, status, summary);
    if (overridden) {
      events.push(newsOf({ type: 'Normal', reason: OVERRIDDEN, message: overridden.message }, stay.state));
    }
    return {
      status: summary,
      changes: finalizing(stay.state, observed, changes) ?? [
        ...clearing,
        ...tendCopies(scene),
        ...removeRejectedPods(scene),
        ...changes,
      ],
      questions: notes.questions,
      events,
      wakeAt: Number.isFinite(notes.wakeAt) ? notes.wakeAt : undefined,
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
