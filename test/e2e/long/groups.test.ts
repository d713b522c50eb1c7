// Release groups: a front end and a worker in one namespace, and an API in another.
import { Duration } from 'cdk8s';
import { Step, Strategy } from '../../../src';
import { type ApiCall, type KubernetesObject, Scenario, waitFor } from '../../cluster';
import { type CrashPoint, stopAt } from '../faults/crash-points';
import { controllerLog, installController, leaderPod } from '../support/controller';
import { Deployer, PATIENCE } from '../support/deployer';
import { Group, type GroupOptions, MEMBERS, twoSteps } from '../support/group';
import { releaseSuite } from '../support/suite';
import { CHECKS, ENDLESS, HTTP, SETTLE_DELAY, web } from '../support/web';

const scenario = releaseSuite({
  apiProxy: true,
  diagnose: async ({ cluster }) =>
    [
      await cluster.kubectl.run('get', 'canaryreleases', '--all-namespaces', '--output=wide'),
      ...controllerLog(cluster)
        .filter((line) => !line.includes('"debug"'))
        .slice(-30),
    ].join('\n'),
});

const QUICK = { strategy: twoSteps(Duration.seconds(2)) };
const installed = async (t: Scenario, options?: GroupOptions) => (await Group.prepare(t, options)).install();
const untilRolledBack = (group: Group) => Promise.all(MEMBERS.map((name) => group[name].untilPhase('RolledBack')));
const untilOnly = (group: Group, ...versions: string[]) =>
  waitFor(
    `only pods of ${versions}`,
    async () => `${await group.images()}` === `${versions.map((v) => `workload:${v}`)}`,
    PATIENCE,
  );

async function underLoad(t: Scenario) {
  const group = await installed(t, { ...QUICK, checks: CHECKS, settleDelay: SETTLE_DELAY });
  const [near, far] = await Promise.all([t.sidecar(), group.far.sidecar()]);
  const [front, back] = [near.target(HTTP), far.target({ ...HTTP, service: 'api' })];
  const loads = await Promise.all([t.load([front], 20), group.far.load([back], 20)]);
  return { group, stop: () => Promise.all(loads.map((load) => load.stop())) };
}

scenario('a good commit is promoted in both namespaces, and no request fails', async (t) => {
  const { group, stop } = await underLoad(t);
  await group.apply('v2');
  expect(await group.run('wait', 'group/checkout')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Promoted/),
  });
  await untilOnly(group, 'v2');

  const samples = await stop();
  console.log(`A good group: ${samples.map(({ count }) => count).join(' and ')} requests`);
  expect(samples.map((own) => [own.failures(), own.versions()])).toEqual(samples.map(() => [[], ['v1', 'v2']]));
  expect([group.web.weights(), group.api.weights()]).toEqual(samples.map(() => [0, 30, 60, 100, 0]));
  expect(await t.cluster.kubectl.diff(group.manifests('v2'))).toBe('');
});

scenario('a bad API rolls all back, each status names it, and its fix alone releases all', async (t) => {
  const { group, stop } = await underLoad(t);
  await group.apply({ web: 'v2', api: 'v2-http-errors', mailer: 'v2' });
  const culprit = `${group.far.namespace}/api`;
  expect(await group.run('wait', 'group/checkout')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`^RolledBack: .* ${culprit}: .*success`)),
  });
  const innocent = { reason: 'MemberFailed', message: expect.stringContaining(culprit) };
  expect(await untilRolledBack(group)).toMatchObject([innocent, { reason: 'CheckFailed' }, innocent]);
  await untilOnly(group, 'v1');
  expect(await group.run('restart', 'web')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not been promoted'),
  });

  await group.apply({ web: 'v2', api: 'v3', mailer: 'v2' });
  expect(await group.run('wait', 'group/checkout')).toMatchObject({ code: 0 });
  await untilOnly(group, 'v2', 'v3');
  const [front, back] = await stop();
  expect([...front.failures(), ...back.where(({ version }) => version !== 'v2-http-errors').failures()]).toEqual([]);
});

