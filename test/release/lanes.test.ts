import { mayRun } from '../../src/kube/pods';
import { Calls } from './model/calls';
import { GroupRun, type GroupSetup } from './model/group';
import type { MemberSetup } from './model/group-member';
import { lanesAtRest } from './model/lanes';
import { expectAtRest } from './model/scripts';

/** Its pods outlast two settle delays after they are told to stop. */
const SLOW = { drainMillis: 45_000 };
const WORKER = { ...SLOW, workload: 'worker' } as const;
const steps = (...weights: number[]) => ({ steps: weights.map((weight) => ({ weight, durationSeconds: 20 })) });

function shop(members: Record<string, MemberSetup> = {}, calling = {}, setup: GroupSetup = {}) {
  const group = new GroupRun({ front: SLOW, back: SLOW, ...members }, { lanes: true, ...setup }).quiesce();
  const calls = new Calls(group, { front: ['back'], ...(members.mailer && { mailer: ['back'] }), ...calling });
  const release = (images = {}) => group.deploy({ ...group.each(() => 'v2'), ...images });
  return { group, calls, release, front: group.member('front'), back: group.member('back') };
}

const inLane = (caller: string, callee = 'back') => [`${caller} v1 > ${callee} v1`, `${caller} v2 > ${callee} v2`];
const weights = (group: GroupRun) => group.each(({ world }) => world.route.weight);
const atWeight = (weight: number) => (group: GroupRun) => group.member('front').world.route.weight === weight;

function expectAll(group: GroupRun, image: string) {
  for (const member of group.untilAtRest().members) {
    expectAtRest(member, image);
    expect(member.world.lanes).toEqual(lanesAtRest(Object.keys(member.world.lanes)));
  }
}

describe('a promotion', () => {
  test('keeps every call in its lane, from the start of a pod until it has drained', () => {
    const { group, calls, release } = shop({ mailer: WORKER });
    release();
    expectAll(group, 'v2');
    expect(calls.all).toEqual([...inLane('front'), ...inLane('mailer')]);
  });

  test('of a chain goes callers first', () => {
    const { group, calls, release } = shop({ store: SLOW }, { back: ['store'] });
    release();
    expectAll(group, 'v2');
    expect(calls.all).toEqual([...inLane('back', 'store'), ...inLane('front')]);
  });

  test('crosses revisions where the lanes stay shut, so these tests can fail', () => {
    const { group, calls, release } = shop();
    group.setup.lanes = false;
    release().untilAtRest();
    expect(calls.all).toEqual(expect.arrayContaining(['front v1 > back v2', 'front v2 > back v1']));
  });

  test('of a cycle crosses only once no weight leads to an old pod', () => {
    const { group, calls, release, front, back } = shop({}, { back: ['front'] });
    release().until(() => front.status.group?.round?.decision);
    expect(calls.all.filter((call) => /v1 > \w+ v2|v2 > \w+ v1/.test(call))).toEqual(['back v1 > front v2']);
    expect(weights(group)).toEqual({ front: 100, back: 100 });
    group.until(() => !front.status.attempt);
    expect(back.world.route.weight).toBe(100);
    expectAll(group, 'v2');
    expect(calls.all).not.toContain('back v2 > front v1');
  });

  test.each(['promote-full', 'a bake time'])('keeps the order with %s', (way) => {
    const { group, calls, release } = shop({}, {}, { spec: { bakeSeconds: way === 'a bake time' ? 30 : 0 } });
    release();
    if (way === 'promote-full') group.pass(1).order('back', way, 'v2');
    expectAll(group, 'v2');
    expect(calls.all).toEqual(inLane('front'));
  });

  test('keeps the order when the controller makes one write at a time, and restarts after each', () => {
    const { group, calls, release } = shop({ mailer: WORKER });
    release();
    for (let i = 0; group.members.some(({ status }) => status.phase !== 'Promoted'); i++) {
      if (i > 5000) throw new Error(group.describe());
      const member = group.members[i % 3];
      const writes = member.changes.length + member.statusWrites;
      member.world.settle();
      member.reconcile(undefined, 1);
      if (member.changes.length + member.statusWrites > writes) group.restart();
      if (i % 9 === 8) group.elapse(1000);
    }
    expect(calls.all).toEqual([...inLane('front'), ...inLane('mailer')]);
  });

  test('goes on past a worker that is scaled to zero once it has passed', () => {
    const { group, calls, release, front } = shop({ mailer: WORKER });
    release().until(() => front.status.attempt?.stage === 'Switching');
    group.member('mailer').world.deployment.replicas = 0;
    expect(group.untilAtRest().each(({ status }) => status.phase)).toEqual(group.each(() => 'Promoted'));
    expect(calls.all).toEqual([...inLane('front'), ...inLane('mailer')]);
  });

  test('waits for a pod that drains beyond the deadline, and says so', () => {
    const { group, calls, release, front, back } = shop({ front: { drainMillis: 150_000 } });
    release().until(() => back.status.phase === 'Stalled');
    expect(front.status.message).toContain('Waiting for the pods of revision k8s-v1 to end');
    expectAll(group, 'v2');
    expect(calls.all).toEqual(inLane('front'));
  });

  test('opens no lane for a member that changes alone', () => {
    const { group, back } = shop();
    group.deploy({ back: 'v2' }).until(() => back.world.route.weight === 30);
    expect([back.status.attempt?.lane, back.world.lanes.front]).toEqual([
      undefined,
      { stamp: 'none', canary: 30, stable: 30 },
    ]);
  });

  test('refuses an abort once the services take their turns, and a revert goes back through the lanes', () => {
    const { group, calls, release, front, back } = shop();
    release().until(() => front.status.attempt?.stage === 'Retiring');
    group.order('back', 'abort', 'v2').untilAtRest().order('front', 'abort', 'v2');
    for (const { status } of [front, back]) {
      expect(status.order).toMatchObject({ accepted: false, message: expect.stringContaining('Revert the commit') });
    }
    group.pass(60).deploy({ front: 'v1', back: 'v1' });
    expectAll(group, 'v1');
    expect(calls.all).toEqual(inLane('front'));
  });
});

