// The rules of an HTTPRoute and of a GRPCRoute, each from the matches that share it.
import {
  GrpcRouteSpecRules as GrpcRule,
  GrpcRouteSpecRulesMatches as GrpcMatch,
  HttpRouteSpecRules as HttpRule,
  HttpRouteSpecRulesBackendRefs as BackendRef,
  HttpRouteSpecRulesMatches as HttpMatch,
  HttpRouteSpecRulesMatchesPathType as PathType,
} from '../../../../imports/gateway.networking.k8s.io';
import { formatDurationInParts } from '../../../core/durations';
import { regexOf, TextMatch } from '../../../core/text-match';
import { isSet, Row } from '../../traffic/model';
import { weighted } from '../../traffic/pairs';
import { MatchEntry, writtenPath } from './entry';
import { filtersOf, headerFilters, serviceRef } from './filters';
import { PackedRule } from './packing';

/** `namespace` is the route's. */
export function httpRule({ name, entries }: PackedRule, namespace: string | undefined): HttpRule {
  const [{ row }] = entries;
  const { timeout } = row.policy;
  return {
    name,
    matches: entries.map(httpMatch),
    filters: filtersOf(entries[0], namespace),
    backendRefs: backendRefs(row, namespace),
    timeouts: timeout === undefined ? undefined : { request: formatDurationInParts(timeout) },
  };
}

function backendRefs(row: Row, namespace: string | undefined): BackendRef[] | undefined {
  const refs = weighted(row).map(({ backend, service, weight, actions }) =>
    // The bindings repeat the same schema under other names.
    ({
      ...serviceRef(backend, namespace),
      name: service,
      weight,
      filters: actions && (headerFilters(actions) as unknown as BackendRef['filters']),
    }),
  );
  return refs.length > 0 ? refs : undefined;
}

/** The API has no match for a prefix, for presence or for an empty value, so a regex says those. */
function valueMatches<Type>(
  tests: Readonly<Record<string, TextMatch>>,
): { name: string; type: Type; value: string }[] | undefined {
  const matches = Object.entries(tests).map(([name, test]) =>
    test.kind === 'exact' && test.value !== ''
      ? { name, type: 'Exact' as Type, value: test.value }
      : { name, type: 'RegularExpression' as Type, value: regexOf(test) || '^$' },
  );
  return matches.length > 0 ? matches : undefined;
}

function httpMatch(entry: MatchEntry): HttpMatch {
  const { path, asRegex, method, headers, query } = entry;
  const plain = path.kind === 'exact' ? PathType.EXACT : PathType.PATH_PREFIX;
  return {
    path: { type: asRegex ? PathType.REGULAR_EXPRESSION : plain, value: writtenPath(entry) },
    method: method as HttpMatch['method'],
    headers: valueMatches(headers),
    queryParams: valueMatches(query),
  };
}

/** A GRPCRoute can say less than an HTTPRoute, which carries gRPC just as well and so takes the other rows. */
export function fitsGrpcRoute({ match: { path, method, query }, policy, actions = {} }: Row): boolean {
  const named =
    !path ||
    (path.kind === 'grpc' &&
      /^[a-z_]\w*(\.[a-z_]\w*)*$/i.test(path.service) &&
      /^[a-z_]\w*$/i.test(path.method ?? '_'));
  return (
    named &&
    !isSet([method, query, policy, actions.rewritePath, actions.rewriteHost]) &&
    !actions.redirect &&
    !actions.cors
  );
}

export function grpcRule({ name, entries }: PackedRule, namespace: string | undefined): GrpcRule {
  const matches = entries.map(grpcMatch);
  return {
    name,
    matches: matches.length === 1 && !isSet(matches) ? undefined : matches,
    // The bindings repeat the same schema under other names.
    filters: filtersOf(entries[0], namespace) as GrpcRule['filters'],
    backendRefs: backendRefs(entries[0].row, namespace) as GrpcRule['backendRefs'],
  };
}

function grpcMatch({ path, headers }: MatchEntry): GrpcMatch {
  const [, service, method] = path.value.split('/');
  return { method: service ? { service, method: method || undefined } : undefined, headers: valueMatches(headers) };
}
