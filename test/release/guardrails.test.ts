// What a release does while a guardrail holds it. The model's clock starts on a Tuesday, at midnight in UTC.
import type { OrderedFreeze } from '../../src/release/api/freezes';
import type { ReleaseSpec } from '../../src/release/api/spec';
import { decide } from '../../src/release/decide';
import { NO_SERIES, Run } from './model/run';
import { at, expectAtRest, released } from './model/scripts';
import { World } from './model/world';

const INCIDENT = { reason: 'incident', by: 'ops', at: '2030-01-01T00:00:00.000Z' };
const ALERTS = { queries: [{ name: 'alerts', promql: 'ALERTS{namespace="{{ namespace }}"}' }] };
const tuesdays = (start: string, end: string) => ({
  windows: [{ days: ['Tuesday' as const], start, end, timeZone: 'UTC' }],
});

class Guarded extends Run {
  freezes: OrderedFreeze[] = [];
  /** What the hold query finds. */
  alerts: number[] | Error = [];
  /** The text of each hold query that was put, and the weight at that time. */
  readonly asked: [string, number][] = [];
  isAdmitted?: boolean;

  constructor(spec: Partial<ReleaseSpec> = {}, world = World.running()) {
    super(world, spec);
    this.decide = (current, status, observed, now) =>
      decide(current, status, { ...observed, freezes: this.freezes, isAdmitted: this.isAdmitted }, now);
    const { source } = this;
    this.source = (query) => {
      if (query.kind !== 'query') return source(query);
      this.asked.push([(query.about as { query: string }).query, this.status.weight ?? 0]);
      if (this.alerts instanceof Error) throw this.alerts;
      return { values: this.alerts };
    };
  }

  freeze(freeze: OrderedFreeze = INCIDENT): this {
    this.freezes = [freeze];
    return this.pass(0);
  }

  thaw(): this {
    this.freezes = [];
    return this.pass(0);
  }

  /** Lets time pass in longer strides, as over a night. */
  sleep(minutes: number): this {
    for (let i = 0; i < minutes * 4; i++) {
      this.world.now += 15_000;
      this.quiesce();
    }
    return this;
  }
}

