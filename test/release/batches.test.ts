// Promotions that cannot double the pods: within maxSurge, or for lack of room.
import type { ReleaseSpec } from '../../src/release/api/spec';
import { statusSchema } from '../../src/release/api/status';
import { problemsOf } from '../../src/core/validate';
import { observe } from './model/observe';
import { Run } from './model/run';
import { expectAtRest } from './model/scripts';
import { revisionOf, type Setup, World } from './model/world';

const WITHIN = { withinMaxSurge: true };
const ONE_STEP = { steps: [{ weight: 10, durationSeconds: 5 }] };

function release(replicas: number, setup: Setup = {}, spec: Partial<ReleaseSpec> = WITHIN, image = 'v2'): Run {
  return new Run(World.running(replicas, setup), { ...ONE_STEP, ...spec }).deploy(image);
}

const sizes = ({ world }: Run) => ['v1', 'v2'].map((image) => world.set(image)?.replicas ?? 0);
const outcome = ({ status }: Run) => `${status.history?.[0].result} ${status.history?.[0].reason}`;

/** 20 replicas with a surge of 5, once the canary has this many pods and they are available. */
function midway(pods = 10, setup: Setup = {}, spec: Partial<ReleaseSpec> = WITHIN): Run {
  const run = release(20, setup, spec);
  return run.until(() => run.world.available(run.world.set('v2')) >= pods);
}

/** The load on the busiest pod, where 1 is a pod's load at rest. It is infinite if a request can find no pod. */
function load({ world }: Run): number {
  const weight = world.route.exists ? world.route.weight / 100 : 0;
  const loads = new Map<object, number>();
  for (const [name, share] of Object.entries({ web: 1 - weight, 'web-canary': weight })) {
    const sets = world.replicaSets.filter((set) => world.available(set) > 0 && world.service(name)!.selects(set));
    const pods = sets.reduce((sum, set) => sum + world.available(set), 0);
    if (share > 0 && pods === 0) return Infinity;
    for (const set of sets) loads.set(set, (loads.get(set) ?? 0) + (share * world.deployment.replicas) / pods);
  }
  return Math.max(...loads.values());
}

/** Runs the release to its end, and returns the highest load between any two writes. */
function finish(run: Run): number {
  let highest = 0;
  const measure = () => (highest = Math.max(highest, load(run)));
  run.beforeChange = measure;
  run.until(({ attempt }) => measure() && !attempt, 3000).pass(3);
  return highest;
}

