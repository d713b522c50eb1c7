// Every pod has an injected sidecar, and the whole mesh requires mutual TLS. The controller's namespace has injection
// and is `restricted`, and the Prometheus that it asks is in the mesh too.
import { Duration, Testing } from 'cdk8s';
import { Probe } from 'cdk8s-plus-27';
import { PerSourceChart } from '../../../examples/per-source/chart';
import {
  CanaryController,
  type CanaryControllerProps,
  type CanaryService,
  Hook,
  type MeshService,
  PerSourcePolicy,
  Source,
  Strategy,
  TlsMode,
} from '../../../src';
import { Credentials } from '../../../src/controller/outbound/credentials';
import { Outbound } from '../../../src/controller/outbound/outbound';
import {
  call,
  hostOf,
  pathOf,
  Samples,
  type Target,
  type V1Deployment,
  type V1Pod,
  type V1Service,
  waitFor,
} from '../../cluster';
import { CONTROLLER_NAMESPACE, installController, leaderPod } from '../support/controller';
import { Deployer, PATIENCE } from '../support/deployer';
import { metricsPort } from '../support/examples';
import { expectSplit } from '../support/expect';
import { Release } from '../support/release';
import { joinSecondCluster } from '../support/second-cluster';
import { releaseSuite } from '../support/suite';
import { synth } from '../support/synth';
import { ENDLESS, HTTP, SETTLE_DELAY, web } from '../support/web';
import { twoSteps } from '../verdicts/judged';
import { allowOnly, MONITORING, seriesIn, startLoadTester, startMeshedPrometheus } from './mutual-tls/pods';
import { Shop } from './mutual-tls/shop';

const CONTROLLER_IDENTITY = `cluster.local/ns/${CONTROLLER_NAMESPACE}/sa/controller`;
// Beside 260 ms, only a request of over a second is slow, so a busy machine cannot make a good canary look bad.
const [V1, V2] = ['v1-260ms', 'v2-260ms'];
/** What Envoy answers when the server's sidecar has hung up on it. */
const REFUSED = /^HTTP 503 upstream connect error .* connection termination/;

let prometheusUrl: string;

const scenario = releaseSuite({
  mutualTls: true,
  async setUp(cluster) {
    prometheusUrl = await startMeshedPrometheus(cluster);
    await installController(cluster, undefined, { prometheusUrl, metadata: { name: 'controller' } });
  },
});

async function inTurn(count: number, target: Target): Promise<Samples> {
  const samples = [];
  for (let i = 0; i < count; i++) samples.push(await call(target));
  return new Samples(samples);
}

const errorsOf = ({ all }: Samples) => [...new Set(all.map(({ error }) => error))];

scenario(
  'metrics-port is promoted through its hooks with no failed request, and both revisions are scraped',
  async (t) => {
    const testers = `${t.namespace}-testers`;
    const options = { strategy: twoSteps(), settleDelay: SETTLE_DELAY };
    const container = { readiness: Probe.fromHttpGet('/ready', { port: 9090 }) };
    const [release, tester, monitoring] = await Promise.all([
      Release.prepare(t, metricsPort(options, container)),
      startLoadTester(t, testers, CONTROLLER_IDENTITY),
      t.sidecar({ name: 'scraper', namespace: MONITORING }),
    ]);
    await release.apply(V1);
    await release.untilStable(V1);
    const scrapeOf = (service: string) =>
      monitoring.target({ service, protocol: 'http', port: 3001 }, { path: '/metrics' });
    const scraping = await t.load([scrapeOf('orders'), scrapeOf('orders-canary')], 1);
    const load = await release.load();

    const { spec } = await t.get<V1Service>('Service', 'orders-canary');
    const metadata = { url: `http://${spec?.clusterIP}:9090/` };
    const hooks = [
      Hook.preRollout('smoke', `${tester}/smoke`, { metadata }),
      Hook.rollout('load', `${tester}/load`, { metadata }),
    ];
    await release.apply(V2, metricsPort({ ...options, hooks }, container));
    await release.untilStable(V2);

    const scrapes = await scraping.stop();
    const { samples, afterwards } = await release.finish(load);
    expect([samples.failures(), scrapes.failures()]).toEqual([[], []]);
    expect(release.weights()).toEqual([0, 30, 60, 100, 0]);
    expect(afterwards.versions()).toEqual([V2]);

    const tested = t.cluster.node.logs(testers).filter((line) => line.includes(`{"version":"${V2}"`));
    expect(new Set(tested.map((line) => line.split(' ')[0]))).toEqual(new Set(['/smoke', '/load']));

    const beforeSwitch = scrapes.endedBy(release.switchedAt());
    expect(beforeSwitch.to('orders:3001').versions()).toEqual([V1]);
    expect(beforeSwitch.to('orders-canary:3001').versions()).toEqual([V1, V2]);
    const atSwitch = `{namespace="${t.namespace}"} @ ${release.switchedAt() / 1000}`;
    const scraped = await seriesIn(monitoring, `count by (job, version) (workload_info${atSwitch})`);
    expect(new Set(scraped)).toEqual(new Set([V1, V2].map((version) => ({ job: 'mutual', version }))));
    // The job without a certificate has found the same pods, and has been refused by all.
    expect(await seriesIn(monitoring, `max by (job) (up${atSwitch}) == 0`)).toEqual([{ job: 'plain' }]);
  },
);

