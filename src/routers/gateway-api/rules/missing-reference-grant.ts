import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import type { Rule } from '../../common/rule';
import { parseRoute } from '../parse';
import { allBackends, isGranted } from '../routes';

/**
 * A grant belongs with its Service, so it is looked for only where that Service is among the manifests. Even then a
 * platform team may apply it, so this is a warning.
 */
export const missingReferenceGrant: Rule = {
  id: 'missing-reference-grant',
  severity: 'warning',
  check: (manifests) =>
    allBackends(manifests)
      .filter((backend) => backend.kind === SERVICE && !isGranted(backend, manifests))
      .filter(({ namespace, name }) => manifests.find(SERVICE, namespace, name))
      .filter(({ at }) => parseRoute(at.entry).gateways.length > 0)
      .map(({ at, service, namespace }) => ({
        at,
        message: `no ReferenceGrant here lets the route use ${quote(service)}, and without one a gateway answers 500`,
        fix: `add one in ${quote(namespace)}, from the ${at.entry.kind}s of ${quote(at.entry.namespace)}`,
      })),
};
