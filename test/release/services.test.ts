// Commits that change a Service together with its pods, and Services that select other pods too.
import { Run, SPEC } from './model/run';
import { at, expectAtRest, released } from './model/scripts';
import { labelsOf, Service, type Targeting } from './model/services';
import { World } from './model/world';

/** The stable and the canary Service, and one more of the user's over the same pods. */
function app(targeting: Targeting = 'number', spec = {}): Run {
  const world = World.running();
  world.services = ['web', 'web-canary', 'admin'].map((name) => new Service(name, targeting));
  return new Run(world, spec).pass(1);
}

/**
 * The images whose pods a Service reaches on a port that they have. A selected one that it cannot reach is named as
 * such.
 */
const reached = ({ world }: Run, name = 'web') =>
  world.replicaSets
    .filter((set) => world.available(set) > 0 && world.service(name)!.selects(set))
    .map(({ image }) => (world.service(name)!.leadsTo(image) ? image : `${image}, on a wrong port`));

const condition = (run: Run, type: string) => run.status.conditions!.find((found) => found.type === type)?.message;

function expectAsApplied(run: Run, image: string) {
  expectAtRest(run, image);
  for (const service of run.world.services) {
    expect({ selector: service.selector, ports: service.ports }).toMatchObject(service.manifestFor(image));
    expect([service.annotation, reached(run, service.name)]).toEqual([undefined, [image]]);
  }
}

const COMMITS: [string, Targeting][] = [
  ['relabelled', 'name'],
  ['moved', 'number'],
  ['moved', 'omitted'],
  ['renamed', 'name'],
  ['relabelled-moved-renamed', 'name'],
];

describe.each(COMMITS)('a commit whose pods are %s, with the target port as %s,', (change, targeting) => {
  test('leaves no Service without pods at any second of its release', () => {
    const run = app(targeting).deploy(change);
    const seen = new Set<string>();
    do {
      run.pass(1);
      seen.add(`${reached(run)} and ${reached(run, 'admin')}`);
    } while (run.status.attempt);
    expect([...seen]).toEqual(['v1 and v1', `${change} and ${change}`]);
    expectAsApplied(run, change);
  });

  test('nor after a rollback, under any kind of re-apply, and the status says so', () => {
    const run = released(`bad-${change}`, app(targeting));
    for (const forced of [false, true, false]) {
      expect([reached(run), reached(run, 'admin'), run.status.phase]).toEqual([['v1'], ['v1'], 'RolledBack']);
      run.pass(600).world.reapply(forced);
      run.pass(0);
    }
    expect(condition(run, 'ServicesOverridden')).toMatch(
      /Service admin is kept .* Service web is kept on the pods of revision k8s-v1/,
    );
    expect(run.world.services.filter(({ touched }) => touched)).toEqual([]);
    expectAsApplied(released(change, run), change);
    expect(condition(run, 'ServicesOverridden')).toBeUndefined();
  });

  test.each([false, true])('is undone by a revert (under Flux: %s)', (flux) => {
    const run = app(targeting);
    run.world.flux = flux;
    released(`bad-${change}`, run).deploy('v1').pass(1);
    expect(reached(run)).toEqual(['v1']);
    run.world.reapply(flux);
    expectAsApplied(run.pass(1), 'v1');
  });

  test('may have its Services applied minutes before its Deployment', () => {
    const run = app(targeting);
    run.world.applyServices(change);
    expect([reached(run.pass(0)), reached(run.pass(200), 'admin')]).toEqual([['v1'], ['v1']]);
    run.world.deployment.image = change;
    expectAsApplied(run.untilAtRest(), change);
  });

  test('may have them applied after it, and is stalled with the cause until they are', () => {
    const run = app(targeting);
    run.world.deployment.image = change;
    expect(run.pass(29).status.phase).toBe('Progressing');
    expect(run.pass(1).status).toMatchObject({ phase: 'Stalled', reason: 'ServiceMismatch', weight: 0 });
    run.world.applyServices(change);
    expectAsApplied(run.untilAtRest(), change);
  });

  test('can be aborted after its promotion', () => {
    const run = released(change, app(targeting)).order('abort', change);
    do expect([['v1'], [change]]).toContainEqual(reached(run.pass(1)));
    while (run.status.attempt);
    expect(reached(run)).toEqual(['v1']);
  });

  test('keeps the stable pods reachable where the release has no record of its Services', () => {
    const run = app(targeting);
    run.world.deployment.image = change;
    run.world.applyServices(change);
    run.status = { observedGeneration: -1 };
    expect([reached(run.pass(0)), reached(run, 'admin')]).toEqual([['v1'], ['v1']]);
  });

  test('leaves Services that reach the stable pods when the release is deleted', () => {
    const run = released(`bad-${change}`, app(targeting));
    run.world.release.deleting = true;
    expectAtRest(
      run.until(() => run.gone),
      'v1',
    );
    expect([reached(run), run.world.service('web')!.selector]).toEqual([['v1'], labelsOf('v1')]);
  });
});

