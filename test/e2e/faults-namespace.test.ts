// Faults that strike one release. They all run at once, so each also shows that the others do not hold it up.
import { ROUTE_LABEL } from '../../src/release/api/names';
import { type Cluster, pathOf, type Scenario, waitFor } from '../cluster';
import { type Misbehaviour, PrometheusFront } from './faults/prometheus-front';
import { JUDGED, report, reportLoss, secondsSince, Served, servedApp } from './faults/served';
import { installController } from './support/controller';
import type { CanaryRelease } from './support/deployer';
import { podNames } from './support/expect';
import { releaseSuite } from './support/suite';

let prometheus: PrometheusFront;

async function setUp(cluster: Cluster) {
  prometheus = await PrometheusFront.start(cluster.prometheus.url);
  await installController(cluster, undefined, { prometheusUrl: prometheus.server.url });
}

const scenario = releaseSuite({ setUp });
afterAll(() => prometheus?.server.stop());

const path = (t: Scenario, kind: Parameters<typeof pathOf>[0], name?: string) => pathOf(kind, t.namespace, name);
const vector = (value: string) =>
  JSON.stringify({ status: 'success', data: { resultType: 'vector', result: [{ metric: {}, value: [0, value] }] } });

const MISBEHAVIOURS: Record<string, [Misbehaviour, RegExp][]> = {
  'is down': [['down', /hang up|ECONNRESET/]],
  'is slow': [['slow', /no answer in 10s/]],
  'talks nonsense': [
    [{ body: '<html>' }, /no result/],
    [{ body: vector('NaN') }, /NaN/],
  ],
};

for (const [what, faults] of Object.entries(MISBEHAVIOURS)) {
  scenario(`a Prometheus that ${what} holds the step, and the release goes on when it is back`, async (t) => {
    // The step cannot get this many requests, so no verdict comes before the fault.
    const release = await Served.inMidRelease(t, { ...JUDGED, minRequests: 100_000 });

    for (const [fault, cause] of faults) {
      prometheus.faults.set(t.namespace, fault);
      const status = await release.until(
        `a cause like ${cause}`,
        ({ reason, message = '' }) => reason === 'SourceError' && cause.test(message),
      );
      expect(status).toMatchObject({ phase: 'Progressing', weight: 50 });
    }
    await release.apply('v2', servedApp(JUDGED));
    expect(await release.untilReason('SourceError')).toMatchObject({ phase: 'Progressing', weight: 50 });
    prometheus.faults.delete(t.namespace);
    const back = Date.now();
    await release.untilStable('v2');

    report(`Prometheus ${what}`, `a verdict ${secondsSince(back, release.switchedAt())} after it is back`);
    expect((await release.finish('v2')).failures()).toEqual([]);
  });
}

scenario('a canary gets no request while Prometheus is down from the start, and is promoted after', async (t) => {
  prometheus.faults.set(t.namespace, 'down');
  const release = await Served.install(t, JUDGED);

  await release.apply('v2');
  await release.until('a pod that waits', ({ reason, attempt }) => reason === 'SourceError' && attempt?.evidence?.pods);
  expect([release.weights(), release.load.samples.versions()]).toEqual([[0], ['v1']]);
  prometheus.faults.delete(t.namespace);
  await release.untilStable('v2');

  expect(release.weights()).toEqual([0, 50, 100, 0]);
  expect((await release.finish('v2')).failures()).toEqual([]);
});

scenario(
  'scaling to zero takes the canary away too, and scaling up starts the stable revision and the release again',
  async (t) => {
    const release = await Served.inMidRelease(t);
    const scale = (replicas: number) => t.cluster.api.patch(path(t, 'Deployment', 'web/scale'), { spec: { replicas } });

    await scale(0);
    await release.until('the rollback to end', ({ reason, attempt }) => reason === 'ScaledToZero' && !attempt);
    await waitFor('every pod to go', async () => (await t.pods()).length === 0);
    await scale(1);
    const scaled = Date.now();
    await Promise.all([release.untilAnswer('v1', scaled), release.untilAnswer('v2', scaled)]);
    await release.promote('v2');

    expect(release.weights()).toEqual([0, 30, 0, 30, 100, 0]);
    reportLoss('scaled to zero and up', await release.finish('v2'), scaled);
  },
);