describe('within maxSurge', () => {
  test('20 replicas never have more than 25 pods, start 20, and the weight follows them', () => {
    const run = release(20);
    expect(finish(run)).toBeLessThan(1.34);
    expect([run.world.peakPods, run.world.podStarts]).toEqual([25, 20]);
    expect(run.weights()).toEqual([10, 25, 50, 71, 100, 0]);
    expect(outcome(run)).toBe('Promoted Passed');
    expectAtRest(run, 'v2');
  });

  const SURGES = [0, 1, 2, 3, '25%', '100%', 'Recreate'] as const;
  const GRID = [1, 2, 3, 4, 5, 6, 9, 10].flatMap((replicas) => SURGES.map((surge) => [replicas, surge] as const));

  test.each(GRID)('%d replicas with a surge of %s are promoted, each pod started once', (replicas, maxSurge) => {
    const run = release(replicas, { maxSurge });
    // Without a surge, every batch leaves the service one pod short.
    const short = run.world.maxReplicas === replicas ? replicas / Math.max(1, replicas - 1) : 0;
    expect(finish(run)).toBeLessThanOrEqual(Math.max(1.36, short + 0.03));
    expect(run.world.peakPods).toBeLessThanOrEqual(Math.max(run.world.maxReplicas, replicas + 1));
    expect([outcome(run), run.world.podStarts]).toEqual(['Promoted Passed', replicas]);
    expectAtRest(run, 'v2');
  });

  test.each(GRID.filter(([replicas]) => replicas > 1))(
    '%d replicas with a surge of %s can be aborted after any batch',
    (replicas, maxSurge) => {
      for (let pods = 1; pods < replicas; pods++) {
        const run = release(replicas, { maxSurge });
        run.until(({ attempt }) => attempt?.finalWeight !== undefined && sizes(run)[1] >= pods).order('abort', 'v2');
        expect(finish(run)).toBeLessThanOrEqual(2);
        expect(run.world.peakPods).toBeLessThanOrEqual(Math.max(run.world.maxReplicas, replicas + 1));
        expect(outcome(run)).toBe('RolledBack Aborted');
        expectAtRest(run, 'v1');
      }
    },
  );

  test('a step runs at the weight that the surge can carry, and says so', () => {
    const run = release(20, {}, { ...WITHIN, steps: [{ weight: 50, durationSeconds: 60 }] }).untilWeight(25);
    expect([sizes(run), run.pass(1).status.message]).toEqual([
      [20, 5],
      'Step 1 of 1: 25% for 60s. The step asks for 50%. maxSurge allows 5 canary pods.',
    ]);
  });

  test('a step gives up the pods that a smaller Deployment has no surge for, after their traffic', () => {
    const run = release(20, {}, { ...WITHIN, steps: [{ weight: 50, durationSeconds: 60 }] }).untilWeight(25);
    run.world.deployment.replicas = 8;
    expect(sizes(run.pass(11))).toEqual([8, 2]);
  });

  test('traffic leaves the stable pods a settle delay before they go', () => {
    const run = midway();
    expect([run.world.route.weight, sizes(run.pass(9))]).toEqual([50, [15, 10]]);
    expect(sizes(run.pass(1))).toEqual([10, 15]);
    run.untilStage('Switching');
    expect([run.world.route.weight, run.world.service('web')!.fence]).toEqual([100, revisionOf('v2')]);
    expect([sizes(run.pass(9)), sizes(run.pass(1))]).toEqual([
      [6, 19],
      [0, 20],
    ]);
  });

  test.each([2, 3])('%d replicas, of which maxUnavailable spares none, are never one short', (replicas) => {
    const run = release(replicas);
    run.until(({ attempt }) => {
      expect(
        run.world.available(run.world.set('v1')) + run.world.available(run.world.set('v2')),
      ).toBeGreaterThanOrEqual(replicas);
      return !attempt;
    });
    expect([outcome(run), run.world.peakPods]).toEqual(['Promoted Passed', replicas + 1]);
  });

  test('without a route, the Service reaches both revisions', () => {
    const run = release(20, { workload: 'unrouted' });
    expect(finish(run)).toBeLessThan(1.06);
    expect([outcome(run), run.world.peakPods]).toEqual(['Promoted Passed', 25]);
  });

  test('a hurried release hands nothing over before a pod is available', () => {
    const run = release(20, {}, { ...WITHIN, skipAnalysis: true }, 'unready').untilAtRest();
    expect(run.changes.map(({ op }) => op)).not.toContain('handOver');
    expect([outcome(run), run.world.peakPods]).toEqual(['RolledBack ProgressDeadlineExceeded', 25]);
  });

  test('a controller that crashes after every write comes to the same end', () => {
    const run = release(20);
    for (let i = 0; i < 1000 && !run.status.history; i++) {
      run.world.now += 500;
      run.world.settle();
      run.reconcile(observe(run.world), 1);
      expect(load(run)).toBeLessThan(1.34);
    }
    expect([outcome(run), run.world.peakPods, run.world.podStarts]).toEqual(['Promoted Passed', 25, 20]);
  });

  test('an outage of the controller between batches is no verdict', () => {
    const run = midway().pass(10);
    run.world.now += 3_600_000;
    expect(outcome(run.untilAtRest())).toBe('Promoted Passed');
  });

  test.each(['stable-users', 'canary-users'] as const)('the %s of an affinity follow the weight', (role) => {
    const run = midway();
    const seen = observe(run.world);
    const [route] = seen.routes;
    const pair = route.splits[1].map((half, i) => ({ ...half, role, weight: 100 * i, path: `/pinned/${i}` }));
    const routes = [{ ...route, splits: [...route.splits, pair] }];
    const { changes } = run.decide(run.spec, run.status, { ...seen, routes, answers: run.answers }, run.world.now);
    expect(changes).toMatchObject([{ op: 'weigh', edits: [{ value: 50 }, { value: 50 }] }]);
  });

  test('a pause stops the batches', () => {
    const run = midway().order('pause', 'v2').pass(200);
    expect([run.status.phase, sizes(run)]).toEqual(['Paused', [15, 10]]);
    expect(outcome(run.order('resume', 'v2').untilAtRest())).toBe('Promoted Passed');
  });

  test('checks that cannot see the canary stop the batches, and leave it its traffic', () => {
    const run = midway(3, { maxSurge: 1 }, { ...WITHIN, evidenceDeadlineSeconds: 1000 });
    const { source } = run;
    run.source = () => {
      throw new Error('connection refused');
    };
    const before = sizes(run.untilReason('SourceError').pass(5));
    expect(sizes(run.pass(200))).toEqual(before);
    expect(load(run)).toBeLessThan(1.34);
    run.source = source;
    expect(outcome(run.untilAtRest())).toBe('Promoted Passed');
  });
});

