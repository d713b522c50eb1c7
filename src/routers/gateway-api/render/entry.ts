// One match of a Gateway API rule, and how two of them relate.
import { isDeepStrictEqual } from 'node:util';
import { headersOf, pathText, textsOf } from '../../traffic/http';
import { commonText, coversText, regexOf, startOf, TextMatch } from '../../../core/text-match';
import { Row } from '../../traffic/model';

type Tests = Readonly<Record<string, TextMatch>>;

export interface Entry {
  readonly row: Row;
  /** What it has to take, as the model means it. */
  readonly path: TextMatch;
  /** Text with which all of those paths start. */
  readonly start: string;
  /** Whether the path is written as a regex. Otherwise it is `Exact` or a `PathPrefix`. */
  readonly asRegex: boolean;
  readonly method?: string;
  readonly headers: Tests;
  readonly query: Tests;
  readonly rewritePath?: string;
}

export function entryOf(row: Row): Entry {
  const { method, query } = row.match;
  const path = pathText(row.match.path ?? { kind: 'prefix', value: '/' });
  const asRegex =
    path.kind === 'regex' || !isPlainPath(path.value) || (path.kind === 'prefix' && !path.value.endsWith('/'));
  const { rewritePath } = row.actions ?? {};
  return {
    row,
    path,
    start: startOf(path),
    asRegex,
    method,
    headers: headersOf(row.match),
    query: textsOf(query),
    rewritePath,
  };
}

function isPlainPath(path: string): boolean {
  return /^([-\w/.~!$&'()*+,;=:@]|%[0-9a-f]{2})+$/i.test(path) && !/\/\/|\/\.\.?(\/|$)|%2f/i.test(path);
}

export function rewritesPrefix({ path, rewritePath }: Entry): boolean {
  return path.kind === 'prefix' && rewritePath !== undefined;
}

/** The path's value in the manifest. A `PathPrefix` ignores its last slash. */
export function writtenPath({ path, asRegex }: Entry): string {
  if (asRegex) return path.kind === 'prefix' && path.value === '/' ? '.*' : regexOf(path);
  return path.kind === 'prefix' ? path.value.replace(/(.)\/$/, '$1') : path.value;
}

/** The same entry for some of its paths. */
export function narrowed(entry: Entry, to: Pick<Entry, 'path' | 'start' | 'asRegex'>): Entry {
  const { path, start, asRegex } = to;
  const rest = rewritesPrefix(entry) && path.value.slice(entry.path.value.length);
  return { ...entry, path, start, asRegex, rewritePath: rest ? entry.rewritePath + rest : entry.rewritePath };
}

/** Whether both come from one rule and treat a request the same, so that it does not matter which of them takes it. */
export function alike(a: Entry, b: Entry): boolean {
  return (
    a.row.rule?.id === b.row.rule?.id &&
    a.rewritePath === b.rewritePath &&
    !rewritesPrefix(a) &&
    !rewritesPrefix(b) &&
    isDeepStrictEqual({ ...a.row, match: b.row.match }, b.row)
  );
}

/** A request that both take, if there is one. */
export function commonRequest(a: Entry, b: Entry): string | undefined {
  if (!a.start.startsWith(b.start) && !b.start.startsWith(a.start)) return undefined;
  if (a.method && b.method && a.method !== b.method) return undefined;
  const path = commonText(a.path, b.path);
  if (path === undefined) return undefined;
  const [query, headers] = (['query', 'headers'] as const).map((part) =>
    Object.entries({ ...a[part], ...b[part] }).map(([name, test]) => [name, commonText(a[part][name] ?? test, test)]),
  );
  if ([...query, ...headers].some(([, text]) => text === undefined)) return undefined;
  const search = query.map((pair, i) => `${i === 0 ? '?' : '&'}${pair.join('=')}`).join('');
  return [`${a.method ?? b.method ?? 'GET'} ${path}${search}`, ...headers.map((pair) => pair.join(': '))].join(', ');
}

export function covers(wide: Entry, narrow: Entry): boolean {
  const all = (some: Tests, others: Tests) =>
    Object.entries(some).every(([name, test]) => others[name] && coversText(test, others[name]));
  return (
    pathHolds(wide, narrow) &&
    (!wide.method || wide.method === narrow.method) &&
    all(wide.headers, narrow.headers) &&
    all(wide.query, narrow.query)
  );
}

function pathHolds({ path }: Entry, narrow: Entry): boolean {
  if (path.kind === 'prefix') return path.value === '/' || narrow.start.startsWith(path.value);
  return coversText(path, narrow.path);
}

/**
 * `a` with the conditions of `b` added, and with its path if that is the narrower. It takes all requests that both do.
 */
export function meet(a: Entry, b: Entry): Entry | undefined {
  const base = pathHolds(a, b) ? narrowed(a, b) : a;
  const [headers, query] = [meetTests(a.headers, b.headers), meetTests(a.query, b.query)];
  if (!headers || !query || (base.asRegex && rewritesPrefix(a))) return undefined;
  return { ...base, method: a.method ?? b.method, headers, query };
}

function meetTests(a: Tests, b: Tests): Tests | undefined {
  const both = Object.entries({ ...a, ...b }).map(([name, test]) => {
    const other = a[name] ?? test;
    return [name, coversText(other, test) ? test : coversText(test, other) ? other : undefined] as const;
  });
  return both.length <= 16 && both.every(([, test]) => test) ? (Object.fromEntries(both) as Tests) : undefined;
}

/**
 * Which of two entries takes a request that both match. `order` means the one that is listed first in the same route.
 *
 * The API leaves the rank of a regex open. Istio puts it below every prefix, and a longer one above a shorter; others
 * put it above prefixes, or keep the list's order. Only what all of those agree on counts here.
 */
export function winner(first: Entry, second: Entry): 'first' | 'second' | 'order' | 'unspecified' {
  const sizes = (entry: Entry) => [
    Number(Boolean(entry.method)),
    Object.keys(entry.headers).length,
    Object.keys(entry.query).length,
  ];
  const conditions =
    sizes(first)
      .map((size, i) => size - sizes(second)[i])
      .find(Boolean) ?? 0;
  const length = writtenPath(first).length - writtenPath(second).length;
  const exact = (entry: Entry) => Number(entry.path.kind === 'exact' && !entry.asRegex);
  if (exact(first) !== exact(second)) return exact(first) ? 'first' : 'second';
  if (first.asRegex !== second.asRegex) return 'unspecified';
  if (first.asRegex) return length >= 0 && conditions >= 0 ? 'order' : 'second';
  const lead = length || conditions;
  return lead === 0 ? 'order' : lead > 0 ? 'first' : 'second';
}
