// Routes and policies on another app's service. The tracer reads both apps, as the mesh would.
import { Chart, Duration, Testing } from 'cdk8s';
import {
  Mesh,
  MeshDefaults,
  MeshMetrics,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  PerSourcePolicy,
  ServiceReference,
  Source,
  Strategy,
  Tracer,
} from '../../src';
import { canary, deployment, findings, names, shop } from './support/fixtures';

const ports = [MeshPort.http(8080)];
const web = ServiceReference.toCanaryService('web', { namespace: 'shop', ports, strategy: Strategy.linear() });
const timeout = Duration.seconds(1);
const toWeb = { backends: [web.backend()] };
const forBatch = { service: web, sources: [Source.inNamespace('batch')], timeout };

function consumer(mesh = Mesh.istio(), props: object = { namespace: 'batch' }) {
  const chart = new Chart(Testing.app(), 'batch', props);
  MeshDefaults.apply(chart, { mesh });
  return chart;
}

describe.each([
  ['Istio', Mesh.istio(), 'VirtualService'],
  ['Gateway API', Mesh.gatewayApi(), 'HTTPRoute'],
])('on %s', (_, mesh, kind) => {
  /** What a caller gets while the canary has 20%. The owner's own timeout is 5 s. */
  function call(chart: Chart, namespace: string, path = '/') {
    const owner = canary({ mesh, timeout: Duration.seconds(5) }).chart;
    const request = { host: 'web.shop', port: 8080, path, namespace, canaryWeights: { web: 20 } };
    const { destinations, timeoutMillis } = Tracer.of(chart, owner).trace(request);
    return { timeoutMillis, to: destinations.map(({ host, weight }) => `${host.split('.')[0]}=${weight}`) };
  }
  const PAIR = ['web=80', 'web-canary=20'];

  test("a route takes its own namespace's callers, and keeps the canary's share", () => {
    const chart = consumer(mesh);
    const cache = new MeshService(chart, 'cache', { serviceName: 'cache', deployment: deployment(chart, 'cache') });
    const rules = [{ paths: [PathMatch.prefix('/static/')], backends: [cache.backend()] }];
    const route = new MeshRoute(chart, 'route', { service: web, rules });

    expect(findings(chart)).toEqual([]);
    expect(route.findObject(kind).toJson().metadata).toMatchObject({
      namespace: 'batch',
      labels: { 'cdk8s-mesh.dev/stepped': 'true' },
    });
    expect(call(chart, 'batch', '/static/a')).toEqual({ to: ['cache=100'] });
    expect(call(chart, 'batch')).toEqual({ to: PAIR });
    expect(call(chart, 'other', '/static/a')).toEqual({ to: PAIR, timeoutMillis: 5000 });
  });

  test("a policy writes a route into each source's namespace, and leaves other callers alone", () => {
    const chart = consumer(mesh);
    const policy = new PerSourcePolicy(chart, 'policy', forBatch);
    policy.addSource(Source.inNamespace('cron'));

    expect(findings(chart)).toEqual([]);
    expect(Testing.synth(chart).map((object) => `${object.kind} ${object.metadata.namespace}`)).toEqual([
      `${kind} batch`,
      `${kind} cron`,
    ]);
    for (const namespace of ['batch', 'cron']) {
      expect(call(chart, namespace)).toEqual({ to: PAIR, timeoutMillis: 1000 });
    }
    expect(call(chart, 'other')).toEqual({ to: PAIR, timeoutMillis: 5000 });
  });

  test('the routes and policies of one namespace share the object of the first route', () => {
    const chart = consumer(mesh);
    new PerSourcePolicy(chart, 'policy', forBatch);
    for (const [name, order] of Object.entries({ second: 2, first: 1 })) {
      const rules = [{ paths: [PathMatch.exact(`/${name}`)], rewritePath: '/', ...toWeb }];
      new MeshRoute(chart, name, { service: web, order, rules, metadata: { name } });
    }
    expect(names(chart)).toEqual([`${kind}/first`]);
    expect(call(chart, 'batch', '/second')).toEqual({ to: PAIR, timeoutMillis: 1000 });
  });

  test('a route may have hosts too', () => {
    const chart = consumer(mesh);
    const edge = { hosts: ['web.example.com'], gateways: ['ingress/public'], metadata: { name: 'edge' } };
    new MeshRoute(chart, 'edge', { ...edge, service: web, rules: [toWeb] });
    expect(names(chart).filter((name) => name.startsWith(kind))).toEqual([`${kind}/edge`, `${kind}/edge.mesh`]);
  });
});

