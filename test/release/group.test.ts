import { GroupRun, type GroupSetup } from './model/group';
import type { MemberSetup } from './model/group-member';
import { expectAtRest } from './model/scripts';
import { revisionOf } from './model/world';

type Setups = Record<string, MemberSetup>;
const V2 = { front: 'v2', back: 'v2' };
const steps = (...weights: number[]) => weights.map((weight) => ({ weight, durationSeconds: 20 }));
const groupOf = (setups: Setups = {}, setup?: GroupSetup) => new GroupRun({ front: {}, back: {}, ...setups }, setup);
const weights = (group: GroupRun) => group.each(({ world }) => world.route.weight);
const reasons = (group: GroupRun) => group.each(({ status }) => status.reason);
const at = (weight: number, group = groupOf(), images: Record<string, string> = V2) =>
  group.deploy(images).until(() => group.member('front').world.route.weight === weight);

function expectImages(group: GroupRun, images: Record<string, string>) {
  group.untilAtRest();
  expect(group.each(({ world }) => world.images().join())).toEqual(images);
  for (const member of group.members) expectAtRest(member, images[member.name]);
}

/** Runs one decision at a time, and stops as soon as a release has stored the decision to promote. */
function untilDecided(group: GroupRun, name: string): GroupRun {
  for (let second = 0; second < 1000; second++, group.elapse(1000)) {
    for (let round = 0; round < 10; round++) {
      for (const member of group.members) {
        member.world.settle();
        const isLast =
          member.name === name && group.members.every(({ status }) => status.attempt?.stage === 'Switching');
        member.reconcile(undefined, isLast ? 1 : Infinity);
        if (group.member(name).status.group?.round?.decision === 'Promote') return group;
      }
    }
  }
  throw new Error(`no decision:\n${group.describe()}`);
}

describe('together', () => {
  test('the members that changed take each step together, and an unchanged one takes no part', () => {
    const group = groupOf({
      back: { spec: { steps: [10, 30, 50].map((weight) => ({ weight, durationSeconds: 90 })) } },
      other: {},
    });
    const seen = new Set<string>();
    group.deploy(V2).until(() => {
      seen.add(Object.values(weights(group)).join());
      return group.members.every(({ status }) => !status.attempt);
    });
    expect([...seen]).toEqual(['0,0,0', '10,10,0', '30,30,0', '50,50,0', '100,100,0']);
    expect(group.member('other').changes).toEqual([]);
    expect(group.member('back').status.group?.round).toMatchObject({
      decision: 'Promote',
      participants: ['shop/front', 'shop/back'].map((member) => ({ member, revision: revisionOf('v2') })),
    });
    expectImages(group, { ...V2, other: 'v1' });
  });

  test.each<[string, MemberSetup]>([
    ['more steps', { spec: { steps: steps(1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90) } }],
    ['a long bake time', { spec: { bakeSeconds: 300 } }],
    ['a long step', { spec: { steps: [{ weight: 10, durationSeconds: 300 }] } }],
    ['batches', { replicas: 8, spec: { withinMaxSurge: true, steps: [{ weight: 10, durationSeconds: 300 }] } }],
    ['no routes', { workload: 'unrouted' }],
    ['no Services', { workload: 'worker' }],
  ])('a member with %s is waited for, past every deadline of the others', (_, back) => {
    const hurried = { spec: { skipAnalysis: true } };
    const group = groupOf({ back, hurried, batched: { replicas: 8, spec: { withinMaxSurge: true } } });
    for (const member of group.members) {
      member.beforeChange = ({ op }) => {
        if (op !== 'handOver') return;
        expect(group.members.map(({ status }) => status.group?.round?.decision)).toEqual(Array(4).fill('Promote'));
      };
    }
    const images = { ...V2, hurried: 'v2', batched: 'v2' };
    expectImages(group.deploy(images), images);
  });

  test('no member gets traffic before all have pods, and one without any rolls all back', () => {
    const group = groupOf().deploy({ front: 'v2', back: 'v2-unready' }).pass(30);
    expect(group.member('front').status.message).toContain('waits for shop/back to have its first pods');
    expectImages(group, { front: 'v1', back: 'v1' });
    expect(group.member('front').weights()).toEqual([]);
    expect(reasons(group)).toEqual({ front: 'MemberFailed', back: 'ProgressDeadlineExceeded' });
  });

  test('a pod that is lost after a long wait for a peer gets a whole deadline to come back', () => {
    const group = groupOf({
      front: { spec: { skipAnalysis: true } },
      back: { spec: { steps: [{ weight: 10, durationSeconds: 300 }] } },
    });
    group.deploy(V2).pass(200).member('front').world.evict('v2');
    expectImages(group, V2);
  });

  test('a source that fails for a moment does not reject a member which has long passed its step', () => {
    const group = groupOf({ back: { spec: { steps: [{ weight: 10, durationSeconds: 400 }] } } })
      .deploy(V2)
      .pass(300);
    const front = group.member('front');
    const { source } = front;
    front.source = () => {
      throw new Error('connection refused');
    };
    group.pass(40);
    front.source = source;
    expectImages(group, V2);
  });

  test('a member that waits is still judged', () => {
    const group = groupOf({ back: { spec: { steps: [{ weight: 10, durationSeconds: 400 }] } } })
      .deploy(V2)
      .pass(100);
    for (let crashes = 0; crashes < 5; crashes++) {
      if (group.member('front').world.set('v2')) group.member('front').world.crash('v2');
      group.pass(20);
    }
    expectImages(group, { front: 'v1', back: 'v1' });
    expect(group.member('back').status.message).toContain('Member shop/front');
  });

  test('a suspended member holds the others, which say so', () => {
    const group = at(10);
    const back = group.member('back');
    back.spec = { ...back.spec, suspend: true };
    expect(weights(group.pass(600))).toEqual({ front: 10, back: 10 });
    expect(group.member('front').status).toMatchObject({
      phase: 'Paused',
      message: expect.stringContaining('suspended'),
    });
    back.spec = { ...back.spec, suspend: false };
    expectImages(group, V2);
  });
});