scenario('an evicted canary loses its weight until its pod is back', async (t) => {
  const release = await Served.inMidRelease(t);
  const [name] = await podNames(t, 'v2');

  const evicted = Date.now();
  await t.cluster.api.post(path(t, 'Pod', `${name}/eviction`), {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name },
  });
  await waitFor(
    'a new canary pod to answer',
    () => release.load.samples.where(({ version }) => version === 'v2').pods().length === 2,
  );
  const back = Date.now();
  await release.promote('v2');

  const samples = await release.finish('v2');
  expect(release.weights()).toEqual([0, 30, 0, 30, 100, 0]);
  expect(samples.between(back).failures()).toEqual([]);
  reportLoss('canary evicted', samples, evicted);
});

scenario('a quota that refuses the canary is named, and the release goes on when it is lifted', async (t) => {
  const release = await Served.install(t);
  const quota = `/api/v1/namespaces/${t.namespace}/resourcequotas`;
  await t.cluster.api.post(quota, { metadata: { name: 'tight' }, spec: { hard: { pods: '1' } } });
  await waitFor(
    'the quota to count',
    async () => (await t.cluster.api.get<any>(`${quota}/tight`)).status.used.pods === '1',
  );

  await release.apply('v2');
  expect(await release.untilReason('PodsRefused')).toMatchObject({
    weight: 0,
    message: expect.stringContaining('exceeded quota: tight'),
  });
  await t.cluster.api.delete(`${quota}/tight`);
  await release.untilAnswer('v2');
  await release.promote('v2');

  expect((await release.finish('v2')).failures()).toEqual([]);
});

const DELETED = [
  { kind: 'Deployment', name: 'web', reason: 'DeploymentMissing', left: [] },
  { kind: 'Service', name: 'web', reason: 'ServiceMissing', left: ['v1'] },
  { kind: 'Service', name: 'web-canary', reason: 'ServiceMissing', left: ['v1'] },
] as const;

for (const { kind, name, reason, left } of DELETED) {
  scenario(
    `deleting ${kind} ${name} rolls back and stalls, and applying it again releases from the stable revision`,
    async (t) => {
      const release = await Served.inMidRelease(t);

      const deleted = Date.now();
      await t.cluster.api.delete(path(t, kind, name));
      expect(await release.untilPhase('Stalled')).toMatchObject({ reason, weight: 0 });
      await waitFor('the canary to go', async () => (await t.pods()).length === left.length);
      expect(await t.pods('v2')).toEqual([]);
      const applied = Date.now();
      await release.apply('v2');
      await Promise.all([release.untilAnswer('v1', applied), release.untilAnswer('v2', applied)]);
      const back = Date.now();
      await release.promote('v2');

      const samples = await release.finish('v2');
      expect(release.weights()).toEqual([0, 30, 0, 30, 100, 0]);
      expect(samples.between(name === 'web-canary' ? applied : back).failures()).toEqual([]);
      reportLoss(`${kind} ${name} deleted`, samples, name === 'web-canary' ? deleted : applied);
    },
  );
}

scenario("deleting the route stops the step's clock, and a sidecar loses no request", async (t) => {
  const release = await Served.inMidRelease(t);

  await t.cluster.api.delete(path(t, 'VirtualService'));
  expect((await release.untilReason('NoRoute')).attempt?.clock.running).toBe(false);
  await waitFor(
    'the proxy to lose the route',
    () => `${release.load.samples.between(Date.now() - 3000).versions()}` === 'v1',
  );
  await release.apply('v2');
  await release.untilAnswer('v2', Date.now());
  await release.promote('v2');

  expect(release.weights()).toEqual([0, 30, 100, 0]);
  expect((await release.finish('v2')).failures()).toEqual([]);
});

scenario('deleting the namespace does not hang on the finalizer', async (t) => {
  await (await Served.inMidRelease(t)).load.stop();
  const namespace = pathOf('Namespace', undefined, t.namespace);

  const deleted = Date.now();
  await t.cluster.api.delete(namespace);
  await waitFor('the namespace to go', async () => !(await t.cluster.api.find(namespace)), {
    seconds: 240,
    everyMillis: 1000,
  });

  report('namespace deleted', `gone after ${secondsSince(deleted)}`);
});

scenario('a deleted stable ReplicaSet is started again from its record, and the step goes on', async (t) => {
  const release = await Served.inMidRelease(t);

  const deleted = Date.now();
  await t.cluster.api.delete(path(t, 'ReplicaSet', `web-${release.status?.stable?.revision}`));
  await waitFor(
    'a new stable pod to answer',
    () => release.load.samples.where(({ version }) => version === 'v1').pods().length === 2,
  );
  const back = Date.now();
  await release.promote('v2');

  const samples = await release.finish('v2');
  expect(release.weights()).toEqual([0, 30, 100, 0]);
  expect(samples.between(back).failures()).toEqual([]);
  reportLoss('stable ReplicaSet deleted', samples, deleted);
});

