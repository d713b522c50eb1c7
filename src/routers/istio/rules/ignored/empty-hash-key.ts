import { Rule } from '../../../common/rule';
import { trafficPolicies } from '../../destination-rules';

export const emptyHashKey: Rule = {
  id: 'empty-hash-key',
  severity: 'error',
  check: (manifests) =>
    trafficPolicies(manifests)
      .flatMap((policy) => policy.at('loadBalancer', 'consistentHash').pick('httpHeaderName', 'httpQueryParameterName'))
      .filter(({ value }) => value === '')
      .map((at) => ({ at, message: 'the name to hash by is empty', fix: 'name the header or query parameter' })),
};
