// The rules of all routes that apply, tried by specificity.
import { quote } from '../../../core/findings';
import { Entry, Field, ManifestSet } from '../../../core/manifests';
import { ApiMatch, matchesOf, mostSpecificFirst } from '../../../rules/views/api-matches';
import { queryValue } from '../../../trace/call';
import { refTo } from '../../../trace/fields';
import { Arrival, Skip, Trace } from '../../../trace/model';
import { namespaceOf } from '../../../trace/services';
import { miss } from '../../../trace/text';
import { act } from './action';

export function walk(routes: readonly Entry[], call: Arrival, manifests: ManifestSet): Trace {
  const misses = new Map<Field, Set<string>>();
  const refOf = (rule: Field) => refTo(rule, rule.at('name').text);
  const skipped = (): Skip[] =>
    [...misses].map(([rule, reasons]) => ({ rule: refOf(rule), reason: [...reasons].join('; ') }));
  const oldestFirst = [...new Set(routes)].sort((a, b) => (seniority(a) < seniority(b) ? -1 : 1));
  for (const match of mostSpecificFirst(oldestFirst.flatMap((route) => matchesOf(route)))) {
    const reason = requestMiss(match, call);
    if (reason === undefined) {
      misses.delete(match.rule);
      return { ...act(match, call, manifests), rule: refOf(match.rule), skipped: skipped() };
    }
    misses.set(match.rule, (misses.get(match.rule) ?? new Set<string>()).add(reason));
  }
  return {
    outcome: 'no-route',
    reason: 'the host has rules, and none matches',
    status: 404,
    skipped: skipped(),
    destinations: [],
  };
}

const seniority = (route: Entry) =>
  `${route.root.at('metadata', 'creationTimestamp').text ?? '~'} ${namespaceOf(route)}/${route.name}`;

function requestMiss({ path, method, headers, query }: ApiMatch, call: Arrival): string | undefined {
  return [
    miss('the path', call.path, path),
    miss('the method', call.method, method ? { kind: 'exact', value: method } : undefined),
    ...[...headers].map(([name, test]) =>
      miss(`the header ${quote(name)}`, name === 'host' ? call.authority : call.headers.get(name), test),
    ),
    ...[...query].map(([name, test]) => miss(`the query parameter ${quote(name)}`, queryValue(call, name), test)),
  ].find(Boolean);
}
