import { formatDurationInParts } from '../../../core/durations';
import {
  HttpRouteSpecRules as HttpRule,
  HttpRouteSpecRulesBackendRefs as BackendRef,
  HttpRouteSpecRulesMatches as HttpMatch,
  HttpRouteSpecRulesMatchesPathType as PathType,
} from '../../../../imports/gateway.networking.k8s.io';
import { regexOf, TextMatch } from '../../../core/text-match';
import { Row } from '../../traffic/model';
import { weighted } from '../../traffic/pairs';
import { Entry, writtenPath } from './entry';
import { filtersOf, headerFilters, serviceRef } from './filters';
import { Rule } from './packing';

/** `namespace` is the route's. */
export function httpRule({ name, entries }: Rule, namespace: string | undefined): HttpRule {
  const [{ row }] = entries;
  const { timeout } = row.policy;
  return {
    name,
    matches: entries.map(matchOf),
    filters: filtersOf(entries[0], namespace),
    backendRefs: backendRefs(row, namespace),
    timeouts: timeout === undefined ? undefined : { request: formatDurationInParts(timeout) },
  };
}

export function backendRefs(row: Row, namespace: string | undefined): BackendRef[] | undefined {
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
export function valueMatches<Type>(
  tests: Readonly<Record<string, TextMatch>>,
): { name: string; type: Type; value: string }[] | undefined {
  const matches = Object.entries(tests).map(([name, test]) =>
    test.kind === 'exact' && test.value !== ''
      ? { name, type: 'Exact' as Type, value: test.value }
      : { name, type: 'RegularExpression' as Type, value: regexOf(test) || '^$' },
  );
  return matches.length > 0 ? matches : undefined;
}

function matchOf(entry: Entry): HttpMatch {
  const { path, asRegex, method, headers, query } = entry;
  const plain = path.kind === 'exact' ? PathType.EXACT : PathType.PATH_PREFIX;
  return {
    path: { type: asRegex ? PathType.REGULAR_EXPRESSION : plain, value: writtenPath(entry) },
    method: method as HttpMatch['method'],
    headers: valueMatches(headers),
    queryParams: valueMatches(query),
  };
}
