import { Testing, Yaml } from 'cdk8s';
import { CheckoutChart } from '../../examples/group/chart';
import { MetricsPortChart } from '../../examples/metrics-port/chart';
import { PlatformChart } from '../../examples/platform/chart';
import { PodinfoChart } from '../../examples/podinfo/chart';
import { WorkerChart } from '../../examples/worker/chart';
import { Findings } from '../../src';

test.each([
  ['podinfo', PodinfoChart],
  ['metrics-port', MetricsPortChart],
  ['worker', WorkerChart],
])('%s synthesizes without findings', (id, Example) => {
  const chart = new Example(Testing.app(), id);
  const ours = Testing.synth(chart).filter(({ kind }) => !['Deployment', 'HorizontalPodAutoscaler'].includes(kind));
  expect(Yaml.stringify(...ours)).toMatchSnapshot();
  expect(Findings.of(chart).list()).toEqual([]);
});

test('group writes itself into the releases of its members', () => {
  const chart = new CheckoutChart(Testing.app(), 'group');
  const groups = Testing.synth(chart).flatMap(({ spec }) => spec.group ?? []);
  expect(groups).toEqual([groups[0], groups[0], groups[0]]);
  expect(Yaml.stringify(groups[0])).toMatchSnapshot();
  expect(Findings.of(chart).list()).toEqual([]);
});

test('platform holds the controller and its CRD', () => {
  const objects = Testing.synth(new PlatformChart(Testing.app(), 'platform'));
  // The ConfigMap is named for the bundle, which changes with any line of the controller.
  expect(
    objects.map(({ kind, metadata }) => (kind === 'ConfigMap' ? kind : `${kind} ${metadata.name}`)),
  ).toMatchSnapshot();
});
