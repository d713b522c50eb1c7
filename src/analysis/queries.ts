// What the checks ask. They do no I/O: the controller finds the answers, and they are looked at again.
import type { ByRevision, Reading, Requests } from './requests';
import type { ServicePair } from './telemetry';
import type { CounterSpec } from './telemetry/pods';

/** A query that a source of metrics answers. */
export interface MetricsQuery {
  /** The key in `PROVIDERS` of the provider in whose language it is written. Unset where any may answer. */
  readonly provider?: string;
  /** The names of the sources that the check and its service ask for. */
  readonly checkSource?: string;
  readonly serviceSource?: string;
}

/** The requests that callers have sent to a release's two Services. */
export interface TrafficQuery extends MetricsQuery, ServicePair {
  /** Whether their latencies are wanted too. */
  readonly timed: boolean;
  /** In epoch milliseconds. Running counts are tied to this time, and a history ends with it. */
  readonly anchor: number;
  /** Regular expressions for the names of the pods. Set where their own series are read, and not the callers'. */
  readonly pods?: ByRevision<string>;
  /** The paths that the kubelet and Prometheus call on those pods. */
  readonly probePaths?: readonly string[];
  /** A user's counters, which are read in place of requests. */
  readonly counters?: { readonly good: CounterSpec; readonly bad: CounterSpec };
  /** Whether the stable pods are as new as the canary's, so that their first samples count in full too. */
  readonly stableIsNew?: boolean;
}

/** Queries for a person, where only the source knows which series it has read. */
export type ShownQueries = Readonly<Record<'responses' | 'latencies', string>>;

export interface Crash {
  readonly container: string;
  /** Such as `OOMKilled` or `Error`. */
  readonly reason: string;
  readonly exitCode: number;
  readonly ranSeconds: number;
  /** In epoch milliseconds. */
  readonly at: number;
}

export interface PodRestarts {
  readonly name: string;
  readonly ready: boolean;
  /** In epoch milliseconds. */
  readonly createdAt: number;
  readonly restarts: number;
  /** Unset where the last restart was the node's doing. */
  readonly lastCrash?: Crash;
}

/** How far the answer of a source reaches whose data arrives late. Times are in epoch milliseconds. */
export interface Coverage {
  /** The answer knows nothing of the time after this. */
  readonly until: number;
  /** Asking again before this time brings nothing new. */
  readonly next: number;
  readonly delaySeconds: number;
}

/** What a source whose data arrives late says besides its counts, which hold no request from before the anchor. */
export interface Lateness {
  readonly coverage: Coverage;
  /** When the counts were zero. */
  readonly origin: Reading['sampled'];
}

export type TrafficAnswer = Reading & { readonly shown?: ShownQueries; readonly late?: Lateness };

export interface Values {
  /** The latest of each series. */
  readonly values: readonly (number | string)[];
  /** Whether others are null or absent. The values can then fail a check, but not pass it. */
  readonly gaps?: boolean;
  /** Unset where the values are those of the time of asking. */
  readonly coverage?: Coverage;
  /** Whether it is too early for any data from the canary's time. */
  readonly early?: boolean;
  /** Every value with the end of its time, the oldest first, so that none between two looks goes unseen. */
  readonly points?: readonly { readonly until: number; readonly value: number }[];
}

/** A request to a JSON endpoint, with all but the time filled in. */
export interface JsonQuery {
  readonly url: string;
  /** With one, the request is a POST. */
  readonly body?: string;
  readonly bodyType?: 'Json' | 'Form';
  readonly pointer: string;
  readonly errorPointers?: readonly string[];
  readonly periodSeconds?: number;
  readonly delaySeconds?: number;
  readonly since: number;
}

/** What each kind of query says, and what comes back. */
export interface Queries {
  traffic: { asked: TrafficQuery; answered: TrafficAnswer };
  /** The stable Service's requests in each minute of an hour, the oldest first. A minute without series is left out. */
  history: { asked: TrafficQuery; answered: { readonly minutes: readonly Requests[] } };
  /** The values of a user's query. `since` is the start of its `{{window}}`. */
  query: { asked: MetricsQuery & { readonly query: string; readonly since: number }; answered: Values };
  json: { asked: JsonQuery; answered: Values };
  /** The pods with these labels. A change of `available` makes it a new query, which is answered at once. */
  restarts: {
    asked: { readonly namespace: string; readonly selector: Record<string, string>; readonly available?: number };
    answered: { readonly pods: readonly PodRestarts[] };
  };
}

/** `at` is when the query was put, in epoch milliseconds. */
export type Reply<T> =
  | { readonly at: number; readonly value: T; readonly error?: undefined }
  | { readonly at: number; readonly error: string; readonly value?: undefined };

/** Gives the latest reply, if any. `next` says when to ask again, given when the last was asked for and what it was. */
export type Ask = <K extends keyof Queries>(
  kind: K,
  about: Queries[K]['asked'],
  next: (last?: number, value?: Queries[K]['answered']) => number,
) => Reply<Queries[K]['answered']> | undefined;
