import { EventRecorder } from '../../src/controller/events';

function harness(answer = () => Promise.resolve()) {
  const state = { busy: false, logged: [] as string[], sent: [] as any[] };
  const log = { info: (_, message) => state.logged.push(message), debug: () => undefined };
  const client = { call: (_, { body }) => state.sent.push(body) && answer() };
  const events = new EventRecorder(client as any, log as any, () => state.busy);
  const release: any = { namespace: 'shop', name: 'web', uid: 'u', status: {} };
  return { state, record: (message: string) => events.record(release, { type: 'Normal', reason: 'Stepped', message }) };
}

beforeEach(() => {
  jest.useFakeTimers({ now: Date.parse('2030-01-01T12:00:00Z') });
  // Modules hold the real Date: see sandboxInjectedGlobals.
  jest.spyOn(Date, 'now').mockImplementation(() => jest.now());
});
afterEach(() => jest.restoreAllMocks().useRealTimers());

test('an event is logged at once, and recorded with its own time once no decision waits', async () => {
  const { state, record } = harness();
  state.busy = true;
  record('one');
  await jest.advanceTimersByTimeAsync(5000);
  expect(state).toMatchObject({ logged: ['one'], sent: [] });
  state.busy = false;
  await jest.advanceTimersByTimeAsync(200);
  expect(state.sent).toMatchObject([{ message: 'one', firstTimestamp: '2030-01-01T12:00:00.000Z' }]);
});

test('a controller that stays busy holds events back for ten seconds in all, and their names keep their order', async () => {
  const { state, record } = harness();
  state.busy = true;
  ['one', 'two', 'three'].forEach(record);
  await jest.advanceTimersByTimeAsync(10_000);
  expect(state.sent.map(({ message }) => message)).toEqual(['one', 'two', 'three']);
  const names = state.sent.map(({ metadata }) => metadata.name);
  expect([...new Set(names)].sort()).toEqual(names);
});

test('an event that is refused holds up no other', async () => {
  const { state, record } = harness(() => Promise.reject(new Error('forbidden')));
  ['one', 'two'].forEach(record);
  await jest.advanceTimersByTimeAsync(0);
  expect(state.sent).toHaveLength(2);
});
