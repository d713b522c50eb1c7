import { Run, SPEC } from './model/run';
import { at, conditions, expectAtRest, released, seconds, timeOf } from './model/scripts';
import { revisionOf, World } from './model/world';

describe('a good revision', () => {
  test('steps through the weights and is promoted with the pods that were tested', () => {
    const run = released();
    expect(run.weights()).toEqual([10, 30, 50, 100, 0]);
    expect(run.world.podStarts).toBe(4);
    expect(run.status).toMatchObject({ phase: 'Promoted', revision: revisionOf('v2'), observedGeneration: 2 });
    expect(conditions(run)).toEqual({ Ready: 'True' });
    expectAtRest(run, 'v2');
  });

  test('is told as a story in events', () => {
    expect(released().events.map(({ reason }) => reason)).toEqual([
      'Adopted',
      'ReleaseStarted',
      'WeightRaised',
      'WeightRaised',
      'WeightRaised',
      'Promoting',
      'Promoted',
    ]);
  });

  test('is handed over one settle delay after it got all traffic', () => {
    const run = released();
    expect(timeOf(run, ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBe(SPEC.settleSeconds);
  });

  test('is moved by the fence alone when there is no settle delay in which a proxy could learn of a weight', () => {
    const run = released('v2', new Run(World.running(), { settleSeconds: 0 }));
    expect(run.weights()).toEqual([10, 30, 50, 0]);
    expectAtRest(run, 'v2');
  });

  test('stores no stage after the old pods are retired', () => {
    const run = new Run();
    const stages = new Set();
    run.afterStatus = (_before, { attempt }) => stages.add(attempt?.stage);
    released('v2', run);
    expect([...stages].at(-1)).toBe('Retiring');
  });

  test('leaves a controller that writes nothing', () => {
    const run = released();
    const before = [run.changes.length, run.statusWrites];
    run.pass(600);
    expect([run.changes.length, run.statusWrites]).toEqual(before);
  });

  test('gets no more traffic than its pods can carry', () => {
    const run = at(50, 'v2', new Run(World.running(10)));
    run.world.set('v2')!.pods.fill(run.world.now + 30_000, 1);
    expect(run.pass(1).world.route.weight).toBe(10);
    expect(run.untilAtRest().status.phase).toBe('Promoted');
  });
});

describe('a bad revision', () => {
  test('loses its traffic at once, its pods after the settle delay, and is not tried again', () => {
    const run = released('bad').pass(300);
    expect(run.weights()).toEqual([10, 0]);
    expect(timeOf(run, (change) => change.replicas === 0) / 1000 - seconds(run, 0)).toBe(SPEC.settleSeconds);
    expect(run.status).toMatchObject({
      phase: 'RolledBack',
      reason: 'CheckFailed',
      message: expect.stringContaining('success-rate'),
    });
    expect(conditions(run)).toEqual({ Ready: 'False', Stalled: 'True' });
    expectAtRest(run, 'v1');
  });

  test('that never becomes ready gets no traffic, and is rolled back at the progress deadline', () => {
    const run = released('unready');
    expect(run.weights()).toEqual([]);
    expect(run.status).toMatchObject({ phase: 'RolledBack', reason: 'ProgressDeadlineExceeded' });
    expectAtRest(run, 'v1');
  });

  test('is forgotten when the template is reverted', () => {
    expect(released('v1', released('bad')).status).toMatchObject({ phase: 'Stable', rejected: undefined });
  });
});

describe('without evidence', () => {
  const quiet = () => Object.assign(new Run(), { requestsPerSecond: 0 });
  const refuse = () => {
    throw new Error('connection refused');
  };
  const cutOff = () => Object.assign(at(10), { source: refuse });

  test.each([
    ['NoData', () => at(10, 'v2', quiet())],
    ['SourceError', cutOff],
  ])('%s holds the step, says why, and ends at the deadline', (reason, start) => {
    const run = start().pass(100);
    expect(run.status).toMatchObject({ phase: 'Progressing', weight: 10, reason });
    expect(run.untilAtRest().status).toMatchObject({ phase: 'RolledBack', reason: 'EvidenceDeadlineExceeded' });
  });

  test('a quiet canary names the routes that it is in', () => {
    expect(at(10, 'v2', quiet()).pass(30).status.message).toMatch(/any namespace.*VirtualService shop\/web/);
  });

  test('a canary that is in no route is not promoted, even with no checks', () => {
    const run = new Run(World.running(), { checks: [] });
    run.world.route.exists = false;
    expect(run.deploy('v2').pass(30).status).toMatchObject({
      reason: 'NoRoute',
      message: expect.stringContaining('watches only VirtualService'),
    });
    expect(run.untilAtRest().status.phase).toBe('RolledBack');
  });
});

describe('in mid-release', () => {
  test("a new revision takes the old canary's traffic before its pods, then starts from the first step", () => {
    const run = released('v3', at(30));
    expect(run.weights()).toEqual([10, 30, 0, 10, 30, 50, 100, 0]);
    expectAtRest(run, 'v3');
  });

  test("a new revision takes the old canary's traffic before its pods also while a stable pod is unready", () => {
    const run = at(30);
    run.world.set('v1')!.pods[0] = Infinity;
    run.deploy('v3').pass(0);
    expect([run.world.route.weight, run.world.available(run.world.set('v2'))]).toEqual([0, 2]);
    expect(run.pass(SPEC.settleSeconds + 1).world.images()).not.toContain('v2');
  });

  test.each([30, 100])('a revert at %i%% rolls back and starts nothing', (weight) => {
    const run = released('v1', at(weight));
    expect(run.status.phase).toBe('Stable');
    expect(run.world.set('v1')!.pods).toEqual([0, 0, 0, 0]);
    expectAtRest(run, 'v1');
  });

  test.each([30, 100])('deleting the release at %i%% rolls back before the finalizer goes', (weight) => {
    const run = at(weight);
    run.world.release.deleting = true;
    expectAtRest(
      run.until(() => run.gone),
      'v1',
    );
  });

  test.each([false, true])('a re-apply (forced: %s) is repaired, and its time is not counted', (forced) => {
    const run = at(30, 'v2', new Run(World.running(), { checks: [] })).pass(5);
    run.world.reapply(forced);
    run.world.now += 7000;
    run.untilWeight(50);
    expect(run.weights()).toEqual([10, 30, 30, 50]);
    expect(seconds(run, 50) - seconds(run, 30)).toBe(20 + 7);
  });

  test('edited steps go on from the next listed weight', () => {
    const run = at(30);
    run.spec = { ...SPEC, steps: [5, 20, 40, 80, 90].map((weight) => ({ weight, durationSeconds: 10 })) };
    expect(run.untilAtRest().weights()).toEqual([10, 30, 40, 80, 90, 100, 0]);
  });

  test('resuming the Deployment removes the fences at once, and what it ships becomes stable', () => {
    const run = at(30);
    run.world.deployment.paused = false;
    expect(run.pass(0).world.services.map(({ fence }) => fence)).toEqual([undefined, undefined]);
    expect(run.untilAtRest().status).toMatchObject({
      phase: 'Stalled',
      reason: 'DeploymentResumed',
      stable: { revision: 'k8s-v2' },
    });
  });

  test('deleting the Deployment leaves nothing behind and nothing hanging', () => {
    const run = at(30);
    run.world.deployment.exists = false;
    expect(run.untilAtRest().status.reason).toBe('DeploymentMissing');
    expect([run.world.replicaSets, run.world.release.hasFinalizer]).toEqual([[], false]);
  });

  test('scaling to zero rolls back, and scaling up releases again', () => {
    const run = at(30);
    run.world.deployment.replicas = 0;
    expect(run.untilAtRest().status.reason).toBe('ScaledToZero');
    run.world.deployment.replicas = 2;
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('a lost status leaves no canary, fence or weight behind', () => {
    const run = at(30);
    run.status = { observedGeneration: -1 };
    expectAtRest(run.untilAtRest(), 'v2');
    expect(run.weights()).toEqual([10, 30, 0, 10, 30, 50, 100, 0]);
  });
});

describe('the stable revision', () => {
  test('is adopted without a change', () => {
    const run = new Run().pass(60);
    expect(run.changes).toEqual([]);
    expect(run.status).toMatchObject({ phase: 'Stable', reason: 'Adopted', revision: 'k8s-v1' });
  });

  test('is kept by an upgraded controller, even one that would name its template otherwise', () => {
    const { world, status } = released();
    world.set('v2')!.revision = 'older-hash';
    const upgraded = Object.assign(new Run(world), {
      status: { ...status, stable: { ...status.stable!, revision: 'older-hash' } },
    }).pass(60);
    expect([upgraded.changes, upgraded.status.phase]).toEqual([[], 'Promoted']);
  });

  test('is installed at once where there is none, and is ready when a pod is', () => {
    const run = new Run(new World()).pass(0);
    expect(run.changes.map(({ op }) => op)).toEqual(['create']);
    expect(conditions(run)).toEqual({ Ready: 'False', Reconciling: 'True' });
    expect(run.pass(2).status).toMatchObject({ phase: 'Stable', reason: 'Installed' });
  });

  test('is replaced at once if it never had an available pod', () => {
    const run = new Run(new World());
    run.world.deployment.image = 'unready';
    expectAtRest(released('v2', run), 'v2');
    expect(run.weights()).toEqual([]);
  });

  test('that has lost all its pods does not hold up a fix', () => {
    const run = new Run().pass(1);
    run.world.set('v1')!.pods.fill(Infinity);
    expectAtRest(released('v2', run), 'v2');
  });

  test('can be an earlier one again, with no old pod left', () => {
    expectAtRest(released('v2', released('v3', released('v2'))), 'v2');
  });

  test.each([0, 30])('is restored %is after its ReplicaSet was deleted and an older one started', (downtime) => {
    const run = released('bad', released('v2'));
    run.world.replicaSets = run.world.replicaSets.filter(({ image }) => image !== 'v2');
    run.world.settle();
    run.world.now += downtime * 1000;
    expectAtRest(run.untilAtRest(), 'v2');
    expect(run.status.phase).toBe('RolledBack');
  });

  test('comes back when scaling up from zero has started a reverted one', () => {
    const run = released('v2');
    run.world.deployment.replicas = 0;
    run.pass(1);
    Object.assign(run.world.deployment, { image: 'v1', replicas: 4 });
    run.world.settle();
    run.world.now += 30_000;
    expect(run.untilWeight(10).world.service('web')!.fence).toBe(revisionOf('v2'));
    expect(run.world.available(run.world.set('v2'))).toBe(4);
  });
});

test.each([
  ['InvalidSpec', (run: Run) => (run.spec = { ...SPEC, steps: [{ weight: 101, durationSeconds: 1 }] })],
  ['ServiceMissing', (run: Run) => run.world.services.pop()],
  ['TargetClaimed', (run: Run) => (run.world.services[0].fencedBy = 'someone')],
])('a release that may not act is stalled as %s, and touches nothing', (reason, spoil) => {
  const run = new Run();
  spoil(run);
  expect(run.deploy('v2').pass(60).status).toMatchObject({ phase: 'Stalled', reason });
  expect(run.changes).toEqual([]);
});
