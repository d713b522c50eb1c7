// The invariants of groups and guardrails in docs/architecture.md, judged from outside `decide()`: by the commits, the
// stored statuses and what happens to the model clusters.
import { isInForce } from '../../../src/release/api/freezes';
import type { ReleaseStatus } from '../../../src/release/api/status';
import type { Change } from '../../../src/release/change';
import type { Commit, GroupRun, Write } from './group';
import type { Member } from './group-member';
import { LaneMonitor } from './lane-invariants';
import { demand } from './violation';
import { revisionOf } from './world';

const imageIn = ({ stable }: ReleaseStatus) => stable && /"image":"(.*?)"/.exec(stable.template)![1];
export const stableImage = ({ status }: Member) => imageIn(status);

export const isMoving = ({ gone, status }: Member) =>
  !gone && ['Pending', 'Progressing', 'Promoting', 'RollingBack'].includes(status.phase!);

const hasStarted = ({ attempt }: ReleaseStatus) => attempt?.purpose === 'Canary' && attempt.stage !== 'Waiting';
const roundOf = ({ attempt, group }: ReleaseStatus) =>
  attempt && group?.round?.attempt === attempt.id ? group.round : undefined;

export class GroupMonitor {
  /** The releases that have left the group or were deleted, and so go their own way. */
  private readonly excused = new Set<Member>();
  /** Each object, with every revision of the group that it has had. */
  private readonly appliedObjects = new Set<string>();
  /** Each release, with every revision that has been its stable one. */
  private readonly wasStable = new Set<string>();
  /** By round and member: whether it has stored Promote, and how many steps it has sat out. */
  private readonly promised = new Set<string>();
  private readonly stepsDone = new Map<string, number>();
  /** The releases whose Deployment has asked for another image, or was resized. */
  private readonly disturbed = new Set<Member>();
  /** Set once a person has ordered a promotion, which passes steps, the cap and the guardrails. */
  private forced = false;
  private readonly lanes?: LaneMonitor;

  constructor(private readonly group: GroupRun) {
    if (group.setup.lanes) this.lanes = new LaneMonitor(group, this.excused);
    for (const member of group.members) {
      member.afterStatus = (before, after) => this.status(member, before, after);
      member.beforeChange = (change) => this.change(member, change);
      for (const kind of ['Deployment', 'CanaryRelease'] as const) this.applied({ member: member.name, kind });
      this.wasStable.add(`${member.name} v1`);
    }
  }

  excuse(member: Member): void {
    this.excused.add(member);
  }

  ordered(member: Member, verb: string): void {
    if (verb.startsWith('promote')) this.forced = true;
    // A late abort returns a member to its previous revision, whatever the others have been released with since.
    const promotedAt = ({ status }: Member) => status.history?.[0]?.startedAt ?? '';
    const others = this.group.members.filter((each) => each !== member);
    const movedOn = others.some(
      (each) =>
        promotedAt(each) > promotedAt(member) ||
        roundOf(each.status)?.decision === 'Promote' ||
        each.status.weight === 100 ||
        each.status.attempt?.batched,
    );
    if (verb === 'abort' && !member.status.attempt && movedOn) this.excuse(member);
  }

  applied({ member: name, kind }: Omit<Write, 'apply'>): void {
    const member = this.group.member(name);
    this.appliedObjects.add(`${name} ${kind} ${this.group.head.group.revision}`);
    if (member.world.deployment.image !== 'v1') this.disturbed.add(member);
    if (kind === 'Route') this.lanes?.reset(member);
  }

  /** Call before the clock is moved on. */
  elapse(millis: number): void {
    this.lanes?.elapse(millis);
  }

  /** Call when the controller has seen everything and has nothing more to do at this instant. */
  caughtUp(): void {
    const { members, commits, setup } = this.group;
    this.lanes?.caughtUp();
    if (setup.mode === 'InOrder' || members.some(({ gone, status }) => !gone && isBusy(status))) return;
    const stable = this.group.each(stableImage);
    const runs = ({ images, members: names }: Commit) =>
      names.every((name) => this.excused.has(this.group.member(name)) || stable[name] === images[name]);
    demand(19, commits.some(runs), `the stable revisions are those of no commit: ${JSON.stringify(stable)}`);
  }

