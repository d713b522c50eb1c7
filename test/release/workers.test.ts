// A release with no Service and no route, whose pods fetch their own work.
import type { ReleaseSpec } from '../../src/release/api/spec';
import { JobsRun } from './model/jobs';
import { QueueRun } from './model/queue';
import { NO_SERIES, Run } from './model/run';
import { expectAtRest } from './model/scripts';
import { Service } from './model/services';
import { revisionOf, World } from './model/world';

const CRASHES = { checks: [{ name: 'crashes', restarts: {} }] };
const PATIENT = { progressDeadlineSeconds: 600, evidenceDeadlineSeconds: 1800, onEvidenceDeadline: 'Hold' } as const;
const stepsOf = (durationSeconds: number) => [10, 30, 50].map((weight) => ({ weight, durationSeconds }));

const worker = (spec: Partial<ReleaseSpec> = {}, replicas = 4) =>
  new Run(World.running(replicas, { workload: 'worker' }), { ...CRASHES, ...spec });
const inStep = <R extends Run>(run: R, step = 0) =>
  run.until(({ attempt }) => attempt?.step === step && attempt.clock.running);
const canaryPods = ({ world }: Run, image = 'v2') => world.set(image)?.pods.length ?? 0;
const untilEnded = <R extends Run>(run: R) => run.until(({ attempt, phase }) => !attempt || phase === 'Stalled', 3000);

