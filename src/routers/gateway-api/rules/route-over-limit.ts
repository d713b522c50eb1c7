import type { Field } from '../../../core/manifests';
import type { Rule, Violation } from '../../common/rule';
import { type ApiRoute, filtersOf } from '../parse';
import { apiRoutes, filterHolders } from '../routes';

const MAX_MATCHES = 128;

export const routeOverLimit: Rule = {
  id: 'route-over-limit',
  severity: 'error',
  check: (manifests) => apiRoutes(manifests).flatMap((route) => [...longLists(route), ...tooManyMatches(route)]),
};

function longLists(route: ApiRoute): Violation[] {
  const { spec } = route.entry;
  const rules = route.rules.map(({ at }) => at);
  const matches = route.rules.flatMap((rule) => rule.matches.map(({ at }) => at));
  const holders = route.rules.flatMap(filterHolders);
  const filters = (key: string): Field[] => holders.flatMap((holder) => filtersOf(holder, key));
  const headerModifiers = [...filters('requestHeaderModifier'), ...filters('responseHeaderModifier')];
  return [
    ...atMost(16, [spec], 'hostnames', 'rules'),
    ...atMost(32, [spec], 'parentRefs'),
    ...atMost(64, rules, 'matches'),
    ...atMost(16, rules, 'backendRefs'),
    ...atMost(16, matches, 'headers', 'queryParams'),
    ...atMost(16, holders, 'filters'),
    ...atMost(16, headerModifiers, 'set', 'add', 'remove'),
    ...atMost(64, filters('cors'), 'allowOrigins', 'allowHeaders', 'exposeHeaders'),
  ];
}

function atMost(limit: number, holders: readonly Field[], ...keys: string[]): Violation[] {
  return holders
    .flatMap((holder) => holder.pick(...keys))
    .filter(({ items }) => items.length > limit)
    .map((at) => ({
      at,
      message: `${at.key} has ${at.items.length} entries, and Gateway API takes ${limit}`,
      fix: 'remove some, or spread them over several rules or routes',
    }));
}

function tooManyMatches({ entry, rules }: ApiRoute): Violation[] {
  // The API server gives an HTTP rule without matches one of its own, and counts that.
  const counted = rules.flatMap((rule) =>
    rule.matches.filter(({ at }) => at !== rule.at || entry.kind === 'HTTPRoute'),
  );
  if (counted.length <= MAX_MATCHES) return [];
  const message = `the rules have ${counted.length} matches, and Gateway API takes ${MAX_MATCHES}`;
  return [{ at: entry.spec.at('rules'), message, fix: 'spread them over several routes' }];
}
