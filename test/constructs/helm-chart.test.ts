// The files that a synth writes into a Helm chart. `e2e/stack/helm` gives them to real Helm.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiObject, App, type AppProps, Chart, JsonPatch, YamlOutputType } from 'cdk8s';
import { parseAllDocuments } from 'yaml';
import { CanaryController, Check, ControllerMonitoring, Findings, Hook, MeshDefaults, ReleaseGroup } from '../../src';
import { canary } from './support/fixtures';

const TEXTS = ['{{ a }}', '{{{{', 'a\n  {{ b }}\n\n---\n"c" \\{{ \\x7b \0'.repeat(3), '<no value>', '{{-', 'é{{'];

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'chart-'));
  writeFileSync(join(folder, 'Chart.yaml'), '');
});
afterEach(() => rmSync(folder, { recursive: true }));

const helmApp = (props: AppProps = {}) => new App({ outdir: join(folder, 'templates'), ...props });
const parsed = (text: string) => parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
const sorted = (objects: any[]) => objects.map((object) => JSON.stringify(object)).sort();

function written(under = 'templates'): string {
  const files = readdirSync(join(folder, under), { recursive: true, encoding: 'utf8' });
  const texts = files
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => readFileSync(join(folder, under, file), 'utf8'));
  return texts.filter(Boolean).join('---\n');
}

function addService(app: App, chartProps = {}) {
  const metadata = Object.fromEntries(TEXTS.map((text, i) => [`{{ key${i} }}`, text]));
  const props = {
    checks: [Check.query('lag', 'lag{pod=~"{{ canaryPods }}"}', { max: 1 })],
    hooks: [Hook.event('tell', 'http://hooks.example/', { metadata })],
  };
  return canary(props, undefined, new Chart(app, 'shop', chartProps));
}

function addController(app: App, props = {}) {
  const chart = new Chart(app, 'platform');
  new ControllerMonitoring(chart, 'monitoring', { controller: new CanaryController(chart, 'controller', props) });
}

test.each(['FILE_PER_APP', 'FILE_PER_CHART', 'FILE_PER_RESOURCE', 'FOLDER_PER_CHART_FILE_PER_RESOURCE'])(
  'with %s, the templates hold nothing for Helm to evaluate, and mean what a plain synth does',
  (type) => {
    const app = helmApp({ yamlOutputType: YamlOutputType[type] });
    addService(app);
    addController(app, { installCrd: false, metadata: { namespace: 'system' } });
    app.synth();
    expect(written()).not.toMatch(/\{\{|<no value>/);
    expect(sorted(parsed(written()))).toEqual(sorted(app.charts.flatMap((chart) => chart.toJson())));
  },
);

test("actions in the user's own objects and in the chart's labels are left to Helm", () => {
  const app = helmApp();
  const { chart, workload } = addService(app, { labels: { chart: '{{ .Chart.Name }}' } });
  workload.metadata.addAnnotation('own', '{{ a }}');
  new ApiObject(chart, 'config', { apiVersion: 'v1', kind: 'ConfigMap', data: { key: '{{ .Values.key }}' } });
  app.synth();
  const labels = parsed(written()).map(() => '{{ .Chart.Name }}');
  expect(
    written()
      .match(/\{\{.*\}\}/g)!
      .sort(),
  ).toEqual([...labels, '{{ .Values.key }}', '{{ a }}']);
});

test("a reason that is written into one of the user's objects stays text", () => {
  const app = helmApp();
  const { chart } = addService(app);
  const spec = { hosts: ['*'], http: [{ route: [{ destination: { host: 'db' } }] }] };
  const route = new ApiObject(chart, 'route', { apiVersion: 'networking.istio.io/v1', kind: 'VirtualService', spec });
  for (const { id } of Findings.of(route).list()) Findings.of(route).acknowledge(id, 'see {{ ticket }}');
  app.synth();
  expect(written()).not.toContain('{{');
  expect(JSON.stringify(parsed(written()))).toContain('see {{ ticket }}');
});

test('a folder that belongs to no chart gets plain YAML', () => {
  rmSync(join(folder, 'Chart.yaml'));
  const app = helmApp();
  addService(app);
  app.synth();
  expect(written()).toContain('{{ canaryPods }}');
});

describe('the CRD', () => {
  const crds = (text: string) => parsed(text).filter(({ kind }) => kind === 'CustomResourceDefinition');

  test("is upgraded with the controller's own chart, and outlives it, as the namespace does", () => {
    const app = helmApp();
    addController(app);
    app.synth();
    expect(written()).not.toContain('{{');
    const kept = parsed(written()).filter(
      ({ metadata }) => metadata.annotations?.['helm.sh/resource-policy'] === 'keep',
    );
    expect(kept.map(({ kind }) => kind)).toEqual(['Namespace', 'CustomResourceDefinition']);
    expect(existsSync(join(folder, 'crds'))).toBe(false);
  });

  test('is installed first by a chart that also holds a release', () => {
    const app = helmApp();
    addController(app);
    addService(app);
    app.synth();
    expect([crds(written()).length, crds(written('crds')).length]).toEqual([0, 1]);
  });
});

test('charts for several clusters stop the synth', () => {
  const app = helmApp();
  for (const cluster of ['eu', 'us']) {
    MeshDefaults.apply(canary({}, undefined, new Chart(app, cluster)).chart, { cluster });
  }
  expect(() => app.synth()).toThrow(/^\[us\] it is for cluster "us" and "eu" is for "eu", but Helm would install both/);
});

test("a group's member may not take its pod template from Helm's values, unless that is acknowledged", () => {
  const build = (app: App) => {
    const { chart, service, workload } = addService(app);
    workload.addJsonPatch(JsonPatch.replace('/spec/template/spec/containers/0/image', 'web:{{ .Values.tag }}'));
    new ReleaseGroup(chart, 'checkout', { services: [service] });
    return app;
  };
  expect(Findings.of(build(new App({ outdir: join(folder, 'plain') }))).list()).toEqual([]);

  const app = build(helmApp());
  expect(() => app.synth()).toThrow(/templated-group-member: .*"web:\{\{ .Values.tag \}\}"/);
  Findings.of(app).acknowledge('templated-group-member', 'the tag is the same in every install');
  app.synth();
  expect(written()).toContain('cdk8s-mesh.dev/group: checkout/');
});
