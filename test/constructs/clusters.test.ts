import { ApiObject, App, Chart, Duration, Testing, YamlOutputType } from 'cdk8s';
import { Construct } from 'constructs';
import { canary, deployment, find, findings } from './support/fixtures';
import { Findings, MeshDefaults, MeshRoute, PathMatch, PerSourcePolicy, Source, Tracer } from '../../src';

const ANNOTATION = 'cdk8s-mesh.dev/cluster';
const PUBLIC = { hosts: ['shop.example.com'], gateways: ['ingress/public'] };
const OPTION = 'MeshDefaults.apply(chart, { cluster: "name" })';

function chartIn(app: App, id: string, cluster?: string) {
  const chart = new Chart(app, id, { namespace: 'shop' });
  MeshDefaults.apply(chart, { cluster });
  return chart;
}

function clusters(props = {}) {
  const app = Testing.app(props);
  return { app, platform: chartIn(app, 'platform'), eu: chartIn(app, 'eu', 'eu'), us: chartIn(app, 'us', 'us') };
}

const web = (chart, props = {}) => canary(props, undefined, chart).service;
const slowBatch = (chart, service) =>
  new PerSourcePolicy(chart, 'batch', {
    service,
    sources: [Source.inNamespace('batch')],
    timeout: Duration.seconds(1),
  });
const configMap = (chart, value: string) =>
  new ApiObject(chart, 'settings', {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'settings' },
    data: { value },
  });
const placed = (scope) =>
  Findings.of(scope)
    .list()
    .map(({ place, id }) => `${place} ${id}`);

test("each cluster's chart is as in an app of its own, with the cluster on each object and on no pod", () => {
  const { app, eu, us } = clusters();
  slowBatch(eu, web(eu, PUBLIC));
  web(us, PUBLIC);
  const alone = chartIn(Testing.app(), 'us');
  web(alone, PUBLIC);

  expect(findings(app)).toEqual([]);
  expect(JSON.stringify(find(eu, 'VirtualService'))).toContain('"timeout":"1s"');
  expect(Testing.synth(us)).toEqual(
    Testing.synth(alone).map(({ metadata, ...rest }) => ({
      ...rest,
      metadata: { ...metadata, annotations: { ...metadata.annotations, [ANNOTATION]: 'us' } },
    })),
  );
});

test('the nearest scope names the cluster, also after the charts are filled', () => {
  const app = Testing.app();
  const [first, second] = ['first', 'second'].map((id) => chartIn(app, id));
  for (const chart of [first, second]) web(chart);
  MeshDefaults.apply(app, { cluster: 'eu' });
  MeshDefaults.apply(second, { cluster: 'us' });
  expect([first, second].map((chart) => find(chart, 'Deployment').metadata.annotations[ANNOTATION])).toEqual([
    'eu',
    'us',
  ]);
});

test('a name that is no label value, and a cluster for a part of a chart, are refused', () => {
  const { eu } = clusters();
  for (const cluster of ['', 'eu west']) {
    expect(() => MeshDefaults.apply(eu, { cluster })).toThrow('cannot name a cluster');
  }
  expect(() => MeshDefaults.apply(new Construct(eu, 'part'), { cluster: 'us' })).toThrow(
    /\[eu\/part\].*set cluster on "eu"/,
  );
});

describe('a collision', () => {
  test.each([
    [undefined, undefined],
    ['eu', 'eu'],
    [undefined, 'eu'],
  ])('of charts for %s and %s names the option', (...names) => {
    const app = Testing.app();
    names.forEach((cluster, i) => web(chartIn(app, `chart${i}`, cluster), PUBLIC));
    const found = Findings.of(app).list();
    expect(found.map(({ id }) => id)).toEqual(
      expect.arrayContaining([
        'shared-gateway-host',
        'duplicate-mesh-host',
        'deployment-released-twice',
        'duplicate-object',
      ]),
    );
    expect(found.filter(({ fix }) => !fix.includes(OPTION))).toEqual([]);
  });

  test('within one chart does not', () => {
    const { app, eu } = clusters();
    web(eu, PUBLIC);
    web(new Construct(eu, 'again'), PUBLIC);
    expect(placed(app)).toEqual(
      expect.arrayContaining(['eu/again/web duplicate-object', 'eu/again/web shared-gateway-host']),
    );
    expect(findings(app).join()).not.toContain('MeshDefaults');
  });
});

