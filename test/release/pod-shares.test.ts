// A service without routes, whose weights are shares of the pods behind its one Service.
import type { ReleaseSpec } from '../../src/release/api/spec';
import { playByPod } from '../analysis/pods';
import { NO_SERIES, Run } from './model/run';
import { expectAtRest, timeOf } from './model/scripts';
import { Service } from './model/services';
import { revisionOf, World } from './model/world';

const stepsOf = (...weights: number[]) => weights.map((weight) => ({ weight, durationSeconds: 30 }));
const unrouted = (replicas: number, spec: Partial<ReleaseSpec> = {}) =>
  new Run(World.running(replicas, { workload: 'unrouted' }), spec);
const inStep = (run: Run, step = 0) => run.until(({ attempt }) => attempt?.step === step && attempt.clock.running);

/** How many available pods of each image a Service reaches. */
function reached({ world }: Run, name = 'web'): Record<string, number> {
  const sets = world.replicaSets.filter((set) => world.service(name)!.selects(set) && world.available(set) > 0);
  return Object.fromEntries(sets.map((set) => [set.image, world.available(set)]));
}

test.each([
  [1, 10, 1, 50],
  [4, 10, 1, 20],
  [4, 30, 2, 33],
  [9, 10, 1, 10],
  [20, 25, 7, 26],
  [4, 100, 4, 50],
  [300, 1, 3, 1],
])('with %i replicas, a step of %i%% runs %i pods, and the status says %i%%', (replicas, weight, pods, share) => {
  const run = inStep(unrouted(replicas, { steps: stepsOf(weight) }).deploy('v2'));
  expect([reached(run), run.status.weight]).toEqual([{ v1: replicas, v2: pods }, share]);
  const remark = ` The step asks for ${weight}%, and the canary has ${pods} of ${replicas + pods} pods.`;
  expect(run.status.message).toBe(`Step 1 of 1: ${share}% of the pods for 30s.${share === weight ? '' : remark}`);
});

test('a good revision is promoted, and each share is announced once', () => {
  const run = unrouted(4).deploy('v2').untilAtRest();
  expectAtRest(run, 'v2');
  const raised = run.events.filter(({ reason }) => reason === 'WeightRaised');
  expect(raised.map(({ message }) => /\d+% of the pods/.exec(message)![0].slice(0, 2))).toEqual(['20', '33', '50']);
});

test('a rollback fences the Service at once, and stops the pods a settle delay later', () => {
  const run = inStep(unrouted(4).deploy('bad')).untilStage('RollingBack');
  const rejectedAt = run.world.now;
  expect([reached(run), run.status.weight]).toEqual([{ v1: 4 }, 0]);
  expectAtRest(run.untilAtRest(), 'v1');
  expect(timeOf(run, ({ op, replicas }) => op === 'scale' && replicas === 0) - rejectedAt).toBe(10_000);
});

test('a step without weight keeps the canary behind its own Service, and its spare pods go before it is let in', () => {
  const run = unrouted(8, { steps: [{ weight: 0, scale: 100, durationSeconds: 30 }, ...stepsOf(10)] }).deploy('v2');
  inStep(run);
  expect([reached(run), reached(run, 'web-canary')]).toEqual([{ v1: 8 }, { v2: 8 }]);
  const shares: number[] = [];
  run.beforeChange = ({ op }) => op === 'unfence' && shares.push(run.world.set('v2')!.pods.length);
  inStep(run, 1);
  expect([shares, run.status.weight]).toEqual([[1], 11]);
});

test('the canary shrinks with the Deployment, so that its share stays that of the step', () => {
  const run = inStep(unrouted(20, { steps: stepsOf(20) }).deploy('v2'));
  run.world.deployment.replicas = 4;
  expect([reached(run.pass(1)), run.status.weight]).toEqual([{ v1: 4, v2: 1 }, 20]);
});

test('withinMaxSurge caps the share, and the message says so', () => {
  const run = inStep(unrouted(8, { steps: stepsOf(50), withinMaxSurge: true }).deploy('v2'));
  expect([reached(run), run.status.weight]).toEqual([{ v1: 8, v2: 2 }, 20]);
  expect(run.status.message).toContain('maxSurge allows 2 canary pods.');
});

test('a canary without a share shrinks to the surge of a smaller Deployment', () => {
  const steps = [{ weight: 0, scale: 25, durationSeconds: 30 }, ...stepsOf(20)];
  const run = inStep(unrouted(20, { steps, withinMaxSurge: true }).deploy('v2'));
  expect(run.world.livePods).toBe(25);
  run.world.deployment.replicas = 4;
  run.pass(1);
  expect(run.world.livePods).toBe(5);
});