scenario('the default checks roll a bad revision back, and only its own answers fail', async (t) => {
  const release = await Release.install(t, web({ replicas: 1, opaque: true, checks: undefined, strategy: twoSteps() }));
  const load = await release.load({ rate: 5 });

  await release.apply('v2-http-errors');
  const status = await release.untilPhase('RolledBack');

  const { samples, afterwards } = await release.finish(load);
  expect(status).toMatchObject({ reason: 'CheckFailed', message: expect.stringContaining('HTTP 500') });
  expect(errorsOf(samples.where(({ error }) => Boolean(error)))).toEqual(['HTTP 500']);
  expect(samples.where(({ version }) => version !== 'v2-http-errors').failures()).toEqual([]);
  expect(afterwards.versions()).toEqual(['v1']);
});

scenario('with lanes, a front end and a back end change their API and no request fails', async (t) => {
  const shop = await Shop.install(t, { lanes: true });

  await shop.apply('v2');

  expect(await shop.untilEnded()).toEqual(['Promoted', 'Promoted']);
  const samples = await shop.load.stop();
  expect(shop.crossings()).toEqual([]);
  expect(samples.failures()).toEqual([]);
  expect(samples.versions()).toEqual(['v1', 'v2']);
  expect(shop.timerCalls()).toEqual(['v1 got 200', 'v2 got 200']);
});

scenario('a caller without a certificate is refused, and its error names the cause', async (t) => {
  const outbound = new Outbound(new Credentials([], ''));
  await expect(
    outbound.post({ namespace: t.namespace, url: prometheusUrl }, {}, { timeoutSeconds: 30 }),
  ).rejects.toThrow(/reset .* requires mutual TLS .* no certificate from Istio; see istioCertificate/);
});

scenario(
  "the controller's pod gets the agent in any namespace, and `restricted` would refuse a whole sidecar",
  async (t) => {
    const admit = (namespace: string, props: CanaryControllerProps) => {
      const objects = synth(namespace, (chart) => new CanaryController(chart, 'controller', props));
      const { metadata, spec } = (objects.find(({ kind }) => kind === 'Deployment') as V1Deployment).spec!.template;
      const pod = {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...metadata, name: 'trial' },
        spec: { ...spec, serviceAccountName: 'default' },
      };
      return t.cluster.api.post<V1Pod>(`${pathOf('Pod', namespace)}?dryRun=All`, pod);
    };
    for (const namespace of [CONTROLLER_NAMESPACE, 'default']) {
      const { spec } = await admit(namespace, {});
      expect(spec?.initContainers).toBeUndefined();
      expect(spec?.containers.map(({ name }) => name)).toEqual(['controller', 'istio-proxy']);
      // By this variable Istio CNI knows to leave the pod alone.
      expect(spec?.containers[1].env).toContainEqual({ name: 'DISABLE_ENVOY', value: 'true' });
    }
    await expect(admit(CONTROLLER_NAMESPACE, { istioCertificate: false })).rejects.toThrow(/PodSecurity.*istio-init/);
  },
);

scenario("per-source shifts 75/15/10 over mutual TLS, and one caller's own TLS mode affects no other", async (t) => {
  const chart = new PerSourceChart(Testing.app(), 'per-source', {
    namespace: t.namespace,
    image: (version) => `workload:${version}`,
  });
  new PerSourcePolicy(chart, 'legacy', {
    service: chart.node.findChild('reviews') as MeshService,
    sources: [Source.withLabels({ app: 'legacy' })],
    tlsMode: TlsMode.DISABLE,
  });
  await Promise.all([t.kubectl.apply(Testing.synth(chart)), joinSecondCluster(t, 'reviews', 9080, { version: 'v3' })]);
  await t.kubectl.run('rollout', 'status', 'deployment', '--timeout=240s');
  const callers = [
    { name: 'shifted', namespace: 'default' },
    { name: 'other' },
    { name: 'legacy', labels: { app: 'legacy' } },
  ];
  const [shifted, other, legacy] = await Promise.all(
    callers.map(async (caller) =>
      (await t.sidecar(caller)).target({ service: 'reviews', protocol: 'http', port: 9080 }),
    ),
  );
  for (const target of [shifted, other]) {
    await waitFor('every pod to answer', async () => (await inTurn(100, target)).pods().length === 5, PATIENCE);
  }

  const load = await t.load([shifted, other], 40);
  expect(errorsOf(await inTurn(20, legacy))).toEqual([expect.stringMatching(REFUSED)]);
  await waitFor('enough requests', () => load.samples.count > 800);
  const samples = await load.stop();
  expect(samples.failures()).toEqual([]);
  for (const [version, weight] of Object.entries({ v3: 75, v1: 15, v2: 10 })) {
    expectSplit(samples, [shifted], version, [{ weight, from: 0, until: Infinity }]);
  }
});

