import { Rule } from '../../../common/rule';
import { malformedGateways } from '../../gateways';

export const misnamedGateway: Rule = {
  id: 'misnamed-gateway',
  severity: 'error',
  // Proxies do understand `./name`, which only the webhook refuses.
  check: (manifests) =>
    malformedGateways(manifests).filter(({ at, seenByWebhook }) => !seenByWebhook && !at.text?.startsWith('./')),
};
