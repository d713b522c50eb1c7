import { Rule } from '../rule';
import { deadMatches } from '../views/dead-matches';

export const unreachableMatch: Rule = {
  id: 'unreachable-match',
  severity: 'warning',
  check: (manifests) =>
    deadMatches(manifests)
      .flatMap(({ whole, dead }) => (whole ? [] : dead))
      .map(({ at, cause }) => ({ at, message: `this has no effect: ${cause}`, fix: 'move, mend or remove it' })),
};