  /** Call when nobody has touched anything for longer than all deadlines together. */
  pastEveryDeadline(): void {
    const releases = this.group.members.filter(({ gone }) => !gone);
    // A release that is paused or stalled keeps its slot, and says so itself.
    const isFull = releases.some(({ status }) => hasStarted(status) && ['Paused', 'Stalled'].includes(status.phase!));
    if (isFull && releases.some(({ status }) => status.reason === 'Queued')) return;
    const { name, status } = releases.find(isMoving) ?? {};
    demand(26, !status, `${name} is still ${status?.phase} (${status?.reason}), and says nothing of a stall`);
  }

  /** Call long after a whole commit has been applied and every wait for a person has been ended. */
  ended(): void {
    for (const member of this.group.members) {
      const { name, world, status, gone } = member;
      // A first install whose pods never start has nothing to return to, and those that need it wait.
      if (this.group.members.some((each) => !each.gone && each.status.stable?.served === false)) return;
      demand(26, gone || !status.attempt, `the attempt of ${name} never ended (${status.reason})`);
      const isOpen = Object.values(world.lanes).some(({ canary, stable }) => canary + stable > 0);
      demand(6, world.route.weight === 0 && !isOpen, `${name} is left with a weight or a lane`);
      demand(6, ![world.route, ...world.services].some(({ touched }) => touched), `${name} still owns a field`);
      demand(3, gone || `${world.images()}` === stableImage(member), `${name} runs ${world.images()}`);
    }
  }

  /** Call after `ended()`, where the last commit holds only good images. */
  released(): void {
    for (const member of this.group.members.filter(({ gone }) => !gone)) {
      const [stable, wanted] = [stableImage(member), this.group.head.images[member.name]];
      demand(26, stable === wanted, `${member.name} stays on ${stable}, where the commit has ${wanted}`);
    }
  }

  private change(member: Member, change: Change): void {
    const { name, status } = member;
    const isIdle = !this.disturbed.has(member) && !this.excused.has(member);
    demand(23, !isIdle || change.op === 'clearOrder', `${name} has not changed, and got ${change.op}`);

    const round = roundOf(status);
    const handedOver =
      change.op === 'handOver' ? change.replicaSet : change.op === 'create' && change.handedOver && change;
    if (!handedOver || handedOver.revision !== status.attempt?.revision) return;
    if (!round || round.participants.length === 1 || round.failure) return;
    for (const peer of this.participants(status).filter((each) => !this.excused.has(each))) {
      demand(20, this.promised.has(`${round.id} ${peer.name}`), `${name} hands over before ${peer.name} has agreed`);
    }
  }

  private status(member: Member, before: ReleaseStatus, after: ReleaseStatus): void {
    const round = roundOf(after);
    this.wasStable.add(`${member.name} ${imageIn(after)}`);
    if (round?.decision === 'Promote') this.promised.add(`${round.id} ${member.name}`);
    if (hasStarted(after) && !(hasStarted(before) && before.attempt!.id === after.attempt!.id)) {
      this.started(member, after);
    }
    if (this.forced || !hasStarted(after) || after.attempt!.givenUp) return;
    this.checkSteps(member, before, after);
    this.checkGate(member, before, after);
  }

