import { Rule } from '../rule';
import { deadMatches } from '../views/dead-matches';

export const unreachableRule: Rule = {
  id: 'unreachable-rule',
  severity: 'error',
  check: (manifests) =>
    deadMatches(manifests)
      .filter(({ whole }) => whole)
      .map(({ at, dead }) => ({
        at,
        message: `the rule can never match: ${[...new Set(dead.map(({ cause }) => cause))].join(', and ')}`,
        fix: 'put narrower rules first, mend the match, or remove the rule',
      })),
};
