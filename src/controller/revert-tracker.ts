import type { Change } from '../release/change';
import { FORGET_MILLIS } from '../release/revert-loop';
import type { RevertLoop } from '../release/observed';

/** A change that has stood for this long was undone by a periodic apply, and not in answer to it. */
const HELD_MILLIS = 10_000;

interface Write {
  readonly what: string;
  readonly at: number;
  readonly reverts: number;
}

/**
 * Notices when the controller has to make the same change again and again. A restart forgets that, which only costs a
 * few more rounds.
 */
export class RevertTracker {
  private readonly byRelease = new Map<string, { writes: Map<string, Write>; revertLoop?: RevertLoop }>();
  private readonly attempts = new Map<string, string>();

  public of(release: string): RevertLoop | undefined {
    return this.byRelease.get(release)?.revertLoop;
  }

  public made(release: string, change: Change, at: number): void {
    // The next attempt may follow at once, and puts up the same fence without anyone having undone it.
    if (change.op === 'unfence') {
      this.byRelease.get(release)?.writes.delete(`Service ${change.service.namespace}/${change.service.name}`);
    }
    if (change.op !== 'weigh' && change.op !== 'fence') return;
    const [kind, object, what] =
      change.op === 'weigh'
        ? [change.route.kind, change.route, JSON.stringify(change.edits)]
        : ['Service', change.service, change.revision];
    const known = this.byRelease.get(release) ?? { writes: new Map<string, Write>() };
    const [name, edit] = [`${object.namespace}/${object.name}`, object.lastEdit];
    const last = known.writes.get(`${kind} ${name}`);
    const undone = last?.what === what && edit !== undefined && edit.at < last.at + HELD_MILLIS;
    const reverts = undone ? last.reverts + 1 : 0;
    known.writes.set(`${kind} ${name}`, { what, at, reverts });
    // A tool undoes several objects at once, and one that it has only begun on must not hide the others.
    const worst = !known.revertLoop || reverts >= known.revertLoop.reverts || at >= known.revertLoop.at + FORGET_MILLIS;
    this.byRelease.set(release, {
      ...known,
      ...(undone && worst && { revertLoop: { kind, name, by: edit.by, reverts, at } }),
    });
  }

  /** Takes the id of the release's attempt, if it has one, and forgets what befell any other. */
  public follow(release: string, attempt?: string): void {
    if (attempt === undefined || attempt !== this.attempts.get(release)) this.byRelease.delete(release);
    if (attempt === undefined) this.attempts.delete(release);
    else this.attempts.set(release, attempt);
  }
}