scenario("in mid-release, a caller's TLS mode and the pods' AuthorizationPolicy hold on both revisions", async (t) => {
  const app = web({
    replicas: 1,
    strategy: ENDLESS,
    checks: [],
    tlsMode: TlsMode.DISABLE,
    extend: (chart) =>
      new PerSourcePolicy(chart, 'secure', {
        service: chart.node.findChild('web') as CanaryService,
        sources: [Source.withLabels({ app: 'secure' })],
        tlsMode: TlsMode.ISTIO_MUTUAL,
      }),
  });
  const release = new Deployer(t, app);
  await release.apply('v1');
  await release.untilStable('v1');
  const { spec } = await t.get<V1Deployment>('Deployment', 'web');
  await t.kubectl.apply([allowOnly({ namespaces: [t.namespace] }, spec?.selector.matchLabels)]);
  await release.apply('v2');
  const callers = [
    { name: 'secure', labels: { app: 'secure' } },
    { name: 'stranger', labels: { app: 'secure' }, namespace: 'default' },
    { name: 'other' },
  ];
  const [secure, stranger, other] = await Promise.all(callers.map((caller) => t.sidecar(caller)));

  const bothAnswer = async () => (await inTurn(20, secure.target(HTTP))).versions().length === 2;
  await waitFor('both revisions to answer', bothAnswer, PATIENCE);
  for (const { envoy } of [stranger, other]) {
    await waitFor('the split', async () => (await envoy.weights(hostOf('web-canary', t.namespace))).includes(30));
  }
  // At a weight of 30, sixty requests all miss the canary less than once in a billion runs.
  const [allowed, denied, refused] = await Promise.all(
    [secure, stranger, other].map((caller) => inTurn(60, caller.target(HTTP))),
  );
  expect([allowed.failures(), allowed.versions()]).toEqual([[], ['v1', 'v2']]);
  expect(errorsOf(denied)).toEqual(['HTTP 403 RBAC: access denied']);
  expect(errorsOf(refused)).toEqual([expect.stringMatching(REFUSED)]);
});

scenario("the old pods' sidecars keep their way to the app after the stable Service has left them", async (t) => {
  const strategy = Strategy.linear({
    stepWeight: 30,
    maxWeight: 30,
    interval: Duration.seconds(1),
    bakeTime: Duration.hours(1),
  });
  const release = new Deployer(t, web({ replicas: 1, strategy, checks: [] }));
  const [{ envoy }] = await Promise.all([t.sidecar(), release.apply('v1')]);
  await release.untilStable('v1');
  await release.apply('v2');
  await release.untilReason('Baking');
  const [[old], [current]] = await Promise.all([t.pods('v1'), t.pods('v2')]);
  await waitFor('the caller to learn of the switch', async () => {
    const endpoints = await envoy.endpoints(`outbound|${HTTP.port}||${hostOf('web', t.namespace)}`);
    return endpoints.join() === `${current.status?.podIP}:8080`;
  });
  const reachesApp = async () => {
    const clusters = await t.cluster.istiod.clustersFor({ name: old.metadata!.name!, namespace: t.namespace });
    return clusters.some(({ name }) => name === 'inbound|8080||');
  };
  expect(await reachesApp()).toBe(true);

  // The control: once no Service selects the pod, istiod takes that way from it.
  const elsewhere = { metadata: { annotations: null }, spec: { selector: { app: 'none' } } };
  await t.cluster.api.patch(pathOf('Service', t.namespace, 'web-inbound'), elsewhere);
  await waitFor('the sidecar to lose it', async () => !(await reachesApp()));
});

scenario.alone('while istiod is down, the controller starts again and takes the weight back', async (t) => {
  const { api, istiod, node } = t.cluster;
  const release = new Deployer(t, web({ replicas: 1, strategy: ENDLESS, checks: [], grpcRoute: false }));
  await release.apply('v1');
  await release.untilStable('v1');
  await release.apply('v2');
  const weights = async () => {
    const routes = await t.list<{ spec: { http: { route: { weight: number }[] }[] } }>('VirtualService');
    return routes[0].spec.http[0].route.map(({ weight }) => weight).join();
  };
  await waitFor('the first step', async () => (await weights()) === '70,30', PATIENCE);

  const leader = await leaderPod(t.cluster);
  await istiod.server.stop();
  t.defer(() => istiod.server.start());
  node.signal(leader, 'SIGTERM');
  await waitFor('its containers to start again', async () => {
    const { status } = await api.get<V1Pod>(pathOf('Pod', CONTROLLER_NAMESPACE, leader.metadata?.name));
    return status?.containerStatuses?.every(({ restartCount, ready }) => restartCount === 1 && ready);
  });

  await release.order('abort');
  await waitFor('the weight to be taken back', async () => (await weights()) === '100,0');
});
