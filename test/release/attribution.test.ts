import { attributionOf } from '../../src/kube/views';
import { Run } from './model/run';
import { World } from './model/world';

const steps = [10, 50].map((weight) => ({ weight, durationSeconds: 300 }));
const stepping = () => new Run(World.running(), { steps, checks: [] }).deploy('v2').untilWeight(10);

function order(run: Run, verb: string, by: string, reason?: string): Run {
  Object.assign(run.world.release, { orderAttribution: { by, reason } });
  return run.order(verb, 'v2').pass(1);
}
const ordersIn = ({ status }: Run) =>
  status.history!.map(({ orders = [] }) => orders.map(({ verb, by }) => `${verb} ${by}`));

test('the receipt, the events, the status and the history say who aborted and why', () => {
  const run = order(stepping(), 'abort', 'alice', 'it pages').untilAtRest();
  const attribution = { by: 'alice', reason: 'it pages' };
  expect(run.status).toMatchObject({ order: attribution, history: [{ orders: [{ verb: 'abort', ...attribution }] }] });
  const telling = run.events.filter(({ message }) => message.includes('The order was given by alice: "it pages".'));
  expect(telling.map(({ reason }) => reason)).toEqual(['OrderAccepted', 'RolledBack']);
  expect(run.status.message).toContain('by alice');
});

test('the history keeps the orders that changed the course, and no repeat or refusal', () => {
  const run = stepping();
  for (const verb of ['pause', 'pause', 'retry', 'resume', 'promote', 'promote', 'promote-full']) {
    order(run, verb, 'bob');
  }
  expect(ordersIn(run.untilAtRest())).toEqual([['pause bob', 'resume bob', 'promote bob', 'promote-full bob']]);
});

test('it keeps the last five', () => {
  const run = stepping();
  for (let i = 0; i < 10; i++) order(run, i % 2 ? 'resume' : 'pause', `${i}`);
  expect(ordersIn(order(run, 'abort', 'last').untilAtRest())).toEqual([
    ['pause 6', 'resume 7', 'pause 8', 'resume 9', 'abort last'],
  ]);
});

test.each([0, 60])('a retry %ds after an abort belongs to the release that it starts, and to no later one', (delay) => {
  const run = order(order(stepping(), 'abort', 'alice').pass(delay), 'retry', 'bob').untilWeight(10);
  run.deploy('v1').untilAtRest().deploy('v2').untilAtRest();
  expect(ordersIn(run)).toEqual([[], ['retry bob'], ['abort alice']]);
});

test('an abort after the promotion is in the history with its giver', () => {
  expect(ordersIn(order(stepping().untilAtRest(), 'abort', 'alice').untilAtRest())).toEqual([['abort alice'], []]);
});

describe('the annotations', () => {
  /** By field manager. */
  function read(written: Record<string, Record<string, string>>) {
    const named = (prefix: string, values: object, value?: object) =>
      Object.fromEntries(
        Object.entries(values).map(([key, text]) => [`${prefix}cdk8s-mesh.dev/${key}`, value ?? text]),
      );
    return attributionOf({
      annotations: named('', Object.assign({}, ...Object.values(written))),
      managedFields: Object.entries(written).map(([manager, values]) => ({
        manager,
        fieldsV1: { 'f:metadata': { 'f:annotations': named('f:', values, {}) } },
      })),
    } as any);
  }
  const stated = { 'order-by': 'alice', 'order-reason': 'it pages' };

  test('state the name and the reason', () => {
    expect(read({ cli: { order: 'abort x', ...stated } })).toEqual({ by: 'alice', reason: 'it pages' });
  });

  test("give the field manager's name, and not what an earlier order has left behind", () => {
    expect(read({ cli: stated, 'kubectl-annotate': { order: 'abort x' } })).toEqual({ by: 'kubectl-annotate' });
  });

  test('are cut to one short line', () => {
    expect(
      read({ cli: { order: 'abort x', 'order-by': 'a\u001b[2J\n\u202eb', 'order-reason': '🔥'.repeat(999) } }),
    ).toEqual({ by: 'a [2J b', reason: '🔥'.repeat(200) });
  });
});
