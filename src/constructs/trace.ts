import { IConstruct } from 'constructs';
import { describeField, describeFinding, quote } from '../core/findings';
import { Source } from '../core/manifests';
import { appliedTo, clusterNames } from '../rules/clusters';
import { tracerFor } from '../trace';
import { Layer } from '../routers/common/route';
import { Outcome, RuleRef } from '../routers/common/trace/model';
import { clusterOf } from './synthesis/clusters';
import { Synthesis } from './synthesis/synthesis';
import { apiObjectsIn } from './synthesis/tree';

/** What a caller speaks. */
export enum TraceProtocol {
  /** HTTP of any version, and gRPC. */
  HTTP = 'http',
  /** Plain TCP. */
  TCP = 'tcp',
  /** TLS that the proxy does not end. */
  TLS = 'tls',
}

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

/** A request to trace. */
export interface TraceRequest {
  /** The Host header or TLS server name, such as "web", "web.shop" or "api.example.com". */
  readonly host: string;

  /**
   * The port of the service, or of the gateway's server.
   *
   * @default - the one in `host`, the only one there is, or 80
   */
  readonly port?: number;

  /**
   * What the caller speaks. A port that declares its protocol overrules this.
   *
   * @default TraceProtocol.HTTP
   */
  readonly protocol?: TraceProtocol;

  /**
   * The HTTP method.
   *
   * @default "GET"
   */
  readonly method?: string;

  /**
   * The path with its query, as it is sent.
   *
   * @default "/"
   */
  readonly path?: string;

  /**
   * The request's headers.
   *
   * @default - no headers
   */
  readonly headers?: Record<string, string>;

  /**
   * The gateway that the request enters by, as "namespace/name".
   *
   * @default - it leaves a pod in the mesh, through its sidecar
   */
  readonly gateway?: string;

  /**
   * The namespace of the calling pod, or of the gateway's pod.
   *
   * @default - that of `gateway`, or "default"
   */
  readonly namespace?: string;

  /**
   * The labels of that pod.
   *
   * @default - a gateway's selector, and no labels for a caller
   */
  readonly labels?: Record<string, string>;

  /**
   * The service or worker whose canary pod calls, as "name" or "namespace/name". The pod has the namespace and labels
   * of its Deployment. In a group with lanes, it reaches the canaries of the members in `canaryWeights`.
   *
   * @default - `namespace` and `labels` describe the caller
   */
  readonly fromCanary?: string;

  /**
   * The service or worker whose stable pod calls while it has a canary, as "name" or "namespace/name".
   *
   * @default - `namespace` and `labels` describe the caller
   */
  readonly fromStable?: string;

  /**
   * The percentages of canaries in mid-release, by the "name" or "namespace/name" of their service. Their testers reach
   * them, even at 0. For another app's service, give that app to `Tracer.of` too.
   *
   * @default - every release is at rest
   */
  readonly canaryWeights?: Record<string, number>;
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

/** Says what the mesh would do with a request, without a cluster. */
export class Tracer {
  /**
   * Compiles an app as it is now. Make a new tracer after changing it.
   *
   * @param scope An app, or any construct in it. The whole app is read or, where it has several clusters, all that is
   * applied to the cluster of this construct.
   * @param others Further apps for the same cluster, such as those whose services a `ServiceReference` names.
   */
  public static of(scope: IConstruct, ...others: IConstruct[]): Tracer {
    return new Tracer([scope, ...others]);
  }

  private readonly tracer: ReturnType<typeof tracerFor>;

  private constructor(scopes: IConstruct[]) {
    const sources = [...new Set(scopes.map(({ node }) => node.root))].flatMap(sourcesOf);
    this.tracer = tracerFor(appliedTo(chooseCluster(scopes, sources), sources));
  }

  /**
   * Follows one request through the proxy that routes it.
   *
   * @param request The request, and who sends it.
   */
  public trace(request: TraceRequest): Trace {
    const trace = this.tracer({ ...request, protocol: request.protocol && LAYERS[request.protocol] });
    return {
      ...trace,
      outcome: OUTCOMES[trace.outcome],
      rule: trace.rule && tracedRule(trace.rule),
      skipped: trace.skipped.map(({ rule, reason }) => ({ rule: tracedRule(rule), reason })),
      destinations: [...trace.destinations],
      mirrors: [...(trace.mirrors ?? [])],
      retries: trace.retries && { ...trace.retries, retryOn: [...trace.retries.retryOn] },
    };
  }
}

const LAYERS: Record<TraceProtocol, Layer> = {
  [TraceProtocol.HTTP]: 'http',
  [TraceProtocol.TCP]: 'tcp',
  [TraceProtocol.TLS]: 'tls',
};

const OUTCOMES: Record<Outcome, TraceOutcome> = {
  forward: TraceOutcome.FORWARD,
  redirect: TraceOutcome.REDIRECT,
  respond: TraceOutcome.RESPOND,
  passthrough: TraceOutcome.PASSTHROUGH,
  'no-route': TraceOutcome.NO_ROUTE,
};

function chooseCluster(scopes: readonly IConstruct[], sources: readonly Source[]): string | undefined {
  const named = clusterNames(scopes.map((scope) => ({ cluster: clusterOf(scope) })));
  const candidates = named.length > 0 ? named : clusterNames(sources);
  if (candidates.length <= 1) return candidates[0];
  throw new Error(
    `cannot trace the clusters ${candidates.map(quote).join(', ')} together; ` +
      "pass Tracer.of a chart of one of them, and no other cluster's",
  );
}

function sourcesOf(app: IConstruct): Source[] {
  const errors = Synthesis.of(app)
    .run()
    .filter(({ severity, acknowledged }) => severity === 'error' && !acknowledged);
  if (errors.length > 0) {
    const lines = errors.map((finding) => `  [${finding.place}] ${describeFinding(finding)}`);
    throw new Error(['cannot trace an app that does not synthesize:', ...lines].join('\n'));
  }
  return apiObjectsIn(app).map((object) => {
    const manifest = object.toJson();
    const { apiVersion, kind } = object;
    return { place: object.node.path, apiVersion, kind, cluster: clusterOf(object), read: () => manifest };
  });
}

function tracedRule(rule: RuleRef): TracedRule {
  return { ...rule, field: describeField(rule.field) };
}
