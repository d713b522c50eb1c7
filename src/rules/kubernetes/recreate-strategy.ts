import { Rule } from '../../routers/common/rule';
import { releasedDeployments } from '../../routers/common/workloads';

export const recreateStrategy: Rule = {
  id: 'recreate-strategy',
  severity: 'warning',
  check: (manifests) =>
    [...releasedDeployments(manifests)]
      .map(({ spec }) => spec.at('strategy', 'type'))
      .filter((type) => type.value === 'Recreate')
      .map((at) => ({
        at,
        message:
          'the strategy "Recreate" asks that two revisions never run together, but a release runs them side by side',
        fix: 'use "RollingUpdate" if they can; if they cannot, use a MeshService, or for a worker no construct at all',
      })),
};
