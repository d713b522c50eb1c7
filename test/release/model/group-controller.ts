// The controller of a random history of a group. It decides for a release only when the real one would be woken, reads
// stale objects, and can stop between any two writes.
import type { seeded } from '../../support/random';
import type { GroupRun } from './group';
import type { GroupMonitor } from './group-invariants';
import type { Member } from './group-member';
import { observe } from './observe';

const PARTS = ['deployment', 'replicaSets', 'services', 'routes'] as const;
const STALE_MILLIS = 300;

export class GroupController {
  /** How likely each part of a view is to be stale. */
  staleness = 0;
  /** How likely a decision is to be cut short by a restart. */
  crashiness = 0;
  /** The stages in which a release's writes were cut short. */
  readonly crashedIn = new Set<string | undefined>();
  private readonly woken = new Set<Member>();
  /** The releases that were last decided on a stale view. */
  private readonly stale = new Set<Member>();

  constructor(
    private readonly group: GroupRun,
    private readonly monitor: GroupMonitor,
    private readonly random: ReturnType<typeof seeded>,
  ) {
    for (const member of group.members) member.cache = observe(member.world);
  }

  /** Works for a time, or until a condition holds between two decisions. Call it after any change to the cluster. */
  work(millis: number, until?: (isIdle: boolean) => unknown): void {
    const { group, random, woken, stale } = this;
    const end = group.now + millis;
    this.wakeAll();
    for (let decisions = 0; ; decisions++) {
      if (decisions > 20_000) throw new Error('the controller does not come to rest');
      if (woken.size > 0) {
        if (random.chance(this.crashiness)) this.crash(random.pick([...woken]), 0);
        else this.reconcile(random.pick([...woken]));
        if (until?.(false)) return;
        continue;
      }
      if (stale.size === 0) this.monitor.caughtUp();
      if (group.now >= end || until?.(true)) return;
      const times = group.members.map((member) => this.nextEventOf(member));
      this.elapse(Math.min(end, ...times) - group.now);
      for (const member of group.members.filter((_, i) => times[i] <= group.now)) woken.add(member);
    }
  }

  /** Stops in the middle of a decision's writes, and starts again after a time. */
  crash(member: Member, downSeconds: number): void {
    const { group, random } = this;
    this.reconcile(member, random.integer(0, 2));
    this.crashedIn.add(member.status.attempt?.stage);
    for (let seconds = downSeconds; seconds > 0; seconds--) this.elapse(1000);
    for (const each of group.members) this.refresh(each, 0);
    group.restart();
    this.wakeAll();
  }

  private wakeAll(): void {
    for (const member of this.group.members) this.woken.add(member);
  }

  private nextEventOf(member: Member): number {
    const { world, wakeAt, gone } = member;
    const pods = [...world.replicaSets.flatMap((set) => set.pods), ...world.terminating];
    return Math.min(
      gone ? Infinity : Math.max(wakeAt, world.now + 1),
      this.stale.has(member) ? world.now + STALE_MILLIS : Infinity,
      ...pods.filter((at) => at > world.now),
    );
  }

  private reconcile(member: Member, writes = Infinity): void {
    const { group, random, staleness } = this;
    const shown = () => {
      const { fingerprint, group: commit, replicas } = member.cache!.deployment ?? {};
      return `${member.statusWrites} ${member.gone} ${fingerprint} ${commit} ${replicas}`;
    };
    const before = shown();
    this.woken.delete(member);
    this.refresh(member, staleness);
    member.staleOn.clear();
    for (const { name } of group.members) if (random.chance(staleness / 2)) member.staleOn.add(name);
    if (member.staleOn.size > 0) this.stale.add(member);

    const made = member.changes.length;
    if (member.reconcile(member.cache, writes)) this.woken.add(member);
    // The controller always reads its own writes.
    if (member.changes.length > made) this.refresh(member, 0);
    if (shown() !== before) this.wakeAll();
  }

  private refresh(member: Member, staleness: number): void {
    member.world.settle();
    const observed = observe(member.world);
    const fresh = PARTS.filter(() => !this.random.chance(staleness));
    for (const part of [...fresh, 'release'] as const) Object.assign(member.cache!, { [part]: observed[part] });
    if (fresh.length < PARTS.length) this.stale.add(member);
    else this.stale.delete(member);
  }

  private elapse(millis: number): void {
    for (const { world } of this.group.members) world.settle();
    this.monitor.elapse(millis);
    this.group.elapse(millis);
  }
}
