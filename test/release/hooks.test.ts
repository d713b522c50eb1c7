import type { Notification } from '../../src/release/notifications';
import { Run, SPEC } from './model/run';
import { expectAtRest } from './model/scripts';
import { revisionOf, World } from './model/world';

/** A release with a hook of each given type, named for it. All pass but those in `closed`. */
function hooked(types: string[], closed: string[] = [], settings = {}) {
  const run = new Run(World.running(), {
    hooks: types.map((type) => ({ name: type, type, url: 'http://hook', ...settings })) as any,
  });
  const calls: { call: string; at: number; weight: number }[] = [];
  const { source } = run;
  run.source = (query: any) => {
    if (query.kind !== 'hook') return source(query);
    const { hook, step, weight } = query.about;
    calls.push({ call: `${hook.type} ${step} ${weight}`, at: run.world.now, weight: run.world.route.weight });
    if (closed.includes(hook.type)) throw new Error('HTTP 403');
    return { passed: true };
  };
  return { run: run.deploy('v2'), calls, closed };
}

test('hooks are called in the order of a release, with its step and weight', () => {
  const { run, calls } = hooked([
    'confirm-promotion',
    'confirm-traffic-increase',
    'rollout',
    'pre-rollout',
    'confirm-rollout',
  ]);
  expectAtRest(run.untilAtRest(), 'v2');
  expect(calls.map(({ call, weight }) => `${call} at ${weight}`)).toEqual([
    'confirm-rollout 0 0 at 0',
    'pre-rollout 0 0 at 0',
    'confirm-traffic-increase 1 10 at 0',
    'rollout 1 10 at 10',
    'confirm-traffic-increase 2 30 at 10',
    'rollout 2 30 at 30',
    'confirm-traffic-increase 3 50 at 30',
    'rollout 3 50 at 50',
    'confirm-promotion 3 50 at 50',
  ]);
});

test.each(['confirm-rollout', 'pre-rollout', 'confirm-traffic-increase'])(
  'a %s hook that is applied just after its Deployment is called before any traffic',
  (type) => {
    const { run, calls } = hooked([type]);
    const { spec } = run;
    run.spec = { ...spec, hooks: [] };
    run.untilStage('Stepping').spec = spec;
    expectAtRest(run.untilAtRest(), 'v2');
    expect(calls[0]).toMatchObject({ call: expect.stringContaining(type), weight: 0 });
  },
);

test('a pre-rollout hook waits until the proxies send the canary Service to the canary', () => {
  const { run, calls } = hooked(['pre-rollout']);
  const fenced = run
    .untilWeight(10)
    .changes.find((change) => change.op === 'fence' && change.service.name === 'web-canary')!;
  expect(calls[0].at - fenced.at).toBe(SPEC.settleSeconds * 1000);
});

test('a gate that stays closed at weight 0 runs no finished hook again, not even after a crash, and writes nothing', () => {
  const { run, calls, closed } = hooked(['pre-rollout', 'confirm-traffic-increase'], ['confirm-traffic-increase']);
  const writes = run.pass(60).statusWrites;
  expect(run.pass(600).statusWrites).toBe(writes);
  expect(run.status).toMatchObject({
    reason: 'WaitingForGate',
    weight: 0,
    message: expect.stringContaining('HTTP 403'),
  });
  run.answers.clear();
  closed.pop();
  expectAtRest(run.untilAtRest(), 'v2');
  expect(calls.filter(({ call }) => call.startsWith('pre-rollout'))).toHaveLength(1);
});

test.each(['confirm-rollout', 'confirm-traffic-increase', 'confirm-promotion'])(
  'a closed %s gate rolls back at its deadline',
  (type) => {
    const { run } = hooked([type], [type], { deadlineSeconds: 200 });
    expect(run.pass(190).status.reason).toBe('WaitingForGate');
    expect(run.untilAtRest().status.reason).toBe('GateDeadlineExceeded');
    expectAtRest(run, 'v1');
  },
);

