import type { Answer, Answers, QueryTypes, Query, QueryKind } from './queries';
import type { Cause } from './api/status';

export interface ReleaseEvent extends Cause {
  readonly type: 'Normal' | 'Warning';
}

/** What a decision gathers on its way, besides the state and the changes. */
export class Effects {
  public readonly events: ReleaseEvent[] = [];
  public queries: Query[] = [];
  public wakeAt = Infinity;

  constructor(
    private readonly answers: Answers,
    private readonly now: number,
  ) {}

  /** Whether a time has come. If not, the controller wakes for it. */
  public due(time: number): boolean {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.now;
  }

  /**
   * The latest answer, if any. `next` says when to ask again, given when the last answer was asked for and what it was.
   */
  public ask<K extends QueryKind>(
    kind: K,
    about: QueryTypes[K]['asked'],
    next: (last?: number, value?: QueryTypes[K]['answered']) => number,
  ): Answer<K> | undefined {
    const key = JSON.stringify([kind, about]);
    const answer = this.answers.get(key) as Answer<K> | undefined;
    this.queries.push({ key, kind, about, dueAt: next(answer?.at, answer?.value) });
    return answer;
  }

  /** Forgets what a stage was waiting for, once it is over. */
  public reset(): void {
    this.queries = [];
    this.wakeAt = Infinity;
  }
}
