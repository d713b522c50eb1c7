import { Duration } from 'cdk8s';
import { Check } from '../../src/constructs/check';
import { percentileOf, slowerThan } from '../../src/release/judge/histogram';
import { conclude, NEW_TEST, weigh } from '../../src/release/judge/sequential';
import { checkProblems } from '../../src/analysis/spec';
import { seeded } from '../support/random';
import { Run } from './model/run';
import { Trial } from './model/trial';
import { revisionOf, World } from './model/world';

const traffic = (requestsPerSecond: number, stable: number, canary: number, more = {}) =>
  ({ requestsPerSecond, errors: { stable: stable / 100, canary: canary / 100 }, ...more });
const only = (...checks: Check[]) => ({ checks: checks.map((check) => check._spec) });
const ending = ({ run: { status } }: Trial) => `${status.phase}${status.rejected ? ` ${status.checks?.find(({ verdict }) => verdict === 'Fail')?.name}` : ''}`;

test.each(['v2', 'bad'])('a service at rest sends no query, before and after a release of %s', (image) => {
  const run = new Run();
  const source = jest.spyOn(run, 'source');
  const queriesIn = (play: () => void) => {
    source.mockClear();
    play();
    return source.mock.calls.length;
  };
  expect(queriesIn(() => run.pass(600))).toBe(0);
  expect(queriesIn(() => run.deploy(image).untilAtRest())).toBeGreaterThan(0);
  expect(queriesIn(() => run.pass(600))).toBe(0);
});

describe('the default checks', () => {
  test.each([
    ['no errors at all', traffic(10, 0, 0), 'Promoted'],
    ['a fault that both revisions share', traffic(10, 4, 4), 'Promoted'],
    ['bursts that hit both', traffic(10, 0.5, 0.5, { bursts: 'shared' }), 'Promoted'],
    ['cold pods', traffic(10, 0.5, 0.5, { coldSeconds: 30 }), 'Promoted'],
    ['a fix for a broken stable revision', traffic(10, 60, 0), 'Promoted'],
    ['eight times a small error rate', traffic(100, 0.1, 0.8), 'RolledBack errors-against-stable'],
    ['only errors', traffic(10, 0, 100), 'RolledBack errors-against-stable'],
    ['three times the latency', traffic(10, 0, 0, { slowdown: 3 }), 'RolledBack latency-against-stable'],
    ['two revisions that are both broken', traffic(10, 40, 40), 'Stalled'],
  ])('%s', (_, conditions, expected) => {
    expect(ending(new Trial(conditions).play())).toBe(expected);
  });

  test('stop a broken canary long before its step ends', () => {
    const trial = new Trial(traffic(10, 0, 50), 1, { steps: [{ weight: 10, durationSeconds: 3600 }] }).play(40);
    expect(trial.run.world.route.weight).toBe(0);
  });

  test('notice a fault that begins after a long good time', () => {
    const trial = new Trial(traffic(10, 0.5, 0.5), 1, { steps: [{ weight: 50, durationSeconds: 7200 }] }).play(3600);
    trial.traffic.conditions = traffic(10, 0.5, 15);
    expect(ending(trial.play(120))).toBe('RolledBack errors-against-stable');
  });

  test('hold a quiet service, say what is missing, and keep value and limit in status', () => {
    const { status } = new Trial(traffic(0.05, 0, 0)).play(900).run;
    expect(status).toMatchObject({ phase: 'Progressing', reason: 'NoData', message: expect.stringMatching(/has had \d of the 10 requests/) });
    expect(status.checks![2]).toMatchObject({ name: 'success-rate', verdict: 'NoData', value: '100%', limit: 'at least 90%' });
  });

  test.each([[0, 'Promoted'], [30, 'RolledBack errors-against-stable']])('judge a canary with %i%% errors that alone has traffic', (errors, expected) => {
    const trial = new Trial(traffic(0.001, 0, errors), 1, { steps: [{ weight: 100, durationSeconds: 60 }] }).play(5);
    trial.traffic.conditions = traffic(10, 0, errors);
    expect(ending(trial.play())).toBe(expected);
  });

  test('roll back from the bake time', () => {
    const trial = new Trial(traffic(10, 0.5, 0.5), 1, { bakeSeconds: 600 }).play(450);
    expect(trial.run.status.reason).toBe('Baking');
    trial.traffic.conditions = traffic(10, 0.5, 30);
    expect(trial.play(60).run.status.phase).toBe('RolledBack');
  });

  test("do not count the last canary's requests, although they are scraped late", () => {
    for (let seed = 0; seed < 5; seed++) {
      const trial = new Trial(traffic(100, 0, 100), seed, { settleSeconds: 0 }).play();
      trial.traffic.conditions = traffic(100, 0, 0);
      trial.run.order('retry', 'v2');
      expect(trial.play(60).run.status).toMatchObject({ phase: 'Progressing', checks: [{ value: '0%' }, {}, {}] });
    }
  });

  test('leave out what was served while a fence was missing, and keep what came before', () => {
    const trial = new Trial(traffic(100, 0, 0)).play(50);
    const before = trial.run.status.attempt!.evidence!.tallies[0].test!.canary.requests;
    trial.run.world.reapply(true);
    trial.traffic.conditions = traffic(100, 0, 100);
    for (let i = 0; i < 20; i++) trial.traffic.second(trial.run.world.now += 1000, 10);
    trial.run.quiesce();
    trial.traffic.conditions = traffic(100, 0, 0);
    const { canary } = trial.play(60).run.status.attempt!.evidence!.tallies[0].test!;
    expect(canary.requests).toBeGreaterThan(before);
    expect(canary.bad).toBe(0);
  });

  test('count no request twice when the controller restarts', () => {
    const trial = new Trial(traffic(10, 0, 0));
    for (let i = 0; i < 30; i++) trial.play(7).run.answers.clear();
    const counted = trial.run.status.attempt!.evidence!.tallies[0].test!.canary.requests;
    expect(counted).toBeLessThanOrEqual(trial.traffic.served.canary.requests);
    expect(counted).toBeGreaterThan(0.8 * trial.traffic.served.canary.requests);
  });
});

