import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { stableSubsets } from '../../subsets';

export const revisionSubset: Rule = {
  id: 'revision-subset',
  severity: 'error',
  *check(manifests) {
    for (const { name, labels, deployment, selectsDeployment } of stableSubsets(manifests)) {
      const selector = deployment.spec.at('selector', 'matchLabels');
      const changing = labels.find(({ key, value }) => selector.at(key).value !== value);
      if (!changing || !selectsDeployment) continue;
      yield {
        at: changing,
        message:
          `subset ${quote(name)} selects the pods of Deployment ${quote(deployment.name)} ` +
          `by ${quote(changing.key)}, which is not in its selector, so a commit that changes this label ` +
          'leaves the subset without the stable pods and requests get a 503',
        fix: `select them by ${quote(selector.value)}, or acknowledge this if the label never changes`,
      };
    }
  },
};
