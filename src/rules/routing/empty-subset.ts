import { quote } from '../../core/findings';
import { ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { emptyDestinations } from '../views/subsets';

export const emptySubset: Rule = {
  id: 'empty-subset',
  severity: 'error',
  check: (manifests) => violations(manifests, true),
};

/** The same fault, where the missing pods may be another app's. */
export const unmatchedSubset: Rule = {
  id: 'unmatched-subset',
  severity: 'warning',
  check: (manifests) => violations(manifests, false),
};

function violations(manifests: ManifestSet, released: boolean): Violation[] {
  const found = emptyDestinations(manifests).filter((empty) => empty.released === released);
  return found.map(({ destination, labels, workloads }) => {
    const { at, subset } = destination;
    const pods = workloads.map(({ kind, name }) => `${kind} ${quote(name)}`).join(' or ');
    return {
      at: at.at('subset'),
      message:
        `subset ${quote(subset)} of ${quote(at.at('host').value)} selects ${quote(labels.value)}, which no pod ` +
        `of ${pods} has, so requests get a 503${released ? '' : ' unless such pods are defined elsewhere'}`,
      fix: `give the pods those labels, change them in ${labels.entry.place}, or name another subset or none`,
    };
  });
}
