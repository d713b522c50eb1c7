import { Run } from './model/run';
import { at, expectAtRest, released, seconds, timeOf } from './model/scripts';
import { revisionOf, World } from './model/world';

const approving = (more = {}) =>
  new Run(World.running(), {
    steps: [10, 50].map((weight) => ({ weight, durationSeconds: 5, approval: true })),
    ...more,
  });

test('each approval takes an order of its own, in the same words', () => {
  const run = approving().deploy('v2').pass(900);
  expect(run.status).toMatchObject({ phase: 'Paused', reason: 'WaitingForApproval', weight: 10 });
  expect(run.order('promote', 'v2').pass(900).status).toMatchObject({ reason: 'WaitingForApproval', weight: 50 });
  expectAtRest(run.order('promote', 'v2').untilAtRest(), 'v2');
  expect(run.world.release.order).toBeUndefined();
});

test('an order is carried out once, though the controller crashes before it has removed it', () => {
  const run = approving().deploy('v2').pass(60);
  run.world.release.order = `promote ${run.status.revision}`;
  run.reconcile(undefined, 1);
  expect(run.world.release.order).toBeDefined();
  expect(run.pass(60).status).toMatchObject({ reason: 'WaitingForApproval', weight: 50 });
});

describe('an edit of the steps', () => {
  /** An `A` is an approval at the weight before it. */
  const stepsOf = (text: string) =>
    text
      .split(' ')
      .map((word, i, words) =>
        word === 'A'
          ? { weight: Number(words[i - 1]), durationSeconds: 0, approval: true }
          : { weight: Number(word), durationSeconds: 5 },
      );
  const waiting = (steps: string) =>
    new Run(World.running(), { steps: stepsOf(steps) }).deploy('v2').untilReason('WaitingForApproval');
  const edited = (run: Run, steps: string) => Object.assign(run, { spec: { ...run.spec, steps: stepsOf(steps) } });

  test.each([
    ['10 A 50', 10],
    ['5 10 A 50', 10],
    ['30 A 50', 30],
    ['10 A 15', 10],
  ])('to %s passes no approval', (steps, weight) => {
    const run = edited(waiting('20 A 50'), steps).pass(900);
    expect(run.status).toMatchObject({ reason: 'WaitingForApproval', weight });
    expectAtRest(run.order('promote', 'v2').untilAtRest(), 'v2');
  });

  test('does not take one approval for another', () => {
    const run = waiting('10 A 50 A 80').order('promote', 'v2').untilWeight(50).untilReason('WaitingForApproval');
    expect(edited(run, '5 A 10 A 80').pass(900).status).toMatchObject({
      reason: 'WaitingForApproval',
      attempt: { step: 3 },
    });
  });

  test('does not ask again for an approval that was given', () => {
    const run = waiting('20 A 40 50').order('promote', 'v2').untilWeight(40);
    expectAtRest(edited(run, '10 A 40 60').untilAtRest(), 'v2');
  });

  test('that comes together with an order passes no approval that the order was not for', () => {
    const run = at(20, 'v2', new Run(World.running(), { steps: stepsOf('5 10 20 A 50') }));
    expect(edited(run, '10 A 20').order('promote', 'v2').pass(900).status.reason).toBe('WaitingForApproval');
  });

  test('is not assumed of a stored attempt that has no record of its approvals', () => {
    const run = waiting('20 A 40 50').order('promote', 'v2').untilWeight(40);
    run.status = { ...run.status, attempt: { ...run.status.attempt!, approvals: undefined } };
    expect(run.untilAtRest().weights()).toEqual([20, 40, 50, 100, 0]);
  });
});

describe('a repeated promote', () => {
  test.each([
    [100, 60],
    [1, 5],
  ])('does not skip the bake (pods take %is, and it comes after %is)', (start, delay) => {
    const steps = [{ weight: 20, durationSeconds: 0, approval: true }];
    const run = new Run(World.running(), { steps, bakeSeconds: 600, progressDeadlineSeconds: 600 });
    run.world.startMillis = () => start * 1000;
    run.deploy('v2').untilReason('WaitingForApproval').order('promote', 'v2').pass(delay).order('promote', 'v2');
    expect(run.status.order).toMatchObject({ accepted: true, message: expect.stringContaining('changes nothing') });
    expect(timeOf(run.untilAtRest(), ({ op }) => op === 'handOver') / 1000 - seconds(run, 100)).toBe(600);
  });

  test.each([0, 10, 29])('does not pass the next approval %is later', (delay) => {
    const run = approving()
      .deploy('v2')
      .untilReason('WaitingForApproval')
      .order('promote', 'v2')
      .pass(delay)
      .order('promote', 'v2');
    expect(run.pass(900).status).toMatchObject({ reason: 'WaitingForApproval', weight: 50 });
  });

  test('does not pass an approval that is not due yet, however late it comes', () => {
    const run = approving({ steps: [10, 50].map((weight) => ({ weight, durationSeconds: 300, approval: true })) });
    run.deploy('v2').untilReason('WaitingForApproval').order('promote', 'v2').pass(100).order('promote', 'v2');
    expect(run.status.order?.accepted).toBe(false);
    expect(run.pass(900).status).toMatchObject({ reason: 'WaitingForApproval', weight: 50 });
  });

  test('that names its step does nothing once that step has ended', () => {
    const run = approving()
      .deploy('v2')
      .pass(60)
      .order('promote', 'v2', 1)
      .pass(900)
      .order('promote', 'v2', 1)
      .pass(900);
    expect(run.status).toMatchObject({ reason: 'WaitingForApproval', weight: 50, order: { accepted: true } });
  });
});

