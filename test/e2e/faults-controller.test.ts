// Faults that strike the controller or the API server disturb every release, so releases in every phase ride through
// one sequence of them.
import { Duration } from 'cdk8s';
import { type ApiProxy, type Cluster, Scenario, waitFor } from '../cluster';
import { CRASH_POINTS, stopAt } from './faults/crash-points';
import { JUDGED, report, secondsSince, Served } from './faults/served';
import { CONTROLLER_NAMESPACE, controllerLog, installController, leaderPod } from './support/controller';
import { PATIENCE } from './support/deployer';
import { releaseSuite } from './support/suite';

const scenario = releaseSuite({
  apiProxy: true,
  setUp: (cluster) => installController(cluster, undefined, { replicas: 2, leaseDuration: Duration.seconds(8) }),
  diagnose: async ({ cluster }) =>
    [
      await cluster.kubectl.run('get', 'canaryreleases', '--all-namespaces', '--output=wide'),
      ...controllerLog(cluster)
        .filter((line) => !line.includes('"debug"'))
        .slice(-60),
    ].join('\n'),
});

const RETRY_AFTER_SECONDS = 2;
const isLease = (path: string) => path.includes('/leases');

/**
 * Someone else writes to the object just before every third of the controller's edits, so the API server itself answers
 * 409.
 */
function causeConflicts({ api }: Cluster, proxy: ApiProxy): void {
  let edits = 0;
  proxy.interfere(async ({ method, path }) => {
    if (method !== 'PATCH' || ++edits % 3 !== 0) return undefined;
    await api
      .patch(path.replace(/\/status$/, ''), { metadata: { annotations: { touched: `${edits}` } } })
      .catch(() => {});
    return undefined;
  });
}

scenario.alone(
  'releases in every phase outlast faults of the API server and of the controller, and no request fails',
  async (t) => {
    const { cluster } = t;
    const proxy = cluster.apiProxy!;
    const [witness, ...fleet] = await Promise.all([
      Served.inMidRelease(t),
      ...CRASH_POINTS.map(async (point) => {
        const own = await Scenario.open(cluster);
        t.defer(() => own.close());
        const release = await Served.install(own, JUDGED);
        const stop = stopAt(proxy, own.namespace, point);
        await release.apply(point.version ?? 'v2');
        return { point, own, release, stop };
      }),
    ]);
    causeConflicts(cluster, proxy);

    /** The controller has recovered when it carries out an order that was given after the fault. */
    async function outlast(fault: string, strike: () => unknown) {
      await strike();
      const struck = Date.now();
      await witness.order(witness.status?.attempt?.paused ? 'resume' : 'pause');
      report(fault, `an order was carried out after ${secondsSince(struck)}`);
      return proxy.calls.filter(({ at, path }) => at >= struck && !isLease(path));
    }

    await outlast('silent watches', () => proxy.silenceWatches());

    const afterExpiry = await outlast('410', () => proxy.expireWatches());
    expect(afterExpiry).toContainEqual(
      expect.objectContaining({ method: 'GET', watch: false, path: expect.stringMatching(/canaryreleases$/) }),
    );

    const isStatus = (path: string) => path.endsWith(`${t.namespace}/canaryreleases/web/status`);
    await outlast('429', () => {
      let until: number | undefined;
      proxy.interfere(({ at, path }) => {
        if (isStatus(path)) until ??= at + 1000;
        return until && at < until && !isLease(path)
          ? { code: 429, reason: 'TooManyRequests', retryAfter: RETRY_AFTER_SECONDS }
          : undefined;
      });
    });
    const [refused, retried] = proxy.calls
      .filter(({ path }) => isStatus(path))
      .filter((_, i, all) => all[i].code === 429 || all[i - 1]?.code === 429);
    expect(retried.at - refused.at).toBeGreaterThanOrEqual(RETRY_AFTER_SECONDS * 1000);

    await outlast('rotated token', async () => {
      const { token: old } = proxy.calls.findLast(({ method }) => method === 'PATCH')!;
      for (const pod of (await cluster.api.get<any>(`/api/v1/namespaces/${CONTROLLER_NAMESPACE}/pods`)).items) {
        await cluster.node.refreshVolumes(pod);
      }
      proxy.interfere(({ token }) => (token === old ? { code: 401, reason: 'Unauthorized' } : undefined));
    });

    await waitFor(
      'every release to reach its crash point',
      () => {
        const late = fleet.filter(({ stop }) => !stop.reached());
        if (late.length > 0) throw new Error(late.map(({ point }) => point.name).join(', '));
        return true;
      },
      PATIENCE,
    );
    await outlast('kill -9', async () => {
      cluster.node.signal(await leaderPod(cluster), 'SIGKILL');
      for (const { stop } of fleet) stop.lift();
    });

    const frozen = await waitFor('the leader to run', async () => {
      const pod = await leaderPod(cluster);
      return pod.status?.containerStatuses?.[0].ready && pod;
    });
    await outlast('frozen leader', () => cluster.node.signal(frozen, 'SIGSTOP'));
    cluster.node.signal(frozen, 'SIGCONT');
    await waitFor('the thawed leader to step down', () =>
      cluster.node.logs(CONTROLLER_NAMESPACE, frozen.metadata?.name).join().includes('taken over'),
    );

    const stopped = Date.now();
    await outlast('API server restart', async () => {
      await cluster.apiServer.stop();
      await cluster.apiServer.start();
      report('API server', `away for ${secondsSince(stopped)}`);
    });
    await witness.order('abort');

    await Promise.all([
      witness.untilPhase('RolledBack').then(async () => expect((await witness.finish('v1')).failures()).toEqual([])),
      ...fleet.map(async ({ point: { name, version: bad }, own, release }) => {
        await (bad ? release.untilPhase('RolledBack') : release.untilStable('v2'));
        const samples = await release.finish(bad ? 'v1' : 'v2');
        const failures = samples.where(({ version }) => !bad || version !== bad).failures();
        expect({ name, failures, weights: release.weights(), pods: own.podStarts().length }).toEqual({
          name,
          failures: [],
          weights: bad ? [0, 50, 0] : [0, 50, 100, 0],
          pods: 2,
        });
      }),
    ]);
    const conflicts = proxy.calls.filter(({ code, path }) => code === 409 && !isLease(path)).length;
    expect(conflicts).toBeGreaterThan(10);
    report(
      'write conflicts',
      `${conflicts}, under ${[witness, ...fleet.map(({ release }) => release)].reduce((sum, { load }) => sum + load.samples.count, 0)} requests`,
    );
  },
);
