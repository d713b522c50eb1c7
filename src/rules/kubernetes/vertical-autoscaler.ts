import { quote } from '../../core/findings';
import { VERTICAL_AUTOSCALER } from '../../core/kinds';
import { Entry } from '../../core/manifests';
import { isReleased } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';

export const verticalAutoscaler: Rule = {
  id: 'vertical-autoscaler',
  severity: 'warning',
  check: (manifests) =>
    manifests
      .all(VERTICAL_AUTOSCALER)
      .filter(setsResources)
      .map(({ spec }) => spec.at('targetRef'))
      .filter((target) => isReleased(target, manifests))
      .map((at) => ({
        at,
        message:
          `the autoscaler does not see the canary pods of ${quote(at.at('name').value)}, so they run with the ` +
          "template's resources and are judged beside stable pods that have the autoscaler's",
        fix: 'set updateMode to "Off" and write its recommendation into the template',
      })),
};

function setsResources({ spec }: Entry): boolean {
  const policies = spec.at('resourcePolicy', 'containerPolicies').items;
  const allOff =
    policies.some((policy) => policy.at('containerName').value === '*') &&
    policies.every((policy) => policy.at('mode').value === 'Off');
  return spec.at('updatePolicy', 'updateMode').value !== 'Off' && !allOff;
}
