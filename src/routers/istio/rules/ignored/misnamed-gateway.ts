import { Rule } from '../../../../rules/rule';
import { malformedGateways } from '../../../../rules/views/gateway-references';

export const misnamedGateway: Rule = {
  id: 'misnamed-gateway',
  severity: 'error',
  // Proxies do understand `./name`, which only the webhook refuses.
  check: (manifests) =>
    malformedGateways(manifests).filter(({ at, seenByWebhook }) => !seenByWebhook && !at.text?.startsWith('./')),
};
