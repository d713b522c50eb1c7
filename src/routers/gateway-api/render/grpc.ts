import {
  GrpcRouteSpecRules as GrpcRule,
  GrpcRouteSpecRulesMatches as GrpcMatch,
} from '../../../../imports/gateway.networking.k8s.io';
import { isSet, Row } from '../../traffic/model';
import { Entry } from './entry';
import { filtersOf } from './filters';
import { backendRefs, valueMatches } from './http';
import { Rule } from './packing';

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

export function grpcRule({ name, entries }: Rule, namespace: string | undefined): GrpcRule {
  const matches = entries.map(matchOf);
  return {
    name,
    matches: matches.length === 1 && !isSet(matches) ? undefined : matches,
    // The bindings repeat the same schema under other names.
    filters: filtersOf(entries[0], namespace) as GrpcRule['filters'],
    backendRefs: backendRefs(entries[0].row, namespace) as GrpcRule['backendRefs'],
  };
}

function matchOf({ path, headers }: Entry): GrpcMatch {
  const [, service, method] = path.value.split('/');
  return { method: service ? { service, method: method || undefined } : undefined, headers: valueMatches(headers) };
}
