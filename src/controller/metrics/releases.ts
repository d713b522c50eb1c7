import { PHASES } from '../../release/api/status';
import type { Release } from '../../kube/views';
import type { Family } from './exposition';

export type Measured = Pick<Release, 'namespace' | 'name' | 'status'>;

/**
 * A release that is at rest and well has no series of its own, so a thousand services cost Prometheus no more than ten.
 */
export function releaseFamilies(releases: readonly Measured[]): Family[] {
  const count = (test: (status: Measured['status']) => boolean) => releases.filter(({ status }) => test(status)).length;
  // Prometheus gives the label `namespace` to the pod that it scrapes.
  const notable = releases
    .filter(({ status: { phase } }) => phase && phase !== 'Stable' && phase !== 'Promoted')
    .map(({ namespace, name, status }) => ({ labels: { release_namespace: namespace, release: name }, ...status }));
  const underway = notable.filter(({ attempt }) => attempt);
  return [
    {
      name: 'cdk8s_mesh_releases',
      type: 'gauge',
      help: 'Releases in each phase.',
      samples: PHASES.map((phase) => [{ phase }, count((status) => (status.phase ?? 'Pending') === phase)]),
    },
    {
      name: 'cdk8s_mesh_releases_queued',
      type: 'gauge',
      help: 'Releases that wait because of the cap.',
      samples: [[{}, count(({ reason }) => reason === 'Queued')]],
    },
    {
      name: 'cdk8s_mesh_release_status',
      type: 'gauge',
      help: '1 for the phase and reason of each release that is neither Stable nor Promoted.',
      samples: notable.map(({ labels, phase = '', reason = '' }) => [{ ...labels, phase, reason }, 1]),
    },
    {
      name: 'cdk8s_mesh_release_weight_percent',
      type: 'gauge',
      help: "The canary's share of the traffic, for each release in progress.",
      samples: underway.map(({ labels, weight = 0 }) => [labels, weight]),
    },
    {
      name: 'cdk8s_mesh_release_check',
      type: 'gauge',
      help: '1 for the verdict of each check of a release in progress.',
      samples: underway.flatMap(({ labels, checks = [] }) =>
        checks.map(
          ({ name, verdict, advisory = false }) =>
            [{ ...labels, check: name, verdict, advisory: `${advisory}` }, 1] as const,
        ),
      ),
    },
  ];
}
