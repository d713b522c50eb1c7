import { Field } from '../../../core/manifests';
import { Rule, Violation } from '../../../rules/rule';
import { matchesOf } from '../../../rules/views/api-matches';
import { apiRoutes, filterHolders, filtersOf } from '../../../rules/views/api-routes';

const MAX_MATCHES = 128;

export const routeOverLimit: Rule = {
  id: 'route-over-limit',
  severity: 'error',
  *check(manifests) {
    for (const route of apiRoutes(manifests)) {
      const rules = route.spec.at('rules');
      yield* [...atMost(16, [route.spec], 'hostnames', 'rules'), ...atMost(32, [route.spec], 'parentRefs')];
      yield* [...atMost(64, rules.items, 'matches'), ...atMost(16, rules.items, 'backendRefs')];
      yield* atMost(
        16,
        matchesOf(route).map(({ at }) => at),
        'headers',
        'queryParams',
      );
      const holders = rules.items.flatMap(filterHolders);
      const filters = (key: string) => holders.flatMap((holder) => filtersOf(holder, key));
      yield* atMost(16, holders, 'filters');
      yield* atMost(
        16,
        [...filters('requestHeaderModifier'), ...filters('responseHeaderModifier')],
        'set',
        'add',
        'remove',
      );
      yield* atMost(64, filters('cors'), 'allowOrigins', 'allowHeaders', 'exposeHeaders');
      // The API server gives an HTTP rule without matches one of its own, and counts that.
      const count = matchesOf(route).filter(({ at, rule }) => at !== rule || route.kind === 'HTTPRoute').length;
      if (count > MAX_MATCHES) {
        yield {
          at: rules,
          message: `the rules have ${count} matches, and Gateway API takes ${MAX_MATCHES}`,
          fix: 'spread them over several routes',
        };
      }
    }
  },
};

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