test("Istio's route is private to its namespace, and can tell callers there apart by their labels", () => {
  const chart = consumer();
  const sources = [Source.withLabels({ tier: 'gold' }, { namespace: 'batch' })];
  new PerSourcePolicy(chart, 'policy', { ...forBatch, sources });
  const [{ spec }] = Testing.synth(chart);
  expect(spec).toMatchObject({ hosts: ['web.shop.svc.cluster.local'], exportTo: ['.'] });
  expect(spec.http.map((rule) => [rule.match[0].sourceLabels, rule.timeout])).toEqual([
    [{ tier: 'gold' }, '1s'],
    [undefined, undefined],
  ]);
});

test('a reference to a service of the same app means that service', () => {
  const { chart } = canary();
  new PerSourcePolicy(chart, 'policy', { ...forBatch, connectionPool: { maxRequests: 1 } });
  expect(findings(chart)).toEqual([]);
  expect(names(chart).filter((name) => name.startsWith('VirtualService'))).toEqual(['VirtualService/web']);
});

describe('the synth says why it cannot work', () => {
  test.each([
    [() => consumer(Mesh.smi()), /^unsupported-feature: .*which SMI v1alpha2 cannot do; define this in the app/],
    [() => consumer(Mesh.none()), /^unsupported-feature: .*which Mesh.none\(\) cannot do/],
    [() => consumer(Mesh.istio({ metrics: MeshMetrics.ISTIO_WAYPOINT })), /^unsupported-feature: .*a waypoint/],
    [() => consumer(Mesh.istio(), {}), /^namespace-required: .*none is stated/],
    [() => shop(), /^invalid-mesh-route: .*"shop" is its own/],
  ])('for a route (%#)', (chartOf, message) => {
    const chart = chartOf();
    new MeshRoute(chart, 'route', { service: web, rules: [toWeb] });
    expect(findings(chart)).toEqual([expect.stringMatching(message)]);
  });

  test.each([
    [{ connectionPool: { maxRequests: 1 } }, /^invalid-policy: .*only that app can set its connection pool/],
    [{ outlierDetection: {} }, /^invalid-policy: .*only that app can set/],
    [{ sources: [Source.withLabels({ tier: 'gold' })] }, /^namespace-required: .*none is stated/],
    [{ sources: [Source.inNamespace('shop')] }, /^invalid-mesh-route: .*"shop" is its own/],
    [{ port: 81 }, /^invalid-port: service "web" has no TCP port 81/],
  ])('for a policy (%#)', (props, message) => {
    const chart = consumer();
    new PerSourcePolicy(chart, 'policy', { ...forBatch, ...props });
    expect(findings(chart)).toEqual([expect.stringMatching(message)]);
  });

  test('for a rule whose sources are in another namespace', () => {
    const chart = consumer();
    new MeshRoute(chart, 'route', { service: web, rules: [{ sources: [Source.inNamespace('cron')], ...toWeb }] });
    expect(findings(chart)).toEqual([expect.stringMatching(/^invalid-source: .*callers in "cron".*"batch"/)]);
  });

  test("for traffic that would pass the owner's weights of versions by, until a rule takes it", () => {
    const chart = consumer();
    const service = ServiceReference.toMeshService('search', { namespace: 'shop', ports, versions: ['v1', 'v2'] });
    const rules = [{ cookies: { beta: 'yes' }, backends: [service.backend({ version: 'v2' })] }];
    const route = new MeshRoute(chart, 'route', { service, rules });
    expect(findings(chart)).toEqual([expect.stringMatching(/^invalid-backend: .*all of its versions alike/)]);
    route.addRule({ backends: [service.backend({ version: 'v1' })] });
    expect(findings(chart)).toEqual([]);
  });
});