describe('a limit', () => {
  test.each([
    ['kept', traffic(10, 0.2, 0.2), 'Promoted'],
    ['missed by the canary alone', traffic(10, 0.2, 4), 'RolledBack success-rate'],
    ['missed by both alike', traffic(10, 4, 4), 'Stalled'],
    ['missed by both, and far by the canary', traffic(10, 4, 30), 'RolledBack success-rate'],
  ])('on the success rate, %s', (_, conditions, expected) => {
    expect(ending(new Trial(conditions, 1, only(Check.successRate(99))).play())).toBe(expected);
  });

  test.each([[1, 'Promoted'], [6, 'RolledBack latency-p99']])('on latency, with a canary %i times as slow', (slowdown, expected) => {
    expect(ending(new Trial(traffic(10, 0, 0, { slowdown }), 1, only(Check.latency(Duration.millis(500)))).play())).toBe(expected);
  });

  test('that is just kept is called broken in at most 1 of 100 releases, however often it is looked at', () => {
    const standard = { limit: 0.05, ratio: 1.5, allowance: 0.05, margin: 0.1 };
    const condemned = (share: number) => Array.from({ length: 500 }, (_, seed) => {
      const random = seeded(seed);
      let state = NEW_TEST;
      for (let look = 0; look < 300; look++) {
        const bad = Array.from({ length: 10 }, () => random.chance(share)).filter(Boolean).length;
        state = weigh(state, { canary: { requests: 10, bad }, stable: { requests: 90, bad: 0 } }, standard, 0);
        if (conclude(state, standard) === 'harmful') return true;
      }
      return false;
    }).filter(Boolean).length;
    expect(condemned(0.05)).toBeLessThanOrEqual(5);
    expect(condemned(0.1)).toBe(500);
  });
});

test.each([['Hold', 'Stalled'], ['RollBack', 'RolledBack'], ['Promote', 'Promoted']] as const)(
  'with no requests the policy %s ends as %s', (onEvidenceDeadline, phase) => {
    expect(new Trial(traffic(1e-9, 0, 0), 1, { onEvidenceDeadline, evidenceDeadlineSeconds: 60 }).play().run.status.phase).toBe(phase);
  });

