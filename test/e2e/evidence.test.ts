import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, type CanaryServiceProps, Check } from '../../src';
import { startCli } from '../cli/support';
import { type Scenario, waitFor } from '../cluster';
import { Recorder } from '../support/recorder';
import { CONTROLLER_NAMESPACE, installController, leaderPod } from './support/controller';
import { Deployer, PATIENCE, type Versions } from './support/deployer';
import { Release } from './support/release';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { ENDLESS, web } from './support/web';

const scenario = releaseSuite({
  setUp: (cluster) => installController(cluster, undefined, { keepRejectedPods: true }),
});

async function cli(t: Scenario, ...args: string[]): Promise<string> {
  const env = { KUBECONFIG: t.cluster.kubeconfig };
  const { code, stdout, stderr } = await startCli([...args, '-n', t.namespace], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

const podsOf = async (t: Scenario, version: string) => (await t.pods(version)).map(({ metadata }) => metadata!.name!);
const untilPods = (t: Scenario, version: string, ...names: string[]) =>
  waitFor(
    `the pods of ${version} to be [${names}]`,
    async () => `${await podsOf(t, version)}` === `${names}`,
    PATIENCE,
  );

/** An app that nobody calls, in its first step. */
async function stepping(t: Scenario, name: string, props: Partial<CanaryServiceProps>): Promise<Deployer> {
  const app: Versions = {
    manifests: (namespace, version) =>
      synth(namespace, (chart) => {
        const deployment = new kplus.Deployment(chart, 'deployment', { metadata: { name }, replicas: 1 });
        deployment.addContainer({ image: `workload:${version}`, ports: [{ name: 'http', number: 8080 }] });
        const defaults = { strategy: ENDLESS, checks: [], settleDelay: Duration.seconds(0) };
        new CanaryService(chart, 'web', { deployment, serviceName: 'web', ...defaults, ...props });
      }),
  };
  const deployer = new Deployer(t, app);
  await deployer.apply('v1');
  await deployer.untilStable('v1');
  await deployer.apply('v2');
  await deployer.until('the first step', ({ weight }) => weight === 30);
  return deployer;
}

scenario(
  'a rollback keeps one pod and loses no request, and the status says who ordered it or what failed',
  async (t) => {
    const options = { replicas: 4, grpcRoute: false, strategy: ENDLESS, keepRejectedPod: Duration.hours(1) };
    const release = await Release.install(t, web({ ...options, checks: [Check.successRate(99)] }));
    const selector = Object.entries((await t.get<any>('Deployment', 'web')).spec.selector.matchLabels)[0].join('=');
    await t.kubectl.run('create', 'poddisruptionbudget', 'web', `--selector=${selector}`, '--max-unavailable=1');
    const targets = [release.callers.split[0], release.callers.direct[0]];
    const load = await t.load(targets, 20);
    await release.apply('v2');
    await release.untilServing(load, 'v2');

    await cli(t, 'abort', 'web', '--reason', 'it "pages"');
    const { rejectedPod, history } = await release.untilPhase('RolledBack');
    await untilPods(t, 'v2', rejectedPod!.name);
    const [{ metadata, status }] = await t.pods('v2');
    expect(metadata!.labels).toEqual(
      (await t.kubectl.run('get', 'networkpolicy', 'web.rejected', '-o', 'json').then(JSON.parse)).spec.podSelector
        .matchLabels,
    );
    await waitFor('it to be in no Service and no budget', async () => {
      const addresses = (await t.list<any>('EndpointSlice'))
        .flatMap(({ endpoints }) => endpoints ?? [])
        .flatMap((endpoint) => endpoint.addresses);
      const budget = JSON.parse(await t.kubectl.run('get', 'poddisruptionbudget', 'web', '-o', 'json')).status;
      return !addresses.includes(status!.podIP) && budget.currentHealthy === 4 && budget.disruptionsAllowed === 1;
    });
    const since = Date.now();
    await waitFor('more requests', () => load.samples.between(since).count >= 200);
    expect([load.samples.failures(), load.samples.between(since).versions()]).toEqual([[], ['v1']]);
    // Before Kubernetes 1.28 the name is that of the kubeconfig's user.
    const by = await t.kubectl
      .run('auth', 'whoami', '-o', 'jsonpath={.status.userInfo.username}')
      .catch(() => t.kubectl.run('config', 'view', '--minify', '-o', 'jsonpath={.users[0].name}'));
    expect(history![0].orders).toMatchObject([{ verb: 'abort', by: by.trim(), reason: 'it "pages"' }]);
    expect(JSON.stringify((await t.get('CanaryRelease', 'web')).metadata!.annotations)).not.toContain('dev/order');

    await release.apply('v3-http-errors');
    const failed = await release.until(
      'the next rollback',
      ({ phase, reason }) => phase === 'RolledBack' && reason !== 'Aborted',
    );
    const shown = await cli(t, 'status', 'web');
    expect(shown).toMatch(
      /step 1, with 30%[^]*workload:v3-http-errors[^]*canary answered .*HTTP 500[^]*istio_requests_total/,
    );
    expect(shown).toContain(`kubectl logs -n ${t.namespace} ${failed.rejectedPod!.name}`);
    expect(shown).toContain(`abort by ${by.trim()}: "it \\"pages\\""`);
    await untilPods(t, 'v2');
    await untilPods(t, 'v3-http-errors', failed.rejectedPod!.name);

    await t.kubectl.run('delete', 'canaryrelease', 'web');
    await untilPods(t, 'v3-http-errors');
  },
);

scenario.alone("a new controller removes the kept pod, and a plain order bears its field manager's name", async (t) => {
  const deployer = await stepping(t, 'web', { keepRejectedPod: Duration.seconds(15) });
  const leader = await leaderPod(t.cluster);
  await deployer.order('abort');
  const { rejectedPod, order } = await deployer.until('a pod to be kept', (status) => status.rejectedPod);
  expect(order!.by).toBe('kubectl-annotate');

  await t.cluster.kubectl.in(CONTROLLER_NAMESPACE).run('delete', 'pod', leader.metadata!.name!);
  await untilPods(t, 'v2');
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(rejectedPod!.until));
  await deployer.until('its record to go', (status) => !status.rejectedPod);
});

scenario("the variables for pods match each revision's, where Kubernetes cuts their names", async (t) => {
  const server = await Recorder.start();
  t.defer(() => server.stop());
  server.on('/pods', () => [200, '1']);
  const reading = { min: 1, interval: Duration.seconds(1) };
  const check = Check.json('pods', `${server.url}/pods?v1={{ stablePods }}&v2={{ canaryPods }}`, reading);
  const name = 'payments-settlement-reconciliation-public-api-server';
  const { status } = await stepping(t, name, { checks: [check] });

  const { path } = await waitFor('the check to ask', () => server.received.at(0));
  const patterns = new URL(path, server.url).searchParams;
  const [stable, canary] = await Promise.all([podsOf(t, 'v1'), podsOf(t, 'v2')]);
  const matching = (pattern: string | null) =>
    [...stable, ...canary].filter((pod) => new RegExp(`^${pattern}$`).test(pod));
  expect([matching(patterns.get('v1')), matching(patterns.get('v2'))]).toEqual([[stable[0]], [canary[0]]]);
  expect(matching(`${name}-${status!.revision}-.*`)).toEqual([]);
});
