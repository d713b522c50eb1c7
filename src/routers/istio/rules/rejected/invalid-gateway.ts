import { Rule } from '../../../../rules/rule';
import { malformedGateways } from '../../../../rules/views/gateway-references';

export const invalidGateway: Rule = {
  id: 'invalid-gateway',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) => malformedGateways(manifests).filter(({ seenByWebhook }) => seenByWebhook),
};
