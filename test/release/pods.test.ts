// A release whose pods come and go: by an autoscaler, by evictions, or because they never start.
import { Run, SPEC } from './model/run';
import { at, conditions, expectAtRest, released, seconds, timeOf } from './model/scripts';
import { revisionOf, World } from './model/world';

const oneStep = (replicas: number, durationSeconds: number, more = {}) =>
  new Run(World.running(replicas), { steps: [{ weight: 50, durationSeconds }], progressDeadlineSeconds: 600, ...more });

/** Does something once in each period, for as long as the release is under way. Returns the seconds that it took. */
function every(period: number, run: Run, action: () => unknown, limit = 3000): number {
  let second = 0;
  for (; second < limit && run.status.attempt; second++) {
    if (second % period === 0) action();
    run.pass(1);
  }
  return second;
}

describe('when the Deployment is resized', () => {
  test('the canary grows with it, and until then has no more traffic than it can carry', () => {
    const run = at(50, 'v2', oneStep(2, 600));
    run.world.deployment.replicas = 20;
    expect(run.pass(0).world.route.weight).toBe(5);
    expect(run.untilWeight(50).world.available(run.world.set('v2'))).toBe(10);
  });

  test('a step does not grow for replicas that an autoscaler adds for the canary itself', () => {
    const run = at(50, 'v2', oneStep(4, 600));
    every(15, run, () => (run.world.deployment.replicas = 4 + run.world.set('v2')!.replicas), 500);
    expect([run.world.set('v2')!.replicas, run.weights()]).toEqual([2, [50]]);
  });

  test('a step waits for no more pods than the Deployment still wants', () => {
    const run = oneStep(20, 60);
    let started = 0;
    run.world.startMillis = () => (started++ < 2 ? 0 : Infinity);
    run.deploy('v2').pass(30).world.deployment.replicas = 2;
    expect(run.pass(1).world.route.weight).toBe(50);
  });

  test.each([30, 70])(
    'a healthy canary whose pods take %is is promoted while a replica is added every 20s',
    (start) => {
      const run = new Run(World.running(4), { progressDeadlineSeconds: 600 });
      run.world.startMillis = (image) => (image === 'v2' ? start : 30) * 1000;
      every(20, run.deploy('v2').pass(1), () => run.world.deployment.replicas++);
      expect(run.status.phase).toBe('Promoted');
      expectAtRest(run, 'v2');
    },
  );

  test('a canary whose added pods never start gives the traffic back, and is rolled back', () => {
    const run = at(100, 'v2', oneStep(2, 10, { bakeSeconds: 900 }));
    run.world.startMillis = (image) => (image === 'v2' ? Infinity : 2000);
    run.world.deployment.replicas = 20;
    expect(run.pass(5).world.route.weight).toBe(10);
    expect(run.untilAtRest().status.reason).toBe('ProgressDeadlineExceeded');
  });
});

