import type { Answer, Answers, QueryTypes, Query, QueryKind } from '../release/queries';
import { describeError } from '../core/errors';

/** For each kind of question, what finds the answer. The namespace is that of the release that asks. */
export type Sources = {
  readonly [K in QueryKind]: (
    about: QueryTypes[K]['asked'],
    now: number,
    namespace: string,
  ) => Promise<QueryTypes[K]['answered']>;
};

interface Inquiry {
  answer?: Answer;
  busy: boolean;
}

/** Answers the releases' questions in the background, so that a slow source holds up no decision. */
export class QueryRunner {
  private readonly byRelease = new Map<string, Map<string, Inquiry>>();

  constructor(
    private readonly sources: Sources,
    private readonly answered: (release: string) => void,
  ) {}

  public answersFor(release: string): Answers {
    return new Map(
      [...(this.byRelease.get(release) ?? [])].flatMap(([key, { answer }]) => (answer ? [[key, answer] as const] : [])),
    );
  }

  /** Asks the questions that are due, forgets those that are no longer asked, and returns when the next one is due. */
  public pursue(release: string, queries: readonly Query[], answers: Answers): number {
    const before = this.byRelease.get(release);
    const inquiries = new Map(queries.map(({ key }) => [key, before?.get(key) ?? { busy: false }]));
    if (inquiries.size > 0) this.byRelease.set(release, inquiries);
    else this.byRelease.delete(release);

    const now = Date.now();
    let next = Infinity;
    for (const query of queries) {
      const inquiry = inquiries.get(query.key);
      // An answer that the decision has not seen brings a new decision with it.
      if (!inquiry || inquiry.busy || inquiry.answer !== answers.get(query.key)) continue;
      if (query.dueAt <= now) void this.ask(release, query, inquiry, now);
      else next = Math.min(next, query.dueAt);
    }
    return next;
  }

  private async ask<K extends QueryKind>(
    release: string,
    { kind, about }: Query<K>,
    inquiry: Inquiry,
    at: number,
  ): Promise<void> {
    const [namespace] = release.split('/');
    inquiry.busy = true;
    try {
      inquiry.answer = { at, value: await this.sources[kind](about, at, namespace) };
    } catch (error) {
      inquiry.answer = { at, error: describeError(error) };
    }
    inquiry.busy = false;
    this.answered(release);
  }
}