scenario(
  'resuming the Deployment by hand removes the canary and the fences, and what Kubernetes ships becomes stable',
  async (t) => {
    const release = await Served.inMidRelease(t);
    const [canary] = await podNames(t, 'v2');

    const resumed = Date.now();
    await t.kubectl.run('rollout', 'resume', 'deployment/web');
    await waitFor('the canary to be stopped', async () => !(await podNames(t)).includes(canary));
    const stopped = Date.now();
    expect(await release.untilPhase('Stalled')).toMatchObject({ reason: 'DeploymentResumed', weight: 0 });
    await release.apply('v2');
    await release.untilStable('v2');

    // What is lost before that is lost by Kubernetes' own rolling update.
    const samples = await release.finish('v2');
    expect(samples.between(stopped).failures()).toEqual([]);
    reportLoss('resumed by hand', samples, resumed);
  },
);

scenario(
  "invalid and hostile releases are stalled with the cause, and neither touch nor delay their neighbour's",
  async (t) => {
    const { api } = t.cluster;
    const steps = [{ weight: 100, durationSeconds: 0 }];
    const theirs = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
    const own = (name: string) => ({ deployment: name, stableService: name, canaryService: `${name}-canary` });
    const create = (name: string, spec: object) =>
      api.create('CanaryRelease', { metadata: { name, namespace: t.namespace }, spec: { steps, ...spec } });
    const statusOf = async (name: string) => (await t.get<CanaryRelease>('CanaryRelease', name)).status;
    const stalled = (name: string, reason: string) =>
      waitFor(`${name} to stall as ${reason}`, async () => {
        const status = await statusOf(name);
        return status.phase === 'Stalled' && status.reason === reason && status;
      });

    // It is older than its victim, which would otherwise settle the matter.
    await create('squatter', { target: { ...theirs, deployment: 'elsewhere' } });
    const release = await Served.inMidRelease(t);
    const versions = async () =>
      [...(await t.list('Service')), ...(await t.list('VirtualService')), ...(await t.list('Deployment'))].map(
        ({ metadata }) => metadata?.generation ?? metadata?.resourceVersion,
      );
    const [before, status] = [await versions(), release.status];

    const promql = Array.from({ length: 1000 }, (_, i) => `{{v${i}}}`).join('');
    await create('twin', { target: theirs });
    // Only the controller can tell that no port has this number.
    await create('absurd', { target: own('absurd'), hooks: [{ name: 'a', type: 'event', url: 'http://a:65536/' }] });
    const checks = Array.from({ length: 20 }, (_, i) => ({ name: `check-${i}`, query: { promql, max: '1' } }));
    for (const invalid of [{ minRequests: 2 ** 53 }, { checks }, { steps: [{ weight: 101, durationSeconds: 1 }] }]) {
      await expect(create('invalid', { target: own('invalid'), ...invalid })).rejects.toThrow(/422/);
    }
    await api.create('VirtualService', {
      metadata: { name: 'empty', namespace: t.namespace, labels: { [ROUTE_LABEL]: 'true' } },
    });
    for (const stage of ['Stepping', 'Retiring', 'RollingBack', 'Finishing']) {
      const name = `forged-${stage.toLowerCase()}`;
      await create(name, { target: theirs });
      await stalled(name, 'TargetClaimed');
      await api.patch(path(t, 'CanaryRelease', `${name}/status`), {
        status: { ...status, attempt: { ...status?.attempt, stage, revision: 'forged' } },
      });
    }

    for (const name of [
      'squatter',
      'twin',
      'forged-stepping',
      'forged-retiring',
      'forged-rollingback',
      'forged-finishing',
    ]) {
      await stalled(name, 'TargetClaimed');
    }
    expect((await stalled('absurd', 'InvalidSpec')).message).toContain('the URL of hook "a"');
    await api.delete(path(t, 'VirtualService', 'empty'));
    expect(await versions()).toEqual(before);
    expect(release.status?.attempt?.clock).toEqual(status?.attempt?.clock);

    // No step has this index, so the decision throws.
    await api.patch(path(t, 'CanaryRelease', 'web/status'), { status: { attempt: { step: 99 } } });
    expect(await stalled('web', 'CannotDecide')).toMatchObject({
      weight: 30,
      message: expect.stringContaining('undefined'),
    });
    await release.order('abort');
    await release.untilPhase('RolledBack');
    await release.load.stop();
    expect(release.load.samples.failures()).toEqual([]);
  },
);
