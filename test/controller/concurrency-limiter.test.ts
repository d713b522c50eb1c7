import { ConcurrencyLimiter } from '../../src/controller/concurrency-limiter';

const queued = (second: number): any => ({
  reason: 'Queued',
  attempt: { purpose: 'Canary', stage: 'Waiting', queuedAt: new Date(second * 1000).toISOString() },
});
const underway = (purpose = 'Canary'): any => ({ attempt: { purpose, stage: 'Stepping' } });

function started(cap: number | undefined, statuses: Record<string, object>) {
  const woken: string[] = [];
  const limiter = new ConcurrencyLimiter(cap, (key) => woken.push(key));
  for (const [key, status] of Object.entries(statuses)) limiter.record(key, status);
  limiter.start();
  const see = async (key: string, status?: object) => limiter.record(key, status);
  return { limiter, woken, see };
}

test('a new leader counts what is under way, and calls the earliest', () => {
  const { limiter, woken } = started(3, {
    a: queued(9),
    c: queued(2),
    b: queued(2),
    d: queued(5),
    busy: underway(),
    first: underway('Install'),
  });
  expect(woken).toEqual(['b', 'c']);
  expect(['a', 'b', 'new'].map((key) => limiter.isAdmitted(key))).toEqual([false, true, false]);
});

test('a place is held while the start is being written, and until the release ends', async () => {
  const { woken, see } = started(1, { a: queued(5), b: queued(6) });
  await see('earlier', queued(1));
  await see('a', queued(5));
  await see('a', underway());
  expect(woken).toEqual(['a']);
  await see('a', {});
  expect(woken).toEqual(['a', 'earlier']);
});

test.each([
  ['is deleted', undefined],
  ['stalls', { ...queued(1), reason: 'ConfigMapNotCopied' }],
])('a release that %s when called gives up its place', async (_what, status) => {
  const { woken, see } = started(1, { a: queued(1), b: queued(2) });
  await see('a', status);
  expect(woken).toEqual(['a', 'b']);
});

test('with no cap nobody waits', () => {
  expect(started(undefined, { a: queued(1) }).limiter.isAdmitted('a')).toBeUndefined();
});