describe('a rollback', () => {
  test('takes the weights at once, and keeps the lanes until the last canary pod has ended', () => {
    const { group, calls, release, back } = shop({ mailer: WORKER }, {}, { spec: { keepRejectedPodSeconds: 600 } });
    release({ back: 'bad' }).until(() => back.status.phase === 'RollingBack');
    expect(weights(group)).toEqual({ front: 0, back: 0, mailer: 0 });
    expectAll(group, 'v1');
    expect(calls.all).toEqual([...inLane('front'), ...inLane('mailer')].map((call) => call.replace(/v2$/, 'bad')));
    expect(group.members.flatMap(({ events }) => events).filter(({ reason }) => /Pod.*Kept/.test(reason))).toEqual([]);
  });

  test.each(['a new commit', 'an abort in batches', 'a deleted member'])('keeps the order after %s', (cause) => {
    const { group, calls, release, front } = shop({ mailer: WORKER });
    const mailer = group.member('mailer');
    release().until(cause === 'an abort in batches' ? () => mailer.world.set('v2')?.owned : atWeight(30));
    if (cause === 'a new commit') group.deploy({ front: 'v3', back: 'v3', mailer: 'v3' });
    else if (cause === 'a deleted member') front.world.release.deleting = true;
    else group.order('mailer', 'abort', 'v2');
    group.pass(600);
    expect(group.each(({ world }) => world.images())).toEqual(
      group.each(() => [cause === 'a new commit' ? 'v3' : 'v1']),
    );
    const strays = calls.all.filter((call) => !/(v\d) > back \1/.test(call));
    // A new commit applies the routes too, which shuts the lanes until the controller's next write.
    expect(strays).toEqual(cause === 'a new commit' ? ['front v2 > back v1', 'mailer v2 > back v1'] : []);
  });

  test('crosses nothing in a cycle, at whichever moment it comes', () => {
    for (let seconds = 1; seconds < 130; seconds += 8) {
      const { group, calls, release, front } = shop({}, { back: ['front'] });
      release().pass(seconds);
      if (front.status.group?.round?.decision) break;
      group.order('front', 'abort', 'v2');
      expectAll(group, 'v1');
      expect(calls.all.filter((call) => /v1 > \w+ v2|v2 > \w+ v1|> back nothing/.test(call))).toEqual([]);
    }
  });

  test('names a callee that never starts, whose caller has started no pod', () => {
    const { group, release, front, back } = shop();
    release({ back: 'unready' }).pass(40);
    expect(front.status).toMatchObject({ reason: 'WaitingForLanes', message: expect.stringContaining('shop/back') });
    expectAll(group, 'v1');
    expect([front.status.reason, back.status.reason]).toEqual(['MemberFailed', 'ProgressDeadlineExceeded']);
    expect(front.world.podStarts).toBe(0);
  });

  test('ends a release whose routes lack a lane, and starts no pod', () => {
    const { group, release, front, back } = shop();
    back.world.lanes = {};
    for (const member of group.members) member.beforeChange = member.afterStatus = undefined;
    release().untilAtRest();
    expect(back.status).toMatchObject({ phase: 'RolledBack', message: expect.stringContaining('routes with a lane') });
    expect(front.world.podStarts + back.world.podStarts).toBe(0);
  });
});

