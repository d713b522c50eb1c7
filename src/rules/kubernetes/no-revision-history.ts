import { Rule } from '../../routers/common/rule';
import { releasedDeployments } from '../../routers/common/workloads';

export const noRevisionHistory: Rule = {
  id: 'no-revision-history',
  severity: 'error',
  check: (manifests) =>
    [...releasedDeployments(manifests)]
      .map(({ spec }) => spec.at('revisionHistoryLimit'))
      .filter((limit) => limit.value === 0)
      .map((at) => ({
        at,
        message:
          'revisionHistoryLimit is 0, so once scaled to zero this paused Deployment would never start a pod again',
        fix: 'set it to 1 or more',
      })),
};
