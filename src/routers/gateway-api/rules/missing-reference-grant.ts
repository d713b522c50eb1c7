import { quote } from '../../../core/findings';
import { GATEWAY } from '../kinds';
import { SERVICE } from '../../../core/kinds';
import { Rule } from '../../../rules/rule';
import { allBackends, isGranted, parentsOf } from '../../../rules/views/api-routes';

// A grant belongs with its Service, so it is looked for only where that is here. Even then a platform team may apply
// it.
export const missingReferenceGrant: Rule = {
  id: 'missing-reference-grant',
  severity: 'warning',
  check: (manifests) =>
    allBackends(manifests)
      .filter((backend) => backend.kind === SERVICE && !isGranted(backend, manifests))
      .filter(({ namespace, name }) => manifests.find(SERVICE, namespace, name))
      .filter(({ at }) => parentsOf(at.entry).some(({ kind }) => kind === GATEWAY))
      .map(({ at, id, namespace }) => ({
        at,
        message: `no ReferenceGrant here lets the route use ${quote(id)}, and without one a gateway answers 500`,
        fix: `add one in ${quote(namespace)}, from the ${at.entry.kind}s of ${quote(at.entry.namespace)}`,
      })),
};
