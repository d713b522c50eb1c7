import { ConcurrencyLimiter } from '../../src/controller/concurrency-limiter';
import { decide } from '../../src/release/decide';
import { Run } from './model/run';
import { expectAtRest } from './model/scripts';
import { World } from './model/world';

function capped(isAdmitted: () => boolean | undefined, run = new Run()): Run {
  run.decide = (spec, status, observed, now) => decide(spec, status, { ...observed, isAdmitted: isAdmitted() }, now);
  return run;
}

test('a queued release starts no pod, writes nothing more, meets no deadline, and starts at its turn', () => {
  let isAdmitted = false;
  const run = capped(() => isAdmitted)
    .deploy('v2')
    .pass(1);
  const { statusWrites } = run;
  const { attempt } = run.status;
  expect(run.pass(900).status).toMatchObject({
    phase: 'Progressing',
    reason: 'Queued',
    attempt: { queuedAt: attempt?.queuedAt },
  });
  expect([run.world.set('v2'), run.statusWrites]).toEqual([undefined, statusWrites]);
  isAdmitted = true;
  expectAtRest(run.untilAtRest(), 'v2');
});

test('its place is stored before it starts, even with nobody ahead', () => {
  const run = capped(() => true).deploy('v2');
  run.reconcile();
  expect(run.status.attempt).toMatchObject({ stage: 'Waiting', queuedAt: expect.any(String) });
  expect(run.untilWeight(10).status.attempt?.queuedAt).toBeUndefined();
});

test('a paused release leaves the queue, and joins its end when resumed', () => {
  const run = capped(() => false)
    .deploy('v2')
    .pass(1);
  expect(run.order('pause', 'v2').pass(10).status.attempt?.queuedAt).toBeUndefined();
  expect(Date.parse(run.order('resume', 'v2').status.attempt?.queuedAt ?? '')).toBe(run.world.now);
});

test('an order to promote jumps the queue', () => {
  expect(
    capped(() => false)
      .deploy('v2')
      .pass(1)
      .order('promote', 'v2')
      .untilWeight(10).status.reason,
  ).not.toBe('Queued');
});

test('the way back within the rollback window does not queue', () => {
  const run = new Run(World.running(), { rollbackWindow: 1 }).deploy('v2').untilAtRest();
  expectAtRest(
    capped(() => false, run)
      .deploy('v1')
      .untilAtRest(),
    'v1',
  );
});

test('good and bad releases pass a cap of two in the order in which they came, through changes of leader', async () => {
  let limiter = new ConcurrencyLimiter(2, () => {});
  const runs = ['f', 'e', 'd', 'c', 'b', 'a'].map((key) => ({ key, run: capped(() => limiter.isAdmitted(key)) }));
  const order = new Set<string>();
  let most = 0;
  for (let second = 0; second < 600; second++) {
    if (second % 7 === 0) {
      limiter = new ConcurrencyLimiter(2, () => {});
      for (const { key, run } of runs) limiter.record(key, run.status);
      limiter.start();
    }
    runs[second]?.run.deploy(second % 2 ? 'v2-bad' : 'v2');
    // All decide before any write is seen.
    for (const { run } of runs) run.pass(1);
    for (const { key, run } of runs) limiter.record(key, run.status);
    await Promise.resolve();
    const underway = runs.filter(({ run }) => run.status.attempt && run.status.attempt.stage !== 'Waiting');
    for (const { key } of underway) order.add(key);
    most = Math.max(most, underway.length);
  }
  expect([most, [...order].join('')]).toEqual([2, 'fedcba']);
  expect(runs.map(({ run }) => run.status.phase)).toEqual(Array(3).fill(['Promoted', 'RolledBack']).flat());
});