describe('pods and weights', () => {
  test("a callee has the pods for its caller's weight before the caller gets it", () => {
    const { group, release, front, back } = shop({
      front: { spec: steps(20, 60) },
      back: { replicas: 10, spec: steps(5, 10) },
    });
    back.world.startMillis = () => 30_000;
    const available = () => back.world.available(back.world.set('v2'));
    release().until(atWeight(20));
    expect(available()).toBe(2);
    group.until(atWeight(60));
    expect([available(), back.world.route.weight, front.world.set('v2')?.replicas]).toEqual([6, 10, 3]);
  });

  test("a callee has the pods for a worker's real share before the worker starts", () => {
    const { group, release, back } = shop({ back: { replicas: 10 }, mailer: { ...WORKER, replicas: 1 } });
    release().until(() => group.member('mailer').world.set('v2'));
    expect(back.world.available(back.world.set('v2'))).toBe(5);
  });

  test('the callers give traffic up while the callee lacks pods, and go on when it has them', () => {
    const { group, release, back } = shop({ back: { replicas: 10 }, mailer: { ...WORKER, replicas: 4 } });
    release().until(atWeight(50));
    back.world.startMillis = () => 30_000;
    for (let i = 0; i < 4; i++) back.world.evict('v2');
    group.pass(1);
    expect(weights(group)).toMatchObject({ front: 0, back: 0 });
    expect(group.member('mailer').world.images()).toEqual(['v1']);
    expectAll(group, 'v2');
  });

  test.each([10, 0])('an unseen callee whose step has %d%% holds its caller back, beyond its deadline', (weight) => {
    const { group, release, front, back } = shop({
      back: { spec: { ...steps(weight, 30), evidenceDeadlineSeconds: 600 } },
    });
    const { source } = back;
    back.source = () => {
      throw new Error('no route to host');
    };
    release().pass(300);
    expect(front.weights()).toEqual([]);
    expect(front.status).toMatchObject({ phase: 'Progressing', reason: 'WaitingForLanes' });
    expect(back.status.reason).toBe('SourceError');
    back.source = source;
    expectAll(group, 'v2');
  });

  test('after an apply has shut a lane, no weight returns before the proxies know it again', () => {
    const { group, release, back } = shop();
    release().until(atWeight(30));
    back.world.reapplyRoute();
    group.pass(back.spec.settleSeconds);
    expect([weights(group), back.world.lanes.front.canary]).toEqual([{ front: 0, back: 0 }, 100]);
    expectAll(group, 'v2');
  });

  test.each(['never starts', 'finds no room'])(
    "a callee's pod for its caller's weight that %s is no silent wait",
    (how) => {
      const { group, release, back } = shop({
        front: { spec: steps(10, 50) },
        back: { replicas: 8, spec: steps(10), quota: how === 'finds no room' ? 11 : Infinity },
      });
      let started = 0;
      back.world.startMillis = () => (++started > 3 ? Infinity : 2000);
      release().until(() => ['Stalled', 'RolledBack'].includes(back.status.phase!));
      expect(back.status.reason).toBe(how === 'never starts' ? 'ProgressDeadlineExceeded' : 'NoRoom');
      expect(weights(group).front).toBeLessThan(50);
    },
  );

  test('a worker that skips its steps starts no pod until the others have passed theirs', () => {
    const { group, calls, release, back } = shop({ mailer: { ...WORKER, spec: { skipAnalysis: true } } });
    release().until(() => group.member('mailer').world.set('v2'));
    expect(back.status.attempt?.stage).toBe('Growing');
    expectAll(group, 'v2');
    expect(calls.all).toEqual([...inLane('front'), ...inLane('mailer')]);
  });

  test('a rollback fences the canary Service again after a forced apply', () => {
    const { group, release, back } = shop();
    release().until(atWeight(30));
    back.world.reapply(true);
    group.order('back', 'abort', 'v2').pass(2);
    expect(back.world.services.find(({ name }) => name === 'web-canary')?.fence).toBe(back.status.attempt?.revision);
  });

  test('a service without room stalls the group instead of going in batches, and goes on with room', () => {
    const { group, calls, release, front, back } = shop({ back: { quota: 6 } });
    release().until(() => back.status.phase === 'Stalled');
    expect([back.status.reason, front.status.phase]).toEqual(['NoRoom', 'Stalled']);
    back.world.room.quota = Infinity;
    expectAll(group, 'v2');
    expect(calls.all).toEqual(inLane('front'));
  });
});

test('a pod that outlasts its grace period, as on a lost node, holds up no turn', () => {
  const pod = { metadata: { deletionTimestamp: new Date(100_000) } };
  expect([mayRun({}, 1e12), mayRun(pod, 100_000), mayRun(pod, 200_000)]).toEqual([true, true, false]);
});
