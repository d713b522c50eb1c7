import { quote } from '../../core/findings';
import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { GRPC_ROUTE, HTTP_ROUTE } from '../../routers/gateway-api/kinds';
import { RELEASE } from '../../routers/shared/releases';
import { ROUTE_GROUP, TRAFFIC_SPLIT } from '../../routers/smi/kinds';
import { SERVICE } from '../../core/kinds';
import { Rule } from '../rule';

const KINDS = [
  SERVICE,
  RELEASE,
  VIRTUAL_SERVICE,
  DESTINATION_RULE,
  SERVICE_ENTRY,
  HTTP_ROUTE,
  GRPC_ROUTE,
  TRAFFIC_SPLIT,
  ROUTE_GROUP,
] as const;

export const duplicateObject: Rule = {
  id: 'duplicate-object',
  severity: 'error',
  *check(manifests) {
    for (const kind of KINDS) {
      for (const entry of manifests.all(kind)) {
        const first = manifests.find(kind, entry.namespace, entry.name);
        if (!first || first === entry || !entry.name) continue;
        yield {
          at: entry.root.at('metadata', 'name'),
          message: `${entry.kind} ${quote(entry.name)} is also defined by ${first.place}, and the one applied last would win`,
          fix:
            kind === SERVICE
              ? 'rename one, or pass the Service that the app already has as existingService'
              : 'rename or remove one',
        };
      }
    }
  },
};
