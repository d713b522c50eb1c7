// One random history of a group: commits that are applied object by object, faults at random moments, then calm.
import { VERBS } from '../../../src/release/api/orders';
import { decide } from '../../../src/release/decide';
import { seeded } from '../../support/random';
import type { GroupRun, Write } from './group';
import { GroupController } from './group-controller';
import { GroupMonitor, isMoving, stableImage } from './group-invariants';
import type { Member } from './group-member';
import { type GroupScenario, randomGroup } from './group-scenarios';

/** Longer than a release of the whole group in order, with every deadline on its way. */
const CALM_MILLIS = 900_000;

export class GroupHistory {
  readonly log: string[] = [];
  readonly group: GroupRun;
  private readonly random: ReturnType<typeof seeded>;
  private readonly monitor: GroupMonitor;
  readonly controller: GroupController;

  constructor(seed: number, scenario: GroupScenario, decider = decide) {
    this.random = seeded(seed);
    this.group = randomGroup(scenario, this.random).quiesce();
    for (const member of this.group.members) member.decide = decider;
    this.monitor = new GroupMonitor(this.group);
    this.controller = new GroupController(this.group, this.monitor, this.random);
  }

  /** Throws a `Violation` if an invariant is broken. */
  play(): void {
    const { random, controller } = this;
    controller.staleness = random.pick([0, 0.3]);
    controller.crashiness = random.pick([0, 0.03]);
    for (let faults = random.integer(2, 6); faults > 0; faults--) {
      if (!this.group.members.some(isMoving)) this.strike('deploy');
      this.workUntilSomeMoment();
      this.strike(random.pick([...Object.keys(this.faults), 'deploy', 'order', 'crash', 'freeze', 'freeze']));
      if (random.chance(0.15)) this.strike('crash');
    }
    controller.work(random.pick([0, 10_000, 60_000]));
    controller.staleness = controller.crashiness = 0;
    this.calmDown();
  }

  private calmDown(): void {
    const { group, controller, monitor } = this;
    controller.work(CALM_MILLIS, (isIdle) => isIdle && !group.members.some(isMoving));
    monitor.pastEveryDeadline();

    this.note('calm');
    for (const { world } of group.members) world.deployment.replicas ||= 2;
    for (const write of group.commit({})) this.write(write);
    this.approveAll();
    monitor.ended();

    if (this.random.chance(0.7)) return;
    // Whatever has happened, a commit that replaces what has failed goes through.
    this.note('mend');
    const isDue = (member: Member) => stableImage(member) !== group.head.images[member.name] || this.random.chance(0.3);
    const images = group.members.filter(isDue).map(({ name }) => [name, `${name}-mended`]);
    for (const write of group.commit(Object.fromEntries(images))) this.write(write);
    this.approveAll();
    monitor.ended();
    monitor.released();
  }

  /** A person resumes what is paused, and gives the approvals that are asked for. */
  private approveAll(): void {
    const verbs = { Paused: 'resume', WaitingForApproval: 'promote' };
    const findAsking = () => this.group.members.find(({ gone, status }) => !gone && verbs[status.reason!]);
    for (let orders = 0; orders < 20; orders++) {
      this.controller.work(CALM_MILLIS, (isIdle) => isIdle && findAsking());
      const asking = findAsking();
      if (!asking) return;
      this.order(asking, verbs[asking.status.reason!]);
    }
  }

  /** The moments around the decision are short, so they are sought out. */
  private workUntilSomeMoment(): void {
    const { random, controller, group } = this;
    const moments: ((member: Member) => unknown)[] = [
      ({ status }) => status.attempt?.stage === 'Preparing',
      ({ status }) => status.attempt?.stage === 'Switching',
      ({ status }) => status.attempt && status.group?.round?.decision === 'Promote',
      ({ status }) => status.attempt?.stage === 'Batching' || status.attempt?.stage === 'Retiring',
      ({ status }) => status.attempt?.stage === 'Stepping',
    ];
    if (random.chance(0.4)) return controller.work(random.pick([0, 1, 3, 8, 13, 21, 34]) * 1000);
    const moment = random.pick(moments);
    const hasCome = (member: Member) => moment(member) || member.status.attempt?.givenUp;
    controller.work(120_000, () => group.members.some(hasCome) && random.chance(0.3));
  }

