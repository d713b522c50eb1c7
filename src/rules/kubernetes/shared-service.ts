import { quote } from '../../core/findings';
import { SERVICE } from '../../core/kinds';
import { MAX_SHARED_WEIGHT } from '../../release/services/neighbours';
import { serviceReleases } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';
import { workloadsBehind } from '../../routers/common/workloads';

export const sharedService: Rule = {
  id: 'shared-service',
  severity: 'warning',
  *check(manifests) {
    for (const { entry, deployment, stableService } of serviceReleases(manifests)) {
      const service = manifests.find(SERVICE, entry.namespace, stableService);
      const other =
        service &&
        workloadsBehind(service, manifests).find(({ kind, name }) => kind !== 'Deployment' || name !== deployment);
      if (!service || !other) continue;
      const outcome =
        entry.spec.at('splitBy').value === 'Pods'
          ? 'then get less than their weight, and keep it in a rollback until they stop'
          : `then also get a share by pod count through it, and the route's weight is capped at ${MAX_SHARED_WEIGHT}%`;
      yield {
        at: service.spec.at('selector'),
        message:
          `the Service also selects the pods of ${other.kind} ${quote(other.name)} of ${other.place}, and a ` +
          `release of ${quote(deployment)} leaves its selector alone so that they keep their traffic; canary pods ` +
          outcome,
        fix: `for exact weights, give ${quote(deployment)} a Service whose selector takes its pods alone`,
      };
    }
  },
};