describe('a commit that is half applied', () => {
  test.each([1, 2, 3, 4, 5, 6, 7])('starts nothing after %i of its 8 objects', (count) => {
    const group = groupOf().quiesce();
    const writes = group.commit(V2);
    for (const write of writes.slice(0, count)) write.apply();
    group.pass(100);
    expect(group.each(({ world }) => world.images())).toEqual({ front: ['v1'], back: ['v1'] });
    for (const write of writes.slice(count)) write.apply();
    expectImages(group, V2);
  });

  test('says for whom it waits, and stalls at the deadline', () => {
    const group = groupOf().quiesce();
    for (const write of group.commit(V2)) if (write.member === 'front') write.apply();
    const { status } = group.pass(10).member('front');
    expect(status).toMatchObject({ phase: 'Progressing', reason: 'GroupIncomplete' });
    expect(status.message).toContain('The manifests of shop/back are from another commit');
    expect(group.pass(100).member('front').status).toMatchObject({ phase: 'Stalled', reason: 'GroupIncomplete' });
    expect(group.order('front', 'promote', 'v2').member('front').status.order?.accepted).toBe(false);
  });

  test('waits when a Deployment joins a group ahead of its release', () => {
    const group = groupOf({}, { members: ['back'] }).quiesce();
    for (const write of group.commit(V2, ['front', 'back'])) if (write.kind === 'Deployment') write.apply();
    expect(reasons(group.pass(30))).toEqual({ front: 'GroupIncomplete', back: 'GroupIncomplete' });
  });

  test('names a member that the controller does not see', () => {
    const group = groupOf().quiesce();
    group.member('back').world.release.deleting = true;
    for (const write of group.commit(V2)) if (write.member === 'front') write.apply();
    expect(group.pass(100).member('front').status.message).toContain('sees no CanaryRelease shop/back');
  });

  test('waits until a new member serves', () => {
    const group = groupOf({}, { members: ['front'] });
    const back = group.member('back');
    back.world.replicaSets = [];
    back.world.startMillis = () => 40_000;
    expect(reasons(group.deploy(V2, ['front', 'back']).pass(30))).toEqual({
      front: 'WaitingForMember',
      back: 'WaitingForPods',
    });
    expectImages(group, V2);
  });

  test('is not held up by a member that an earlier commit installed, and that has never served', () => {
    const group = groupOf({}, { members: ['front'] });
    const back = group.member('back');
    back.world.replicaSets = [];
    group.deploy({ front: 'v2', back: 'unready' }, ['front', 'back']).pass(200);
    expect(group.member('front').status).toMatchObject({ phase: 'Stalled', reason: 'WaitingForMember' });
    expect(group.deploy({ front: 'v3' }).pass(300).member('front').status.phase).toBe('Promoted');
  });
});

