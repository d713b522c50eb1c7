import type { HookCall } from './hooks/spec';
import type { Histogram } from './judge/histogram';
import type { Arms } from './judge/status';
import type { Labels } from './observed';
import type { TelemetryName } from './spec';

// `decide()` does no I/O, so it returns questions. The shell answers them in the background and decides again.
// Answers are not state: after a crash the same questions are simply asked once more.

/** The requests that callers have sent to a release's two Services. */
export interface Counting {
  readonly telemetry?: TelemetryName;
  readonly namespace: string;
  readonly stableService: string;
  readonly canaryService: string;
  /** In epoch milliseconds. */
  readonly since: number;
  /** Whether a series that has appeared since then counts from zero. Otherwise each counts from its first sample. */
  readonly lead: boolean;
}

interface Values {
  readonly values: readonly (number | string)[];
}

/** What each kind of question says, and what comes back. */
export interface Exchanges {
  /** How many requests has each revision been sent, and how many of them have failed? */
  outcomes: { asked: Counting; answered: Arms };
  /** How long have they taken? */
  latencies: { asked: Counting; answered: { readonly canary: Histogram; readonly stable: Histogram } };
  /** What are the values of a user's query? `since` is the start of its `{{window}}`. */
  query: { asked: { readonly promql: string; readonly since: number }; answered: Values };
  /** What does a JSON endpoint say? */
  json: { asked: { readonly url: string; readonly pointer: string; readonly since: number }; answered: Values };
  /** Does this hook pass? One that does not is an error, which says why. */
  hook: {
    asked: HookCall;
    answered: { readonly passed: true };
  };
  /** Does this selector reach another workload, and does that have pods now? */
  neighbours: {
    asked: { readonly namespace: string; readonly selector: Labels; readonly deployment: string };
    answered: { readonly shared: boolean; readonly otherPods: boolean };
  };
  /** What keeps the pods with these labels from being ready? */
  pods: { asked: { readonly namespace: string; readonly selector: Labels }; answered: { readonly problem?: string } };
}

export type QuestionKind = keyof Exchanges;

export interface Question<K extends QuestionKind = QuestionKind> {
  readonly key: string;
  readonly kind: K;
  readonly about: Exchanges[K]['asked'];
  /** When to ask again, in epoch milliseconds. */
  readonly dueAt: number;
}

/** `at` is when the question was put, in epoch milliseconds. */
export type Answer<K extends QuestionKind = QuestionKind> =
  | { readonly at: number; readonly value: Exchanges[K]['answered']; readonly error?: undefined }
  | { readonly at: number; readonly error: string; readonly value?: undefined };

/** By the key of their question. */
export type Answers = ReadonlyMap<string, Answer>;
