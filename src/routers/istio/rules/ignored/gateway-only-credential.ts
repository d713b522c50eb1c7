import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { trafficPolicies } from '../../destination-rules';

export const gatewayOnlyCredential: Rule = {
  id: 'gateway-only-credential',
  severity: 'warning',
  check: (manifests) =>
    trafficPolicies(manifests)
      .flatMap((policy) => policy.at('tls').pick('credentialName'))
      .filter(({ filled, entry }) => filled && !entry.spec.at('workloadSelector').present)
      .map((at) => ({
        at,
        message: `sidecars ignore the credential ${quote(at.value)}, because the rule has no workloadSelector`,
        fix: 'select the callers, unless only gateways need it',
      })),
};