describe('a failure', () => {
  const failed = (setups?: Setups) => groupOf(setups).deploy({ front: 'v2', back: 'v2-bad' }).untilAtRest();

  test('rolls all back, for good, and each status names the cause', () => {
    const group = failed().pass(300);
    expectImages(group, { front: 'v1', back: 'v1' });
    expect(reasons(group)).toEqual({ front: 'MemberFailed', back: 'CheckFailed' });
    const { phase, message, history } = group.member('front').status;
    expect([phase, history?.length]).toEqual(['RolledBack', 1]);
    expect(message).toMatch(
      /^Member shop\/back of its group was rolled back \(CheckFailed\)\. Check success-rate failed/,
    );
  });

  test('is mended by a commit that changes only the bad member', () => {
    expectImages(failed().deploy({ back: 'v3' }), { front: 'v2', back: 'v3' });
  });

  test('is mended by a commit that reverts only the bad member', () => {
    expectImages(failed().deploy({ back: 'v1' }), { front: 'v2', back: 'v1' });
  });

  test('is mended by an image that is set by hand', () => {
    const group = failed();
    group.member('back').deploy('v3');
    expectImages(group, { front: 'v2', back: 'v3' });
  });

  test('keeps a third member from going without the rejected revision', () => {
    const group = failed({ other: {} }).deploy({ other: 'v2' });
    expectImages(group, { front: 'v1', back: 'v1', other: 'v1' });
    expect(group.member('other').status.reason).toBe('MemberFailed');
  });

  test.each(['Together', 'InOrder'] as const)('is what a revert by hand amounts to, in mode %s', (mode) => {
    const group = at(10, groupOf({}, { mode }));
    group.member('front').deploy('v1');
    expectImages(group.pass(200), { front: 'v1', back: 'v1' });
    expect(group.member('back').status.message).toContain('(Reverted)');
    expectImages(group.order('back', 'retry', 'v2'), { front: 'v1', back: 'v2' });
  });

  test('no longer holds back a member that has left the group', () => {
    expectImages(failed().deploy({}, ['back']), { front: 'v2', back: 'v1' });
  });

  test('from before the group is not tried again for joining it', () => {
    const group = groupOf({}, { members: ['front'] })
      .deploy({ back: 'v2-bad' })
      .untilAtRest();
    expect(group.deploy({}, ['front', 'back']).pass(100).member('back').status.history).toHaveLength(1);
  });
});