scenario(
  'a half-applied commit starts nothing, says for whom it waits, stalls, and goes on with the rest',
  async (t) => {
    const group = await installed(t, QUICK);
    const isFar = ({ metadata }: KubernetesObject) => metadata?.namespace === group.far.namespace;
    const missing = expect.stringContaining(`${group.far.namespace}/api`);
    await group.apply('v2', (object) => !isFar(object));
    expect(await group.web.untilReason('GroupIncomplete')).toMatchObject({ message: missing });
    expect(await group.run('status', 'group/checkout')).toMatchObject({
      stdout: expect.stringContaining(`has not been applied to ${group.far.namespace}/api`),
    });
    const findings = JSON.parse((await group.run('doctor', '-o', 'json')).stdout);
    expect(findings).toContainEqual(expect.objectContaining({ check: 'groups', result: 'warning', message: missing }));

    const setDeadline = (seconds: number) =>
      t.kubectl.run(
        'patch',
        'canaryrelease',
        'web',
        '--type=merge',
        '-p',
        `{"spec":{"progressDeadlineSeconds":${seconds}}}`,
      );
    await setDeadline(10);
    expect(await group.run('wait', 'group/checkout')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^Stalled/),
    });
    await setDeadline(600);

    // The API's Deployment alone is still not the whole commit.
    await group.apply('v2', (object) => isFar(object) && object.kind === 'Deployment');
    await group.api.untilReason('GroupIncomplete');
    expect(await group.images()).toEqual(['workload:v1']);

    const waiting = group.run('wait', 'group/checkout');
    await group.apply('v2', isFar);
    expect(await waiting).toMatchObject({ code: 0 });
    await untilOnly(group, 'v2');
  },
);

scenario('a member that has not changed takes no part, and a late abort returns those that did', async (t) => {
  const group = await installed(t, QUICK);
  await group.apply({ api: 'v2', mailer: 'v2' });
  await group.untilStable('v2', ['api', 'mailer']);
  expect(
    group.web.history.filter(({ attempt }) => attempt?.purpose === 'Canary' && attempt.stage === 'Waiting'),
  ).toEqual([]);

  expect(await group.run('abort', 'group/checkout')).toMatchObject({ code: 0 });
  await untilOnly(group, 'v1');
  expect(t.podStarts().filter((pod) => pod.startsWith('web'))).toHaveLength(1);
});

scenario('in order, each starts after the promotion before it, and a failure stops the rest', async (t) => {
  const group = await installed(t, { inOrder: true, strategy: ENDLESS });
  await group.apply('v2');
  await group.untilStep(1, ['web']);
  await Promise.all([group.api, group.mailer].map((member) => member.untilReason('WaitingForMember')));
  expect(await group.far.pods('v2')).toEqual([]);

  expect(await group.run('promote', 'group/checkout')).toMatchObject({ code: 0 });
  await group.untilStep(1, ['api']);
  expect(group.web.status?.phase).toBe('Promoted');

  expect(await group.run('abort', 'group/checkout')).toMatchObject({ code: 0 });
  expect(await group.run('wait', 'group/checkout')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('/api: '),
  });
  expect(MEMBERS.map((name) => group[name].status?.phase)).toEqual(['Promoted', 'RolledBack', 'RolledBack']);
  expect(t.podStarts().filter((pod) => pod.startsWith('mailer'))).toHaveLength(2);
});

scenario('under a cap of 1, a group waits for a place, takes it as one, and holds it', async (t) => {
  const controllerClass = 'capped';
  const group = await Group.prepare(t, { controllerClass });
  const own = await Scenario.open(t.cluster);
  t.defer(() => own.close());
  const metadata = { namespace: `${t.namespace}-controller` };
  await installController(t.cluster, undefined, { controllerClass, maxConcurrentReleases: 1, metadata });
  const light = { replicas: 1, grpcRoute: false, checks: [], settleDelay: Duration.seconds(0) };
  const single = new Deployer(own, web({ ...light, controllerClass, strategy: ENDLESS }));
  const untilStepping = () => single.until('a step', ({ attempt }) => attempt?.stage === 'Stepping');
  await Promise.all([group.install(), single.apply('v1').then(() => single.untilStable('v1'))]);

  await single.apply('v2');
  await untilStepping();
  await group.apply('v2');
  await waitFor('the group to queue', () => MEMBERS.some((name) => group[name].status?.reason === 'Queued'), PATIENCE);
  expect(await group.images()).toEqual(['workload:v1']);

  await single.endStep();
  await group.untilStep(1);
  await single.apply('v3');
  await single.untilReason('Queued');
  expect(await group.run('promote', 'group/checkout', '--full')).toMatchObject({ code: 0 });
  await group.untilStable('v2');
  await untilStepping();
});

