import { ApiObject, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryController, CanaryService, MeshDefaults } from '../../src';
import { copiesFor } from '../../src/release/config-maps';
import { find, shop } from './support/fixtures';

function app(props: object = { releaseConfigMaps: true }) {
  const chart = shop();
  const settings = new kplus.ConfigMap(chart, 'settings', { metadata: { name: 'settings' }, data: { level: 'info' } });
  const deployment = new kplus.Deployment(chart, 'deployment', { metadata: { name: 'web' } });
  const container = deployment.addContainer({
    image: 'web:1',
    ports: [{ name: 'http', number: 8080 }],
    envFrom: [
      kplus.Env.fromConfigMap(settings),
      kplus.Env.fromConfigMap(kplus.ConfigMap.fromConfigMapName(chart, 'theirs', 'theirs')),
    ],
    envVariables: { LEVEL: kplus.EnvValue.fromConfigMap(settings, 'level') },
  });
  container.mount('/etc/web', kplus.Volume.fromConfigMap(chart, 'volume', settings));
  new CanaryService(chart, 'web', { deployment, serviceName: 'web', ...props });
  return { chart, settings };
}

function references(chart) {
  const {
    volumes,
    containers: [{ env, envFrom }],
  } = find(chart, 'Deployment').spec.template.spec;
  return [
    volumes[0].configMap.name,
    env[0].valueFrom.configMapKeyRef.name,
    ...envFrom.map(({ configMapRef }) => configMapRef.name),
  ];
}
const UNCHANGED = ['settings', 'settings', 'settings', 'theirs'];

test("the pods name a copy of each of the app's ConfigMaps, which itself stays as it is", () => {
  const { chart } = app();
  const [copy] = references(chart);
  expect(copy).toMatch(/^settings-[0-9a-f]{10}$/);
  expect(references(chart)).toEqual([copy, copy, copy, 'theirs']);
  expect(copiesFor(find(chart, 'Deployment').spec.template)).toEqual({ [copy]: 'settings' });
  expect(find(chart, 'ConfigMap', 'settings')).toEqual(find(app({}).chart, 'ConfigMap', 'settings'));
});

test('a late change to the content is a new revision, and one to a label is none', () => {
  const { chart, settings } = app();
  const revision = () => find(chart, 'CanaryRelease').spec.templateHash;
  const before = revision();
  settings.metadata.addLabel('team', 'shop');
  expect(revision()).toBe(before);
  settings.addData('color', 'blue');
  expect(revision()).not.toBe(before);
});

test.each([
  ['by default', {}, () => {}],
  ['with releases off', undefined, ({ chart }) => MeshDefaults.apply(chart, { releases: false })],
  [
    'for a ConfigMap that opts out',
    undefined,
    ({ settings }) => settings.metadata.addAnnotation('cdk8s-mesh.dev/release-config', 'false'),
  ],
  [
    'for a namesake in another namespace',
    undefined,
    ({ chart }) => {
      chart.node.tryRemoveChild('settings');
      new ApiObject(new Chart(chart.node.root, 'other', { namespace: 'other' }), 'map', {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'settings' },
      });
    },
  ],
])('nothing is renamed %s', (_, props, change) => {
  const made = app(props);
  change(made);
  expect(references(made.chart)).toEqual(UNCHANGED);
});

test.each([false, true])('the controller has rights on ConfigMaps only if asked: %s', (releaseConfigMaps) => {
  const chart = shop();
  new CanaryController(chart, 'controller', { metadata: { name: 'mesh' }, releaseConfigMaps });
  expect(find(chart, 'ClusterRole', 'shop:mesh').rules.some(({ resources }) => resources.includes('configmaps'))).toBe(
    releaseConfigMaps,
  );
});

test.each(['{', 'null', '7', '{"a":"../secrets/b"}', '{"a":1}'])('the annotation %s asks for no copy', (text) => {
  expect(copiesFor({ metadata: { annotations: { 'cdk8s-mesh.dev/release-config': text } } }) ?? {}).toEqual({});
});