describe('before the decision', () => {
  test('a superseded member makes all begin again', () => {
    const group = at(30).deploy({ back: 'v3' });
    expect(weights(group.quiesce())).toEqual({ front: 0, back: 0 });
    expectImages(group, { front: 'v2', back: 'v3' });
    expect(group.member('front').status.history?.map(({ reason }) => reason)).toEqual(['Passed', 'MemberFailed']);
  });

  test('a member that changes while others are under way follows them', () => {
    const group = at(30, groupOf({ other: {} }))
      .deploy({ other: 'v2' })
      .pass(1);
    expect(group.member('other').status.reason).toBe('WaitingForMember');
    expectImages(group, { ...V2, other: 'v2' });
    expect(group.member('front').status.history).toHaveLength(1);
  });

  test('a member that is removed from the group no longer holds it', () => {
    const group = at(10).order('back', 'pause', 'v2').deploy({ back: 'v3-bad' }, ['front']);
    expectImages(group, { front: 'v2', back: 'v1' });
  });

  test('a deleted member rolls all back, and stays until they have read that', () => {
    const group = at(30);
    group.member('front').staleOn.add('back');
    group.member('back').world.release.deleting = true;
    expect(group.pass(60).member('back').gone).toBe(false);
    expect(group.restart().pass(100).member('back').gone).toBe(true);
    expect(group.member('front').status).toMatchObject({ phase: 'Stalled', reason: 'GroupIncomplete' });
    expect(group.each(({ world }) => world.images())).toEqual({ front: ['v1'], back: ['v1'] });
  });

  test('a failure that the first participant has not seen still keeps it from handing over', () => {
    const group = untilDecided(groupOf().deploy(V2), 'front');
    const back = group.member('back');
    back.staleOn.add('front');
    group.member('front').staleOn.add('back');
    back.order('abort', 'v2');
    expectImages(group.pass(100).restart(), { front: 'v1', back: 'v1' });
    expect(group.member('front').changes.filter(({ op }) => op === 'handOver')).toEqual([]);
  });
});

describe('after the decision', () => {
  const decided = () => untilDecided(groupOf().deploy(V2), 'back');

  test.each(['front', 'back'])('a crash once %s has stored it promotes all, however long it lasts', (name) => {
    expectImages(untilDecided(groupOf().deploy(V2), name).elapse(3_600_000).restart(), V2);
  });

  test('a peer that never stores it is waited for, and the wait is stalled at the deadline', () => {
    const group = untilDecided(groupOf().deploy(V2), 'front');
    group.member('back').staleOn.add('front');
    const stalled = { phase: 'Stalled', reason: 'WaitingForMember' };
    expect(group.pass(100).each(({ status }) => status)).toMatchObject({ front: stalled, back: stalled });
    expectImages(group.restart(), V2);
  });

  test('a superseded member is promoted first', () => {
    const group = decided();
    for (const write of group.commit({ back: 'v3-bad' })) write.apply();
    expectImages(group, V2);
  });

  test('a deleted member is promoted first', () => {
    const group = decided();
    group.member('back').world.release.deleting = true;
    expectImages(group, V2);
  });

  test('a member that fails in its batches takes back those that were promoted', () => {
    const group = groupOf({ back: { replicas: 8, spec: { withinMaxSurge: true } } }).deploy(V2);
    group.until(() => group.member('front').status.phase === 'Promoted');
    group.member('back').world.startMillis = (image) => (image === 'v2' ? Infinity : 2000);
    expectImages(group, { front: 'v1', back: 'v1' });
    expect(reasons(group)).toEqual({ front: 'MemberFailed', back: 'ProgressDeadlineExceeded' });
  });
});

describe('a member without replicas', () => {
  test.each(['worker', 'routed'] as const)('holds the group, until it is ordered to go unjudged: %s', (workload) => {
    const group = groupOf({ back: { workload } }).quiesce();
    group.member('back').world.deployment.replicas = 0;
    const { status } = group.deploy(V2).pass(100).member('front');
    expect(status).toMatchObject({ phase: 'Stalled', message: expect.stringContaining('has no replicas') });
    expect(group.order('back', 'promote-full', 'v2').pass(30).member('back').status.stable?.revision).toBe('k8s-v1');
    expect(group.untilAtRest().each((member) => member.status.stable?.revision)).toEqual({
      front: revisionOf('v2'),
      back: revisionOf('v2'),
    });
  });

  test('that is ordered to go unjudged in mid-step leaves the others their checks', () => {
    const group = groupOf({ back: { workload: 'worker' } });
    at(10, group).member('back').world.deployment.replicas = 0;
    group.pass(5).order('back', 'promote-full', 'v2').untilAtRest();
    expect(group.each(({ status }) => status.history![0].reason)).toEqual({ front: 'Passed', back: 'AnalysisSkipped' });
  });

  test('holds nothing up once it has passed its last step', () => {
    const slow = { spec: { steps: [{ weight: 10, durationSeconds: 200 }] } };
    const group = groupOf({ front: slow, back: { workload: 'worker', spec: { steps: steps(25) } } })
      .deploy(V2)
      .pass(150);
    const back = group.member('back');
    back.world.deployment.replicas = 0;
    expect(group.pass(10).member('back').status.stable?.revision).toBe('k8s-v1');
    expect(group.untilAtRest().each(({ status }) => status.phase)).toEqual({ front: 'Promoted', back: 'Promoted' });
  });
});

