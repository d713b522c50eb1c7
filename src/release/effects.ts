// What a decision asks of the controller besides writes: events, queries, and a time to wake. `decide()` does no I/O,
// so the controller answers its queries in the background and decides again. Answers are not state: after a crash the
// same queries are asked once more.
import type { Queries, Reply } from '../analysis/queries';
import type { HookCall } from './api/hooks';
import type { Cause } from './api/status';
import type { JobQueries } from './jobs/views';

export interface ReleaseEvent extends Cause {
  readonly type: 'Normal' | 'Warning';
}

interface PodSelection {
  readonly namespace: string;
  readonly selector: Readonly<Record<string, string>>;
}

/** What each kind of query says, and what comes back. */
export interface QueryTypes extends Queries, JobQueries {
  /** Does this hook pass? One that does not is an error, which says why. */
  hook: { asked: HookCall; answered: { readonly passed: true } };
  /** Does this selector reach another workload, and does that have pods now? */
  neighbours: {
    asked: PodSelection & { readonly deployment: string };
    answered: { readonly shared: boolean; readonly otherPods: boolean };
  };
  /** What keeps the pods with these labels from being ready? */
  pods: { asked: PodSelection; answered: { readonly problem?: string } };
  /** How many of these pods may still run, although they are shutting down? */
  running: { asked: PodSelection; answered: { readonly pods: number } };
  /** How many of these pods have no node, and why? `total` only makes it a new query when their number changes. */
  unscheduled: {
    asked: PodSelection & { readonly total: number };
    answered: { readonly pods: number; readonly why?: string };
  };
}

export type QueryKind = keyof QueryTypes;

export interface Query<K extends QueryKind = QueryKind> {
  readonly key: string;
  readonly kind: K;
  readonly about: QueryTypes[K]['asked'];
  /** When to ask again, in epoch milliseconds. */
  readonly dueAt: number;
}

export type Answer<K extends QueryKind = QueryKind> = Reply<QueryTypes[K]['answered']>;

/** By the key of their query. */
export type Answers = ReadonlyMap<string, Answer>;

/** Collects the effects of the stage that is running. */
export class Effects {
  public events: ReleaseEvent[] = [];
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

  /** The latest answer, if any. `next` says when to ask again, given when that was asked for and what it was. */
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

  /** Starts afresh after a transition, since the next stage does not wait for what the last one did. */
  public reset(): void {
    this.events = [];
    this.queries = [];
    this.wakeAt = Infinity;
  }
}
