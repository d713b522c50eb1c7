import { quote } from '../../../core/findings';
import { Rule } from '../../../rules/rule';
import { apiUses } from '../../../rules/views/pairs';

export const unweightedPair: Rule = {
  id: 'unweighted-pair',
  severity: 'error',
  check: (manifests) =>
    apiUses(manifests)
      .flatMap(({ at, canary }) => (canary ? [at, canary] : []))
      .filter((backend) => !backend.at('weight').present)
      .map((backend) => ({
        at: backend.at('weight'),
        message: `${quote(backend.at('name').value)} is one of a canary pair and has no weight, which Gateway API reads as 1`,
        fix: 'write both weights: 100 for the stable Service and 0 for the canary',
      })),
};
