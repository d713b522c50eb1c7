import { type Chart, Duration, Testing } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { get, type IncomingMessage } from 'node:http';
import { addFrontDoor, FrontDoorChart } from '../../examples/front-door/chart';
import { MetricsPortChart } from '../../examples/metrics-port/chart';
import { ProtocolChart } from '../../examples/protocol/chart';
import {
  Backend,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  ServiceReference,
  Source,
  Strategy,
  ValueMatch,
} from '../../src';
import { call, type Envoy, hostOf, type KubernetesObject, type Scenario, type Target, waitFor } from '../cluster';
import { expectSplit } from './support/expect';
import type { CanaryRelease } from './support/release';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { CHECKS, SETTLE_DELAY } from './support/web';

const scenario = releaseSuite();
const PATIENCE = { seconds: 240 };
const image = (version: string) => ({ image: `workload:${version}` });

/** A release that stays at one weight. */
const holdAt = (weight: number) => ({
  checks: CHECKS,
  settleDelay: SETTLE_DELAY,
  strategy: Strategy.linear({ stepWeight: weight, maxWeight: weight, interval: Duration.hours(1) }),
});

async function apply(t: Scenario, objects: KubernetesObject[]): Promise<void> {
  const istio = objects.filter(({ apiVersion }) => apiVersion?.includes('istio.io'));
  expect((await Promise.all(istio.map((object) => t.cluster.istiod.objection(object)))).filter(Boolean)).toEqual([]);
  await t.kubectl.apply(objects);
}

const untilPhase = (t: Scenario, name: string, phase: string) =>
  waitFor(
    `${name} to be ${phase}`,
    async () => (await t.get<CanaryRelease>('CanaryRelease', name)).status?.phase === phase,
    PATIENCE,
  );

/** Until a proxy gives a canary its weight in every route, and each of the two Services has its own pods. */
function untilSplit(t: Scenario, proxy: Envoy, service: string, port: number, weight: number) {
  const [stable, canary] = [service, `${service}-canary`].map((name) => hostOf(name, t.namespace));
  return waitFor(
    `${weight}% for ${canary}`,
    async () => {
      const weights = await proxy.weights(canary);
      const [old, fresh] = await Promise.all(
        [stable, canary].map((host) => proxy.endpoints(`outbound|${port}||${host}`)),
      );
      return (
        weights.length > 0 &&
        weights.every((other) => other === weight) &&
        fresh.length > 0 &&
        !fresh.some((pod) => old.includes(pod))
      );
    },
    PATIENCE,
  );
}

/** At least 300 requests to each target. */
async function measure(t: Scenario, targets: Target[]) {
  const load = await t.load(targets, 25);
  await waitFor(
    'enough requests',
    () => targets.every(({ name }) => load.samples.where(({ target }) => target === name).count >= 300),
    PATIENCE,
  );
  return load.stop();
}

const throughout = (weight: number) => [{ weight, from: 0, until: Infinity }];

scenario(
  "front-door's services release at once through their own app's route and a second app's, and keep their own weights",
  async (t) => {
    const edge = `${t.namespace}-edge`;
    await t.addNamespace(edge);
    const [gateway, second, sidecar] = await Promise.all([t.gateway(), t.gateway({ namespace: edge }), t.sidecar()]);
    const own = (web: string, websites: string) =>
      Testing.synth(
        new FrontDoorChart(Testing.app(), 'front-door', {
          namespace: t.namespace,
          gateway: 'public',
          containers: { web: image(web), websites: image(websites) },
          services: { web: holdAt(20), websites: holdAt(60) },
        }),
      );
    const reference = (name: string) =>
      ServiceReference.toCanaryService(name, {
        namespace: t.namespace,
        ports: [MeshPort.http(80)],
        strategy: Strategy.linear(),
      });
    // The sidecar does not see the second app's namespace, so each proxy follows one route.
    await t.cluster.kubectl
      .in(edge)
      .apply(synth(edge, (chart) => addFrontDoor(chart, reference('web'), reference('websites'), 'public')));
    await apply(t, own('v1', 'v1'));
    await Promise.all(['web', 'websites'].map((name) => untilPhase(t, name, 'Stable')));

    const proxies = [gateway.envoy, second.envoy, sidecar.envoy];
    const at = (...paths: string[]) =>
      proxies.flatMap(({ identity: { address } }, i) =>
        paths.map(
          (path): Target => ({
            name: `${['own app', 'second app', 'sidecar'][i]} ${path}`,
            protocol: 'http',
            address,
            port: 80,
            host: 'www.example.com',
            path,
          }),
        ),
      );
    const [web, websites] = [at('/login', '/api/orders'), at('/holidays/', '/anything')];
    const steady = await t.load([...web, ...websites], 2);

    await apply(t, own('v2', 'v2'));
    await Promise.all(
      proxies.flatMap((proxy) => [untilSplit(t, proxy, 'web', 80, 20), untilSplit(t, proxy, 'websites', 80, 60)]),
    );
    const samples = await measure(t, [...web, ...websites]);
    expectSplit(samples, web, 'v2', throughout(20));
    expectSplit(samples, websites, 'v2', throughout(60));
    expect(
      samples.where(({ target, pod }) => pod?.split('-')[0] !== (/login|api/.test(target) ? 'web' : 'websites')).all,
    ).toEqual([]);

    // Only the Deployment is applied, so it is the controller that takes the one pair's weight back.
    await t.kubectl.apply(
      own('v1', 'v2').filter(({ kind, metadata }) => kind === 'Deployment' && metadata?.name === 'web'),
    );
    for (const proxy of proxies) {
      await waitFor(
        "web's canary to lose its traffic",
        async () => (await proxy.weights(hostOf('web-canary', t.namespace))).length === 0,
        PATIENCE,
      );
      expect(new Set(await proxy.weights(hostOf('websites-canary', t.namespace)))).toEqual(new Set([60]));
    }
    expect([...samples.failures(), ...(await steady.stop()).failures()]).toEqual([]);
  },
);

