import { Rule } from '../../../common/rule';
import { trafficPolicies } from '../../destination-rules';

export const noEjection: Rule = {
  id: 'no-ejection',
  severity: 'warning',
  check: (manifests) =>
    trafficPolicies(manifests)
      .flatMap((policy) => policy.pick('outlierDetection'))
      .filter((detection) => !detection.at('maxEjectionPercent').filled)
      .map((at) => ({
        at,
        message: 'by default 10% of the pods may be ejected, which is none of fewer than 10',
        fix: 'set maxEjectionPercent',
      })),
};