describe('the way back', () => {
  test('an abort restores the stable pods before it returns their traffic', () => {
    const run = midway(19).order('abort', 'v2');
    const before = run.weights().length;
    expect(run.status).toMatchObject({ phase: 'RollingBack', reason: 'Aborted', weight: 70 });
    expect(finish(run)).toBeLessThan(1.34);
    expect(run.weights().slice(before)).toEqual([45, 20, 0]);
    expect([run.world.peakPods, run.status.rejected?.revision]).toEqual([25, revisionOf('v2')]);
    expectAtRest(run, 'v1');
  });

  const EVENTS: Record<string, (run: Run) => unknown> = {
    Reverted: (run) => run.deploy('v1'),
    ReleaseDeleted: (run) => (run.world.release.deleting = true),
    CheckFailed: (run) => {
      const { source } = run;
      run.source = (query) => {
        const set = run.world.set('v2')!;
        set.image = 'bad';
        const answer = source(query);
        set.image = 'v2';
        return answer;
      };
    },
    ProgressDeadlineExceeded: (run) => (run.world.startMillis = (image) => (image === 'v2' ? Infinity : 2000)),
  };

  test.each(Object.keys(EVENTS))('is taken for the reason %s', (reason) => {
    const run = midway(5, { maxSurge: 1 });
    EVENTS[reason](run);
    expect(finish(run)).toBeLessThan(1.34);
    expect([outcome(run), run.world.peakPods, sizes(run)]).toEqual([`RolledBack ${reason}`, 21, [20, 0]]);
  });

  test('stays within the surge if Kubernetes removes the last stable pod meanwhile', () => {
    const run = release(3);
    run.until(() => sizes(run)[1] === 3).order('abort', 'v2');
    expect(finish(run)).toBeLessThanOrEqual(1.5);
    expect([outcome(run), run.world.peakPods]).toEqual(['RolledBack Aborted', 4]);
    expectAtRest(run, 'v1');
  });

  test('a new commit starts once the stable pods are back', () => {
    const run = midway().deploy('v3');
    expect(finish(run)).toBeLessThan(1.34);
    expect([run.status.history?.map(({ reason }) => reason), run.world.peakPods]).toEqual([
      ['Passed', 'Superseded'],
      25,
    ]);
    expectAtRest(run, 'v3');
  });

  test('stable pods that do not come back stall it, and the canary keeps serving', () => {
    const run = midway(15);
    run.world.startMillis = () => Infinity;
    run.order('abort', 'v2').until(({ phase }) => phase === 'Stalled');
    expect([run.world.route.weight, load(run)]).toEqual([50, 1]);
  });

  test('a Deployment that is resumed by hand is left to Kubernetes', () => {
    const run = midway();
    run.world.deployment.paused = false;
    expect(run.pass(0).world.services.map(({ fence }) => fence)).toEqual([undefined, undefined]);
    expect(run.pass(10).status.stable).toMatchObject({ revision: revisionOf('v2'), origin: 'Adopted' });
  });
});

describe('an abort after the promotion', () => {
  test.each<[number, Setup, Partial<ReleaseSpec>]>([
    [20, {}, WITHIN],
    [20, { workload: 'worker' }, { ...WITHIN, checks: [] }],
    [2, {}, WITHIN],
    [4, { maxSurge: 3 }, WITHIN],
    [5, { maxSurge: 0 }, WITHIN],
    [5, { maxSurge: 'Recreate' }, WITHIN],
    [3, { nodes: 4 }, {}],
    [20, { quota: 22, drainMillis: 5000 }, {}],
  ])('restores %d replicas with %j in batches', (replicas, setup, spec) => {
    const run = release(replicas, setup, spec).untilAtRest().pass(20).order('abort', 'v2');
    let fewest = Infinity;
    run.until(({ attempt }) => {
      fewest = Math.min(fewest, run.world.available(run.world.set('v1')) + run.world.available(run.world.set('v2')));
      return !attempt;
    });
    expect(fewest).toBeGreaterThanOrEqual(replicas - 1);
    expect([run.status.stable?.revision, run.status.phase, sizes(run)]).toEqual([
      'k8s-v1',
      'RolledBack',
      [replicas, 0],
    ]);
    if (spec.withinMaxSurge) expect(run.world.peakPods).toBe(Math.max(run.world.maxReplicas, replicas + 1));
    expectAtRest(run.pass(20), 'v1');
  });
});

