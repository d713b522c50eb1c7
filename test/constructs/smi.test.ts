import { Testing } from 'cdk8s';
import { PodinfoChart } from '../../examples/podinfo/chart';
import { Mesh, MeshDefaults, MeshMetrics, MeshRoute, MeshService, PathMatch, SmiVersion, ValueMatch } from '../../src';
import { canary, deployment, find, findings, names, shop } from './support/fixtures';

test('the root Service is never a backend', () => {
  const chart = new PodinfoChart(Testing.app(), 'podinfo', { mesh: Mesh.smi(), public: false });
  expect(find(chart, 'TrafficSplit', 'podinfo')).toMatchObject({
    apiVersion: 'split.smi-spec.io/v1alpha2',
    metadata: { labels: { 'cdk8s-mesh.dev/stepped': 'true' } },
    spec: {
      service: 'podinfo',
      backends: [
        { service: 'podinfo-stable', weight: 100 },
        { service: 'podinfo-canary', weight: 0 },
      ],
    },
  });
  expect(find(chart, 'Service', 'podinfo-stable').spec).toEqual(find(chart, 'Service', 'podinfo').spec);
  expect(find(chart, 'CanaryRelease', 'podinfo').spec).toMatchObject({
    target: { stableService: 'podinfo-stable' },
    telemetry: 'Linkerd',
  });
  expect(findings(chart)).toEqual([]);
});

test('a metrics port draws a warning where a split covers it, and only there', () => {
  const ports = [
    { name: 'http', containerPort: 80 },
    { name: 'metrics', containerPort: 9100 },
  ];
  expect(findings(canary({ mesh: Mesh.smi() }, ports).chart)).toEqual([
    expect.stringMatching(/^split-metrics-port: .* 9100 /),
  ]);
  expect(findings(canary({}, ports).chart)).toEqual([]);

  const unsplit = shop();
  new MeshService(unsplit, 'web', { deployment: deployment(unsplit, 'web', ports), mesh: Mesh.smi() });
  expect(findings(unsplit)).toEqual([]);
});

test('a gateway stops the synth, naming the meshes that have one', () => {
  expect(() => Testing.synth(new PodinfoChart(Testing.app(), 'podinfo', { mesh: Mesh.smi() }))).toThrow(
    /SMI v1alpha2 cannot express gateways.*Istio or Gateway API/,
  );
});

test('one split covers all ports, which are marked as Linkerd reads them', () => {
  const { chart } = canary(
    { mesh: Mesh.smi() },
    ['http', 'grpc', 'tls'].map((name, i) => ({ name, containerPort: 80 + i })),
  );
  expect(find(chart, 'Service').spec.ports.map(({ appProtocol }) => appProtocol)).toEqual([
    'http',
    'kubernetes.io/h2c',
    'linkerd.io/opaque',
  ]);
  expect(names(chart).filter((name) => name.startsWith('TrafficSplit'))).toEqual(['TrafficSplit/web']);
});

test('defaults that are set later choose the version and the metrics', () => {
  const chart = shop();
  MeshDefaults.apply(chart, { mesh: Mesh.smi() });
  canary({}, undefined, chart);
  MeshDefaults.apply(chart, { mesh: Mesh.smi({ version: SmiVersion.V1ALPHA4, metrics: MeshMetrics.ISTIO_SIDECAR }) });
  expect(Testing.synth(chart).filter(({ kind }) => kind === 'TrafficSplit')).toMatchObject([
    { apiVersion: 'split.smi-spec.io/v1alpha4' },
  ]);
  expect(find(chart, 'CanaryRelease').spec.telemetry).toBe('IstioSidecar');
});

function routed(version, from: 'old' | 'web') {
  const chart = shop();
  MeshDefaults.apply(chart, { mesh: Mesh.smi({ version }) });
  const web = canary({}, undefined, chart).service;
  const old = new MeshService(chart, 'old', { deployment: deployment(chart, 'old'), serviceName: 'old' });
  const [service, to] = from === 'old' ? [old, web] : [web, old];
  const rule = {
    paths: [PathMatch.exact('/a.b')],
    methods: ['GET'],
    headers: { 'X-Beta': ValueMatch.prefix('y') },
    backends: [to.backend()],
  };
  new MeshRoute(chart, 'route', { service, rules: [rule] });
  return chart;
}

test('from v1alpha3 a rule becomes a group of anchored matches, and carries the pair', () => {
  const chart = routed(SmiVersion.V1ALPHA3, 'old');
  expect(find(chart, 'HTTPRouteGroup', 'old')).toMatchObject({
    apiVersion: 'specs.smi-spec.io/v1alpha3',
    spec: { matches: [{ pathRegex: '^/a\\.b$', methods: ['GET'], headers: [{ 'x-beta': '^y.*$' }] }] },
  });
  expect(find(chart, 'TrafficSplit', 'old').spec).toMatchObject({
    matches: [{ kind: 'HTTPRouteGroup', name: 'old' }],
    backends: [
      { service: 'web-stable', weight: 100 },
      { service: 'web-canary', weight: 0 },
    ],
  });
});

test('v1alpha2 has no matches, and no version has two splits for a Service', () => {
  expect(findings(routed(SmiVersion.V1ALPHA2, 'old'))).toContainEqual(
    expect.stringMatching(/header-match.*SMI v1alpha3 or SMI v1alpha4/),
  );
  expect(findings(routed(SmiVersion.V1ALPHA4, 'web'))).toEqual([expect.stringContaining('several-splits')]);
});

test('an unknown version is refused', () => {
  expect(() => Mesh.smi({ version: 'v1' as any })).toThrow('use one of SmiVersion.V1ALPHA2');
});