describe('a window', () => {
  test('keeps a release from starting, says until when, writes nothing meanwhile, and wakes for the opening', () => {
    const run = new Guarded({ guardrails: tuesdays('01:00', '02:00') }).deploy('v2').pass(1);
    expect(run.status).toMatchObject({
      phase: 'Paused',
      reason: 'OutsideWindow',
      message: 'No release window is open. The release waits until 2030-01-01 01:00 UTC.',
      attempt: { held: { until: '2030-01-01T01:00:00.000Z' } },
    });
    expect(run.wakeAt).toBe(Date.parse('2030-01-01T01:00Z'));
    const writes = run.statusWrites;
    expect([run.sleep(59).statusWrites, run.world.images()]).toEqual([writes, ['v1']]);
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('that closes in a step keeps the weight, and the step has its remaining time in the next', () => {
    const windows = [...tuesdays('00:00', '00:02').windows, ...tuesdays('01:00', '02:00').windows];
    const steps = [10, 50].map((weight) => ({ weight, durationSeconds: 300 }));
    const run = new Guarded({ guardrails: { windows }, steps }).deploy('v2').untilReason('OutsideWindow');
    expect(new Date(run.world.now).toISOString()).toBe('2030-01-01T00:02:00.000Z');
    expect(run.sleep(58 + 2).weights()).toEqual([10]);
    expect(run.sleep(2).weights()).toEqual([10, 50]);
  });

  test('is closed by a dated freeze, which says why', () => {
    const freezes = [
      { start: '2029-12-24T00:00', end: '2030-01-02T09:00', timeZone: 'Asia/Tokyo', reason: 'holidays' },
    ];
    expect(new Guarded({ guardrails: { freezes } }).deploy('v2').pass(1).status).toMatchObject({
      reason: 'Frozen',
      message: 'Releases are frozen: "holidays". The release waits until 2030-01-02 09:00 Asia/Tokyo.',
      attempt: { held: { until: '2030-01-02T00:00:00.000Z' } },
    });
  });
});

describe('an ordered freeze', () => {
  test('holds its own namespace or all, and says who gave it and why', () => {
    const run = new Guarded().freeze({ ...INCIDENT, namespace: 'elsewhere' });
    expectAtRest(released('v2', run), 'v2');
    run
      .freeze({ ...INCIDENT, namespace: run.world.release.namespace })
      .deploy('v3')
      .pass(5);
    expect(run.status.message).toMatch(
      /^Namespace \w+ was frozen at 2030.* by ops: "incident". That lasts until .*thaw/,
    );
    expect(run.freeze().status.message).toMatch(/^The cluster was frozen/);
    expectAtRest(run.thaw().untilAtRest(), 'v3');
  });

  test('ends by itself if it has an end', () => {
    const until = '2030-01-01T00:05:00.000Z';
    const run = new Guarded()
      .freeze({ ...INCIDENT, until })
      .deploy('v2')
      .pass(1);
    expect([run.status.reason, run.wakeAt]).toEqual(['Frozen', Date.parse(until)]);
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('holds a release that skips the analysis', () => {
    const run = new Guarded({ skipAnalysis: true }).freeze().deploy('v2').pass(300);
    expect([run.status.reason, run.world.images()]).toEqual(['Frozen', ['v1']]);
  });

  test.each(['worker', 'unrouted'] as const)('gives a canary no more pods: %s', (workload) => {
    const run = new Guarded({}, World.running(10, { workload })).deploy('v2').until(({ weight }) => weight);
    const { weight } = run.status;
    expect(run.freeze().sleep(10).status).toMatchObject({ reason: 'Frozen', weight });
    expectAtRest(run.thaw().untilAtRest(), 'v2');
  });
});

describe('nothing holds', () => {
  test('a first install', () => {
    const run = new Guarded({}, new World()).freeze().until(({ phase }) => phase === 'Stable');
    expectAtRest(run, 'v1');
  });

  test('the rollback that a check asks for', () => {
    const run = new Guarded();
    run.requestsPerSecond = 0;
    at(10, 'bad', run);
    run.freeze().sleep(10).requestsPerSecond = 1000;
    expect(run.untilAtRest().status).toMatchObject({ phase: 'RolledBack', reason: 'CheckFailed' });
  });

  test('an abort, or the restore that one after the promotion needs', () => {
    const run = new Guarded();
    at(10, 'v2', run);
    expectAtRest(run.freeze().order('abort', 'v2').untilAtRest(), 'v1');
    released('v3', run.thaw());
    expectAtRest(run.freeze().order('abort', 'v3').untilAtRest(), 'v1');
  });

  test('a return within the rollback window', () => {
    const run = new Guarded({ rollbackWindow: 1, guardrails: ALERTS });
    released('v2', run);
    run.alerts = [1];
    expectAtRest(released('v1', run.freeze()), 'v1');
  });

  test.each([
    ['has moved all traffic', 'Switching', { bakeSeconds: 60 }],
    ['is in batches', 'Batching', { withinMaxSurge: true }],
  ])('a promotion that %s', (_, stage, spec) => {
    const run = new Guarded(spec).deploy('v2').untilStage(stage);
    expectAtRest(run.freeze().untilAtRest(), 'v2');
  });
});

test('a promotion that has moved no traffic yet is held', () => {
  const run = new Guarded().deploy('v2').untilStage('Growing').freeze().sleep(10);
  expect([run.status.reason, run.world.route.weight]).toEqual(['Frozen', 50]);
  expectAtRest(run.thaw().untilAtRest(), 'v2');
});

describe('a deadline stands still, and then has its remaining time:', () => {
  const gate = { name: 'gate', type: 'confirm-rollout', url: 'http://gate', deadlineSeconds: 100 } as const;
  const refuse = () => {
    throw new Error('closed');
  };
  test.each([
    ['progress', 'ProgressDeadlineExceeded', 'unready', {}, () => {}],
    ['evidence', 'EvidenceDeadlineExceeded', 'v2', {}, (run: Run) => (run.requestsPerSecond = 0)],
    ['a blind check', 'EvidenceDeadlineExceeded', 'v2', {}, (run: Run) => (run.source = () => NO_SERIES)],
    ['a gate', 'GateDeadlineExceeded', 'v2', { hooks: [gate] }, (run: Run) => (run.source = refuse)],
  ])('%s', (_, reason, image, spec, prepare) => {
    const secondsToEnd = (heldMinutes: number) => {
      const run = new Guarded(spec);
      prepare(run);
      const start = run.deploy(image).pass(40).world.now;
      if (heldMinutes > 0) run.freeze().sleep(heldMinutes).thaw();
      expect(run.until(({ rejected }) => rejected).status.rejected?.reason).toBe(reason);
      return (run.world.now - start) / 1000 - heldMinutes * 60;
    };
    // Only a look at the metrics ends the wait for evidence, and there is one every 12 seconds.
    expect(Math.abs(secondsToEnd(5) - secondsToEnd(0))).toBeLessThan(12);
  });
});

describe('a hold query', () => {
  test('is asked only about a start or a rise, and does not slow the release', () => {
    const steps = [10, 50].map((weight) => ({ weight, durationSeconds: 300 }));
    const run = new Guarded({ guardrails: ALERTS, steps }).pass(60);
    expect(run.asked).toEqual([]);
    const asked = at(10, 'v2', run) && run.asked.length;
    expect(run.pass(290).asked).toHaveLength(asked);
    expect(run.untilAtRest().asked[0][0]).toBe(`ALERTS{namespace="${run.world.release.namespace}"}`);
    expect([...new Set(run.asked.map(([, weight]) => weight))]).toEqual([0, 10, 50]);
    expect(run.world.now).toBe(released('v2', new Run(World.running(), { steps }).pass(60)).world.now);
    expect(run.events.filter(({ reason }) => reason.startsWith('H'))).toEqual([]);
  });

  test.each([0, 10, 50])('holds at %d%% while it has a result, even a value of 0', (weight) => {
    const run = new Guarded({ guardrails: ALERTS });
    if (weight > 0) at(weight, 'v2', run);
    run.alerts = [0];
    run.deploy('v2').sleep(10);
    expect(run.status).toMatchObject({ phase: 'Paused', reason: 'HeldByQuery', weight });
    expect(run.status.attempt?.stage).toBe(weight > 0 ? 'Stepping' : 'Waiting');
    run.alerts = [];
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('that fails holds too, and stalls the release at the progress deadline', () => {
    const run = new Guarded({ guardrails: ALERTS });
    run.alerts = new Error('connection refused');
    expect(run.deploy('v2').pass(59).status).toMatchObject({ phase: 'Paused', reason: 'HoldQueryFailed' });
    expect(run.pass(1).status).toMatchObject({ phase: 'Stalled', message: expect.stringContaining('refused') });
    run.alerts = [];
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('gives no all-clear by an old answer, as after the controller has hung', () => {
    const run = new Guarded({ guardrails: ALERTS, progressDeadlineSeconds: 600 });
    // A release that waits for its turn has been given an empty answer.
    run.isAdmitted = false;
    expect(run.deploy('v2').pass(5).status.reason).toBe('Queued');
    expect([...run.answers.keys()].join()).toContain('ALERTS');
    run.alerts = [1];
    run.world.now += 60_000;
    run.isAdmitted = true;
    expect(run.pass(30).status).toMatchObject({ reason: 'HeldByQuery', attempt: { stage: 'Waiting' } });
  });

  test('does not keep a revision from its deadline that never starts, and so sets off the alert itself', () => {
    const run = new Guarded({ guardrails: ALERTS }).deploy('unready').pass(10);
    run.alerts = [1];
    expect(run.untilAtRest().status).toMatchObject({ phase: 'RolledBack', reason: 'ProgressDeadlineExceeded' });
  });

  test('holds a rise of the mirror as it does a weight', () => {
    const steps = [10, 100].map((mirror) => ({ weight: 0, mirror, durationSeconds: 60 }));
    const run = new Guarded({ guardrails: ALERTS, steps }).deploy('v2').pass(30);
    run.alerts = [1];
    expect([run.pass(200).world.route.mirror, run.status.reason]).toEqual([10, 'HeldByQuery']);
  });

  test.each(['routed', 'unrouted', 'worker'] as const)('is waited for where it takes seconds: %s', (workload) => {
    const run = new Guarded({ guardrails: ALERTS }, World.running(10, { workload }));
    const { decide: decideOn } = run;
    // The controller sees the first answer to each query three seconds after it has asked.
    const askedAt = new Map<string, number>();
    run.decide = (spec, status, observed, now) => {
      for (const key of askedAt.keys()) if (!observed.answers.has(key)) askedAt.delete(key);
      for (const key of observed.answers.keys()) askedAt.set(key, askedAt.get(key) ?? now);
      const isLate = (key: string) => key.includes('ALERTS') && now < askedAt.get(key)! + 3000;
      const answers = new Map([...observed.answers].filter(([key]) => !isLate(key)));
      const decision = decideOn(spec, status, { ...observed, answers }, now);
      const queries = decision.queries.map((query) => (isLate(query.key) ? { ...query, dueAt: Infinity } : query));
      if ([...observed.answers.keys()].some(isLate)) {
        expect(decision.status.attempt?.stage).toBe(status.attempt?.stage);
        if (workload === 'routed') expect(decision.status.weight).toBe(status.weight);
      }
      return { ...decision, queries };
    };
    expectAtRest(run.deploy('v2').untilReason('AskingHoldQuery').untilAtRest(), 'v2');
  });

  test('still holds after a restart, before it has been answered again', () => {
    const run = new Guarded({ guardrails: ALERTS });
    run.alerts = [1];
    const writes = run.deploy('v2').pass(5).statusWrites;
    run.answers = new Map();
    expect([run.pass(5).status.reason, run.statusWrites]).toEqual(['HeldByQuery', writes]);
  });

  test('holds the rise that follows an approval', () => {
    const steps = [10, 50].map((weight) => ({ weight, durationSeconds: 5, approval: true }));
    const run = new Guarded({ guardrails: ALERTS, steps }).deploy('v2').untilReason('WaitingForApproval');
    run.alerts = [1];
    expect(run.pass(60).order('promote', 'v2').pass(60).status).toMatchObject({ reason: 'HeldByQuery', weight: 10 });
  });
});

describe('the order to promote', () => {
  test('passes every guardrail, skips no step, and is recorded with what it passed', () => {
    const run = new Guarded({ guardrails: { ...ALERTS, ...tuesdays('09:00', '10:00') } }).freeze();
    run.alerts = [1];
    run.deploy('v2').pass(5).order('promote', 'v2');
    expect(run.status.order?.message).toContain('It passes the guardrails');
    expect(run.untilAtRest().weights()).toEqual([10, 30, 50, 100, 0]);
    expect(run.status.history?.[0].orders).toMatchObject([{ verb: 'promote', passed: expect.stringContaining('ops') }]);
    expect(run.deploy('v3').pass(60).status.reason).toBe('Frozen');
  });

  test('does not pass a freeze that is ordered after it, even if it is repeated at once', () => {
    const run = new Guarded().freeze().deploy('v2').pass(5).order('promote', 'v2').pass(1);
    run.freeze({ ...INCIDENT, reason: 'it got worse' }).order('promote', 'v2');
    expect(run.pass(300).status).toMatchObject({ reason: 'Frozen', weight: 0 });
  });

  test('passes no approval that has not been asked for, and gives one that has', () => {
    const steps = [10, 50].map((weight) => ({ weight, durationSeconds: 20, approval: true }));
    const run = new Guarded({ steps });
    at(10, 'v2', run);
    run.freeze().order('promote', 'v2').pass(300);
    expect(run.status).toMatchObject({ reason: 'WaitingForApproval', weight: 10 });
    run
      .freeze({ ...INCIDENT, reason: 'again' })
      .order('promote', 'v2')
      .pass(300);
    expect(run.status).toMatchObject({ reason: 'WaitingForApproval', weight: 50 });
  });

  test('in full passes them too, and is recorded', () => {
    const run = new Guarded().freeze().deploy('v2').pass(5).order('promote-full', 'v2').untilAtRest();
    expectAtRest(run, 'v2');
    expect(run.status.history?.[0].orders?.[0].passed).toContain('incident');
  });
});

test('under a cap, a held release asks for no slot and keeps its place, and an order can still jump the queue', () => {
  const run = new Guarded();
  run.isAdmitted = false;
  const { queuedAt } = run.deploy('v2').untilReason('Queued').status.attempt!;
  expect(run.freeze().pass(60).status.reason).toBe('Frozen');
  expect(run.order('promote', 'v2').pass(60).status).toMatchObject({ reason: 'Queued', attempt: { queuedAt } });
  expectAtRest(run.order('promote', 'v2').untilAtRest(), 'v2');
});

test('a freeze that comes while the first pods start lets no tester and no copy in', () => {
  const run = new Guarded({ steps: [{ weight: 0, testers: true, mirror: 50, durationSeconds: 60 }] });
  expect(run.deploy('v2').pass(0).freeze().pass(30).world.route).toMatchObject({ testers: 0, mirror: 0 });
  expect(run.thaw().pass(1).world.route).toMatchObject({ testers: 100, mirror: 50 });
});