describe('a Service that cannot reach both revisions', () => {
  test.each([
    ['routed', 1.06],
    ['unrouted', 2],
  ] as const)('keeps enough pods behind it, where it is %s', (workload, highest) => {
    const run = release(20, { workload }, { ...WITHIN, skipAnalysis: true }, 'v2-relabelled');
    expect(finish(run.pass(0))).toBeLessThanOrEqual(highest);
    expectAtRest(run, 'v2-relabelled');
  });
});

describe.each(['25%', 'Recreate'] as const)('a resize between batches, with a surge of %s', (maxSurge) => {
  const RESIZES = [6, 15].flatMap((pods) => [1, 2, 3, 8, 21, 40].map((replicas) => [replicas, pods]));

  test.each(RESIZES)('to %d, at %d canary pods, is followed', (replicas, pods) => {
    const run = midway(pods, { maxSurge });
    run.world.deployment.replicas = replicas;
    run.pass(3).world.peakPods = 0;
    expect(finish(run)).toBeLessThan(Infinity);
    expect([outcome(run), sizes(run)]).toEqual(['Promoted Passed', [0, replicas]]);
    if (maxSurge !== 'Recreate') expect(run.world.peakPods).toBeLessThanOrEqual(run.world.maxReplicas);
    expectAtRest(run, 'v2');
  });

  test.each([0, ...new Set(RESIZES.map(([replicas]) => replicas))])('to %d does not undo an abort', (replicas) => {
    const run = midway(19, { maxSurge }).order('abort', 'v2');
    run.world.deployment.replicas = replicas;
    run.afterStatus = (_, status) => expect(problemsOf(statusSchema, status)).toEqual([]);
    run.untilAtRest().pass(3);
    expect([outcome(run), sizes(run)]).toEqual(['RolledBack Aborted', [replicas, 0]]);
  });
});

test('a scale to zero between batches completes the promotion', () => {
  const run = midway();
  run.world.deployment.replicas = 0;
  run.untilAtRest().world.deployment.replicas = 3;
  expect([outcome(run), sizes(run.pass(3))]).toEqual(['Promoted Passed', [0, 3]]);
});

