/** What a proxy does with a request. */
export enum TraceOutcome {
  /** It sends it to one of the destinations. */
  FORWARD = 'forward',
  /** It answers with a redirect. */
  REDIRECT = 'redirect',
  /** It answers by itself. */
  RESPOND = 'respond',
  /** It knows no such host and port, and leaves the request to the mesh's outbound traffic policy. */
  PASSTHROUGH = 'passthrough',
  /** It answers 404, or closes the connection. */
  NO_ROUTE = 'no-route',
}

/** A rule in a manifest. */
export interface TracedRule {
  /** The path of the construct that is the manifest. */
  readonly place: string;

  /** The manifest, as "Kind/name". */
  readonly object: string;

  /** The rule in it, such as "spec.http[2]". */
  readonly field: string;

  /**
   * The rule's name.
   *
   * @default - it has no name
   */
  readonly name?: string;
}

/** A rule that did not take the request. */
export interface SkippedRule {
  /** The rule. */
  readonly rule: TracedRule;

  /** Why not. */
  readonly reason: string;
}

/** A place where a share of the requests goes. */
export interface TracedDestination {
  /** The full name of the service. */
  readonly host: string;

  /** The service's port. */
  readonly port: number;

  /**
   * The subset.
   *
   * @default - all pods of the service
   */
  readonly subset?: string;

  /** Its percentage of the requests. */
  readonly weight: number;

  /**
   * The labels that the subset selects.
   *
   * @default - there is no subset
   */
  readonly labels?: Record<string, string>;

  /**
   * What applies to this caller, subset and port, in Istio's words: `connectionPool`, `outlierDetection`,
   * `loadBalancer`, `tls`.
   */
  readonly trafficPolicy: Record<string, unknown>;

  /**
   * The DestinationRule that gives the subset or the policy, as "namespace/name".
   *
   * @default - Istio's defaults apply
   */
  readonly policyFrom?: string;

  /**
   * Why its share of the requests fails.
   *
   * @default - the manifests show no reason
   */
  readonly problem?: string;

  /**
   * The request's headers, with this destination's own changes.
   *
   * @default - no HTTP request is forwarded
   */
  readonly headers?: Record<string, string>;

  /**
   * The headers that the response gains, with this destination's own changes.
   *
   * @default - no HTTP request is forwarded
   */
  readonly responseHeaders?: Record<string, string>;
}

/** When a request is tried again. */
export interface TracedRetries {
  /** How often, after the first try. */
  readonly attempts: number;

  /** On which failures. */
  readonly retryOn: string[];

  /**
   * The time that one try may take.
   *
   * @default - the timeout of the request
   */
  readonly perTryTimeoutMillis?: number;
}

/** The faults that are injected before the request is forwarded. */
export interface TracedFault {
  /** The percentage of requests that are delayed. */
  readonly delayPercent: number;

  /**
   * The delay.
   *
   * @default - nothing is delayed
   */
  readonly delayMillis?: number;

  /** The percentage of requests that are aborted. */
  readonly abortPercent: number;

  /**
   * Their HTTP status.
   *
   * @default - nothing is aborted with one
   */
  readonly httpStatus?: number;

  /**
   * Their gRPC status.
   *
   * @default - nothing is aborted with one
   */
  readonly grpcStatus?: string;
}

/** What the mesh would do with a request. */
export interface Trace {
  /** What the proxy does. */
  readonly outcome: TraceOutcome;

  /** Why. */
  readonly reason: string;

  /**
   * The rule that takes the request.
   *
   * @default - no rule does
   */
  readonly rule?: TracedRule;

  /** The rules before it, in order. */
  readonly skipped: SkippedRule[];

  /** Where it goes. Those that get nothing are left out. */
  readonly destinations: TracedDestination[];

  /** Where copies go. */
  readonly mirrors: TracedDestination[];

  /**
   * The Host header after rewrites.
   *
   * @default - no HTTP request is forwarded
   */
  readonly authority?: string;

  /**
   * The path and query after normalization and rewrites.
   *
   * @default - no HTTP request is forwarded
   */
  readonly path?: string;

  /**
   * The request's headers after the rule's changes, by lower-case name.
   *
   * @default - no HTTP request is forwarded
   */
  readonly headers?: Record<string, string>;

  /**
   * The status with which the proxy itself answers.
   *
   * @default - it does not answer
   */
  readonly status?: number;

  /**
   * The target of the redirect.
   *
   * @default - it is no redirect
   */
  readonly location?: string;

  /**
   * The body of the direct response.
   *
   * @default - it is no direct response
   */
  readonly body?: string;

  /**
   * The headers that the rule gives the response.
   *
   * @default - no HTTP rule applies
   */
  readonly responseHeaders?: Record<string, string>;

  /**
   * The time that the request may take.
   *
   * @default - unlimited
   */
  readonly timeoutMillis?: number;

  /**
   * When it is tried again.
   *
   * @default - no HTTP request is forwarded, or the route API leaves it to the mesh
   */
  readonly retries?: TracedRetries;

  /**
   * The faults that are injected.
   *
   * @default - the rule injects no faults
   */
  readonly fault?: TracedFault;
}
