import { quote } from '../../core/findings';
import { groupBy } from '../../core/manifests';
import { RELEASE } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';

export const deploymentReleasedTwice: Rule = {
  id: 'deployment-released-twice',
  severity: 'error',
  *check(manifests) {
    const targets = manifests
      .all(RELEASE)
      .map(({ spec }) => spec.at('target', 'deployment'))
      .filter((target) => target.text);
    for (const [first, ...others] of groupBy(targets, ({ entry, text }) => `${entry.namespace}/${text}`).values()) {
      for (const at of others) {
        yield {
          at,
          message: `Deployment ${quote(at.value)} is already released by ${first.entry.place}`,
          fix: 'give it one CanaryService with all of its ports, or one CanaryWorker',
        };
      }
    }
  },
};