describe('when canary pods are lost', () => {
  test("the step's clock stands, whenever the route was last applied", () => {
    const run = oneStep(2, 60).pass(1);
    run.world.route.editedAt = run.world.now;
    at(50, 'v2', run).pass(40).world.evict('v2');
    expect(run.pass(0).status).toMatchObject({
      weight: 0,
      attempt: { clock: { running: false, elapsedMillis: 40_000 } },
    });
  });

  test('a crash a minute ends a long step at the progress deadline', () => {
    const run = at(50, 'v2', oneStep(2, 3600));
    expect(every(60, run, () => run.world.set('v2') && run.world.evict('v2'))).toBeLessThan(630);
    expect(run.status).toMatchObject({
      reason: 'ProgressDeadlineExceeded',
      message: expect.stringContaining('losing pods'),
    });
  });

  test('so it does a long bake', () => {
    const run = at(100, 'v2', oneStep(2, 10, { bakeSeconds: 3600 })).pass(1);
    expect(every(60, run, () => run.world.set('v2') && run.world.evict('v2'))).toBeLessThan(630);
    expect(run.status.reason).toBe('ProgressDeadlineExceeded');
  });

  test('an eviction every five minutes does not', () => {
    const run = at(50, 'v2', oneStep(2, 2000));
    every(300, run, () => run.world.evict('v2'));
    expect(run.status.phase).toBe('Promoted');
  });

  test('one of ten every 40s neither moves the weight nor stops a bake', () => {
    const run = oneStep(10, 10, { bakeSeconds: 60 });
    run.world.startMillis = () => 10_000;
    every(40, at(100, 'v2', run), () => run.world.evict('v2'));
    expect(run.weights()).toEqual([50, 100, 0]);
    expect(timeOf(run, ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBe(60);
  });

  test('nor a step', () => {
    const run = at(50, 'v2', oneStep(20, 100));
    every(40, run, () => run.world.evict('v2'), 99);
    expect([run.weights(), run.pass(1).status.attempt?.stage]).toEqual([[50], 'Growing']);
  });

  test('half of them send the traffic back to the old pods, and the bake then goes on where it stood', () => {
    const run = at(100, 'v2', oneStep(2, 10, { bakeSeconds: 300 })).pass(200);
    run.world.evict('v2');
    expect(run.pass(0).world.service('web')!.fence).toBe('k8s-v1');
    expect(timeOf(run.untilAtRest(), ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBe(302);
  });
});

describe('a wait with nothing to roll back', () => {
  test('stalls a first install at the progress deadline, with the cause, until a pod is available', () => {
    const run = new Run(new World());
    run.world.deployment.image = 'unready';
    expect(run.pass(SPEC.progressDeadlineSeconds - 1).status.phase).toBe('Progressing');
    expect(run.pass(1).status).toMatchObject({ phase: 'Stalled', reason: 'ProgressDeadlineExceeded' });
    expect(conditions(run)).toEqual({ Ready: 'False', Stalled: 'True' });
    expect(run.pass(300).events.filter(({ type }) => type === 'Warning')).toMatchObject([
      { severity: 'Error', message: expect.stringContaining('CrashLoopBackOff') },
    ]);
    run.world.set('unready')!.pods.fill(0);
    expect(run.pass(0).status).toMatchObject({ phase: 'Stable', waitingSince: undefined });
  });

  test('gives the fix for that install a deadline of its own', () => {
    const run = new Run(new World());
    run.world.deployment.image = 'unready';
    expect(run.pass(300).deploy('v2').pass(0).status.phase).toBe('Progressing');
  });

  test('stalls a rollback whose pods never go', () => {
    const run = at(30).order('abort', 'v2');
    run.world.settle = () => {};
    expect(run.pass(SPEC.progressDeadlineSeconds + SPEC.settleSeconds).status).toMatchObject({
      phase: 'Stalled',
      weight: 0,
    });
  });
});

describe('a new revision of a Deployment that is scaled to zero', () => {
  const asleep = () => {
    const run = new Run().pass(1);
    run.world.deployment.replicas = 0;
    return run.deploy('v2').pass(1);
  };

  test('is stalled at the progress deadline, and names the way out', () => {
    expect(asleep().pass(SPEC.progressDeadlineSeconds).status).toMatchObject({
      phase: 'Stalled',
      reason: 'ScaledToZero',
      message: expect.stringContaining('promote --full'),
    });
  });

  test('becomes stable by promote-full, so that the old code never wakes', () => {
    const run = asleep().order('promote-full', 'v2').untilAtRest();
    expect(run.status).toMatchObject({
      phase: 'Promoted',
      history: [{ revision: revisionOf('v2'), reason: 'AnalysisSkipped' }],
    });
    run.world.deployment.replicas = 2;
    expectAtRest(run.pass(5), 'v2');
    expect(run.world.podStarts).toBe(2);
  });

  test('does not spare the revision after it a canary', () => {
    const run = asleep().order('promote-full', 'v2').untilAtRest().deploy('bad').pass(1);
    run.world.deployment.replicas = 2;
    expectAtRest(run.untilAtRest(), 'v2');
  });
});

test('a revision that no canary has judged is not said to have passed', () => {
  expect(new Run(new World()).pass(5).status.message).toContain('never judged');
  expect(new Run().pass(5).status.message).toContain('never judged');
  expect(released().status.message).not.toContain('never judged');
});
