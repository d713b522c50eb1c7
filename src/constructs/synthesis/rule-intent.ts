// From a route's rules to the compiler's plain data.
import { RuleIntent } from '../../compiler/routes/intent';
import { Actions } from '../../routers/traffic/http';
import type { Fault } from '../route-actions';
import type { RouteRule, TlsRule } from '../route-rule';
import type { ValueMatch } from '../value-match';
import { millis, requestPolicyOf } from './convert';

export function opaqueRuleOf(layer: RuleIntent['layer'], rule: Partial<TlsRule>): RuleIntent {
  return { mirrors: [], policy: {}, actions: {}, ...reachOf(layer, rule) };
}

function reachOf(layer: RuleIntent['layer'], { port, sources, backends = [], sniHosts }: Partial<TlsRule>) {
  const callers = sources?.map((source) => source._caller());
  return { layer, port, callers, sniHosts, backends: backends.map((backend) => backend._intent) };
}

export function httpRuleOf(rule: RouteRule): RuleIntent {
  const {
    name,
    methods,
    cookies,
    rewritePath,
    rewriteHost,
    redirect,
    directResponse,
    requestHeaders,
    responseHeaders,
    cors,
  } = rule;
  return {
    name,
    paths: rule.paths?.map((path) => path._match),
    methods,
    headers: matchesOf(rule.headers),
    cookies,
    query: matchesOf(rule.query),
    mirrors: (rule.mirrors ?? []).map(({ backend, percent = 100 }) => ({ backend: backend._intent, percent })),
    policy: requestPolicyOf(rule),
    actions: {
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
    },
    ...reachOf('http', rule),
  };
}

function matchesOf(matches: Record<string, ValueMatch> = {}): RuleIntent['headers'] {
  return Object.fromEntries(Object.entries(matches).map(([name, match]) => [name, match._match]));
}

/** A percentage alone still makes a fault, so that the findings can say what it lacks. */
function faultOf({
  delay,
  delayPercent,
  abortStatus: status,
  abortGrpcStatus: grpcStatus,
  abortPercent,
}: Fault = {}): Actions {
  return {
    delay:
      (delay ?? delayPercent) === undefined
        ? undefined
        : { duration: millis(delay) ?? 0, percent: delayPercent ?? 100 },
    abort:
      (status ?? grpcStatus ?? abortPercent) === undefined
        ? undefined
        : { status, grpcStatus, percent: abortPercent ?? 100 },
  };
}