describe('an order to one participant', () => {
  test('aborts all, until any of them is retried', () => {
    const group = at(30, groupOf({ other: {} })).order('back', 'abort', 'v2');
    expect(weights(group)).toEqual({ front: 0, back: 0, other: 0 });
    for (const other of ['v2', 'v3']) {
      expectImages(group.untilAtRest().deploy({ other }), { front: 'v1', back: 'v1', other: 'v1' });
    }
    expectImages(group.order('front', 'retry', 'v2'), { ...V2, other: 'v3' });
  });

  test('pauses all, and one to another resumes them', () => {
    const group = at(10).order('front', 'pause', 'v2').pass(300);
    expect(reasons(group)).toEqual({ front: 'Paused', back: 'Paused' });
    expectImages(group.order('back', 'resume', 'v2'), V2);
  });

  test('ends the step of all, once, even if each is given it', () => {
    const group = at(10).pass(1).order('back', 'promote', 'v2').order('front', 'promote', 'v2').pass(5);
    expect(weights(group)).toEqual({ front: 30, back: 30 });
  });

  test('promotes all in full, and each records it', () => {
    const group = at(10).order('back', 'promote-full', 'v2');
    expectImages(group, V2);
    const outcome = { reason: 'AnalysisSkipped', orders: [{ verb: 'promote-full' }] };
    expect(group.each(({ status }) => status.history?.[0])).toMatchObject({ front: outcome, back: outcome });
  });

  test("gives an approval, which is asked for only once the others' steps have passed", () => {
    const approved = { weight: 50, durationSeconds: 20, approval: true };
    const group = groupOf({
      front: { spec: { steps: [approved] } },
      back: { spec: { steps: [...steps(10), { weight: 20, durationSeconds: 200 }] } },
      other: { spec: { steps: [...steps(10, 20), approved] } },
    });
    const images = { ...V2, other: 'v2' };
    expect(reasons(group.deploy(images).pass(200))).toMatchObject({ front: 'WaitingForMember', back: 'Stepping' });
    expect(reasons(group.pass(400))).toEqual({
      front: 'WaitingForApproval',
      back: 'WaitingForMember',
      other: 'WaitingForApproval',
    });
    expectImages(group.order('front', 'promote', 'v2'), images);
    expect(group.member('back').status.history?.[0].reason).toBe('Passed');
  });

  test('takes all back after their promotion', () => {
    const group = groupOf().deploy(V2).untilAtRest().order('back', 'abort', 'v2');
    expectImages(group, { front: 'v1', back: 'v1' });
    expect(reasons(group)).toEqual({ front: 'MemberFailed', back: 'Aborted' });
    expectImages(group.order('front', 'retry', 'v2'), V2);
  });

  test.each(['Together', 'InOrder'] as const)('that aborts it late stops what has followed, in mode %s', (mode) => {
    const group = groupOf({}, { mode }).deploy({ front: 'v2' }).untilAtRest().deploy({ back: 'v2' }).pass(30);
    expectImages(group.order('front', 'abort', 'v2'), { front: 'v1', back: 'v1' });
    expect(reasons(group)).toEqual({ front: 'Aborted', back: 'MemberFailed' });
  });

  test.each(['Together', 'InOrder'] as const)('takes back nothing that a promoted member followed (%s)', (mode) => {
    const group = groupOf({}, { mode }).deploy({ front: 'v2' }).untilAtRest().deploy({ back: 'v2' }).untilAtRest();
    expectImages(group.order('front', 'abort', 'v2'), V2);
    expect(group.member('front').status.order!.message).toContain('shop/back has been promoted since');
    group.order('back', 'abort', 'v2').untilAtRest();
    expectImages(group.order('front', 'abort', 'v2'), { front: 'v1', back: 'v1' });
  });

  test('does not take back half of a group after a later release has failed', () => {
    const group = groupOf().deploy(V2).untilAtRest().deploy({ back: 'bad' }).untilAtRest().deploy(V2).untilAtRest();
    expectImages(group.order('back', 'abort', 'v2'), V2);
    expect(group.member('back').status.order!.accepted).toBe(false);
  });

  test('does not take back half of a group whose other half has moved on', () => {
    const group = groupOf().deploy(V2).untilAtRest().deploy({ front: 'v3' }).untilAtRest().order('back', 'abort', 'v2');
    expect(group.member('back').status.order).toMatchObject({
      accepted: false,
      message: expect.stringContaining('shop/front'),
    });
  });
});

