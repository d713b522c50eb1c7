import { Duration, Testing } from 'cdk8s';
import { PerSourceChart } from '../../examples/per-source/chart';
import { type CanaryService, PerSourcePolicy, Source } from '../../src';
import { call, hostOf, Samples, type Scenario, type ServicePort, type Sidecar, waitFor } from '../cluster';
import { expectSplit } from './support/expect';
import { Release } from './support/release';
import { joinSecondCluster } from './support/second-cluster';
import { releaseSuite } from './support/suite';
import { ENDLESS, HTTP, web } from './support/web';

const scenario = releaseSuite({ slowIstiod: false });

const REVIEWS: ServicePort = { service: 'reviews', protocol: 'http', port: 9080 };

const applyExample = (t: Scenario, service = {}) =>
  t.kubectl.apply(
    Testing.synth(
      new PerSourceChart(Testing.app(), 'per-source', {
        namespace: t.namespace,
        image: (version) => `workload:${version}`,
        service,
      }),
    ),
  );

async function inTurn(count: number, caller: Sidecar, port: ServicePort, headers = {}): Promise<Samples> {
  const samples = [];
  for (let i = 0; i < count; i++) samples.push(await call(caller.target(port, { headers })));
  return new Samples(samples);
}

const atOnce = async (count: number, caller: Sidecar, port: ServicePort, headers = {}) =>
  new Samples(await Promise.all(Array.from({ length: count }, () => call(caller.target(port, { headers })))));

/** The clusters in which a proxy has ejected a pod. */
async function ejections({ envoy }: Sidecar): Promise<string[]> {
  const { cluster_statuses: clusters } = await envoy.admin<any>('/clusters?format=json');
  return clusters
    .filter(({ host_statuses: hosts = [] }) => hosts.some((host) => host.health_status.failed_outlier_check))
    .map(({ name }) => name);
}

scenario(
  'both callers get 75/15/10 across two clusters, one gets the timeout and the ejection, and others get neither',
  async (t) => {
    // Upstream Envoy has no mutual TLS.
    await Promise.all([
      applyExample(t, { tlsMode: undefined }),
      joinSecondCluster(t, 'reviews', 9080, { version: 'v3' }),
    ]);
    const [plain, strict, other] = await Promise.all(
      [
        ['plain', 'default'],
        ['strict', 'istio-system'],
        ['other', t.namespace],
      ].map(([name, namespace]) => t.sidecar({ name, namespace })),
    );
    for (const caller of [plain, strict, other]) {
      await waitFor('every version to answer', async () => (await inTurn(30, caller, REVIEWS)).versions().length === 3);
    }

    const load = await t.load(
      [plain, strict, other].map((caller) => caller.target(REVIEWS)),
      100,
    );
    await waitFor('enough requests', () => load.samples.count > 3000);
    const samples = await load.stop();
    expect(samples.failures()).toEqual([]);
    for (const [version, weight] of Object.entries({ v3: 75, v1: 15, v2: 10 })) {
      expectSplit(samples, load.targets.slice(0, 2), version, [{ weight, from: 0, until: Infinity }]);
    }
    // Everyone else is balanced over the five pods, of which one is v3.
    expectSplit(samples, load.targets.slice(2), 'v3', [{ weight: 20, from: 0, until: Infinity }]);

    const slow = await Promise.all(
      [plain, strict, other].map((caller) => call(caller.target(REVIEWS, { headers: { 'x-delay-ms': '2000' } }))),
    );
    expect(slow.map(({ error }) => error)).toEqual([undefined, expect.stringContaining('HTTP 504'), undefined]);

    await Promise.all([plain, strict, other].map((caller) => inTurn(80, caller, REVIEWS, { 'x-status': '500' })));
    expect(await ejections(strict)).toContain(
      `outbound|9080|v3--in-cluster2--from-istio-system|${hostOf('reviews', t.namespace)}`,
    );
    expect([await ejections(plain), await ejections(other)]).toEqual([[], []]);
  },
);

scenario("istiod gives every subset ISTIO_MUTUAL, also one that has a caller's own policy", async (t) => {
  // It comes first, because an Envoy that starts with these subsets never becomes ready.
  const { envoy } = await t.sidecar({ name: 'mutual', namespace: 'istio-system' });
  await applyExample(t);
  const clusters = await waitFor('the subsets', async () => {
    // They never become active, because this Envoy cannot fetch the certificates.
    const all = await t.cluster.istiod.clustersFor(envoy.identity);
    const own = all.filter(({ name }) => name.endsWith(`|${hostOf('reviews', t.namespace)}`));
    return own.length === 8 && own;
  });
  const certificates = clusters.map(
    ({ transportSocket }) => transportSocket?.typedConfig.commonTlsContext.tlsCertificateSdsSecretConfigs[0].name,
  );
  expect(certificates).toEqual(Array(8).fill('default'));
});

for (const phase of ['at rest', 'in mid-release']) {
  scenario(`${phase}, only the chosen caller gets the pool limit, the timeout and the ejection`, async (t) => {
    const release = await Release.install(
      t,
      web({
        strategy: ENDLESS,
        checks: [],
        connectionPool: { maxConnections: 1000 },
        extend: (chart) =>
          new PerSourcePolicy(chart, 'batch', {
            service: chart.node.findChild('web') as CanaryService,
            sources: [Source.withLabels({ app: 'batch' })],
            timeout: Duration.seconds(3),
            connectionPool: { maxRequests: 2 },
            outlierDetection: { consecutiveErrors: 3, baseEjectionTime: Duration.minutes(10) },
          }),
      }),
    );
    const [batch, other] = [await t.sidecar({ name: 'batch', labels: { app: 'batch' } }), release.callers.sidecar];
    const versions = phase === 'at rest' ? ['v1'] : ['v1', 'v2'];
    if (versions.includes('v2')) await release.apply('v2');
    for (const caller of [batch, other]) {
      await waitFor(
        'every version to answer',
        async () => (await inTurn(20, caller, HTTP)).versions().length === versions.length,
      );
    }

    const [limited, free] = await Promise.all(
      [batch, other].map((caller) => atOnce(40, caller, HTTP, { 'x-delay-ms': '1500' })),
    );
    expect(free.failures()).toEqual([]);
    // The stable and the canary cluster each have a pool of their own.
    expect(limited.where(({ error }) => !error).count).toBe(2 * versions.length);

    const slow = await Promise.all(
      [batch, other].map((caller) => call(caller.target(HTTP, { headers: { 'x-delay-ms': '4000' } }))),
    );
    expect(slow.map(({ error }) => error)).toEqual([expect.stringContaining('HTTP 504'), undefined]);

    await Promise.all([batch, other].map((caller) => inTurn(100, caller, HTTP, { 'x-status': '500' })));
    expect(await ejections(batch)).toHaveLength(versions.length);
    expect(await ejections(other)).toEqual([]);
  });
}