  private strike(name: string): void {
    const member = this.random.pick(this.group.members);
    this.note(`${name} ${member.name} in ${member.status.attempt?.stage}`);
    this.faults[name](member);
  }

  private readonly faults: Record<string, (member: Member) => unknown> = {
    deploy: () => {
      const changed = this.group.members.filter(() => this.random.chance(0.75));
      this.apply(Object.fromEntries(changed.map((member) => [member.name, this.newImage(member)])));
    },
    supersede: (member) => this.apply({ [member.name]: this.newImage(member) }),
    revert: (member) => this.apply({ [member.name]: stableImage(member) ?? 'v1' }),
    revertCommit: () => this.apply(this.group.commits.at(-2)!.images),
    removeOrAdd: (member) => {
      const isListed = (name: string) => this.group.head.members.includes(name) !== (name === member.name);
      const members = this.group.members.map(({ name }) => name).filter(isListed);
      if (!members.includes(member.name)) this.monitor.excuse(member);
      if (members.length > 0) this.apply({}, members);
    },
    reapply: () => this.apply({}),
    crash: (member) => this.controller.crash(member, this.random.pick([0, 3, 30])),
    order: (member) => this.order(member, this.random.pick(VERBS)),
    abort: (member) => this.order(member, 'abort'),
    scale: ({ world }) => {
      world.deployment.replicas = this.random.pick([0, 0, 1, 3]);
      world.room.quota = Math.max(world.room.quota, world.deployment.replicas + 1, 3);
    },
    evict: ({ world }) => world.images().length > 0 && world.evict(this.random.pick(world.images())),
    deleteRelease: (member) => {
      this.monitor.excuse(member);
      member.world.release.deleting = true;
    },
    deleteDeployment: (member) => {
      this.monitor.excuse(member);
      member.world.deployment.exists = false;
    },
    freeze: () => {
      // A freeze of a namespace holds only some members, and the rest have to wait with them.
      const frozen = this.group.members.filter(() => this.random.chance(0.6));
      const until = new Date(this.group.now + this.random.pick([5, 30, 200]) * 1000).toISOString();
      for (const member of frozen) member.freezes = [{ at: new Date(this.group.now).toISOString(), until }];
    },
  };

  private newImage({ name }: Member): string {
    const flaw = this.random.pick(['-bad', '-bad', '-unready', ...Array<string>(17).fill('')]);
    return `${name}-${this.group.commits.length}${flaw}`;
  }

  /** Applies a commit in any order while the controller works, and now and then only a part of it. */
  private apply(images: Record<string, string>, members?: string[]): void {
    const { random, controller } = this;
    const writes = this.group.commit(images, members).map((write) => ({ write, place: random.next() }));
    const applied = writes.sort((a, b) => a.place - b.place).slice(random.chance(0.15) ? random.integer(1, 4) : 0);
    const pauses = random.pick([0, 0.2, 0.6]);
    this.note(`${JSON.stringify(images)} ${members ?? ''} ${applied.length}/${writes.length}`);
    for (const { write } of applied) {
      this.write(write);
      if (random.chance(pauses)) controller.work(random.pick([0, 0, 1000, 5000]));
    }
  }

  private write(write: Write): void {
    write.apply();
    this.monitor.applied(write);
  }

  private order(member: Member, verb: string): void {
    this.note(`${verb} ${member.name}`);
    this.monitor.ordered(member, verb);
    member.world.release.order = `${verb} ${member.status.attempt?.revision ?? member.status.revision}`;
  }

  private note(text: string): void {
    this.log.push(`${(this.group.now - Date.UTC(2030, 0, 1)) / 1000}s ${text}`);
  }
}
