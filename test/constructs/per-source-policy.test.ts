import { ApiObject, Duration } from 'cdk8s';
import { Findings, MeshPort, MeshService, PerSourcePolicy, Source, TlsMode } from '../../src';
import { canary, deployment, find, findings, shop, split } from './support/fixtures';

const seconds = Duration.seconds;
const batch = Source.inNamespace('batch');

function governed(policies: Record<string, any>, serviceProps = {}, ports?: any[]) {
  const app = canary(serviceProps, ports);
  for (const [id, props] of Object.entries(policies)) {
    new PerSourcePolicy(app.chart, id, { service: app.service, ...props });
  }
  return app.chart;
}

/** Each rule as its callers and its timeout. */
const rules = (chart, name = 'web') =>
  find(chart, 'VirtualService', name).spec.http.map(({ match = [{}], timeout }) =>
    [match[0].sourceNamespace, ...Object.values(match[0].sourceLabels ?? {}), timeout].filter(Boolean).join(' '),
  );
const subsets = (chart, name = 'web') => find(chart, 'DestinationRule', name).spec.subsets;

function reviews(props = {}) {
  const chart = shop();
  const versions = ['v1', 'v2'].map((name) => ({ name, labels: { version: name } }));
  const service = new MeshService(chart, 'reviews', {
    serviceName: 'reviews',
    selector: { app: 'reviews' },
    ports: [MeshPort.http(80)],
    versions,
    ...props,
  });
  const shift = (v1: number) => [
    service.backend({ version: 'v1', weight: v1 }),
    service.backend({ version: 'v2', weight: 100 - v1 }),
  ];
  return { chart, service, shift };
}

test("a caller's rule comes first, and holds the canary pair in a subset that both Services have", () => {
  const chart = governed({ batch: { sources: [batch], timeout: seconds(1), connectionPool: { maxRequests: 5 } } });
  expect(rules(chart)).toEqual(['batch 1s', '']);
  expect(find(chart, 'VirtualService').spec.http.map(split)).toEqual([
    ['web/from-batch:8080=100', 'web-canary/from-batch:8080=0'],
    ['web:8080=100', 'web-canary:8080=0'],
  ]);
  expect(subsets(chart, 'web-canary')).toEqual(subsets(chart));
  expect(find(chart, 'DestinationRule').spec.trafficPolicy).toBeUndefined();
});

test("it applies on the service's further hosts too", () => {
  const chart = governed(
    { batch: { sources: [batch], timeout: seconds(1) } },
    { hosts: ['web.example.com'], gateways: ['edge/public'] },
  );
  expect(rules(chart, 'web.hosts')).toEqual(['batch 1s', '']);
});

test('a block that it touches keeps the other fields of the base policy', () => {
  const base = { connectionPool: { maxConnections: 100, maxRequests: 50 }, tlsMode: TlsMode.ISTIO_MUTUAL };
  const chart = governed({ batch: { sources: [batch], connectionPool: { maxRequests: 5 } } }, base);
  expect(subsets(chart)[0].trafficPolicy).toEqual({
    connectionPool: { tcp: { maxConnections: 100 }, http: { http2MaxRequests: 5 } },
  });
});

test('outlier detection can eject a pod however few there are', () => {
  const chart = governed({ batch: { sources: [batch], outlierDetection: {} } });
  expect(subsets(chart)[0].trafficPolicy).toEqual({ outlierDetection: { maxEjectionPercent: 100 } });
});

test('the more specific caller wins, whatever the order, and inherits what it does not set', () => {
  const chart = governed({
    all: { sources: [batch], timeout: seconds(1), connectionPool: { maxConnections: 3, maxRequests: 4 } },
    one: {
      sources: [Source.withLabels({ app: 'report' }, { namespace: 'batch' })],
      timeout: seconds(9),
      connectionPool: { maxRequests: 8 },
    },
  });
  expect(rules(chart)).toEqual(['batch report 9s', 'batch 1s', '']);
  expect(subsets(chart)[0].trafficPolicy.connectionPool).toEqual({
    tcp: { maxConnections: 3 },
    http: { http2MaxRequests: 8 },
  });
});

describe('callers that overlap', () => {
  const policies = (more = {}) => ({
    a: { sources: [batch], timeout: seconds(1) },
    b: { sources: [Source.withLabels({ tier: 'gold' })], timeout: seconds(2) },
    ...more,
  });

  test('get an error that names both policies if their settings conflict', () => {
    expect(Findings.of(governed(policies())).list()).toMatchObject([
      {
        id: 'conflicting-policies',
        place: 'shop/b',
        message: expect.stringMatching(/"shop\/a".*"batch".*gold.*timeout/),
      },
    ]);
  });

  test('are settled by a policy for exactly the overlap', () => {
    const both = { sources: [Source.withLabels({ tier: 'gold' }, { namespace: 'batch' })], timeout: seconds(3) };
    expect(rules(governed(policies({ both })))).toEqual(['batch gold 3s', 'batch 1s', 'gold 2s', '']);
  });

  test('get both settings if those do not conflict', () => {
    const chart = governed(
      policies({ b: { sources: [Source.withLabels({ tier: 'gold' })], retries: { attempts: 5 } } }),
    );
    expect(find(chart, 'VirtualService').spec.http[0]).toMatchObject({ timeout: '1s', retries: { attempts: 5 } });
  });

  test('in too many ways are refused, not multiplied out', () => {
    const many = Array.from({ length: 30 }, (_, i) => [
      `p${i}`,
      { sources: [Source.withLabels({ [`key${i}`]: 'x' })], timeout: seconds(1) },
    ]);
    expect(findings(governed(Object.fromEntries(many)))).toEqual([
      expect.stringContaining('overlap in more than 256 ways'),
    ]);
  });
});

