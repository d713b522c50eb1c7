import { quote } from '../../../core/findings';
import { releasePairs } from '../../common/releases';
import type { Rule } from '../../common/rule';
import { apiRules } from '../routes';

export const unweightedPair: Rule = {
  id: 'unweighted-pair',
  severity: 'error',
  check: (manifests) =>
    apiRules(manifests)
      .flatMap(({ backends }) => releasePairs(backends, manifests))
      .flatMap(({ idle, stable, canary }) => (idle ? [idle, stable, canary] : [stable, canary]))
      .filter(({ item }) => !item.at('weight').present)
      .map(({ item, nameAt }) => ({
        at: item.at('weight'),
        message: `${quote(nameAt.value)} is one of a canary pair and has no weight, which Gateway API reads as 1`,
        fix: 'write both weights: 100 for the stable Service and 0 for the canary',
      })),
};
