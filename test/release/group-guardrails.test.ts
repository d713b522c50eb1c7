// One participant's guardrail holds its whole group. The model's clock starts at midnight in UTC.
import { timestamp } from '../../src/core/time';
import { GroupRun } from './model/group';

const QUERY = { guardrails: { queries: [{ name: 'alerts', promql: 'ALERTS' }] } };

/** The back end has a hold query, whose result the test sets. */
function checkout(spec = {}, back = {}) {
  const group = new GroupRun({ front: {}, back: { ...back, spec: QUERY } }, { spec });
  const alerts: number[] = [];
  const member = group.member('back');
  const { source } = member;
  member.source = (query) => (query.kind === 'query' ? { values: [...alerts] } : source(query));
  return { group: group.deploy({ front: 'v2', back: 'v2' }), alerts };
}

function freezeBack(group: GroupRun): void {
  const freezes = [{ start: timestamp(group.now).slice(0, 16), end: '2031-01-01T00:00', timeZone: 'UTC' }];
  const back = group.member('back');
  back.spec = { ...back.spec, guardrails: { freezes } };
}

const weights = (group: GroupRun) => Object.values(group.each(({ status }) => status.weight));
const phases = (group: GroupRun) => Object.values(group.each(({ status }) => status.phase));

test("no member rises while another's query has a result, and each says whose it is", () => {
  const { group, alerts } = checkout();
  group.until(() => `${weights(group)}` === '10,10');
  alerts.push(1);
  expect(weights(group.pass(200))).toEqual([10, 10]);
  expect(group.member('front').status).toMatchObject({
    phase: 'Paused',
    reason: 'HeldByQuery',
    message: expect.stringContaining('Member shop/back of its group is held. Hold query alerts'),
  });
  alerts.pop();
  expect(phases(group.untilAtRest())).toEqual(['Promoted', 'Promoted']);
});

test("a member's deadline stands still while another is held", () => {
  const { group } = checkout();
  group.member('front').requestsPerSecond = 0;
  freezeBack(group.until(() => `${weights(group)}` === '10,10'));
  expect(phases(group.pass(200))).toEqual(['Paused', 'Paused']);
});

test.each(['front', 'back'])('one order to promote, given to %s, passes the guardrails of all', (name) => {
  const { group, alerts } = checkout();
  freezeBack(group.until(() => `${weights(group)}` === '10,10'));
  alerts.push(1);
  group.pass(1).order(name, 'promote', 'v2');
  expect(weights(group.pass(5))).toEqual([10, 10]);
  for (const { status } of group.untilAtRest().members) {
    expect(status.history?.[0]).toMatchObject({ result: 'Promoted', orders: [{ passed: expect.any(String) }] });
  }
});

test('a group is not left half done once one member has moved all its traffic', () => {
  const { group } = checkout({}, { workload: 'worker' });
  const front = group.member('front');
  front.spec = { ...front.spec, bakeSeconds: 60 };
  freezeBack(group.until(() => front.status.attempt?.stage === 'Switching'));
  expect(phases(group.untilAtRest())).toEqual(['Promoted', 'Promoted']);
});

test("a member that never starts meets its deadline, although it sets off another's query", () => {
  const { group, alerts } = checkout();
  group.deploy({ front: 'unready' }).until(() => group.member('front').world.set('unready'));
  alerts.push(1);
  expect(phases(group.untilAtRest())).toEqual(['RolledBack', 'RolledBack']);
});