test.each(['pre-rollout', 'rollout'])('a %s hook rolls back when it has failed more often than its limit', (type) => {
  const { run, calls } = hooked([type], [type], { failureLimit: 1 });
  expect(run.untilAtRest().status).toMatchObject({
    reason: 'HookFailed',
    message: expect.stringContaining('HTTP 403'),
  });
  expect(calls).toHaveLength(2);
});

test('a rollout hook is called again at its interval', () => {
  const { run, calls } = hooked(['rollout'], [], { intervalSeconds: 8 });
  run.untilWeight(30);
  expect(calls.filter(({ weight }) => weight === 10).map(({ at }) => (at - calls[0].at) / 1000)).toEqual([0, 8, 16]);
});

test('a rollback hook rolls back when it passes', () => {
  const { run, closed } = hooked(['rollback'], ['rollback']);
  run.untilWeight(30);
  closed.pop();
  expect(run.untilAtRest().status.reason).toBe('RollbackHook');
});

test('the order to promote opens a gate', () => {
  const { run } = hooked(['confirm-promotion'], ['confirm-promotion']);
  expectAtRest(
    run
      .until(({ reason }) => reason === 'WaitingForGate')
      .order('promote', 'v2')
      .untilAtRest(),
    'v2',
  );
});

test('a setting that is explicitly undefined takes its default', () => {
  const { run, calls } = hooked(['pre-rollout'], ['pre-rollout'], {
    failureLimit: undefined,
    timeoutSeconds: undefined,
  });
  expect([run.untilAtRest().status.reason, calls.length]).toEqual(['HookFailed', 3]);
});

test('the controller calls no hook whose URL holds credentials, and does not repeat them', () => {
  const { run, calls } = hooked(['confirm-rollout'], [], { url: 'http://me:hunter2@hook' });
  expect([run.pass(10).status.reason, calls]).toEqual(['InvalidSpec', []]);
  expect(JSON.stringify([run.status, run.events])).not.toContain('hunter2');
});

describe('the news', () => {
  const notificationOf = (run: Run) =>
    (run.events as Notification[]).slice(run.events.findIndex(({ reason }) => reason === 'ReleaseStarted'));
  const lines = (run: Run) =>
    notificationOf(run).map(({ reason, phase, step, weight, severity = '-', final }) =>
      [reason, phase, step, weight, severity, final].join(' '),
    );

  test('of a good release tells of a closed gate once, and ends in Succeeded', () => {
    const { run, closed } = hooked(['confirm-promotion'], ['confirm-promotion']);
    run.until(({ reason }) => reason === 'WaitingForGate').pass(60);
    closed.pop();
    expect(lines(run.untilAtRest())).toEqual([
      'ReleaseStarted Waiting 0 0 Info false',
      'WeightRaised Progressing 1 10 - false',
      'WeightRaised Progressing 2 30 - false',
      'WeightRaised Progressing 3 50 - false',
      'WaitingForGate Progressing 3 50 Warning false',
      'Promoting Promoting 3 50 - false',
      'Promoted Succeeded 0 0 Info true',
    ]);
  });

  test('of a bad release raises one alarm, and ends in Failed', () => {
    expect(lines(new Run().deploy('bad').untilAtRest()).slice(-2)).toEqual([
      'CheckFailed Failed 1 0 Error false',
      'RolledBack Failed 0 0 Info true',
    ]);
  });

  test('names the revision that ended, though the next has begun in the same decision', () => {
    const run = new Run().deploy('v2').untilWeight(10).deploy('v3').untilAtRest();
    expect(notificationOf(run).filter(({ final }) => final)).toMatchObject([
      { phase: 'Failed', revision: revisionOf('v2') },
      { phase: 'Succeeded', revision: revisionOf('v3') },
    ]);
    expect(notificationOf(run).filter(({ severity }) => severity === 'Error')).toEqual([]);
  });
});