test('orders that name their steps can follow each other at once, but not run ahead', () => {
  const run = at(10, 'v2', approving());
  expect(run.order('promote', 'v2', 2).status.order?.accepted).toBe(false);
  expectAtRest(run.order('promote', 'v2', 1).order('promote', 'v2', 2).untilAtRest(), 'v2');
});

test('an order that answers a request for approval is never taken for a repeat', () => {
  const run = approving().deploy('v2');
  for (let i = 0; i < 2; i++) run.untilReason('WaitingForApproval').order('promote', 'v2');
  expectAtRest(run.untilAtRest(), 'v2');
});

test('promote ends a bake time', () => {
  const run = at(100, 'v2', new Run(World.running(), { bakeSeconds: 5000 }))
    .pass(100)
    .order('promote', 'v2');
  expectAtRest(run.pass(30), 'v2');
});

test('an abort after a promotion is in the history', () => {
  expect(released().order('abort', 'v2').untilAtRest().status.history).toMatchObject([
    { revision: revisionOf('v2'), result: 'RolledBack', reason: 'Aborted' },
    { revision: revisionOf('v2'), result: 'Promoted' },
  ]);
});

test('promote-full skips the remaining steps and the bake time', () => {
  const run = at(10, 'v2', approving({ bakeSeconds: 5000 }))
    .order('promote-full', 'v2')
    .untilAtRest();
  expect(run.weights()).toEqual([10, 100, 0]);
});

test.each([
  ['while pods start', (run: Run) => run.pass(0)],
  ['while waiting for approval', (run: Run) => run.until(({ reason }) => reason === 'WaitingForApproval')],
  ['while paused', (run: Run) => run.untilWeight(10).order('pause', 'v2')],
  ['while growing', (run: Run) => run.untilWeight(10).order('promote-full', 'v2').untilStage('Growing')],
  ['with all traffic', (run: Run) => run.untilWeight(10).order('promote-full', 'v2').untilWeight(100)],
  ['just after the handover', (run: Run) => run.untilWeight(10).order('promote-full', 'v2').untilStage('Retiring')],
  ['after the promotion', (run: Run) => run.untilWeight(10).order('promote-full', 'v2').untilAtRest()],
])('abort works %s', (_when, reach) => {
  const run = reach(approving().deploy('v2')).order('abort', 'v2').pass(120);
  expect(run.status).toMatchObject({ phase: 'RolledBack', reason: 'Aborted' });
  expectAtRest(run, 'v1');
});

test('abort works before the release has begun', () => {
  const run = approving({ suspend: true }).deploy('v2').pass(5).order('abort', 'v2');
  expect([run.status.phase, run.world.podStarts]).toEqual(['RolledBack', 0]);
});

test('retry releases a rejected revision again, with no change in the manifests', () => {
  const run = at(30).order('abort', 'v2').untilAtRest().order('retry', 'v2').untilAtRest();
  expect(run.status.history!.map(({ result }) => result)).toEqual(['Promoted', 'RolledBack']);
});

test("a pause stops the step's clock and every deadline", () => {
  const run = at(30).pass(5).order('pause', 'v2').pass(900);
  expect(run.status).toMatchObject({ phase: 'Paused', weight: 30 });
  run.order('resume', 'v2').untilWeight(50);
  expect(seconds(run, 50) - seconds(run, 30)).toBe(920);
});

test('a paused canary is still judged', () => {
  expect(at(10, 'bad').order('pause', 'bad').untilAtRest().status.reason).toBe('CheckFailed');
});

test.each(['abort v9', 'promote', 'destroy everything', 'abort a b', 'abort a 1', 'promote a 0', '\u001b[2J x'])(
  'the order %j is refused, and changes nothing',
  (text) => {
    const run = at(30);
    run.world.release.order = text;
    expect(run.pass(0).status).toMatchObject({ weight: 30, order: { accepted: false } });
    expect(run.untilAtRest().status.phase).toBe('Promoted');
  },
);

test('an order about an earlier revision does not strike the next', () => {
  const run = at(30, 'v3', released('v2')).order('abort', 'v2');
  expect(run.status.order).toMatchObject({ accepted: false });
  expectAtRest(run.untilAtRest(), 'v3');
});
