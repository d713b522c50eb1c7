import { Rule } from '../../../common/rule';
import { malformedGateways } from '../../gateways';

export const invalidGateway: Rule = {
  id: 'invalid-gateway',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) => malformedGateways(manifests).filter(({ seenByWebhook }) => seenByWebhook),
};
