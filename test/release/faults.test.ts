import { STAGES } from '../../src/release/api/status';
import { type Claim, precedes } from '../../src/release/claims';
import { decide, undecided } from '../../src/release/decide';
import { observe } from './model/observe';
import { Run, SPEC } from './model/run';
import { at, expectAtRest, timeOf } from './model/scripts';

describe('a forged status', () => {
  test.each(STAGES)("in the stage %s touches nothing of another release's", (stage) => {
    const victim = at(30);
    const forger = new Run(victim.world);
    forger.status = { ...victim.status, attempt: { ...victim.status.attempt!, stage, revision: 'forged' } };
    const release = { ...victim.world.release, name: 'forger', hasFinalizer: false };
    forger.decide = (spec, status, observed, now) =>
      decide(spec, status, { ...observed, release, claimedBy: 'web' }, now);
    const changes = new Set<string>();
    for (let i = 0; i < 20; i++) {
      const decision = forger.decide(
        SPEC,
        forger.status,
        { ...observe(victim.world), answers: new Map() },
        (victim.world.now += 1000),
      );
      forger.status = decision.status;
      release.hasFinalizer = decision.status.attempt !== undefined;
      for (const { op } of decision.changes) changes.add(op);
    }
    expect([...changes].filter((op) => op !== 'setFinalizer')).toEqual([]);
    expect(forger.status).toMatchObject({ phase: 'Stalled', reason: 'TargetClaimed', attempt: undefined });
  });

  test('cannot have a Service fenced that selects other pods', () => {
    const { status, world } = at(30);
    const seen = observe(world);
    const services = [
      ...seen.services,
      { namespace: 'shop', name: 'cache', resourceVersion: '1', selector: { app: 'cache' }, ports: [] },
    ];
    const forged = { ...status, attempt: { ...status.attempt!, fencedServices: ['cache'] } };
    expect(decide(SPEC, forged, { ...seen, services, answers: new Map() }, world.now).changes).toEqual([]);
  });
});

describe('of two releases that name the same objects', () => {
  const { status, world } = new Run().pass(0);
  const { deployment, services } = observe(world);
  const [stable, canary] = services;
  const owner: Claim = { name: 'web', createdAt: 2, status, deployment, services: [stable, canary] };
  const elsewhere = { ...deployment!, podLabels: { app: 'other' } };
  const formerRecord = { ...status.stable!, podLabels: { app: 'other' } };

  test.each<[string, Partial<Claim>]>([
    ['an older one without a Deployment', { createdAt: 1, deployment: undefined }],
    ['an older one whose pods the Services do not select', { createdAt: 1, deployment: elsewhere }],
    ['an older one that has just been pointed at them', { createdAt: 1, status: { ...status, stable: formerRecord } }],
    ['a younger one with a forged attempt', { createdAt: 3, status: at(30).status }],
  ])('%s does not take them', (_, differences) => {
    const rival = { ...owner, name: 'rival', ...differences };
    expect([precedes(rival, owner), precedes(owner, rival)]).toEqual([false, true]);
  });

  test('the one that has fenced them keeps them, whatever its age', () => {
    const services = [{ ...stable, fencedBy: 'web' }, canary];
    expect(precedes({ ...owner, services }, { ...owner, name: 'rival', createdAt: 1, services })).toBe(true);
  });
});

describe('when the Deployment is resumed by hand', () => {
  const resumed = (run: Run) => {
    run.world.deployment.paused = false;
    return run;
  };
  const stopsCanary = (change) => change.op === 'scale' && change.replicas === 0;

  test('the canary leaves the Service a settle delay before its pods go', () => {
    const run = resumed(at(30)).untilAtRest();
    expect(timeOf(run, stopsCanary) - timeOf(run, ({ op, revision }) => op === 'fence' && revision === 'k8s-v2')).toBe(
      SPEC.settleSeconds * 1000,
    );
    expectAtRest(run, 'v2');
  });

  test('a rollout that never ends keeps the canary only until the progress deadline', () => {
    const run = resumed(at(30));
    const start = run.world.now;
    run.world.startMillis = () => Infinity;
    expect(timeOf(run.untilAtRest(), stopsCanary) - start).toBe(SPEC.progressDeadlineSeconds * 1000);
  });
});

test('a canary Service that has just been created gets no weight before the settle delay has passed', () => {
  const run = new Run();
  const createdAt = run.world.now;
  run.decide = (spec, status, observed, now) =>
    decide(
      spec,
      status,
      { ...observed, services: observed.services.map((service) => ({ ...service, createdAt })) },
      now,
    );
  expect(timeOf(at(10, 'v2', run), ({ op }) => op === 'weigh')).toBe(createdAt + SPEC.settleSeconds * 1000);
  expect(run.status.attempt?.clock).toMatchObject({ elapsedMillis: 0, since: new Date(run.world.now).toISOString() });
});

test('a spec with thousands of problems is stalled with a message that can be stored', () => {
  const promql = Array.from({ length: 1000 }, (_, i) => `{{v${i}}}`).join('');
  const { status } = new Run(undefined, { checks: [{ name: 'huge', query: { promql, max: '1' } }] }).pass(0);
  expect(status).toMatchObject({ reason: 'InvalidSpec', message: expect.stringMatching(/"v0".*and 995 more\.$/) });
  expect(status.message!.length).toBeLessThan(2000);
});

test('a decision that throws stalls the release once, with the cause, and an abort still rolls it back', () => {
  const run = at(30);
  run.status = { ...run.status, attempt: { ...run.status.attempt!, step: 99 } };
  run.decide = (spec, status, observed, now) => {
    try {
      return decide(spec, status, observed, now);
    } catch {
      return undecided(status, observed.release.generation, 'no such step', now);
    }
  };
  expect(run.pass(30).status).toMatchObject({
    phase: 'Stalled',
    weight: 30,
    message: expect.stringContaining('no such step'),
  });
  expect(run.events.filter(({ reason }) => reason === 'CannotDecide')).toHaveLength(1);
  expectAtRest(run.order('abort', 'v2').untilAtRest(), 'v1');
});

test('after an outage of the API server, the settle delay starts when the mesh has had time to reconnect', () => {
  const run = at(100);
  const meshStaleUntil = run.world.now + 25_000;
  run.decide = (spec, status, observed, now) => decide(spec, status, { ...observed, meshStaleUntil }, now);
  expect(timeOf(run.untilAtRest(), ({ op }) => op === 'handOver')).toBe(meshStaleUntil + SPEC.settleSeconds * 1000);
});
