import { Queue } from '../../src/controller/queue';

function harness(workers: number, limit = workers) {
  const started: string[] = [];
  const finish = new Map<string, () => void>();
  const task = (key: string) => new Promise<void>((resolve) => started.push(key) && finish.set(key, resolve));
  const queue = new Queue({ workers, slowMillis: 250, limit, task });
  queue.start();
  return { queue, started, finish };
}

/** Lets a task end, and then the queue start the next. */
const turn = () => new Promise((resolve) => setImmediate(() => setImmediate(resolve)));

beforeEach(() => jest.useFakeTimers({ doNotFake: ['setImmediate', 'queueMicrotask'] }));
afterEach(() => jest.useRealTimers());

test('a key that is added while it runs is run once more, afterwards', async () => {
  const { queue, started, finish } = harness(4);
  queue.add('a');
  await turn();
  queue.add('a');
  queue.add('a');
  await turn();
  expect(started).toEqual(['a']);
  finish.get('a')!();
  await turn();
  expect(started).toEqual(['a', 'a']);
});

test('a slow key holds up no other', async () => {
  const { queue, started, finish } = harness(2);
  for (const key of ['slow', 'b', 'c']) queue.add(key);
  await turn();
  finish.get('b')!();
  await turn();
  expect(started).toEqual(['slow', 'b', 'c']);
});

test('it tells how long its oldest task has run, and how many keys wait', async () => {
  const { queue, finish } = harness(2);
  for (const key of ['a', 'b', 'c']) {
    queue.add(key);
    await turn();
    jest.advanceTimersByTime(1000);
  }
  expect([queue.longestRunMillis, queue.depth]).toEqual([3000, 1]);
  finish.get('a')!();
  await turn();
  expect([queue.longestRunMillis, queue.depth]).toEqual([2000, 0]);
});

test('tasks that hang give up their places, up to the limit', async () => {
  const { queue, started } = harness(2, 5);
  for (const key of 'abcdefg') queue.add(key);
  const counts: number[] = [];
  for (const millis of [0, 249, 1, 250, 10_000]) {
    jest.advanceTimersByTime(millis);
    await turn();
    counts.push(started.length);
  }
  expect(counts).toEqual([2, 2, 4, 5, 5]);
});

test('it is saturated while a key waits for a worker, and not while one waits for its own task', async () => {
  const { queue } = harness(1);
  queue.add('a');
  await turn();
  queue.add('a');
  expect(queue.saturated).toBe(false);
  queue.add('b');
  expect(queue.saturated).toBe(true);
});

test('the lowest rank runs first, and among equals the oldest', async () => {
  const { queue, started } = harness(5);
  const ranks = { late: 9, second: 5, first: 5, rollback: 0, idle: 0 };
  for (const [key, rank] of Object.entries(ranks)) queue.setRank(key, rank);
  for (const key of ['a', 'b', 'late', 'first', 'second', 'rollback']) {
    queue.add(key);
    jest.advanceTimersByTime(1);
  }
  await turn();
  expect(started).toEqual(['rollback', 'first', 'second', 'late', 'a']);
});

test('a long run of tasks that wait for nothing lets other work in', async () => {
  let done = 0;
  const queue = new Queue({ workers: 3, slowMillis: 250, limit: 32, task: async () => void done++ });
  for (let i = 0; i < 1000; i++) queue.add(`${i}`);
  queue.start();
  await new Promise(setImmediate);
  queue.stop();
  expect(done).toBe(3);
});
