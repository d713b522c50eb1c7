import { quote } from '../../../../core/findings';
import { cached, groupBy, type ManifestSet } from '../../../../core/manifests';
import { isCanaryService } from '../../../common/releases';
import type { Backend } from '../../../common/route';
import type { Rule, Violation } from '../../../common/rule';
import { type EmptySubset, findEmptySubset } from '../../subsets';
import { allRules, withEffectiveWeights } from '../../virtual-services';

/** A route sends traffic to a subset of a canaried Service, and no pod has the subset's labels. */
export const emptySubset: Rule = {
  id: 'empty-subset',
  severity: 'error',
  check: (manifests) => emptyBackends(manifests).filter(isReleased).map(violationOf),
};

/** The same fault, where the missing pods may be another app's. */
export const unmatchedSubset: Rule = {
  id: 'unmatched-subset',
  severity: 'warning',
  check: (manifests) => emptyBackends(manifests).flatMap((empty) => (isReleased(empty) ? [] : violationOf(empty))),
};

interface EmptyBackend extends EmptySubset {
  readonly backend: Backend;
}

const isReleased = ({ released }: EmptyBackend): boolean => released;

/** The backends that get traffic, at rest or in a release, and name an empty subset. */
const emptyBackends = cached((manifests: ManifestSet): EmptyBackend[] => {
  const withSubset = allRules(manifests)
    .flatMap(({ backends }) => withEffectiveWeights(backends))
    .filter(({ service, subset, weight }) => subset && (weight > 0 || isCanaryService(service, manifests)));
  return [...groupBy(withSubset, ({ service, subset }) => `${service} ${subset}`).values()].flatMap((backends) => {
    const empty = findEmptySubset(backends[0].service, backends[0].subset ?? '', manifests);
    return empty ? backends.map((backend) => ({ ...empty, backend })) : [];
  });
});

function violationOf({ backend, labels, workloads, released }: EmptyBackend): Violation {
  const pods = workloads.map(({ kind, name }) => `${kind} ${quote(name)}`).join(' or ');
  return {
    at: backend.at.at('subset'),
    message:
      `subset ${quote(backend.subset)} of ${quote(backend.nameAt.value)} selects ${quote(labels.value)}, which no ` +
      `pod of ${pods} has, so requests get a 503${released ? '' : ' unless such pods are defined elsewhere'}`,
    fix: `give the pods those labels, change them in ${labels.entry.place}, or name another subset or none`,
  };
}