describe('without room', () => {
  const HALF = { steps: [{ weight: 50, durationSeconds: 5 }] };

  test.each<[number, Setup]>([
    [3, { nodes: 4 }],
    [6, { quota: 9 }],
    [6, { quota: 7 }],
    [10, { quota: 19 }],
    [20, { quota: 22 }],
    [20, { nodes: 21 }],
    [4, { nodes: 5, maxSurge: '100%' }],
    [4, { quota: 5, maxSurge: 9 }],
    [4, { nodes: 5, maxSurge: 'Recreate' }],
  ])('%d replicas with %j fall back to batches', (replicas, setup) => {
    for (const drainMillis of [0, 15_000]) {
      const run = release(replicas, { ...setup, drainMillis }, HALF);
      expect(finish(run)).toBeLessThanOrEqual(1.7);
      expect([outcome(run), sizes(run)]).toEqual(['Promoted Passed', [0, replicas]]);
      expect(run.events.map(({ reason }) => reason)).toEqual(expect.arrayContaining(['NoRoom', 'Batching']));
    }
  });

  test.each([{ quota: 22 }, { nodes: 21 }])('an abort finds its way back with %j', (setup) => {
    const run = midway(15, { ...setup, drainMillis: 5000 }, HALF).order('abort', 'v2');
    expect(finish(run)).toBeLessThanOrEqual(1.7);
    expectAtRest(run.pass(10), 'v1');
  });

  test('a step goes on at the weight that its pods can carry, and at its own once there is room', () => {
    const run = release(3, { nodes: 4 }, { steps: [{ weight: 50, durationSeconds: 60 }] }).untilWeight(33);
    expect(run.pass(1).status.message).toContain('The step asks for 50%. There is room for only 1 canary pod.');
    run.world.room.nodes = 6;
    expect(run.untilWeight(50).status.attempt?.stage).toBe('Stepping');
  });

  test.each([{ quota: 4 }, { nodes: 4 }])('for one pod, with %j, it stalls until there is some', (setup) => {
    const run = release(4, setup, {}).pass(59);
    run.answers.clear();
    run.world.now += 5000;
    expect(run.pass(500).status).toMatchObject({ phase: 'Stalled', reason: 'NoRoom', rejected: undefined });
    run.world.room = { quota: 5, nodes: 5 };
    expect(outcome(run.untilAtRest())).toBe('Promoted Passed');
  });

  test.each([{ quota: 11 }, { nodes: 11 }])('with %j, a pod that has room and never starts is a verdict', (setup) => {
    expect(outcome(release(10, setup, HALF, 'unready').untilAtRest())).toBe('RolledBack ProgressDeadlineExceeded');
  });

  test('with a maxSurge of 0, a hurried release takes a stable pod for the first', () => {
    const run = release(3, { nodes: 3, maxSurge: 0 }, { skipAnalysis: true });
    expect(outcome(run.untilAtRest())).toBe('Promoted AnalysisSkipped');
  });

  test('pods that find room one by one are not taken for lost', () => {
    const run = release(20, { nodes: 21 }, { steps: [{ weight: 50, durationSeconds: 3000 }] }).untilWeight(5);
    for (let nodes = 22; nodes <= 30; nodes++) run.pass(30).world.room.nodes = nodes;
    expect(run.untilWeight(50).status.rejected).toBeUndefined();
  });

  test('a promotion waits half of the deadline for new nodes, and starts no batches if they come', () => {
    const run = release(4, { nodes: 5 }, { progressDeadlineSeconds: 600 }).untilStage('Growing').pass(290);
    run.world.room.nodes = 8;
    expect(run.untilAtRest().events.map(({ reason }) => reason)).not.toContain('Batching');
    expect(outcome(run)).toBe('Promoted Passed');
  });

  test('pods that only wait for others to shut down start no batches', () => {
    const run = release(4, { quota: 8 }, { progressDeadlineSeconds: 600 }).untilStage('Stepping');
    run.world.terminating = [run.world.now + 40_000];
    expect(run.untilAtRest().events.map(({ reason }) => reason)).not.toContain('Batching');
  });

  test('the bake time follows the batches, and can still roll back', () => {
    const run = release(6, { quota: 9 }, { bakeSeconds: 300 }).untilReason('Baking').pass(290);
    expect([run.status.reason, run.world.route.weight, sizes(run)]).toEqual(['Baking', 100, [3, 5]]);
    expect(run.status.message).toContain('a rollback would restore the old pods in batches');
    expectAtRest(run.order('abort', 'v2').untilAtRest(), 'v1');
  });
});

test('a pod that keeps failing in the only room that a batch has ends the release', () => {
  const run = release(3, { quota: 4 }).until(({ attempt }) => attempt?.batch);
  run.world.room.quota = 3;
  run.untilReason('NoRoom');
  for (let losses = 0; losses < 10 && !run.status.rejected; losses++) {
    run.world.evict('v2');
    run.pass(20);
  }
  expect(run.status.rejected?.message).toContain('kept losing pods');
});

test('a Service whose port does not suit the canary is closed to it between batches', () => {
  const run = release(20, { workload: 'unrouted' }, WITHIN, 'moved').until(({ attempt }) => attempt?.batch);
  run.world.applyServices('v1');
  expect(run.pass(1).world.service('web')!.fence).toBe('k8s-v1');
});

test('a canary that is paused before its first batch shrinks to the surge of a smaller Deployment', () => {
  const run = release(20).untilStage('Batching').order('pause', 'v2');
  run.world.deployment.replicas = 4;
  expect(sizes(run.pass(1))).toEqual([4, 1]);
});

test.each([{ nodes: 5 }, { quota: 5 }])(
  'a late abort with a surge of 100%% and %j stalls until there is room',
  (room) => {
    const run = release(4, { ...room, maxSurge: '100%' }, {})
      .untilAtRest()
      .order('abort', 'v2')
      .pass(100);
    expect([run.status.phase, run.status.reason, run.world.available(run.world.set('v2'))]).toEqual([
      'Stalled',
      'NoRoom',
      4,
    ]);
    run.world.room = { quota: 8, nodes: 8 };
    expectAtRest(run.untilAtRest(), 'v1');
  },
);

test('pods that keep failing in a step with too little room end the release', () => {
  const run = release(6, { nodes: 8 }, { steps: [{ weight: 50, durationSeconds: 3600 }] }).untilWeight(33);
  for (let losses = 0; losses < 10 && !run.status.rejected; losses++) {
    run.world.evict('v2');
    run.pass(20);
  }
  expect(run.status.rejected?.message).toContain('kept losing pods');
});
