import { quote } from '../../core/findings';
import { DEPLOYMENT } from '../../core/kinds';
import { Entry } from '../../core/manifests';
import { Rule } from '../../routers/common/rule';
import { releasedDeployments, selectedDeployments } from '../../routers/common/workloads';

export const overlappingDeployments: Rule = {
  id: 'overlapping-deployments',
  severity: 'error',
  *check(manifests) {
    const released = releasedDeployments(manifests);
    const matters = (entry: Entry) => manifests.thorough || released.has(entry);
    for (const entry of manifests.thorough || released.size > 0 ? manifests.all(DEPLOYMENT) : []) {
      const at = entry.spec.at('selector');
      const [labels, expressions] = [at.at('matchLabels'), at.at('matchExpressions').items];
      if (labels.members.length + expressions.length === 0) continue;
      const other = selectedDeployments(manifests, labels, expressions).find(
        (found) => found.name !== entry.name && (matters(entry) || matters(found)),
      );
      if (!other) continue;
      yield {
        at,
        message:
          `the selector also takes the pods of Deployment ${quote(other.name)} of ${other.place}, ` +
          `so whatever selects by it cannot tell the two apart`,
        fix: 'give each a label that the other lacks, and select by it',
      };
    }
  },
};