test('a Service for metrics reaches the canary while it has a share', () => {
  const run = unrouted(4);
  run.world.services.push(new Service('metrics'));
  expect(reached(inStep(run.deploy('v2')), 'metrics')).toEqual({ v1: 4, v2: 1 });
});

test('a canary that the checks cannot see is kept out of the Service', () => {
  const run = unrouted(4);
  run.source = () => NO_SERIES;
  run.deploy('v2').untilReason('NoData').pass(30);
  expect([reached(run), run.status.weight]).toEqual([{ v1: 4 }, 0]);
});

test('a canary that no connection reaches does not pass, and the message names the cause', () => {
  const run = unrouted(4);
  run.requestsPerSecond = 0;
  run.deploy('v2').untilReason('NoData');
  expect(run.status.message).toContain('callers that keep theirs open');
  expect(run.status.message).not.toContain('route');
  expectAtRest(run.untilAtRest(), 'v1');
});

test('a gate is told the share that it lets in, not the weight of the step', () => {
  const hooks = [{ name: 'more', type: 'confirm-traffic-increase' as const, url: 'http://gate' }];
  const run = unrouted(2, { steps: stepsOf(10, 80), checks: [], hooks });
  const told = new Set<number>();
  run.source = ({ about }: any) => told.add(about.weight) && ({} as never);
  expectAtRest(run.deploy('v2').untilAtRest(), 'v2');
  expect([...told]).toEqual([33, 50]);
});

test('a paused canary gets no more pods', () => {
  const run = inStep(unrouted(4, { steps: stepsOf(20) }).deploy('v2')).order('pause', 'v2');
  run.world.deployment.replicas = 40;
  expect(reached(run.pass(60))).toEqual({ v1: 40, v2: 1 });
});

test('where one Service cannot reach both revisions, it stays on the stable pods and the status says 0%', () => {
  const run = inStep(unrouted(4, { checks: [] }).deploy('moved'));
  expect([reached(run), run.world.service('web')!.leadsTo('v1'), run.status.weight]).toEqual([{ v1: 4 }, true, 0]);
  expect(run.status.message).toContain('Service web cannot reach both revisions');
  expectAtRest(run.untilAtRest(), 'moved');
});

test.each(['relabelled', 'moved'])('a Service that would not reach a %s canary is closed to it', (image) => {
  const run = inStep(unrouted(4).deploy(image));
  run.world.applyServices('v1');
  expect([reached(run.pass(1)), run.status.weight]).toEqual([{ v1: 4 }, 0]);
});

test('such a Service moves to the canary halfway through the batches, and so never has only a few pods', () => {
  const run = inStep(unrouted(20, { checks: [], withinMaxSurge: true }).deploy('moved'));
  const pods: number[] = [];
  run.afterStatus = () => pods.push(Object.values(reached(run)).reduce((sum, each) => sum + each, 0));
  expectAtRest(run.untilAtRest(), 'moved');
  expect(Math.min(...pods)).toBeGreaterThanOrEqual(10);
});

test('a route that pairs the Services gets no weight besides the share', () => {
  const run = inStep(new Run(World.running(4), { splitBy: 'Pods' }).deploy('v2'));
  expect([run.world.route.weight, run.status.weight]).toEqual([0, 20]);
});

test('no rejected pod is kept, since open connections would still reach it', () => {
  const run = unrouted(4, { keepRejectedPodSeconds: 600 }).deploy('bad').untilAtRest();
  expect(run.status).toMatchObject({ rejected: { revision: revisionOf('bad') }, rejectedPod: undefined });
  expect(run.status.conditions).toContainEqual(expect.objectContaining({ reason: 'WouldKeepWorking' }));
});

describe("judged by the pods' own series, one canary pod beside ten stable ones", () => {
  const spec: Partial<ReleaseSpec> = {
    splitBy: 'Pods',
    telemetry: 'OpenTelemetry',
    steps: [{ weight: 10, durationSeconds: 300 }],
    checks: [{ name: 'errors', errorsAgainstStable: { maxRatio: '1.5' } }],
  };
  const work = { perPod: 5, stable: 0.02, canary: 0.02, exportSeconds: 15 };

  test.each([1, 2, 3])('passes if it fails as often as they do, and fails if far more often (seed %i)', (seed) => {
    expect(playByPod(work, seed, spec).run.status.reason).toBe('Promoted');
    expect(playByPod({ ...work, canary: 0.2 }, seed, spec).run.status.reason).toBe('CheckFailed');
  });

  test('is fenced off if callers keep their connections and it answers nothing', () => {
    const { run } = playByPod({ ...work, perCanaryPod: 0 }, 1, spec);
    expect([run.status.phase, reached(run)]).toEqual(['Stalled', { v1: 10 }]);
    expect(run.status.message).toContain('callers keep their connections to the stable pods');
  });
});
