import { Chart, Duration, Testing } from 'cdk8s';
import {
  Mesh,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  PerSourcePolicy,
  Source,
  TraceOutcome,
  Tracer,
} from '../../src';
import { canary } from '../constructs/support/fixtures';

function shop() {
  const { chart, service } = canary({ ports: [MeshPort.http(80, { targetPort: 8080 })] });
  new MeshRoute(chart, 'edge', {
    hosts: ['api.example.com'],
    gateways: ['ingress/public'],
    rules: [{ paths: [PathMatch.prefix('/rest/')], rewritePath: '/', backends: [service.backend()] }],
  });
  new PerSourcePolicy(chart, 'batch', {
    service,
    sources: [Source.inNamespace('batch')],
    timeout: Duration.seconds(1),
    connectionPool: { maxConnections: 5 },
  });
  return Tracer.of(chart);
}

test('a request through a gateway is rewritten, and split in mid-release', () => {
  const trace = shop().trace({
    gateway: 'ingress/public',
    host: 'api.example.com',
    path: '/rest/orders?page=2',
    canaryWeights: { web: 20 },
  });
  expect(trace).toMatchObject({ outcome: TraceOutcome.FORWARD, path: '/orders?page=2' });
  expect(trace.rule?.field).toMatch(/^spec\.http\[\d]$/);
  expect(trace.destinations.map(({ host, weight }) => [host, weight])).toEqual([
    ['web.shop.svc.cluster.local', 80],
    ['web-canary.shop.svc.cluster.local', 20],
  ]);
});

test('only the chosen caller gets its policy', () => {
  const [batch, other] = ['batch', 'other'].map((namespace) => shop().trace({ host: 'web.shop', namespace }));
  expect([batch.timeoutMillis, batch.destinations[0].trafficPolicy]).toEqual([
    1000,
    { connectionPool: { tcp: { maxConnections: 5 } } },
  ]);
  expect([other.timeoutMillis, other.destinations[0].trafficPolicy]).toEqual([undefined, {}]);
});

test('an app that does not synthesize is not traced', () => {
  expect(() => Tracer.of(canary({ hosts: ['not a host'] }).chart)).toThrow(/does not synthesize:\n.*invalid-host/);
});

describe('in a cluster with a domain of its own', () => {
  const mesh = Mesh.istio({ clusterDomain: 'corp.example' });
  const ports = [MeshPort.http(80, { targetPort: 8080 })];

  test("a short name reaches the service's route", () => {
    const tracer = Tracer.of(canary({ mesh, ports }).chart);
    const trace = tracer.trace({ host: 'web', namespace: 'shop', canaryWeights: { web: 20 } });
    expect(trace.destinations.map(({ host, weight }) => [host, weight])).toEqual([
      ['web.shop.svc.corp.example', 80],
      ['web-canary.shop.svc.corp.example', 20],
    ]);
    expect(tracer.trace({ host: 'web.shop.svc.cluster.local' }).outcome).toBe(TraceOutcome.PASSTHROUGH);
  });

  test('a service without a route gets its policy', () => {
    const chart = new Chart(Testing.app(), 'shop', { namespace: 'shop' });
    new MeshService(chart, 'web', {
      serviceName: 'web',
      mesh,
      ports,
      selector: { app: 'web' },
      connectionPool: { maxConnections: 5 },
    });
    expect(Tracer.of(chart).trace({ host: 'web.shop' }).destinations).toMatchObject([
      { host: 'web.shop.svc.corp.example', trafficPolicy: { connectionPool: { tcp: { maxConnections: 5 } } } },
    ]);
  });
});