describe('in order', () => {
  const inOrder = () => groupOf({ other: {} }, { mode: 'InOrder', cap: 1 });

  test('each member starts once those before it have been promoted', () => {
    const group = at(50, inOrder(), { front: 'v2', other: 'v2' });
    expect(group.member('other').status.message).toBe('Waiting for shop/front of group checkout.');
    group.until(() => group.member('other').world.set('v2'));
    expect(group.member('front').status.phase).toBe('Promoted');
    expectImages(group, { front: 'v2', back: 'v1', other: 'v2' });
  });

  test('a revert goes the other way round, and a revert of that goes forwards again', () => {
    const group = groupOf({}, { mode: 'InOrder' });
    const firstToStart = (image: string) => {
      const started = () => group.members.find(({ world }) => world.route.weight > 0)?.name;
      group.deploy({ front: image, back: image }).until(started);
      const first = started();
      expectImages(group, { front: image, back: image });
      return first;
    };
    expect(['v2', 'v1', 'v2', 'v1', 'v3'].map(firstToStart)).toEqual(['front', 'back', 'front', 'back', 'front']);
  });

  test('a failure stops the rest, and its fix lets them go on', () => {
    const group = inOrder().deploy({ front: 'v2', back: 'v2-bad', other: 'v2' });
    expectImages(group, { front: 'v2', back: 'v1', other: 'v1' });
    expect(group.member('other').status).toMatchObject({
      phase: 'RolledBack',
      message: expect.stringContaining('shop/back'),
    });
    expectImages(group.deploy({ back: 'v3' }), { front: 'v2', back: 'v3', other: 'v2' });
  });
});

describe('under a cap', () => {
  const capped = (cap: number) => groupOf({ other: {} }, { cap, members: ['front', 'back'] });

  test('a group takes one slot, and keeps it through changes of leader', () => {
    const group = at(10, capped(1)).deploy({ other: 'v2' });
    group.until(() => {
      const isOver = ['front', 'back'].every((name) => !group.member(name).status.attempt);
      if (!isOver) expect(group.member('other').status.reason).toBe('Queued');
      if (group.now % 7000 === 0) group.restart();
      return isOver;
    });
    expectImages(group, { ...V2, other: 'v2' });
  });

  test('a group leaves the second slot to another release', () => {
    expect(weights(at(10, capped(2)).deploy({ other: 'v2' }).pass(10)).other).toBe(10);
  });

  test('a group that waits for a member takes none', () => {
    const group = capped(1).quiesce();
    for (const write of group.commit({ ...V2, other: 'v2' })) if (write.member !== 'back') write.apply();
    group.until(() => group.member('other').status.phase === 'Promoted');
    expect(group.member('front').status.reason).toBe('GroupIncomplete');
  });
});
