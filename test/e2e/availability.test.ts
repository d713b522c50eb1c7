import { Duration } from 'cdk8s';
import { parse } from 'yaml';
import {
  AlertRulesFormat,
  CanaryController,
  ControllerMonitoring,
  type ControllerMonitoringProps,
  Hook,
} from '../../src';
import { type Cluster, type KubernetesObject, pathOf, Scenario, type V1Pod, waitFor } from '../cluster';
import { fetchText } from '../cluster/host/http';
import { Recorder } from '../support/recorder';
import { Audit } from './support/audit';
import { CONTROLLER_NAMESPACE, installController, leaderPod } from './support/controller';
import { Deployer } from './support/deployer';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { ENDLESS, HTTP, web, type WebOptions } from './support/web';

const audit = new Audit();
const scenario = releaseSuite({
  slowIstiod: false,
  apiServerFlags: audit.apiServerFlags(),
  setUp: (cluster) =>
    installController(cluster, undefined, { maxConcurrentReleases: 1, leaseDuration: Duration.seconds(3) }),
});
afterAll(() => audit.remove());

async function install(t: Scenario, options: WebOptions = {}): Promise<Deployer> {
  const release = new Deployer(
    t,
    web({ replicas: 1, strategy: ENDLESS, settleDelay: Duration.seconds(0), grpcRoute: false, ...options }),
  );
  await release.apply('v1');
  await release.untilStable('v1');
  // A canary gets no weight until its service has series.
  await t.load([(await t.sidecar()).target(HTTP)], 2);
  return release;
}

const nameOf = (pod: V1Pod) => pod.metadata?.name ?? '';
const addressOf = (pod: V1Pod) => `${pod.status?.podIP}:8080`;
const reread = ({ api }: Cluster, pod: V1Pod) => api.get<V1Pod>(pathOf('Pod', pod.metadata?.namespace, nameOf(pod)));

/** Waits until a pod has logged a message for the nth time, and returns when it did. */
function logged({ node }: Cluster, pod: V1Pod, message: string, nth = 1): Promise<number> {
  return waitFor(`${nameOf(pod)} to log "${message}"`, () => {
    const lines = node
      .logs(pod.metadata?.namespace ?? '', nameOf(pod))
      .filter((line) => line.includes(`"msg":"${message}`));
    return Date.parse(JSON.parse(lines[nth - 1]).time);
  });
}

function monitoring(
  props: Partial<ControllerMonitoringProps>,
): (KubernetesObject & { data: Record<string, string> })[] {
  const objects = synth(
    CONTROLLER_NAMESPACE,
    (chart) =>
      new ControllerMonitoring(chart, 'monitoring', {
        controller: new CanaryController(chart, 'controller', { image: 'unused' }),
        ...props,
      }),
  );
  return objects.filter(({ kind }) => kind === 'ConfigMap') as never;
}

scenario('two replicas of a class, with Roles only, carry a release through SIGTERM and a frozen leader', async (t) => {
  const { cluster } = t;
  const home = `${t.namespace}-system`;
  const hooks = await Recorder.start();
  t.defer(() => hooks.stop());
  const holders: (string | undefined)[] = [];
  const following = new AbortController();
  t.defer(() => following.abort());
  await installController(cluster, undefined, {
    metadata: { namespace: home },
    controllerClass: 'team',
    namespaces: [t.namespace],
    replicas: 2,
    leaseDuration: Duration.seconds(8),
  });
  void cluster.api.follow<any>(
    pathOf('Lease', home),
    ([lease]) => holders.push(lease.spec.holderIdentity),
    following.signal,
  );
  const release = await install(t, {
    controllerClass: 'team',
    hooks: [
      Hook.rollout('load', `${hooks.url}/rollout`, { interval: Duration.seconds(1) }),
      Hook.event('news', `${hooks.url}/event`),
    ],
  });
  await release.apply('v2');
  const { attempt } = await release.until(
    'the first step to run',
    (status) => status.weight === 30 && status.attempt?.clock.running,
  );

  const first = await leaderPod(cluster, undefined, home);
  const deletedAt = Date.now();
  await cluster.api.delete(pathOf('Pod', home, nameOf(first)));
  const second = await leaderPod(cluster, first, home);
  const afterSigterm = (await logged(cluster, second, 'Watching releases')) - deletedAt;
  expect(holders).toContain(undefined);
  const ledAt = await logged(cluster, second, 'Leading');
  const asStandby = audit.from(home).filter(({ pod, at }) => pod === nameOf(second) && at < ledAt);
  expect(new Set(asStandby.map(({ resource }) => resource))).toEqual(new Set(['leases']));

  await waitFor(
    'a new standby',
    () =>
      new Set(
        audit
          .from(home)
          .filter(({ verb }) => verb === 'watch')
          .map(({ pod }) => pod),
      ).size === 3,
  );
  const frozenAt = Date.now();
  cluster.node.signal(second, 'SIGSTOP');
  const third = await leaderPod(cluster, second, home);
  const afterFreeze = (await logged(cluster, third, 'Watching releases')) - frozenAt;
  expect(release.status).toMatchObject({ weight: 30, attempt: { id: attempt?.id, clock: attempt?.clock } });
  await release.order('promote-full');
  await release.untilStable('v2');
  await waitFor('the last event', () => hooks.to('/event').some(({ json }) => json.phase === 'Succeeded'));

  // It wakes in the middle of a step that has ended, with a hook overdue.
  const [thawedAt, calls] = [Date.now(), hooks.received.length];
  cluster.node.signal(second, 'SIGCONT');
  await logged(cluster, second, 'Another replica has taken over');
  await waitFor('it to stand by', async () =>
    (await reread(cluster, second)).status?.containerStatuses?.some((c) => c.ready && c.restartCount === 1),
  );
  const requests = audit.from(home);
  const writes = requests.filter(
    ({ pod, at, verb }) => pod === nameOf(second) && at >= thawedAt && !['get', 'list', 'watch'].includes(verb),
  );
  expect(writes.filter(({ resource, code }) => resource !== 'leases' || code !== 409)).toEqual([]);
  expect(hooks.received.slice(calls)).toEqual([]);

  expect(new Set(requests.filter(({ resource }) => resource).map(({ namespace }) => namespace))).toEqual(
    new Set([home, t.namespace]),
  );
  expect(requests.filter(({ code }) => code === 403)).toEqual([]);
  expect(audit.from(CONTROLLER_NAMESPACE).filter(({ namespace }) => namespace === t.namespace)).toEqual([]);
  console.log(
    `A new leader was at work ${afterSigterm} ms after SIGTERM, and ${afterFreeze} ms after a freeze with a Lease of 8 s.`,
  );
});

