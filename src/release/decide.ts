import type { Change } from './change';
import { tendCopies } from './config-copies';
import { type News, newsOf } from './hooks/news';
import { Notes } from './notes';
import type { Observed } from './observed';
import type { Question } from './questions';
import { sceneOf } from './scene';
import type { ReleaseSpec } from './spec';
import { move } from './stages';
import type { ReleaseState, ReleaseStatus } from './status';
import { stateOf, summarize } from './summary';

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
    const scene = sceneOf(spec, state, observed, now, notes);
    const made = move(scene);
    if ('next' in made) {
      events.push(...notes.events.splice(0).map((event) => newsOf(event, state)));
      if (made.event) events.push(newsOf(made.event, state, made.next));
      state = made.next;
      notes.moveOn();
      continue;
    }
    const clearing: Change[] = state.order?.cleared === false && observed.release.order === state.order.text ? [{ op: 'clearOrder' }] : [];
    const { warning, phase, reason, message } = made.report;
    events.push(...notes.events.map((event) => newsOf(event, made.state)));
    if (warning && reason !== status.reason) {
      events.push({ ...newsOf({ type: 'Warning', reason, message }, made.state), ...(phase === 'Stalled' && { severity: 'Error' }) });
    }
    return {
      status: summarize({ ...scene, state: made.state }, made.report, status),
      changes: finalizing(made.state, observed) ?? [...clearing, ...tendCopies(scene), ...made.changes],
      questions: notes.questions,
      events,
      wakeAt: Number.isFinite(notes.wakeAt) ? notes.wakeAt : undefined,
    };
  }
  throw new Error(`the release does not come to rest in stage ${state.attempt?.stage ?? 'none'}`);
}

/** Nothing else controls a canary, so nothing is touched until a finalizer makes sure that it will be cleaned up. */
function finalizing({ attempt }: ReleaseState, { release }: Observed): Change[] | undefined {
  const needed = attempt !== undefined && attempt.purpose !== 'Install';
  return needed === release.hasFinalizer || (needed && release.deleting) ? undefined : [{ op: 'setFinalizer', present: needed }];
}
