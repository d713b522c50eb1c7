import { quote } from '../../core/findings';
import { ARGO_ROLLOUT, FLAGGER_CANARY, KRUISE_ROLLOUT } from '../../core/kinds';
import { isReleased, releaseTargets } from '../../routers/common/releases';
import { Rule } from '../../routers/common/rule';

const RIVALS = [ARGO_ROLLOUT, KRUISE_ROLLOUT, FLAGGER_CANARY] as const;

export const rivalRollout: Rule = {
  id: 'rival-rollout',
  severity: 'error',
  check(manifests) {
    if (releaseTargets(manifests).length === 0) return [];
    return RIVALS.flatMap((kind) => manifests.all(kind))
      .flatMap(({ spec }) => [...spec.pick('workloadRef', 'targetRef'), ...spec.at('objectRef').pick('workloadRef')])
      .filter((target) => isReleased(target, manifests))
      .map((at) => ({
        at,
        message:
          `${at.entry.kind} ${quote(at.entry.name)} also rolls out Deployment ${quote(at.at('name').value)}, ` +
          'so it can ship a template that the release has rejected',
        fix:
          `leave the Deployment to one of the two: remove this ${at.entry.kind}, ` +
          'or the CanaryService or CanaryWorker',
      }));
  },
};
