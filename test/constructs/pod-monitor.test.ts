import { Duration } from 'cdk8s';
import { MeshPort } from '../../src';
import { canary, find, findings } from './support/fixtures';

const PORTS = [
  { name: 'http', containerPort: 8080 },
  { name: 'metrics', containerPort: 9090 },
];

test("it selects the pods of every revision, scrapes a pod's port once, and labels the revision", () => {
  const ports = [MeshPort.metrics(9090), MeshPort.metrics(9091, { targetPort: 9090 })];
  const { chart } = canary(
    { ports, podMonitor: { interval: Duration.seconds(15), labels: { release: 'main' } } },
    PORTS,
  );
  const { metadata, spec } = find(chart, 'PodMonitor');
  expect(metadata.labels).toEqual({ release: 'main' });
  expect(spec).toEqual({
    selector: { matchLabels: { app: 'web' } },
    podMetricsEndpoints: [
      {
        port: 'metrics',
        interval: '15s',
        relabelings: [{ sourceLabels: ['__meta_kubernetes_pod_label_pod_template_hash'], targetLabel: 'revision' }],
      },
    ],
  });
});

test('a port without a name is found by its number', () => {
  const { chart } = canary(
    { ports: [MeshPort.http(80, { targetPort: 8080 })], podMonitor: { port: 80, path: '/stats' } },
    [{ containerPort: 8080 }],
  );
  expect(find(chart, 'PodMonitor').spec.podMetricsEndpoints).toMatchObject([{ portNumber: 8080, path: '/stats' }]);
});

test.each([
  [{ podMonitor: {} }, undefined, 'no metrics port'],
  [{ podMonitor: {}, ports: [MeshPort.http(80), MeshPort.metrics(9090)] }, [], 'would scrape nothing'],
  [{ podMonitor: { path: 'metrics' } }, PORTS, 'start it with a slash'],
])('one that could not scrape stops the synth (%#)', (props, ports, words) => {
  expect(findings(canary(props, ports).chart)).toEqual([expect.stringContaining(words)]);
});
