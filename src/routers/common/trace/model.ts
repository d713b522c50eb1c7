// What a trace is asked and what it answers, for every mesh.
import { FieldPath } from '../../../core/findings';
import { Layer } from '../route';

export type Headers = Readonly<Record<string, string>>;

/** A release in mid-step. Its Services are given as "namespace/name". */
export interface Canary {
  readonly stableService: string;
  readonly canaryService: string;
  /** A percentage. */
  readonly weight: number;
  /** As in a `Share`. */
  readonly lanes?: Readonly<Record<string, string>>;
}

/** A request as a proxy's rules see it: checked, normalized and with its defaults. */
export interface Call {
  /** In lower case, without a port. */
  readonly host: string;
  readonly authority: string;
  readonly port?: number;
  readonly protocol: Layer;
  readonly method: string;
  readonly path: string;
  /** Empty, or from the question mark on. */
  readonly query: string;
  /** By lower-case name. */
  readonly headers: ReadonlyMap<string, string>;
  readonly gateway?: string;
  readonly namespace: string;
  readonly labels: Headers;
  readonly canaries: readonly Canary[];
}

/** A call at the proxy that routes it. */
export interface Arrival extends Call {
  readonly port: number;
  readonly scheme: 'http' | 'https';
}

export interface RuleRef {
  readonly place: string;
  /** As "Kind/name". */
  readonly object: string;
  readonly field: FieldPath;
  readonly name?: string;
}

export interface Skip {
  readonly rule: RuleRef;
  readonly reason: string;
}

export interface Destination {
  readonly host: string;
  readonly port: number;
  readonly subset?: string;
  /** A percentage of the requests. */
  readonly weight: number;
  /** Those that the subset selects. */
  readonly labels?: Headers;
  /** In the mesh's own words. */
  readonly trafficPolicy: Readonly<Record<string, unknown>>;
  /** The object that gives the policy, as "namespace/name". */
  readonly policyFrom?: string;
  /** Why its share of the requests fails. */
  readonly problem?: string;
  /** With this destination's own changes. */
  readonly headers?: Headers;
  readonly responseHeaders?: Headers;
}

export interface Retries {
  readonly attempts: number;
  readonly retryOn: readonly string[];
  readonly perTryTimeoutMillis?: number;
}

export interface Fault {
  readonly delayPercent: number;
  readonly delayMillis?: number;
  readonly abortPercent: number;
  readonly httpStatus?: number;
  readonly grpcStatus?: string;
}

export type Outcome = 'forward' | 'redirect' | 'respond' | 'passthrough' | 'no-route';

export interface Trace {
  readonly outcome: Outcome;
  /** One sentence on why. */
  readonly reason: string;
  readonly rule?: RuleRef;
  readonly skipped: readonly Skip[];
  readonly destinations: readonly Destination[];
  readonly mirrors?: readonly Destination[];

  readonly authority?: string;
  readonly path?: string;
  readonly headers?: Headers;

  readonly status?: number;
  readonly location?: string;
  readonly body?: string;
  readonly responseHeaders?: Headers;

  readonly timeoutMillis?: number;
  readonly retries?: Retries;
  readonly fault?: Fault;
}

/** What a rule does with a request that it has taken. */
export type Action = Omit<Trace, 'rule' | 'skipped'>;

/** Follows a call through the routes of one API. It answers nothing if none of them has a say in the call. */
export type RouteTracer = (call: Call) => Trace | undefined;