describe('a released ConfigMap', () => {
  const pinned = (chart, value: string, holder = chart) => {
    configMap(holder, value);
    const envFrom = [{ configMapRef: { name: 'settings' } }];
    const spec = { containers: [{ name: 'main', ports: [{ name: 'http', containerPort: 8080 }], envFrom }] };
    const template = { metadata: { labels: { app: 'api' } }, spec };
    const workload = deployment(new Construct(chart, 'own'), 'api', [], { template });
    web(chart, { deployment: workload, releaseConfigMaps: true });
    return () => find(chart, 'Deployment', 'api').spec.template;
  };
  const alone = (value: string) => pinned(chartIn(Testing.app(), 'us'), value)();

  test("is the one of the service's own cluster", () => {
    const { eu, us } = clusters();
    const [inEu, inUs] = [pinned(eu, 'a'), pinned(us, 'b')];
    expect(inUs()).toEqual(alone('b'));
    expect(inUs()).not.toEqual(inEu());
  });

  test('may be in a chart without a cluster', () => {
    const { platform, us } = clusters();
    expect(pinned(us, 'b', platform)()).toEqual(alone('b'));
  });
});

describe('a chart without a cluster', () => {
  test('serves the routes of every cluster, and its objects name none', () => {
    const { app, platform, eu, us } = clusters();
    const service = web(platform);
    const rules = [{ backends: [service.backend()] }];
    for (const chart of [eu, us]) new MeshRoute(chart, 'edge', { ...PUBLIC, rules });

    expect(findings(app)).toEqual([]);
    expect(JSON.stringify(Testing.synth(platform))).not.toContain(ANNOTATION);
    const { destinations } = Tracer.of(us).trace({
      gateway: 'ingress/public',
      host: 'shop.example.com',
      canaryWeights: { web: 20 },
    });
    expect(destinations.map(({ weight }) => weight)).toEqual([80, 20]);
  });

  test('has each of its findings once, with the cluster where only some have it', () => {
    const { app, platform, eu } = clusters();
    web(eu);
    const add = (apiVersion, kind, spec) => new ApiObject(platform, kind, { apiVersion, kind, spec });
    add('policy/v1', 'PodDisruptionBudget', { minAvailable: 1, selector: { matchLabels: { app: 'web' } } });
    add('networking.istio.io/v1', 'VirtualService', { hosts: ['a.com'] });
    expect(findings(app)).toEqual([
      expect.stringMatching(/^malformed-route: (?!in cluster)/),
      expect.stringMatching(/^min-available-budget: in cluster "eu", minAvailable/),
    ]);
  });

  test("cannot take one cluster's rules into its routes", () => {
    const { app, platform, eu } = clusters();
    const service = web(platform, PUBLIC);
    const rules = [{ paths: [PathMatch.prefix('/old')], backends: [service.backend()] }];
    new MeshRoute(eu, 'old', { ...PUBLIC, rules });
    expect(placed(app)).toEqual(['platform/web differs-by-cluster']);
    expect(() => app.synthYaml()).toThrow('clusters "eu" and "us" need different objects');
  });
});

test('a tracer follows one cluster, and asks which where that is open', () => {
  const { app, platform, eu, us } = clusters();
  slowBatch(eu, web(eu));
  web(us);
  const timeout = (...scopes: [Construct, ...Construct[]]) =>
    Tracer.of(...scopes).trace({ namespace: 'batch', host: 'web.shop' }).timeoutMillis;

  expect([timeout(eu), timeout(us), timeout(Testing.app(), eu)]).toEqual([1000, undefined, 1000]);
  for (const scope of [app, platform]) expect(() => timeout(scope)).toThrow('the clusters "eu", "us" together');
  expect(() => timeout(eu, us)).toThrow('cannot trace the clusters');
});

test("a layout in which one cluster's file would replace another's stops the synth", () => {
  const { app, eu, us } = clusters({ yamlOutputType: YamlOutputType.FILE_PER_RESOURCE });
  for (const chart of [eu, us]) web(chart);
  expect(findings(app)).toEqual([
    expect.stringMatching(/^overwritten-file: .*"Deployment.web.k8s.yaml".*FOLDER_PER_CHART/),
  ]);
});
