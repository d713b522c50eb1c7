// The order in which a proxy tries the matches of Gateway API's routes, and which of them take every request.
import { type Condition, pathOf, type RouteMatch } from '../common/route';
import type { ApiRoute, ApiRule } from './parse';

export interface RankedMatch {
  readonly rule: ApiRule;
  readonly match: RouteMatch;
}

/** The API leaves the rank of a regex open. This is Istio's. */
const PATH_RANKS: Record<string, number> = { exact: 3, segments: 2, regex: 1 };

/** The most specific first. Ties keep the order of the routes and of their rules. */
export function rankedMatches(routes: readonly ApiRoute[]): RankedMatch[] {
  return routes
    .flatMap(({ rules }) => rules)
    .flatMap((rule) => rule.matches.map((match) => ({ rule, match, rank: rankOf(match) })))
    .sort((a, b) => b.rank.map((value, i) => value - a.rank[i]).find(Boolean) ?? 0);
}

function rankOf(match: RouteMatch): number[] {
  const path = pathOf(match);
  const count = (wanted: Condition['part']): number => match.conditions.filter(({ part }) => part === wanted).length;
  return [path ? PATH_RANKS[path.kind] : 0, path?.value.length ?? 0, count('method'), count('header'), count('query')];
}

export function takesEveryPath({ part, text }: Condition): boolean {
  if (part !== 'path') return false;
  if (text.kind === 'regex') return /^\^?\/?(\.\*|\(\.\*\))\$?$/.test(text.value);
  return text.kind === 'segments' && text.value === '';
}

export function isCatchAll({ conditions }: RouteMatch): boolean {
  return conditions.every(takesEveryPath);
}