describe('a worker', () => {
  test.each([true, false])(
    'is promoted with no word of a Service, a route or traffic (surge: %s)',
    (withinMaxSurge) => {
      const run = worker({ withinMaxSurge });
      const said = new Set<string | undefined>();
      const weights = new Set<number | undefined>();
      run.afterStatus = (_, { message, weight, attempt }) => {
        said.add(message);
        if (attempt?.stage === 'Stepping') weights.add(weight);
      };
      expectAtRest(run.deploy('v2').untilAtRest(), 'v2');
      expect([...weights]).toEqual(withinMaxSurge ? [0, 20] : [0, 20, 33, 50]);
      const messages = [...said, ...run.events.map(({ message }) => message)];
      expect(messages.filter((message) => /Service|route|traffic|prox|undefined/.test(message!))).toEqual([]);
    },
  );

  test('takes no bake time, in which its old pods would work too', () => {
    expectAtRest(worker({ bakeSeconds: 3600 }).deploy('v2').untilAtRest(), 'v2');
  });

  test('whose cluster has room for one more pod goes through its steps with that, and is promoted', () => {
    const world = World.running(4, { workload: 'worker', quota: 5 });
    const run = new Run(world, { ...CRASHES, withinMaxSurge: false, steps: stepsOf(60) });
    expect(inStep(run.deploy('v2'), 2).status).toMatchObject({
      weight: 20,
      message: expect.stringContaining('room for only 1 canary pod'),
    });
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('that is aborted loses its pods in the same instant', () => {
    const run = inStep(worker().deploy('v2')).order('abort', 'v2');
    expect(run.status.phase).toBe('RolledBack');
    expectAtRest(run, 'v1');
  });

  test('that crashes is rolled back, and keeps its pod only until the verdict', () => {
    const run = inStep(worker({ steps: stepsOf(600), keepRejectedPodSeconds: 600 }).deploy('v2'));
    run.world.crash('v2');
    expectAtRest(run.pass(21), 'v1');
    expect(run.status).toMatchObject({ reason: 'CheckFailed', rejectedPod: undefined });
  });

  test('that crashes before it is ever ready is rolled back long before the progress deadline', () => {
    const run = worker(PATIENT).deploy('unready').pass(5);
    run.world.crash('unready');
    expect(run.pass(60).status.reason).toBe('CheckFailed');
  });

  test('that never gets ready is rolled back at the progress deadline', () => {
    expect(worker().deploy('unready').untilAtRest().status.reason).toBe('ProgressDeadlineExceeded');
  });

  test('runs a pod even in a step of weight 0, which would otherwise pass it untried', () => {
    const run = inStep(worker({ steps: [{ weight: 0, durationSeconds: 30 }] }).deploy('v2'));
    expect([canaryPods(run), run.status.weight]).toEqual([1, 20]);
  });

  test.each(['v2', 'moved'])('has no Service over its pods touched (%s)', (image) => {
    const run = worker();
    run.world.services.push(new Service('metrics'));
    expectAtRest(run.deploy(image).untilAtRest(), image);
    expect(run.changes.filter((change) => 'service' in change)).toEqual([]);
  });

  test('starts no pod before its first gate, whose Job is told of no Service', () => {
    const hooks = [{ name: 'smoke', type: 'pre-rollout' as const, job: { cronJob: 'smoke' } }];
    const checks = [{ name: 'load', job: { cronJob: 'load' } }];
    const run = new JobsRun({ hooks, checks }, World.running(4, { workload: 'worker' })).deploy('v2');
    expect(canaryPods(run.untilJobs(1).pass(9))).toBe(0);
    expectAtRest(run.untilAtRest(), 'v2');
    expect(run.told()).toEqual(['smoke 0 0', 'load 1 20', 'load 2 20', 'load 3 20']);
    expect(Object.keys(run.jobs[0].env).filter((name) => name.includes('SERVICE'))).toEqual([]);
  });

  test('that was a service when its release began is rolled back as one, and then released as a worker', () => {
    const run = new Run(World.running(), CRASHES).deploy('v2').untilWeight(30);
    run.spec = { ...run.spec, target: { deployment: 'web' }, splitBy: 'Pods' };
    expect(run.pass(0).world.route.weight).toBe(0);
    expectAtRest(run.untilReason('Promoted'), 'v2');
    expect(run.status.history!.map(({ reason }) => reason)).toEqual(['Passed', 'TargetChanged']);
  });
});

describe("a worker's counters", () => {
  test.each([1, 2, 3, 4, 5])('pass one pod among twenty that fails as often as they do (seed %i)', (seed) => {
    const run = new QueueRun(20, { ...PATIENT, steps: [{ weight: 5, durationSeconds: 120 }] }, seed);
    run.failing = () => 0.02;
    expect(untilEnded(run.deploy('v2')).status.reason).toBe('Promoted');
  });

  test('fail one pod among twenty that fails its jobs', () => {
    const run = untilEnded(new QueueRun(20, { ...PATIENT, steps: stepsOf(60) }).deploy('bad'));
    expect(run.status).toMatchObject({ reason: 'CheckFailed', history: [{ circumstances: { step: 1, weight: 9 } }] });
  });

  test('do not pass a pod that does a tenth of the work of a stable one', () => {
    const run = new QueueRun(4, { ...PATIENT, steps: stepsOf(60) });
    run.jobs = (image) => (image === 'v1' ? 10 : 1);
    expect(untilEnded(run.deploy('v2')).status.phase).toBe('Stalled');
    expect(run.status.message).toMatch(/has counted only 1\d(\.\d+)?% as many as a stable pod/);
  });

  test('do not pass it on an idle queue, and do once work comes', () => {
    const run = new QueueRun(4, PATIENT);
    run.jobs = () => 0;
    expect(untilEnded(run.deploy('v2')).status).toMatchObject({ phase: 'Stalled', attempt: { step: 0 } });
    expect(run.status.message).toContain('an idle one does not pass');
    run.jobs = () => 2;
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('stop a pod that counts nothing while the stable ones work', () => {
    const run = new QueueRun(4, PATIENT);
    run.jobs = (image) => (image === 'v1' ? 10 : 0);
    expect(canaryPods(inStep(run.deploy('v2')))).toBe(1);
    expect([canaryPods(run.pass(200)), run.status.weight]).toEqual([0, 0]);
    expect(run.status.message).toContain('its pods hang, get no work, or are not scraped');
  });

  test('let no pod start while their source fails', () => {
    const run = new QueueRun(4, PATIENT);
    const { source } = run;
    run.source = () => {
      throw new Error('connect ECONNREFUSED');
    };
    expect([run.deploy('v2').pass(300).world.podStarts, run.status.reason]).toEqual([0, 'SourceError']);
    run.source = source;
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('that no pod has yet give the canary two minutes to bring them', () => {
    const run = new QueueRun(4, PATIENT);
    run.source = () => NO_SERIES;
    expect(canaryPods(run.deploy('v2').pass(120))).toBe(1);
    expect([canaryPods(run.pass(5)), run.pass(600).world.podStarts]).toEqual([0, 1]);
  });
});

describe('a worker that is scaled to zero', () => {
  /** Wakes it for a while every hour, until its release has ended. Returns how often that took. */
  function wakeHourly(run: QueueRun, seconds: number): number {
    let wakes = 0;
    for (; wakes < 30 && !run.status.history; wakes++) {
      run.scale(2).pass(seconds).scale(0);
      expect(run.world.images()).toEqual([]);
      run.world.now += 3_600_000;
    }
    return wakes;
  }

  test('starts a revision that was applied meanwhile only as a canary', () => {
    const run = new QueueRun(4, PATIENT).scale(0).deploy('bad').pass(700);
    expect([run.status.reason, run.world.images()]).toEqual(['ScaledToZero', []]);
    expect([canaryPods(run.scale(4).pass(5), 'v1'), canaryPods(run, 'bad')]).toEqual([4, 1]);
    expectAtRest(run.untilAtRest(), 'v1');
  });

  test('in mid-step stops its canary, and goes on with the time that the step had left', () => {
    const run = inStep(new QueueRun(4, { ...CRASHES, steps: stepsOf(100) }).deploy('v2'), 1).pass(40);
    const { id } = run.scale(0).pass(500).status.attempt!;
    expect([run.world.images(), run.status.weight, run.status.reason]).toEqual([[], 0, 'ScaledToZero']);
    inStep(run.scale(4), 1);
    expect(run.pass(59).status.attempt).toMatchObject({ id, step: 1 });
    expect(run.pass(2).status.attempt).toMatchObject({ id, step: 2 });
  });

  test('again and again, each time before a step could end, is still promoted', () => {
    const run = new QueueRun(4, { ...PATIENT, steps: stepsOf(120) }).scale(0).deploy('v2');
    expect(wakeHourly(run, 60)).toBeGreaterThan(6);
    expect(run.status.history).toMatchObject([{ result: 'Promoted', reason: 'Passed' }]);
    expectAtRest(run.scale(3), 'v2');
  });

  test.each([
    ['v2', 'Passed'],
    ['bad', 'CheckFailed'],
  ])('is judged on bursts of work that end before the first scrape (%s)', (image, reason) => {
    const run = new QueueRun(4, { ...PATIENT, steps: stepsOf(60) }).scale(0);
    run.jobs = (_, age) => (age < 3 ? 20 : 0);
    run.world.now += 3_600_000;
    wakeHourly(run.deploy(image), 90);
    expect(run.status.history).toMatchObject([{ reason }]);
  });

  test.each([1, 2, 3, 4, 5, 6])(
    'is not blamed for failing as many jobs of such bursts as stable pods do (seed %i)',
    (seed) => {
      const run = new QueueRun(4, { ...PATIENT, steps: stepsOf(60) }, seed).scale(0);
      run.jobs = (_, age) => (age < 3 ? 100 * seed : 0);
      run.failing = () => 0.05;
      run.world.now += 3_600_000;
      wakeHourly(run.deploy('v2'), 90);
      expect(run.status.history).toMatchObject([{ reason: 'Passed' }]);
    },
  );

  test('gives a canary that has missed a burst, and was stopped as unseen, the next one', () => {
    const run = new QueueRun(4, { ...PATIENT, steps: stepsOf(60) }).scale(0).deploy('v2');
    run.jobs = (image) => (image === 'v1' ? 10 : 0);
    expect(canaryPods(run.scale(2).pass(240))).toBe(0);
    run.scale(0).jobs = () => 10;
    wakeHourly(run, 240);
    expect(run.status.history).toMatchObject([{ reason: 'Passed' }]);
  });

  test('is rolled back once its short spells without a ready pod add up to the progress deadline', () => {
    const run = new QueueRun(4, { ...CRASHES, progressDeadlineSeconds: 100 }).scale(0).deploy('unready');
    expect([wakeHourly(run, 30), run.status.reason]).toEqual([4, 'ProgressDeadlineExceeded']);
  });

  test.each([
    ['promote-full', 'v2'],
    ['abort', 'v1'],
  ])('takes the order %s without pods', (verb, image) => {
    const run = inStep(new QueueRun(4).deploy('v2')).scale(0).order(verb, 'v2');
    expect(run.status.attempt).toBeUndefined();
    expectAtRest(run.scale(2), image);
  });

  test('before its release has left the gate can be promoted by an order too', () => {
    const run = new QueueRun(4, { suspend: true }).deploy('v2').pass(1).scale(0).order('promote-full', 'v2');
    run.spec = { ...run.spec, suspend: false };
    expectAtRest(run.pass(0).scale(2), 'v2');
  });

  test('stops a Job that tests its canary, which could only fail without pods', () => {
    const checks = [{ name: 'load', job: { cronJob: 'load' } }];
    const run = new JobsRun({ checks }, World.running(4, { workload: 'worker' })).deploy('v2').untilJobs(1);
    run.world.deployment.replicas = 0;
    expect(run.pass(1).live()).toEqual([]);
    run.world.deployment.replicas = 4;
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test.each(['25%', 'Recreate'] as const)('between two batches wakes with the new revision (%s)', (maxSurge) => {
    const run = new Run(World.running(8, { workload: 'worker', maxSurge }), CRASHES).deploy('v2');
    run.until(({ attempt }) => attempt?.batched && canaryPods(run) > 2);
    // The controller hears of the Deployment before Kubernetes has resized its ReplicaSets.
    run.world.deployment.replicas = 0;
    run.reconcile();
    expect([run.pass(1).world.images(), run.status.history]).toMatchObject([[], [{ reason: 'Passed' }]]);
    run.world.deployment.replicas = 2;
    expectAtRest(run.pass(5), 'v2');
  });

  test('after its last step wakes with the new revision', () => {
    const run = new QueueRun(4, { withinMaxSurge: false, steps: [{ weight: 10, durationSeconds: 60 }] });
    run.deploy('v2').untilStage('Growing').scale(0);
    expect(run.status).toMatchObject({ stable: { revision: revisionOf('v2') }, history: [{ reason: 'Passed' }] });
    expectAtRest(run.scale(2), 'v2');
  });
});