describe('a custom check', () => {
  const judgedBy = (check: Check, values: () => unknown[]) => {
    const run = new Run(World.running(), only(check));
    const asked: any[] = [];
    run.source = ({ about }) => asked.push(about) && { values: values() } as any;
    return Object.assign(run.deploy('v2'), { asked });
  };
  const query = (options = {}) => Check.query('lag', 'lag{revision="{{ canaryRevision }}", was="{{stableRevision}}"}[{{ window }}]', { max: 5, ...options });

  test.each([
    [[5], 'Passed'], [[1, 2], 'Passed'], [[1, 6], 'CheckFailed'], [[Infinity], 'CheckFailed'],
    [[], 'EvidenceDeadlineExceeded'], [[NaN], 'EvidenceDeadlineExceeded'], [['5'], 'EvidenceDeadlineExceeded'],
  ])('with the values %p ends as %s', (values, reason) => {
    expect(judgedBy(query(), () => values).untilAtRest().status.history![0].reason).toBe(reason);
  });

  test('is asked about both revisions', () => {
    expect(judgedBy(query(), () => [1]).pass(30).asked[0].promql).toBe(`lag{revision="${revisionOf('v2')}", was="k8s-v1"}[{{window}}]`);
  });

  test.each([[2, 'Promoted'], [1, 'RolledBack']])('that fails twice under a failure limit of %i is %s', (failureLimit, phase) => {
    const run = judgedBy(query({ failureLimit, interval: Duration.seconds(5) }), () => [run.asked.length <= 2 ? 9 : 1]);
    expect(run.untilAtRest().status.phase).toBe(phase);
  });

  test('that is out of range holds the step, and restarts use up none of its failures', () => {
    const run = judgedBy(query({ interval: Duration.minutes(1) }), () => [9]).pass(25);
    for (let i = 0; i < 10; i++) run.pass(1).answers.clear();
    expect(run.pass(1).status).toMatchObject({ weight: 10, checks: [{ verdict: 'NoData', message: expect.stringContaining('1 of 2 failures') }] });
  });

  test.each([['ok', 'Promoted'], ['bad', 'RolledBack']])('that expects "ok" and reads %p is %s', (value, phase) => {
    const check = Check.json('health', 'http://judge/{{ canaryRevision }}', { pointer: '/state', expected: 'ok' });
    expect(judgedBy(check, () => [value]).untilAtRest().status.phase).toBe(phase);
  });

  test.each([
    [Check.query('a', 'up{x="{{ target }}"}', { min: 1 }), /variable "target" .* is unknown; there are namespace/],
    [Check.query('a', 'up', {}), /could never fail/],
    [Check.query('a', ' ', { min: 1 }), /length of the query/],
    [Check.query('a', 'up', { min: 2, max: 1 }), /2 is above 1/],
    [Check.query('a', 'up', { max: NaN }), /not a finite number/],
    [Check.json('a', 'http://{{ namespace }}.example.com/', { min: 1 }), /without credentials or variables/],
    [Check.json('a', 'http://me:secret@example.com/', { min: 1 }), /without credentials/],
    [Check.json('a', 'http://a/?q={{ namespace }} up', { min: 1 }), /hold no spaces/],
    [Check.json('a', `http://a/${'x'.repeat(2048)}`, { min: 1 }), /longer than 2048/],
    [Check.json('a', 'http://a/', { pointer: 'data.score', min: 1 }), /no JSON Pointer/],
    [Check.json('a', 'http://a/', { min: 1, expected: 'ok' }), /both with a range and with a text/],
    [Check.errorsAgainstStable({ maxRatio: 0.5 }), /from 1 to 999/],
  ])('or another that cannot work is refused (%#)', (check, message) => {
    expect(checkProblems([check._spec]).filter(Boolean)).toEqual([expect.stringMatching(message)]);
  });
});

describe('a histogram', () => {
  const histogram = [{ bound: 100, count: 80 }, { bound: 500, count: 98 }, { bound: Infinity, count: 100 }];
  test.each([[40, 50], [89, 300], [100, 500]])('has percentile %i at %i ms', (percentile, millis) => {
    expect(percentileOf(histogram, percentile)).toBe(millis);
  });
  test.each([[100, 20], [300, 11], [500, 2], [9000, 2]])('has above %i ms %i requests', (millis, requests) => {
    expect(slowerThan(histogram, millis)).toBe(requests);
  });
});
