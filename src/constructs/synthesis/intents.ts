// From the props of policies and rules to the compiler's plain data.
import { RuleIntent } from '../../compiler/intent';
import { Actions } from '../../routers/traffic/http';
import { ConnectionPolicy, RequestPolicy } from '../../routers/traffic/model';
import { millis } from '../durations';
import { Fault } from '../route-actions';
import { RouteRule, TlsRule } from '../route-rule';
import { TrafficPolicyOptions } from '../traffic-policy';
import { ValueMatch } from '../value-match';

export function requestPolicyOf({ timeout, retries }: TrafficPolicyOptions): RequestPolicy {
  return {
    timeout: millis(timeout),
    retries: retries && { ...retries, perTryTimeout: millis(retries.perTryTimeout), backoff: millis(retries.backoff) },
  };
}

export function connectionPolicyOf(options: TrafficPolicyOptions): ConnectionPolicy {
  const { tlsMode, connectionPool: pool, outlierDetection: outliers, loadBalancer } = options;
  return {
    tlsMode,
    connectionPool: pool && {
      ...pool,
      connectTimeout: millis(pool.connectTimeout),
      idleTimeout: millis(pool.idleTimeout),
    },
    outlierDetection: outliers && {
      ...outliers,
      interval: millis(outliers.interval),
      baseEjectionTime: millis(outliers.baseEjectionTime),
    },
    loadBalancer: loadBalancer?._balancing,
  };
}

/** A rule for TCP or TLS. Its fields are those that a rule for HTTP has too. */
export function connectionRuleOf(layer: RuleIntent['layer'], rule: Partial<TlsRule>): RuleIntent {
  return {
    layer,
    port: rule.port,
    callers: rule.sources?.map((source) => source._caller()),
    sniHosts: rule.sniHosts,
    backends: (rule.backends ?? []).map((backend) => backend._intent),
    mirrors: [],
    policy: {},
    actions: {},
  };
}

export function httpRuleOf(rule: RouteRule): RuleIntent {
  return {
    ...connectionRuleOf('http', rule),
    name: rule.name,
    paths: rule.paths?.map((path) => path._match),
    methods: rule.methods,
    headers: matchesOf(rule.headers),
    cookies: rule.cookies,
    query: matchesOf(rule.query),
    mirrors: (rule.mirrors ?? []).map(({ backend, percent = 100 }) => ({ backend: backend._intent, percent })),
    policy: requestPolicyOf(rule),
    actions: actionsOf(rule),
  };
}

function actionsOf(rule: RouteRule): Actions {
  const { rewritePath, rewriteHost, redirect, directResponse, requestHeaders, responseHeaders, cors } = rule;
  return {
    rewritePath,
    rewriteHost,
    redirect,
    directResponse,
    requestHeaders,
    responseHeaders,
    cors: cors && {
      ...cors,
      allowOrigins: cors.allowOrigins.map((origin) => origin._match),
      maxAge: millis(cors.maxAge),
    },
    ...faultOf(rule.fault),
  };
}

function matchesOf(matches: Record<string, ValueMatch> = {}): RuleIntent['headers'] {
  return Object.fromEntries(Object.entries(matches).map(([name, match]) => [name, match._match]));
}

/** A percentage alone still makes a fault, so that the findings can say what it lacks. */
function faultOf(fault: Fault = {}): Actions {
  const { delay, delayPercent, abortStatus: status, abortGrpcStatus: grpcStatus, abortPercent } = fault;
  const delays = (delay ?? delayPercent) !== undefined;
  const aborts = (status ?? grpcStatus ?? abortPercent) !== undefined;
  return {
    delay: delays ? { duration: millis(delay) ?? 0, percent: delayPercent ?? 100 } : undefined,
    abort: aborts ? { status, grpcStatus, percent: abortPercent ?? 100 } : undefined,
  };
}