test('callers keep the old number of a moved Service port while the old pods serve', () => {
  const run = at(10, 'moved', app('omitted'));
  expect(run.world.service('web')!.ports).toMatchObject([
    { port: 9090, targetPort: 8080 },
    { port: 8080, targetPort: 8080 },
  ]);
});

describe.each([false, true])('a moved Service port after a rollback (under Flux: %s)', (flux) => {
  const BOTH = [9090, 8080].map((port) => ({ port, targetPort: 8080 }));
  const rolledBack = () => {
    const run = app('omitted');
    run.world.flux = flux;
    return released('bad-moved', run);
  };

  test('keeps both numbers, and says so, when only the Deployment is reverted', () => {
    const run = rolledBack();
    run.world.deployment.image = 'v1';
    for (let applies = 0; applies < 2; applies++) {
      run.world.applyServices('moved');
      expect(run.pass(600).world.service('web')).toMatchObject({ ports: BOTH, holdsFlux: false });
      expect(condition(run, 'ServicesOverridden')).toContain('port 8080');
    }
  });

  test.each(['moved', 'v1', 'v3'])('is as applied once %s follows such a partial revert', (image) => {
    const run = rolledBack();
    run.world.deployment.image = 'v1';
    run.pass(5).world.applyServices('moved');
    expectAsApplied(released(image, run.pass(5)), image);
  });
});

test('Flux may apply a second change of a Service, which it had to skip during the release of the first', () => {
  const run = app('name');
  run.world.flux = true;
  run.deploy('relabelled').untilWeight(10).deploy('relabelled-renamed').pass(60);
  run.world.reapply(true);
  run.untilAtRest().world.reapply(true);
  expectAsApplied(run.pass(0), 'relabelled-renamed');
});

test('the canary Service reaches the stable pods until the canary has one', () => {
  expect(reached(app().deploy('moved').pass(0), 'web-canary')).toEqual(['v1']);
});

test('a Service that is changed alone and then changed back is let go', () => {
  const run = app();
  run.world.applyServices('moved');
  expect([reached(run.pass(3600)), run.world.service('web')!.holdsFlux]).toEqual([['v1'], false]);
  run.world.applyServices('v1');
  expectAsApplied(run.pass(0), 'v1');
});

test('a Service that is pointed at another workload is left to it', () => {
  const run = app();
  run.world.neighbours.push({ labels: labelsOf('relabelled'), running: false });
  run.world.applyServices('relabelled');
  expect(run.pass(600).changes).toEqual([]);
});

test('a promotion waits for a stable Service that has been changed back in mid-release', () => {
  const run = at(10, 'relabelled', app());
  run.world.applyServices('v1');
  expect(run.untilAtRest().status).toMatchObject({
    phase: 'RolledBack',
    message: expect.stringContaining('Service web would not reach'),
  });
});

test("the user's other Services are fenced before the canary starts", () => {
  const run = at(10, 'v2', app());
  const order = run.changes.map((change) => (change.op === 'fence' ? change.service.name : change.op));
  expect(order.slice(0, 4)).toEqual(['setFinalizer', 'web', 'admin', 'create']);
});

describe('a Service that selects another workload too', () => {
  const share = (run: Run, running = true) => {
    run.world.neighbours.push({ labels: labelsOf('v1'), running });
    return run;
  };
  const fenced = (run: Run) => run.changes.flatMap((change) => (change.op === 'fence' ? change.service.name : []));

  test.each(['v2', 'bad'])('is never fenced, and routes take no more than a tenth of its traffic for %s', (image) => {
    const run = at(10, image, share(app('number', { bakeSeconds: 60 })));
    expect(condition(run, 'Fenced')).toMatch(/Service web, admin also selects other pods/);
    expectAtRest(run.untilAtRest(), image === 'bad' ? 'v1' : 'v2');
    expect([[...new Set(fenced(run))], run.weights()]).toEqual([['web-canary'], [10, 0]]);
  });

  test('loses its fence when that workload appears in mid-release', () => {
    const run = at(50, 'v2', app('number', { steps: [{ ...SPEC.steps[2], durationSeconds: 600 }] }));
    expect([share(run).pass(60).world.service('web')!.fence, run.world.route.weight]).toEqual([undefined, 10]);
  });

  test('is kept on the stable pods only while it would have no other', () => {
    const run = app();
    run.world.neighbours.push({ labels: labelsOf('relabelled'), running: false });
    expect(reached(released('bad-relabelled', run))).toEqual(['v1']);
    run.world.neighbours[0].running = true;
    expect(run.pass(5).world.service('web')).toMatchObject({ fence: undefined, selector: labelsOf('relabelled') });
  });
});
