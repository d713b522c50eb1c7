import type { Answer, Answers, Exchanges, Question, QuestionKind } from './questions';
import type { Cause } from './api/status';

export interface ReleaseEvent extends Cause {
  readonly type: 'Normal' | 'Warning';
}

/** What a decision gathers on its way, besides the state and the changes. */
export class Notes {
  public readonly events: ReleaseEvent[] = [];
  public questions: Question[] = [];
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
  public ask<K extends QuestionKind>(
    kind: K,
    about: Exchanges[K]['asked'],
    next: (last?: number, value?: Exchanges[K]['answered']) => number,
  ): Answer<K> | undefined {
    const key = JSON.stringify([kind, about]);
    const answer = this.answers.get(key) as Answer<K> | undefined;
    this.questions.push({ key, kind, about, dueAt: next(answer?.at, answer?.value) });
    return answer;
  }

  /** Forgets what a stage was waiting for, once it is over. */
  public moveOn(): void {
    this.questions = [];
    this.wakeAt = Infinity;
  }
}