scenario("metrics-port's REST and gRPC paths of one host shift together, each to its own port", async (t) => {
  const gateway = await t.gateway({ name: 'public-gateway' });
  const manifests = (version: string) =>
    Testing.synth(
      new MetricsPortChart(Testing.app(), 'metrics-port', {
        namespace: t.namespace,
        container: image(version),
        service: holdAt(30),
      }),
    );
  await apply(t, manifests('v1'));
  await untilPhase(t, 'orders', 'Stable');
  const rest = gateway.target('orders.example.com', 'http', { path: '/rest/orders/7' });
  const grpc = gateway.target('orders.example.com', 'grpc', { path: '/orders.v1.Orders/List' });
  // The canary gets its weight once the service has series.
  await t.load([rest], 2);
  await apply(t, manifests('v2'));
  await Promise.all([9000, 9090].map((port) => untilSplit(t, gateway.envoy, 'orders', port, 30)));

  const samples = await measure(t, [rest, grpc]);
  expect(samples.failures()).toEqual([]);
  expectSplit(samples, [rest, grpc], 'v2', throughout(30));
  expect(new Set(samples.all.map(({ target, port, path }) => `${target} ${port} ${path}`))).toEqual(
    new Set([`${rest.name} 9090 /orders/7`, `${grpc.name} 9000 /orders.v1.Orders/List`]),
  );
});

const protocol = (t: Scenario, tlsEndsAt: 'gateway' | 'pod', gateway: string) =>
  Testing.synth(
    new ProtocolChart(Testing.app(), 'protocol', {
      namespace: t.namespace,
      tlsEndsAt,
      gateway,
      container: image('v1'),
    }),
  );

scenario("protocol's first team routes gRPC calls to the port", async (t) => {
  const gateway = await t.gateway();
  await apply(t, protocol(t, 'gateway', 'public'));
  const target = gateway.target('workflows.example.com', 'grpc', { path: '/admin.v1.Admin/List' });
  await t.reach(target, PATIENCE);
  expect(await call(target)).toMatchObject({ port: 8089, path: '/admin.v1.Admin/List' });
});

scenario("protocol's second team passes TLS through to the pod", async (t) => {
  const { address, labels } = (await t.gateway()).envoy.identity;
  const server = {
    bind: address,
    port: { number: 443, name: 'tls', protocol: 'TLS' },
    tls: { mode: 'PASSTHROUGH' },
    hosts: ['*'],
  };
  await t.cluster.api.create('Gateway', {
    metadata: { name: 'passthrough', namespace: t.namespace },
    spec: { selector: labels, servers: [server] },
  });
  await apply(t, protocol(t, 'pod', 'passthrough'));
  const target: Target = { name: 'passthrough', protocol: 'tls', address, port: 443, host: 'workflows.example.com' };
  await t.reach(target, PATIENCE);
  expect(await call(target)).toMatchObject({ port: 8089 });
  expect((await call({ ...target, host: 'other.example.com' })).error).toBeDefined();
});

