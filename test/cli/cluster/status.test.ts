import { renderDetail } from '../../../src/cli/cluster/status/detail';
import { Screen } from '../../../src/cli/cluster/status/watch';
import { renderLine, renderTable } from '../../../src/cli/cluster/status/summary';
import { duration } from '../../../src/cli/cluster/text';
import { styleOf } from '../../../src/cli/terminal';
import { ago, attempt, NOW, release, revisionOf, snapshot } from './fixtures';

const look = (width: number) => ({ width, style: styleOf(false), now: NOW });
const underway = (status = {}, more = {}) =>
  snapshot(
    'v2',
    release(
      {
        phase: 'Progressing',
        reason: 'Stepping',
        message: 'Step 2 of 3: 20% for 60s.',
        weight: 20,
        revision: revisionOf('v2'),
        attempt: attempt('v2'),
        checks: [
          { name: 'success-rate', verdict: 'Pass', value: '100%', limit: 'at least 99%', message: 'fine' },
          {
            name: 'latency',
            verdict: 'NoData',
            limit: 'at most 500ms',
            message: 'the canary has served no request since it warmed up',
          },
        ],
        history: [
          {
            revision: 'earlier',
            result: 'RolledBack',
            message: 'Check success-rate failed: it is 12% over 80 requests.',
            endedAt: ago(7200),
          },
        ],
        ...status,
      },
      more,
    ),
  );

test("a worker shows its real share of the work beside the step's weight, and its batches", () => {
  const spec = { target: { deployment: 'web' }, splitBy: 'Pods', withinMaxSurge: true };
  const text = renderDetail(underway({ weight: 25 }, { spec }), look(100)).join('\n');
  expect(text).toMatch(/Work +\S+ 25% to the canary, by its share of the pods\n[^]*2\. 20%[^]*promote in batches/);
});

test('one release shows its steps, pods, checks and history', () => {
  expect(renderDetail(underway(), look(100)).join('\n')).toBe(`shop/web  Progressing  Stepping
Step 2 of 3: 20% for 60s.

Traffic  ████░░░░░░░░░░░░░░░░ 20% to the canary

Steps
  ✓ 1. 10%   1m
  ▸ 2. 20%   █████░░░░░░░░░░░░░░░ 15s of 1m
  · 3. 30%   1m
  · promote

Pods
  stable  adopted     4/4 available  web:v1
  canary  ${revisionOf('v2')}  1/1 available  web:v2

Checks
  success-rate  Pass    100% (at least 99%)
  latency       NoData  - (at most 500ms)
    the canary has served no request since it warmed up

History
  earlier  RolledBack  2h ago  Check success-rate failed: it is 12% over 80 requests.`);
});

const circumstances = {
  step: 2,
  weight: 20,
  images: { canary: ['web:v2', 'log:1'], stable: ['web:v1'] },
  failure: {
    check: 'errors',
    query: 'sum(\n  rate(requests[2m])\n)',
    from: ago(300),
    to: ago(120),
    responses: { canary: ['HTTP 200: 68', 'gRPC UNAVAILABLE: 12'], stable: ['HTTP 200: 320'] },
  },
};
const orders = [{ verb: 'promote', at: ago(200), by: 'alice', reason: 'looks fine' }];
const rejectedPod = { name: 'web-bad-x', revision: 'bad', until: ago(-600), logs: 'kubectl logs -n shop web-bad-x' };
const rolledBack = (more = {}) =>
  snapshot(
    'v2',
    release({
      phase: 'RolledBack',
      history: [
        { revision: 'bad', result: 'RolledBack', message: 'It failed.', endedAt: ago(100), circumstances, orders },
      ],
      ...more,
    }),
  );

test('after a rollback it shows the evidence, the orders and the kept pod', () => {
  const text = renderDetail(rolledBack({ rejectedPod }), look(120)).join('\n');
  expect(text).toContain(`
Last rollback
  at               step 2, with 20% of the traffic
  canary image     web:v2, log:1
  stable image     web:v1
  failed check     errors
  canary answered  HTTP 200: 68, gRPC UNAVAILABLE: 12
  stable answered  HTTP 200: 320
  time range       2030-01-01T11:55:00.000Z to 2030-01-01T11:58:00.000Z
  query            sum( rate(requests[2m]) )
`);
  expect(text).toContain('1m ago  It failed.\n    2030-01-01T11:56:40Z  promote by alice: "looks fine"');
  expect(text).toContain('is kept until 2030-01-01T12:10:00.000Z. For its logs: kubectl logs -n shop web-bad-x');
});

