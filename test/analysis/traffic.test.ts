// What the checks make of a source that is late, forgetful, partial or away.
import { Trial } from '../release/model/trial';
import { ending, traffic } from './support';

const judgedRequests = ({ run }: Trial) => run.status.attempt!.evidence!.tallies[0].tests![0].canary;
const FORMER = { formerRequests: 2000, callers: 3 };

test.each([
  ['restarts on an empty disk', { ...FORMER, restart: { from: 70, seconds: 20, empty: true } }],
  ['sums over callers, of which one goes', { ...FORMER, callerGone: { from: 70, seconds: Infinity } }],
  ['sums over callers, of which one drops out and comes back', { ...FORMER, callerGone: { from: 70, seconds: 60 } }],
  ['is 30 s late', { lagSeconds: 30, warmUp: { seconds: 30, factor: 10, shape: 'linear' as const } }],
])('a source that %s gives the right verdict both ways', (_, scraping) => {
  expect(ending(new Trial(traffic(10, {}, {}, scraping)).play())).toBe('Promoted');
  const trial = new Trial(traffic(10, {}, {}, scraping)).play(80);
  trial.traffic.conditions = traffic(10, {}, { error: 0.2 });
  expect(ending(trial.play())).toBe('RolledBack errors-against-stable');
});

test("the last canary's requests are not counted, although they are scraped late", () => {
  for (let seed = 0; seed < 5; seed++) {
    const trial = new Trial(traffic(100, {}, { error: 1 }, { callers: 3, scrapeSeconds: 60 }), seed, {
      settleSeconds: 0,
    }).play();
    trial.traffic.conditions = traffic(100);
    trial.run.order('retry', 'v2');
    expect(judgedRequests(trial.play(200))).toMatchObject({ bad: 0 });
  }
});

test('what was served while a fence was missing is left out, and what came before is kept', () => {
  const trial = new Trial(traffic(100)).play(50);
  const before = judgedRequests(trial).requests;
  trial.run.world.reapply(true);
  trial.traffic.conditions = traffic(100, {}, { error: 1 });
  for (let i = 0; i < 20; i++, trial.run.world.now += 1000) trial.metrics.pass(10);
  trial.run.quiesce();
  trial.traffic.conditions = traffic(100);
  expect(judgedRequests(trial.play(60))).toEqual({ requests: expect.any(Number), bad: 0 });
  expect(judgedRequests(trial).requests).toBeGreaterThan(before);
});

test('no request is counted twice or lost when the controller restarts', () => {
  const [calm, restarted] = [new Trial(traffic(10)), new Trial(traffic(10))];
  for (let i = 0; i < 8; i++) restarted.play(7).run.answers.clear();
  expect(judgedRequests(restarted.play(2))).toEqual(judgedRequests(calm.play(58)));
});

describe('a canary that the checks cannot see', () => {
  test('gets no request where the service has no series, and the status says what is missing', () => {
    const {
      run,
      traffic: { harmed },
    } = new Trial(traffic(10, {}, { error: 1 }, { noSeries: true })).play();
    expect([run.weights(), harmed]).toEqual([[], 0]);
    expect(run.status).toMatchObject({
      phase: 'Stalled',
      message: expect.stringContaining('no IstioSidecar series for Service shop/web'),
    });
  });

  test('gets its traffic once there are series', () => {
    const trial = new Trial(traffic(10, {}, {}, { noSeries: true })).play(700);
    trial.metrics.scraping = {};
    expect(ending(trial.play())).toBe('Promoted');
  });

  test.each([
    [60, [10, 20, 30, 40, 50, 100, 0]],
    [700, [10, 20, 0, 20, 30, 40, 50, 100, 0]],
  ])('for %i s in a step has the weights %j', (seconds, weights) => {
    expect(new Trial(traffic(10, {}, {}, { restart: { from: 80, seconds } })).play().run.weights()).toEqual(weights);
  });

  test('in its bake time gives the traffic back, and then bakes on', () => {
    const trial = new Trial(traffic(10, {}, {}, { restart: { from: 400, seconds: 700 } }), 1, {
      bakeSeconds: 600,
    }).play(1000);
    expect([trial.run.world.route.weight, trial.run.world.service('web')?.fence]).toEqual([0, 'k8s-v1']);
    expect(ending(trial.play())).toBe('Promoted');
  });

  test('is promoted by orders, and the history says without a verdict', () => {
    const trial = new Trial(traffic(10, {}, {}, { noSeries: true })).play(30);
    for (let step = 1; step <= 5; step++) trial.run.order('promote', 'v2', step);
    expect(trial.play().run.status.history).toMatchObject([{ result: 'Promoted', reason: 'NoVerdict' }]);
  });

  test.each([
    ['Hold', 'Stalled'],
    ['RollBack', 'RolledBack'],
    ['Promote', 'Promoted'],
  ] as const)('or that has no requests, ends under the policy %s as %s', (onEvidenceDeadline, phase) => {
    for (const setting of [traffic(1e-9), traffic(10, {}, {}, { noSeries: true })]) {
      expect(new Trial(setting, 1, { onEvidenceDeadline, evidenceDeadlineSeconds: 60 }).play().run.status.phase).toBe(
        phase,
      );
    }
  });
});