for (const lanes of [false, true]) {
  scenario(
    `no member leaves alone in mid-release, and the group leaves with its stable pods${lanes ? ', in lanes' : ''}`,
    async (t) => {
      const group = await installed(t, { lanes });
      await group.apply('v2');
      await group.untilStep(1);
      expect(await group.run('leave', 'web')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('leave group/checkout'),
      });
      expect(await group.run('leave', 'group/checkout')).toMatchObject({ code: 0 });
      await untilOnly(group, 'v1');
      expect([await t.list('CanaryRelease'), await group.far.list('CanaryRelease')]).toEqual([[], []]);
    },
  );
}

const DECISION = /\/status .*"decision":"Promote"/;
const HANDOVER = /^PATCH \S+\/replicasets\/.*ownerReferences/;
const CRASH_POINTS: readonly (CrashPoint & { readonly leaves?: true; readonly lanes?: true })[] = [
  { name: 'just before the decision', write: DECISION, lost: true },
  { name: 'just after the decision', write: DECISION },
  { name: 'after the first handover', write: HANDOVER },
  { name: 'just after the decision, and then the group leaves', write: DECISION, leaves: true },
  { name: 'the same, in lanes', write: DECISION, leaves: true, lanes: true },
];

scenario.alone('a controller that is killed around the decision leaves no group half promoted', async (t) => {
  const { cluster } = t;
  const proxy = cluster.apiProxy!;
  const strategy = Strategy.steps([Step.weight(50, { duration: Duration.seconds(1) })]);
  const fleet = await Promise.all(
    CRASH_POINTS.map(async (point) => {
      const own = await Scenario.open(cluster);
      t.defer(() => own.close());
      const group = await installed(own, { strategy, lanes: point.lanes });
      const namespaces = [own.namespace, group.far.namespace];
      return { point, group, namespaces, stop: stopAt(proxy, namespaces, point) };
    }),
  );
  const from = proxy.calls.length;
  await Promise.all(fleet.map(({ group }) => group.apply('v2')));
  await waitFor('every group to reach its crash point', () => fleet.every(({ stop }) => stop.reached()), PATIENCE);

  for (const { group } of fleet.filter(({ point }) => point.leaves)) {
    const { code, stdout, stderr } = await group.run('leave', 'group/checkout', '--timeout', '3m');
    expect([code, stderr, stdout.match(/Finish the promotion/g)?.length]).toEqual([0, '', MEMBERS.length]);
  }
  cluster.node.signal(await leaderPod(cluster), 'SIGKILL');
  for (const { stop } of fleet) stop.lift();

  for (const { point, group, namespaces } of fleet) {
    await untilOnly(group, 'v2');
    if (point.leaves) continue;
    await group.untilStable('v2');
    const isOwn = ({ path, code = 500 }: ApiCall) => code < 300 && namespaces.some((n) => path.includes(`/${n}/`));
    const writes = proxy.calls
      .slice(from)
      .filter(isOwn)
      .map(({ method, path, body }) => `${method} ${path} ${body}`);
    const beforeHandover = writes.slice(
      0,
      writes.findIndex((write) => HANDOVER.test(write)),
    );
    const decided = beforeHandover.filter((write) => DECISION.test(write)).map((write) => write.split(' ')[1]);
    expect([point.name, new Set(decided).size]).toEqual([point.name, MEMBERS.length]);
  }
});