  private started(member: Member, after: ReleaseStatus): void {
    const { name, spec, cache } = member;
    const { setup, commits, members } = this.group;
    const slots = members
      .map((each) => ({ name: each.name, status: each === member ? after : each.status, gone: each.gone }))
      .filter(({ status, gone }) => !gone && hasStarted(status))
      .map((each) => roundOf(each.status)?.id ?? each.name);
    const underWay = new Set(slots).size;
    demand(25, this.forced || underWay <= (setup.cap ?? Infinity), `${underWay} releases are under way`);

    // One that has joined a round follows the others into it, and is rolled back with them if a commit has come since.
    if (this.participants(after).some((peer) => peer !== member && hasStarted(peer.status))) return;
    if (!spec.group) return demand(21, !cache!.deployment?.group, `${name} starts before its release has been applied`);
    const { revision } = spec.group;
    const commit = commits.find(({ group }) => group.revision === revision)!;
    for (const peer of commit.members) {
      const isWhole = ['Deployment', 'CanaryRelease'].every((kind) =>
        this.appliedObjects.has(`${peer} ${kind} ${revision}`),
      );
      demand(21, isWhole, `${name} starts before ${peer} has been applied`);
    }
    demand(21, after.attempt!.revision === revisionOf(commit.images[name]), `${name} starts from another commit`);
    if (setup.mode !== 'InOrder') return;
    for (const peer of commit.members.slice(0, commit.members.indexOf(name))) {
      demand(24, this.wasStable.has(`${peer} ${commit.images[peer]}`), `${name} starts before ${peer} is promoted`);
    }
  }

  /** A step counts as done from the moment at which its clock shows its whole duration. */
  private checkSteps(member: Member, before: ReleaseStatus, after: ReleaseStatus): void {
    const { id } = roundOf(after) ?? {};
    const [was, is] = [before.attempt, after.attempt!];
    const isLast = is.stage !== 'Stepping';
    if (!id || was?.stage !== 'Stepping' || (!isLast && is.step === was.step)) return;
    this.stepsDone.set(`${id} ${member.name}`, isLast ? Infinity : is.step);
    for (const peer of this.participants(after).filter((each) => each !== member && !this.excused.has(each))) {
      const { attempt } = peer.status;
      if (roundOf(peer.status)?.id !== id || attempt!.givenUp) continue;
      const needed = Math.min(isLast ? Infinity : is.step, peer.spec.steps.length);
      const done = Math.max(this.stepsDone.get(`${id} ${peer.name}`) ?? 0, this.stepsSatOut(peer));
      demand(22, done >= needed, `${member.name} ends step ${was.step + 1} while ${peer.name} has done ${done}`);
    }
  }

  private stepsSatOut({ status: { attempt }, spec, world }: Member): number {
    if (attempt?.stage !== 'Stepping') return 0;
    const { running, since, elapsedMillis } = attempt.clock;
    const millis = elapsedMillis + (running ? world.now - Date.parse(since) : 0);
    const isIdle = world.deployment.replicas === 0;
    return attempt.step + (isIdle || millis >= spec.steps[attempt.step].durationSeconds * 1000 ? 1 : 0);
  }

  /** A member knows of its own gate at once, and of another's once it has read that one's status. */
  private checkGate(member: Member, before: ReleaseStatus, after: ReleaseStatus): void {
    const isFrozen = ({ freezes, world }: Member) => freezes.some((freeze) => isInForce(freeze, world.now));
    const isKnown = (peer: Member) =>
      peer.status.attempt?.held && !member.staleOn.has(peer.name) && roundOf(peer.status)?.id === roundOf(after)?.id;
    const frozen = [member, ...this.participants(after).filter(isKnown)].find(isFrozen);
    const isPromoting = ({ status }: Member) =>
      status.attempt?.stage === 'Switching' ||
      status.attempt?.batched ||
      status.weight === 100 ||
      roundOf(status)?.decision === 'Promote';
    if (!frozen || [member, ...this.participants(after)].some(isPromoting)) return;
    const what = `while ${frozen.name} is frozen`;
    demand(28, hasStarted(before), `${member.name} starts ${what}`);
    const [was, is] = [before.attempt!, after.attempt!];
    demand(28, is.step === was.step && is.stage === was.stage, `${member.name} goes on from ${was.stage} ${what}`);
    // The share of pods that were asked for earlier rises as they become available.
    const rises = member.spec.splitBy !== 'Pods' && after.weight! > before.weight!;
    demand(28, !rises, `the weight of ${member.name} rises to ${after.weight}% ${what}`);
  }

  private participants(status: ReleaseStatus): Member[] {
    const keys = roundOf(status)?.participants.map(({ member }) => member) ?? [];
    return this.group.members.filter(({ key }) => keys.includes(key));
  }
}

const isBusy = ({ attempt }: ReleaseStatus) => attempt !== undefined && attempt.stage !== 'Waiting';
