import { Run, SPEC } from './model/run';
import { at, conditions, expectAtRest, released, seconds, timeOf } from './model/scripts';
import { revisionOf, World } from './model/world';

const withSpec = (spec, replicas = 4) => new Run(World.running(replicas), spec);
const withSteps = (...steps) => withSpec({ steps: steps.map((step) => ({ weight: 0, durationSeconds: 20, ...step })) });

test('a step that only scales starts its pods and sends them nothing', () => {
  const run = withSteps({ scale: 75 }, { weight: 10 }).deploy('v2').pass(15);
  expect([run.world.available(run.world.set('v2')), run.weights()]).toEqual([3, []]);
  expect(run.untilAtRest().weights()).toEqual([10, 100, 0]);
});

test('blue/green needs no route: the Service moves to the new pods at once', () => {
  const run = withSpec({ steps: [{ weight: 0, scale: 100, durationSeconds: 20 }], checks: [] });
  run.world.route.exists = false;
  expect(
    run
      .deploy('v2')
      .pass(10)
      .world.services.map(({ fence }) => fence),
  ).toEqual(['k8s-v1', revisionOf('v2')]);
  expect(run.untilStage('Switching').world.service('web')!.fence).toBe(revisionOf('v2'));
  expectAtRest(run.untilAtRest(), 'v2');
});

test('testers reach the canary before anyone else, once it has a pod, and otherwise follow the weight', () => {
  const run = withSteps({ testers: true }, { weight: 30 }).deploy('v2');
  expect(run.pass(0).world.route).toMatchObject({ weight: 0, testers: 0 });
  expect(run.pass(5).world.route).toMatchObject({ weight: 0, testers: 100 });
  expect(run.untilWeight(30).world.route.testers).toBe(30);
  expect(run.untilAtRest().world.route.testers).toBe(0);
});

test('a mirror waits for the pods that its copies need, and ends with its step', () => {
  const run = withSteps({ mirror: 50 }, { weight: 10 }).deploy('v2');
  expect(run.pass(0).world.route.mirror).toBe(0);
  expect([run.pass(5).world.route.mirror, run.world.set('v2')!.replicas]).toEqual([50, 2]);
  expect(run.untilWeight(10).world.route.mirror).toBe(0);
});

describe('a bake time', () => {
  test('keeps the old pods for that long after all traffic has moved', () => {
    const run = released('v2', withSpec({ bakeSeconds: 300 }));
    expect(timeOf(run, ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBe(300);
  });

  test('makes a late rollback instant', () => {
    const run = at(100, 'v2', withSpec({ bakeSeconds: 300 }))
      .pass(200)
      .order('abort', 'v2');
    expect([run.world.route.weight, run.world.service('web')!.fence, run.world.available(run.world.set('v1'))]).toEqual(
      [0, 'k8s-v1', 4],
    );
  });

  test('is not started again by an autoscaler', () => {
    const run = at(100, 'v2', withSpec({ bakeSeconds: 300 })).pass(200);
    run.world.deployment.replicas = 6;
    expect(run.untilAtRest().weights()).toEqual([10, 30, 50, 100, 0]);
    expect(timeOf(run, ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBeLessThan(305);
  });
});

describe('the fast path', () => {
  const weightsOf = (image: string, run: Run) => {
    const before = run.weights().length;
    return released(image, run).weights().slice(before);
  };

  test('brings back a revision within the window without steps, also an adopted one', () => {
    expect(weightsOf('v1', released('v2', withSpec({ rollbackWindow: 1 })))).toEqual([100, 0]);
  });

  test('is closed to an older revision and to a new one', () => {
    const run = released('v3', released('v2', withSpec({ rollbackWindow: 1 })));
    expect([weightsOf('v1', run), weightsOf('v4', run)]).toEqual(Array(2).fill([10, 30, 50, 100, 0]));
  });

  test('gives no traffic to a returning revision with 1 of 10 pods ready', () => {
    const run = released('v2', withSpec({ rollbackWindow: 1 }, 10));
    let started = 0;
    run.world.startMillis = () => (started++ === 0 ? 0 : 40_000);
    expect(run.deploy('v1').pass(30).world.route.weight).toBe(0);
    expectAtRest(run.untilAtRest(), 'v1');
  });
});

test('skipping the analysis promotes without steps, but only pods that are available', () => {
  expect(released('bad', withSpec({ skipAnalysis: true })).status.history).toMatchObject([
    { result: 'Promoted', reason: 'AnalysisSkipped' },
  ]);
  expect(released('unready', withSpec({ skipAnalysis: true })).status.phase).toBe('RolledBack');
});

test('a revision that comes just before its commit switches the analysis back on is judged', () => {
  const run = withSpec({ skipAnalysis: true }).deploy('bad').pass(0);
  run.spec = SPEC;
  expect(run.pass(120).status).toMatchObject({ phase: 'RolledBack', reason: 'CheckFailed' });
});

test('suspending starts no release, and holds one that is under way', () => {
  const run = withSpec({ suspend: true }).deploy('v2').pass(600);
  expect([run.status.reason, run.world.images()]).toEqual(['Suspended', ['v1']]);
  run.spec = SPEC;
  run.untilWeight(30).spec = { ...SPEC, suspend: true };
  expect(run.pass(900).status).toMatchObject({ phase: 'Paused', weight: 30 });
  run.spec = SPEC;
  expect(run.untilAtRest().weights()).toEqual([10, 30, 50, 100, 0]);
});

describe('at the evidence deadline', () => {
  const quiet = (onEvidenceDeadline) => Object.assign(withSpec({ onEvidenceDeadline }), { requestsPerSecond: 0 });

  test('Hold stalls at its weight, and goes on when evidence comes', () => {
    const run = at(10, 'v2', quiet('Hold')).pass(600);
    expect(run.status).toMatchObject({ phase: 'Stalled', reason: 'EvidenceDeadlineExceeded', weight: 10 });
    expect(conditions(run)).toEqual({ Ready: 'False', Stalled: 'True' });
    run.requestsPerSecond = 1000;
    expect(run.untilAtRest().status.phase).toBe('Promoted');
  });

  test('Promote goes through the remaining steps, and says that it had no verdict', () => {
    const run = released('v2', quiet('Promote'));
    expect(run.weights()).toEqual([10, 30, 50, 100, 0]);
    expect(run.status.history).toMatchObject([{ result: 'Promoted', reason: 'NoVerdict' }]);
  });
});

test('the history keeps the last ten releases, the latest first', () => {
  const run = withSpec({ skipAnalysis: true });
  for (let i = 2; i <= 13; i++) released(`v${i}`, run);
  expect(run.status.history!.map(({ revision }) => revision)).toEqual(
    Array.from({ length: 10 }, (_, i) => revisionOf(`v${13 - i}`)),
  );
});
