// The course of a release when people, autoscalers and nodes get in its way. No request is sent.
import { Duration } from 'cdk8s';
import { Step, Strategy } from '../../src';
import { startCli } from '../cli/support';
import { type Scenario, waitFor } from '../cluster';
import { Deployer, PATIENCE } from './support/deployer';
import { podNames } from './support/expect';
import { plain, type PlainOptions } from './support/plain';
import { releaseSuite } from './support/suite';

const scenario = releaseSuite({ slowIstiod: false });

const [BRIEF, HELD] = [{ duration: Duration.seconds(1) }, { duration: Duration.hours(1) }];
const idle = (replicas: number) => (version: string) => ({ image: `idle:${version}`, replicas });
const app = (options: PlainOptions) => plain({ pods: idle(2), settleDelay: Duration.seconds(1), ...options });
const cli = (t: Scenario, ...args: string[]) =>
  startCli([...args, '-n', t.namespace], { env: { KUBECONFIG: t.cluster.kubeconfig } }).done;
const untilPods = (t: Scenario, version: string, count: number) =>
  waitFor(`${count} pods of ${version}`, async () => (await podNames(t, version)).length === count, PATIENCE);

async function releasing(t: Scenario, options: PlainOptions): Promise<Deployer> {
  const release = new Deployer(t, app(options));
  await release.apply('v1');
  await release.untilStable('v1');
  await release.apply('v2');
  return release;
}

scenario('an edit of the steps passes no approval, and a second promote skips no bake', async (t) => {
  const steps = (first: number) =>
    Strategy.steps([Step.weight(first, BRIEF), Step.approval(), Step.weight(50, BRIEF)], {
      bakeTime: Duration.hours(1),
    });
  const release = await releasing(t, { strategy: steps(20) });
  await release.untilReason('WaitingForApproval');

  await release.apply('v2', app({ strategy: steps(10) }));
  await release.until('the approval at 10%', ({ reason, weight }) => reason === 'WaitingForApproval' && weight === 10);
  expect(release.weights()).toEqual([0, 20, 10]);

  await release.order('promote');
  await release.order('promote', 2);
  expect(release.status?.order?.message).toContain('changes nothing');
  expect(await release.untilReason('Baking')).toMatchObject({
    attempt: expect.not.objectContaining({ hurried: true }),
  });
});

scenario("the canary grows with the Deployment, and is known as the Deployment's", async (t) => {
  const release = await releasing(t, { strategy: Strategy.steps([Step.weight(50, HELD)]) });
  const { revision } = await release.until('the step', ({ weight }) => weight === 50);

  await t.kubectl.run('scale', 'deployment/web', '--replicas=20');
  await untilPods(t, 'v2', 10);
  await release.until(
    'the step to go on',
    ({ weight, attempt }) => weight === 50 && attempt?.replicas === 20 && attempt.clock.running,
  );
  expect(revision).toMatch(/^[bcdfghjklmnpqrstvwxz2456789]{10}$/);
  expect((await t.get('ReplicaSet', `web-${revision}`)).metadata?.ownerReferences).toMatchObject([
    { kind: 'Deployment', name: 'web' },
  ]);
});

scenario('a canary that keeps losing its only pod keeps its time, and ends by the deadline', async (t) => {
  const options = {
    pods: () => ({ replicas: 1 }),
    strategy: Strategy.steps([Step.weight(50, HELD)]),
    progressDeadline: Duration.seconds(30),
  };
  const release = await releasing(t, options);
  const elapsed: number[] = [];
  for (;;) {
    const { attempt, rejected } = await release.until(
      'the clock or the end',
      (status) => status.rejected ?? status.attempt?.clock.running,
    );
    if (rejected) break;
    elapsed.push(attempt!.clock.elapsedMillis);
    await t.kubectl.run('delete', 'pods', '--selector', `pod-template-hash=${attempt!.revision}`, '--wait=false');
    await release.until('the loss', (status) => status.attempt?.clock.since !== attempt!.clock.since);
  }

  expect(await release.untilPhase('RolledBack')).toMatchObject({ reason: 'ProgressDeadlineExceeded' });
  expect(elapsed).toEqual([...elapsed].sort((a, b) => a - b));
  expect(elapsed.at(-1)).toBeGreaterThan(0);
});

scenario('a bake goes on while pods are evicted', async (t) => {
  const release = await releasing(t, {
    pods: idle(10),
    strategy: Strategy.steps([Step.weight(50, BRIEF)], { bakeTime: Duration.seconds(20) }),
  });
  await release.untilReason('Baking');
  let evictions = 0;
  await waitFor(
    'the bake to end',
    async () => {
      if (release.status?.reason !== 'Baking') return true;
      await t.kubectl.run('delete', 'pod', (await podNames(t, 'v2'))[0], '--ignore-not-found');
      return void evictions++;
    },
    { ...PATIENCE, everyMillis: 3000 },
  );

  await release.untilStable('v2');
  expect([release.weights(), evictions > 0]).toEqual([[0, 50, 100, 0], true]);
});

scenario('a first install whose pods are never ready stalls with the cause', async (t) => {
  const release = new Deployer(t, app({ pods: () => ({ replicas: 1 }), progressDeadline: Duration.seconds(10) }));
  await release.apply('v1-unready');
  await release.until(
    'the cause',
    ({ phase, message }) => phase === 'Stalled' && message?.includes('container main runs but is not ready'),
  );
  expect(await cli(t, 'wait', 'web')).toMatchObject({ code: 1, stdout: expect.stringContaining('Stalled') });
});

scenario(
  'a rejected revision that is installed in a rebuilt namespace is said never to have been judged',
  async (t) => {
    const release = await releasing(t, { strategy: Strategy.steps([Step.weight(50, HELD)]) });
    await release.untilReason('Stepping');
    await release.order('abort');
    await release.untilPhase('RolledBack');

    await t.kubectl.run(
      'delete',
      'canaryreleases,deployments,services,virtualservices',
      '--all',
      '--cascade=foreground',
    );
    await release.apply('v2');
    expect(await cli(t, 'wait', 'web')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Unjudged[^]*never judged/),
    });
  },
);

scenario('promote --full makes a fix stable at zero replicas, and an abort after it is recorded', async (t) => {
  const release = new Deployer(t, app({}));
  await release.apply('v1');
  await release.untilStable('v1');
  await release.apply('v2', app({ pods: idle(0) }));
  await release.untilReason('ScaledToZero');
  await untilPods(t, 'v1', 0);

  expect(await cli(t, 'promote', 'web', '--full')).toMatchObject({ code: 0 });
  await release.untilStable('v2');
  await t.kubectl.run('scale', 'deployment/web', '--replicas=2');
  await untilPods(t, 'v2', 2);
  expect(await podNames(t, 'v1')).toEqual([]);

  await release.order('abort');
  expect((await release.untilPhase('RolledBack')).history).toMatchObject([
    { result: 'RolledBack', reason: 'Aborted' },
    { result: 'Promoted' },
  ]);
});