describe('a workload as the source', () => {
  test('is matched by its namespace and selector, and overlaps with no other workload', () => {
    const { chart, service } = canary();
    const callers = [deployment(chart, 'cart'), deployment(chart, 'mail', [], {}, { component: 'mail' })];
    callers.forEach(
      (caller, i) =>
        new PerSourcePolicy(chart, `p${i}`, { service, sources: [Source.workload(caller)], timeout: seconds(i + 1) }),
    );
    expect(rules(chart)).toEqual(['shop cart 1s', 'shop mail 2s', '']);
  });

  test("may be a CronJob, which is matched by its pods' labels", () => {
    const { chart, service } = canary();
    const template = { metadata: { labels: { job: 'nightly' } } };
    const job = new ApiObject(chart, 'job', {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      spec: { jobTemplate: { spec: { template } } },
    });
    new PerSourcePolicy(chart, 'p', { service, timeout: seconds(1) }).addSource(Source.workload(job));
    expect(rules(chart)).toEqual(['shop nightly 1s', '']);
  });

  test('must be exactly one', () => {
    expect(() => Source.workload(shop())).toThrow('[shop] invalid-source: it holds 0 workloads');
  });
});

test('a policy for one port wins there over one for all, and TCP takes the pool but no timeout', () => {
  const ports = [
    { name: 'http', containerPort: 80 },
    { name: 'grpc', containerPort: 90 },
    { name: 'tcp', containerPort: 70 },
  ];
  const chart = governed(
    {
      all: { sources: [batch], timeout: seconds(1), connectionPool: { maxConnections: 3 } },
      grpc: { sources: [batch], port: 90, timeout: seconds(5) },
    },
    {},
    ports,
  );
  expect(rules(chart)).toEqual(['batch 1s', '', 'batch 5s', '']);
  expect(find(chart, 'VirtualService').spec.tcp.map(split)[0]).toEqual([
    'web/from-batch:70=100',
    'web-canary/from-batch:70=0',
  ]);
});

describe('a shift', () => {
  test("takes the place of the service's own weights for its callers only", () => {
    const { chart, service, shift } = reviews({
      versions: [
        { name: 'v1', labels: { version: 'v1' }, weight: 50 },
        { name: 'v2', labels: { version: 'v2' }, weight: 50 },
      ],
    });
    new PerSourcePolicy(chart, 'p', { service, sources: [batch], shift: shift(90) });
    expect(find(chart, 'VirtualService', 'reviews').spec.http.map(split)).toEqual([
      ['reviews/v1:80=90', 'reviews/v2:80=10'],
      ['reviews/v1:80=50', 'reviews/v2:80=50'],
    ]);
  });

  test("to another service holds that service's canary pair and its policy", () => {
    const { chart, service } = reviews();
    const { service: web } = canary({}, undefined, chart);
    new PerSourcePolicy(chart, 'p', {
      service,
      sources: [batch],
      shift: [service.backend({ weight: 75 }), web.backend({ weight: 25 })],
    });
    new PerSourcePolicy(chart, 'q', { service: web, sources: [batch], connectionPool: { maxRequests: 1 } });
    expect(split(find(chart, 'VirtualService', 'reviews').spec.http[0])).toEqual([
      'reviews:80=7500',
      'web/from-batch:8080=2500',
      'web-canary/from-batch:8080=0',
    ]);
  });

  test('that collides with another gets an error that names both', () => {
    const { chart, service, shift } = reviews();
    for (const v1 of [10, 20]) new PerSourcePolicy(chart, `p${v1}`, { service, sources: [batch], shift: shift(v1) });
    expect(Findings.of(chart).list()).toMatchObject([
      { id: 'colliding-shifts', place: 'shop/p20', message: expect.stringContaining('shop/p10') },
    ]);
  });
});

test.each([
  ['no source', () => ({ sources: [] }), 'invalid-policy'],
  ['no setting', () => ({ timeout: undefined }), 'invalid-policy'],
  ['an unknown port', () => ({ port: 81 }), 'invalid-port'],
  ['a source without labels', () => ({ sources: [Source.withLabels({})] }), 'invalid-source'],
  ['a wildcard label', () => ({ sources: [Source.withLabels({ app: '*' })] }), 'invalid-source'],
  ['a bad namespace', () => ({ sources: [Source.inNamespace('A b')] }), 'invalid-source'],
  ['an unknown version', (service) => ({ shift: [service.backend({ version: 'v9' })] }), 'invalid-backend'],
  [
    'weights that miss 100',
    (service) => ({ shift: [service.backend({ weight: 60 }), service.backend({ weight: 60 })] }),
    'invalid-backend',
  ],
  [
    'a missing weight',
    (service) => ({ shift: [service.backend({ weight: 100 }), service.backend()] }),
    'invalid-backend',
  ],
])('%s is an error of the policy', (_what, props, id) => {
  const { chart, service } = reviews();
  new PerSourcePolicy(chart, 'p', { service, sources: [batch], timeout: seconds(1), ...props(service) });
  expect(Findings.of(chart).list()).toContainEqual(expect.objectContaining({ id, place: 'shop/p', severity: 'error' }));
});