describe('a quiet service', () => {
  test('gets its traffic, and is told at the start about how long its verdict will take', () => {
    const trial = new Trial(traffic(0.2), 1).play(5);
    const [, minutes] = /a verdict will take about (\d+) minutes/.exec(trial.run.status.message!)!;
    expect([
      trial.run.world.route.weight,
      trial.run.events.filter(({ reason }) => reason === 'FewRequests').length,
    ]).toEqual([10, 1]);
    expect(ending(trial.play())).toBe('Promoted');
    expect(trial.seconds / 60 / Number(minutes)).toBeCloseTo(1, 0);
  });

  test('holds, says what is missing, and keeps value and limit in status', () => {
    const { status } = new Trial(traffic(0.05)).play(900).run;
    expect(status).toMatchObject({
      phase: 'Progressing',
      reason: 'NoData',
      message: expect.stringMatching(/has had \d of the 10 requests/),
    });
    expect(status.checks![2]).toMatchObject({
      name: 'success-rate',
      verdict: 'NoData',
      value: '100%',
      limit: 'at least 90%',
    });
  });
});

test('evidence that the first controllers stored carries over, and the release finishes', () => {
  const trial = new Trial(traffic(10)).play(100);
  const { attempt } = trial.run.status;
  const { since, step, pods, changedAt, tallies } = attempt!.evidence!;
  const arms = { canary: { requests: 90, bad: 1 }, stable: { requests: 700, bad: 0 } };
  const test = { ...arms, calm: arms, windows: 5, harm: [0.1, 0.2, 0.3, 0.1, -1, -5] };
  const former = tallies.map(({ check }) => ({
    check,
    count: { since, lead: true, seen: arms },
    test,
    stepRequests: 20,
    slowMillis: 160,
  }));
  trial.run.status = {
    ...trial.run.status,
    attempt: { ...attempt!, evidence: { since, step, pods, changedAt, tallies: former } },
  };
  trial.run.answers.clear();
  trial.run.quiesce();

  expect(trial.run.status.attempt!.evidence!.tallies[0].tests![0]).toMatchObject({ ...arms, harm: test.harm });
  expect(JSON.stringify(trial.run.status)).not.toMatch(/"lead"|slowMillis/);
  expect(trial.play().run.weights()).toEqual([10, 20, 30, 40, 50, 100, 0]);
});

test('a release that waits for approval still says so while an answer is outstanding', () => {
  const { run } = new Trial(traffic(10), 1, { steps: [{ weight: 50, durationSeconds: 60, approval: true }] }).play(100);
  run.answers.clear();
  run.reconcile();
  expect(run.status.reason).toBe('WaitingForApproval');
});

test('pods that are never ready are rolled back at the progress deadline, with or without series', () => {
  const trial = new Trial(traffic(10, {}, {}, { noSeries: true }));
  trial.run.world.set('v2')!.pods.fill(Infinity);
  expect(trial.play(650).run.status).toMatchObject({ phase: 'RolledBack', reason: 'ProgressDeadlineExceeded' });
});

test('a pod that is evicted during a long outage of the source is given its time', () => {
  const trial = new Trial(
    traffic(10, {}, {}, { restart: { from: 30, seconds: 1200 }, pods: { everySeconds: 1000, fate: 'eviction' } }),
  );
  expect(ending(trial.play())).toBe('Promoted');
});