test("the evidence shows while the rollback is under way, and not beside the next canary's steps", () => {
  const textOf = (more) => renderDetail(rolledBack({ attempt: attempt('v2', more) }), look(120)).join('\n');
  const givenUp = { reason: 'Aborted', message: '' };
  const aborting = textOf({ stage: 'RollingBack', givenUp, circumstances: { ...circumstances, step: 3 }, orders });
  expect(aborting).toMatch(/step 3, with 20%[^]*\nOrders\n.*promote by alice/);
  expect(textOf({})).not.toContain('Last rollback');
});

test('neither a name, a reason nor a query can steer the terminal', () => {
  const text = '\u001b[2J\u009b';
  const failure = { ...circumstances.failure, query: text };
  const hostile = { circumstances: { ...circumstances, failure }, orders: [{ ...orders[0], by: text, reason: text }] };
  const history = [{ ...rolledBack().release.status.history![0], ...hostile }];
  const shown = renderDetail(rolledBack({ history }), look(200)).join('');
  expect(shown.split('\\u001b[2J\\u009b')).toHaveLength(4);
});

test('advisory checks are marked, and counted apart', () => {
  const checks = [
    { name: 'errors', verdict: 'Pass' },
    { name: 'lag', verdict: 'Fail', advisory: true, message: 'high' },
  ];
  expect(renderDetail(underway({ checks }), look(100)).join('\n')).toMatch(/errors +Pass +-\n +lag +Fail \(advisory\)/);
  expect(renderTable([underway({ checks }).release], false, look(140))[1]).toContain('1/1 (0/1 advisory)');
});

test('at rest nothing reads as if a canary were about to start', () => {
  expect(renderDetail(snapshot('v1'), look(80)).join('\n')).toContain(
    'Traffic  all to the stable revision\n\nSteps of the next release\n  10% › 20% › 30% › promote\n',
  );
});

test('no line is wider than the terminal, and a narrow one loses no word', () => {
  const shown = underway({
    checks: [{ name: 'n'.repeat(63), verdict: 'Fail', value: '1', limit: 'at most 0', message: 'too much' }],
  });
  const letters = (width) =>
    renderDetail(shown, look(width))
      .join('')
      .replace(/[\s█░]/g, '');
  for (let width = 20; width <= 140; width++) {
    const lines = [...renderDetail(shown, look(width)), ...renderTable([shown.release], true, look(width))];
    expect(lines.filter((line) => line.length > width)).toEqual([]);
    expect(letters(width)).toBe(letters(Infinity));
  }
});

test('a narrow table drops the columns that matter least', () => {
  const titles = (width) => renderTable([underway().release], false, look(width))[0].split(/ +/);
  expect(titles(140)).toEqual(['NAME', 'PHASE', 'STEP', 'WEIGHT', 'CHECKS', 'REVISION', 'REASON', 'AGE']);
  expect(titles(45)).toEqual(['NAME', 'PHASE', 'STEP', 'WEIGHT', 'REASON']);
});

test('a long list of steps is cut around the current one', () => {
  const steps = Array.from({ length: 50 }, (_, i) => ({ weight: i + 1, durationSeconds: 60 }));
  const text = renderDetail(underway({ attempt: attempt('v2', { step: 20 }) }, { spec: { steps } }), look(80)).join(
    '\n',
  );
  expect(text).toMatch(/18 before\n[^]*▸ 21\. 21%[^]*26 more\n/);
});

test("a hook's words cannot steer the terminal", () => {
  const shown = underway({ message: 'It said \u001b[2J\nhello' });
  for (const text of [renderDetail(shown, look(80))[1], renderLine(shown.release)]) {
    expect(text).toContain('It said \\u001b[2J\\nhello');
  }
});

test('a status of an earlier spec is marked as such', () => {
  expect(renderDetail(underway({ observedGeneration: 1 }), look(200))[2]).toContain(
    'No controller has seen the latest spec',
  );
});

test('the screen draws over its last picture, only when that changes, and within its height', () => {
  const writes: string[] = [];
  const screen = new Screen({ rows: 4, write: (text) => writes.push(text) });
  for (const picture of ['ab', 'ab', 'abcde']) screen.draw([...picture]);
  expect(writes.map((text) => text.replaceAll('\u001b[', '^').replace(/\^(\?7.|2K)/g, ''))).toEqual([
    'a\nb\n^J',
    '^2A\ra\nb\n(3 more lines)\n^J',
  ]);
});

test('durations are short', () => {
  expect([0, 59, 90, 3600, 3661, 90_000].map((seconds) => duration(seconds * 1000))).toEqual([
    '0s',
    '59s',
    '1m30s',
    '1h',
    '1h1m',
    '1d1h',
  ]);
});
