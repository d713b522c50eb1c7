import type { Queries, Reply } from '../analysis/queries';
import type { HookCall } from './api/hooks';
import type { Labels } from './observed';

// `decide()` does no I/O, so it returns questions. The shell answers them in the background and decides again.
// Answers are not state: after a crash the same questions are simply asked once more.

/** What each kind of question says, and what comes back. */
export interface QueryTypes extends Queries {
  /** Does this hook pass? One that does not is an error, which says why. */
  hook: { asked: HookCall; answered: { readonly passed: true } };
  /** Does this selector reach another workload, and does that have pods now? */
  neighbours: {
    asked: { readonly namespace: string; readonly selector: Labels; readonly deployment: string };
    answered: { readonly shared: boolean; readonly otherPods: boolean };
  };
  /** What keeps the pods with these labels from being ready? */
  pods: { asked: { readonly namespace: string; readonly selector: Labels }; answered: { readonly problem?: string } };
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

/** By the key of their question. */
export type Answers = ReadonlyMap<string, Answer>;
