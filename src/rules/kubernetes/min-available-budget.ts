import { quote } from '../../core/findings';
import { DISRUPTION_BUDGET } from '../../core/kinds';
import { Rule } from '../../routers/common/rule';
import { releasedDeployments, selectedDeployments } from '../../routers/common/workloads';

export const minAvailableBudget: Rule = {
  id: 'min-available-budget',
  severity: 'error',
  *check(manifests) {
    const released = releasedDeployments(manifests);
    for (const { spec } of released.size > 0 ? manifests.all(DISRUPTION_BUDGET) : []) {
      const [at, selector] = [spec.at('minAvailable'), spec.at('selector')];
      if (!at.filled || at.value === '0%' || !selector.present) continue;
      const deployment = selectedDeployments(
        manifests,
        selector.at('matchLabels'),
        selector.at('matchExpressions').items,
      ).find((entry) => released.has(entry));
      if (!deployment) continue;
      yield {
        at,
        message:
          `minAvailable counts the canary pods of ${quote(deployment.name)} as healthy, ` +
          `so during a release every stable pod could be evicted`,
        fix: 'use maxUnavailable',
      };
    }
  },
};
