import { Duration } from 'cdk8s';
import { CanaryController, MeshDefaults } from '../../src';
import { canary, find, findings, shop } from './support/fixtures';

const keepRejectedPod = Duration.hours(1);

function withDefaults(defaults: object, props = {}) {
  const { chart } = canary(props);
  MeshDefaults.apply(chart, defaults);
  return chart;
}

test.each([
  ['a service', () => canary({ keepRejectedPod }).chart],
  ['MeshDefaults', () => withDefaults({ keepRejectedPod })],
])('%s keeps a pod under a NetworkPolicy that allows it nothing', (_, build) => {
  const chart = build();
  expect([findings(chart), find(chart, 'CanaryRelease').spec.keepRejectedPodSeconds]).toEqual([[], 3600]);
  expect(find(chart, 'NetworkPolicy', 'web.rejected').spec).toEqual({
    podSelector: { matchLabels: { 'cdk8s-mesh.dev/rejected': 'web' } },
    policyTypes: ['Ingress', 'Egress'],
  });
});

test('there is no such policy by default, with zero, or without releases', () => {
  const charts = [
    canary().chart,
    withDefaults({ keepRejectedPod }, { keepRejectedPod: Duration.seconds(0) }),
    withDefaults({ releases: false }, { keepRejectedPod }),
  ];
  for (const chart of charts) expect(find(chart, 'NetworkPolicy', 'web.rejected')).toBeUndefined();
});

test.each([Duration.days(8), Duration.millis(1500)])('a time out of range is an error (%#)', (time) => {
  expect(findings(canary({ keepRejectedPod: time }).chart)).toEqual([
    expect.stringMatching(/^invalid-release: the time to keep a rejected pod in seconds is/),
  ]);
});

test.each([
  [undefined, ['list']],
  [true, ['list', 'watch', 'patch', 'delete']],
])('the controller may change pods only if asked: %s', (keepRejectedPods, verbs) => {
  const chart = shop();
  new CanaryController(chart, 'controller', { metadata: { name: 'mesh' }, keepRejectedPods });
  const { rules } = find(chart, 'ClusterRole', 'shop:mesh');
  expect(rules.filter(({ resources }) => resources.includes('pods')).flatMap((rule) => rule.verbs)).toEqual(verbs);
});