function everyRule(chart: Chart): void {
  const ports = [
    { name: 'http', number: 8080 },
    { name: 'http-copies', number: 8090 },
  ];
  const deployment = new kplus.Deployment(chart, 'deployment', {
    replicas: 1,
    containers: [{ ...image('v1'), ports }],
  });
  const service = new MeshService(chart, 'web', { deployment, serviceName: 'web', timeout: Duration.seconds(2) });
  const backends = [service.backend()];
  const says = (body: string) => ({ directResponse: { status: 200, body } });
  const at = (path: string) => ({ paths: [PathMatch.prefix(path)] });
  new MeshRoute(chart, 'route', {
    service,
    rules: [
      { cookies: { 'a.b': '1+1', c: '2' }, ...says('cookies') },
      { ...at('/absent'), headers: { 'X-User': ValueMatch.absent() }, ...says('absent') },
      { headers: { 'x-flag': ValueMatch.present() }, ...says('present') },
      { query: { debug: ValueMatch.present(), v: ValueMatch.prefix('2') }, methods: ['GET'], ...says('query') },
      { paths: [PathMatch.grpc('a.B', 'C')], ...says('grpc') },
      { ...at('/caller'), sources: [Source.inNamespace('elsewhere')], ...says('stranger') },
      { ...at('/caller'), sources: [Source.inNamespace(chart.namespace ?? '')], ...says('neighbour') },
      { ...at('/old'), redirect: { host: 'new.example.com', path: '/new', status: 308 } },
      { ...at('/rest'), rewritePath: '/', responseHeaders: { set: { 'x-off': '50% %HOSTNAME%' } }, backends },
      { ...at('/v1/'), rewritePath: '/v2', cors: { allowOrigins: [ValueMatch.exact('https://a.test')] }, backends },
      { ...at('/fault'), fault: { abortStatus: 418 }, backends },
      { ...at('/external'), backends: [Backend.external('legacy.example.test', { port: 8081 })] },
      { ...at('/mirror'), mirrors: [{ backend: service.backend({ port: 8090 }) }], backends },
    ],
  });
}

scenario('matches and actions mean to Envoy what their props say', async (t) => {
  const sidecar = await t.sidecar();
  await apply(t, synth(t.namespace, everyRule));
  const target = sidecar.target({ service: 'web', protocol: 'http', port: 8080 });
  await t.reach({ ...target, path: '/' }, PATIENCE);
  const ask = (path: string, headers = {}) =>
    new Promise<IncomingMessage & { body: string }>((resolve, reject) => {
      get(
        { host: target.address, port: target.port, path, agent: false, headers: { host: target.host, ...headers } },
        (response) => {
          response.toArray().then((chunks) => resolve(Object.assign(response, { body: chunks.join('') })), reject);
        },
      ).on('error', reject);
    });
  const outcome = async (path: string, headers = {}) => {
    const { body, statusCode } = await ask(path, headers);
    return statusCode === 200 ? (/"path":"(.*?)"/.exec(body)?.[1] ?? body) : statusCode;
  };
  await waitFor('the rules', async () => (await outcome('/fault')) === 418);

  const cases: [string, object, string | number][] = [
    ['/', { cookie: 'c=2; x=y; a.b=1+1' }, 'cookies'],
    ['/', { cookie: 'a.b=1+1;c=2' }, 'cookies'],
    ['/', { cookie: 'aXb=11; c=2' }, '/'],
    ['/', { cookie: 'a.b=1+1; abc=2' }, '/'],
    ['/absent', {}, 'absent'],
    ['/absent', { 'x-user': 'u' }, '/absent'],
    ['/', { 'x-flag': 'on' }, 'present'],
    ['/?debug&v=21', {}, 'query'],
    ['/?v=21', {}, '/?v=21'],
    ['/a.B/C', {}, 'grpc'],
    ['/aXB/C', {}, '/aXB/C'],
    ['/caller', {}, 'neighbour'],
    ['/rest/a', {}, '/a'],
    ['/rest', {}, '/'],
    ['/v1/a', {}, '/v2/a'],
    ['/mirror', {}, '/mirror'],
    ['/rest/slow', { 'x-delay-ms': '10000' }, 504],
  ];
  expect(
    await Promise.all(cases.map(async ([path, headers]) => [path, headers, await outcome(path, headers)])),
  ).toEqual(cases);
  expect(await ask('/old/page')).toMatchObject({
    statusCode: 308,
    headers: { location: 'http://new.example.com/new' },
  });
  expect((await ask('/rest')).headers['x-off']).toBe('50% %HOSTNAME%');
  expect((await ask('/v1/a', { origin: 'https://a.test' })).headers['access-control-allow-origin']).toBe(
    'https://a.test',
  );
  await waitFor('a copy to be answered', async () => {
    await ask('/mirror');
    const { stats } = await sidecar.envoy.admin<{ stats: { value?: number }[] }>(
      '/stats?format=json&filter=8090.*upstream_rq_200',
    );
    return stats.some(({ value }) => value);
  });
  // No name resolves here, so the external host is followed only as far as its cluster.
  expect(JSON.stringify(await sidecar.envoy.configDump('dynamic_active_clusters'))).toContain(
    'outbound|8081||legacy.example.test',
  );
});
