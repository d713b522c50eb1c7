// What the rules of Gateway API ask of a request, and the order in which a proxy tries them.
import { cached, Entry, Field } from '../../core/manifests';

export interface ValueTest {
  /** `segments` is a prefix of whole path segments, without its last slash. */
  readonly kind: 'exact' | 'segments' | 'regex';
  readonly value: string;
}

export interface ApiMatch {
  /** The match, or the rule if it has none. */
  readonly at: Field;
  readonly rule: Field;
  /** Only a GRPCRoute's can be without. */
  readonly path?: ValueTest;
  readonly method?: string;
  /** By lower-case name. */
  readonly headers: ReadonlyMap<string, ValueTest>;
  readonly query: ReadonlyMap<string, ValueTest>;
}

/** In the order in which they are written. */
export const matchesOf = cached(({ kind, spec }: Entry): ApiMatch[] =>
  spec.at('rules').items.flatMap((rule) => {
    const written = rule.at('matches').items;
    return (written.length > 0 ? written : [rule.at('matches', 0)]).map((match) => ({
      at: written.length > 0 ? match : rule,
      rule,
      path: kind === 'GRPCRoute' ? grpcPath(match.at('method')) : httpPath(match.at('path')),
      method: match.at('method').text,
      headers: testsOf(match.at('headers'), (name) => name.toLowerCase()),
      query: testsOf(match.at('queryParams'), (name) => name),
    }));
  }),
);

export const isRegex = (test: Field): boolean => test.at('type').value === 'RegularExpression';

function httpPath(path: Field): ValueTest {
  const value = path.at('value').text ?? '/';
  if (isRegex(path)) return { kind: 'regex', value };
  return path.at('type').value === 'Exact'
    ? { kind: 'exact', value }
    : { kind: 'segments', value: value.replace(/\/$/, '') };
}

function grpcPath(call: Field): ValueTest | undefined {
  const [service, method] = [call.at('service').text, call.at('method').text];
  if (!service && !method) return undefined;
  if (isRegex(call) || !service) return { kind: 'regex', value: `/${service ?? '[^/]+'}/${method ?? '.+'}` };
  return method ? { kind: 'exact', value: `/${service}/${method}` } : { kind: 'segments', value: `/${service}` };
}

/** Of two entries for one name, the first counts. */
function testsOf(list: Field, keyOf: (name: string) => string): Map<string, ValueTest> {
  const tests = new Map<string, ValueTest>();
  for (const test of list.items) {
    const key = keyOf(test.at('name').text ?? '');
    if (!tests.has(key)) {
      tests.set(key, { kind: isRegex(test) ? 'regex' : 'exact', value: test.at('value').text ?? '' });
    }
  }
  return tests;
}

// The API leaves the rank of a regex open. This is Istio's.
const PATH_RANKS = { exact: 3, segments: 2, regex: 1 };

function rankOf({ path, method, headers, query }: ApiMatch): number[] {
  return [path ? PATH_RANKS[path.kind] : 0, path?.value.length ?? 0, method ? 1 : 0, headers.size, query.size];
}

/** Ties keep their order. */
export function mostSpecificFirst(matches: readonly ApiMatch[]): ApiMatch[] {
  return matches
    .map((match) => ({ match, rank: rankOf(match) }))
    .sort((a, b) => b.rank.map((value, i) => value - a.rank[i]).find(Boolean) ?? 0)
    .map(({ match }) => match);
}

export const hasSegments = (path: string, prefix: string): boolean => path === prefix || path.startsWith(`${prefix}/`);

export function takesEveryPath({ path }: ApiMatch): boolean {
  return (
    !path ||
    (path.kind === 'regex'
      ? /^\^?\/?(\.\*|\(\.\*\))\$?$/.test(path.value)
      : path.kind === 'segments' && path.value === '')
  );
}

export const isCatchAll = (match: ApiMatch): boolean =>
  takesEveryPath(match) && !match.method && match.headers.size + match.query.size === 0;

/** Every regex in a route's matches. */
export function regexesOf(route: Entry): Field[] {
  return matchesOf(route)
    .flatMap(({ at }) => [...at.pick('path', 'method'), ...at.at('headers').items, ...at.at('queryParams').items])
    .filter(isRegex)
    .flatMap((test) => test.pick('value', 'service', 'method'));
}
