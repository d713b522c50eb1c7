// The matches of an HTTPRoute or a GRPCRoute that no request can reach, because a match of another rule takes it first.
import { describeField } from '../../../core/findings';
import { type DeadMatch, type DeadMatches, unreachableRules } from '../../common/common-rules';
import { isImpliedBy } from '../../common/conditions';
import { pathOf, type RouteMatch } from '../../common/route';
import type { ApiRoute, ApiRule } from '../parse';
import { rankedMatches, takesEveryPath } from '../precedence';
import { apiRoutes } from '../routes';

export const unreachable = unreachableRules((manifests) => apiRoutes(manifests).flatMap(deadMatchesOf));

interface Shadowed extends DeadMatch {
  /** Whether every implementation ranks the two matches alike. */
  readonly certain: boolean;
}

function deadMatchesOf(route: ApiRoute): DeadMatches[] {
  const ranked = rankedMatches([route]);
  const byRule = new Map<ApiRule, Shadowed[]>();
  ranked.forEach(({ rule, match }, i) => {
    const wider = ranked.find((other, j) => j < i && other.rule !== rule && covers(other.match, match));
    if (wider) byRule.set(rule, [...(byRule.get(rule) ?? []), shadowed(match, wider.match)]);
  });
  return [...byRule].map(([rule, matches]) => ({
    rule: rule.at,
    matches,
    whole: matches.length === rule.matches.length && matches.every(({ certain }) => certain),
  }));
}

function covers(wide: RouteMatch, narrow: RouteMatch): boolean {
  return wide.conditions.every((condition) => takesEveryPath(condition) || isImpliedBy(condition, narrow.conditions));
}

function shadowed(match: RouteMatch, wider: RouteMatch): Shadowed {
  const certain = (pathOf(wider)?.kind === 'regex') === (pathOf(match)?.kind === 'regex');
  const why = certain ? 'has precedence' : 'has precedence on Istio, which ranks a regex below every prefix,';
  return { at: match.at, certain, cause: `${describeField(wider.at.path)} ${why} and takes all that it would` };
}
