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
import { Trace, TracedRule, TraceOutcome } from './trace';
import { TraceProtocol, TraceRequest } from './trace-request';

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