scenario('a cap of one releases in order, and the dashboard and the alerts show it', async (t) => {
  const {
    cluster,
    cluster: { prometheus },
  } = t;
  const [board, ruleFile] = monitoring({ alertRules: AlertRulesFormat.CONFIG_MAP });
  const rules: { alert: string; expr: string }[] = parse(ruleFile.data['rules.yaml']).groups[0].rules;
  // An expression alone does not wait for its rule's `for`, which is what keeps a single retry or slow decision from
  // alerting.
  const firing = async () =>
    (await Promise.all(rules.map(async ({ alert, expr }) => (await prometheus.query(expr)).map(() => alert))))
      .flat()
      .filter((alert) => !/KeepsFailing|IsBehind/.test(alert));
  expect(await firing()).toEqual(['CanaryControllerHasNoLeader']);
  prometheus.scrape([addressOf(await leaderPod(cluster))]);

  const others = await Promise.all([Scenario.open(cluster), Scenario.open(cluster)]);
  for (const other of others) t.defer(() => other.close());
  // The one that comes last is first by name.
  const [last, next, head] = await Promise.all([t, ...others].map((each) => install(each)));
  await head.apply('v2');
  await head.until('the first step', ({ weight, checks }) => weight === 30 && checks?.length);
  for (const release of [next, last]) {
    await release.apply('v2');
    await release.untilReason('Queued');
  }

  const panels: { title: string; targets: { expr: string }[] }[] = JSON.parse(Object.values(board.data)[0]).panels;
  const shown = async (title: string) =>
    await prometheus.query(panels.find((panel) => panel.title === title)!.targets[0].expr);
  await waitFor('the queue to show', async () => (await shown('Releases queued by the cap'))[0].value === 2);
  for (const { title } of panels) {
    await waitFor(`the panel "${title}" to show a number`, async () =>
      (await shown(title)).some(({ value }) => value >= 0),
    );
  }
  expect(await shown('Canary weight')).toContainEqual({
    labels: { release_namespace: others[1].namespace, release: 'web' },
    value: 30,
  });
  expect(await firing()).toEqual([]);

  await head.order('abort');
  await next.until('the next to start', ({ weight }) => weight === 30);
  expect([last.status?.reason, await t.pods('v2')]).toEqual(['Queued', []]);
  await next.order('promote-full');
  await last.until('the last to start', ({ weight }) => weight === 30);
  await next.untilStable('v2');

  await waitFor('an alert', async () => (await firing()).length > 0);
  expect(await firing()).toEqual(['CanaryReleaseRolledBack']);
  await waitFor(
    'both outcomes to be counted',
    async () => (await prometheus.query('cdk8s_mesh_outcomes_total == 1')).length === 2,
  );
});

scenario.alone(
  'without the API server the leader stops acting and stays alive, and then goes on',
  async ({ cluster }) => {
    const pod = await leaderPod(cluster);
    const leads = async () =>
      /^cdk8s_mesh_leader\{.*\} (\d)$/m.exec(await fetchText(`http://${addressOf(pod)}/metrics`))?.[1];
    await cluster.apiServer.stop();
    await waitFor('the Lease to be in doubt', async () => (await leads()) === '0');
    await expect(fetchText(`http://${addressOf(pod)}/healthz`)).resolves.toBe('');

    await cluster.apiServer.start();
    await waitFor('it to lead again', async () => (await leads()) === '1');
    expect(cluster.node.starts(CONTROLLER_NAMESPACE)).toEqual([nameOf(pod)]);
  },
);
