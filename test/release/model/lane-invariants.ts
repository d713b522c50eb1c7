// The invariant of lanes in docs/architecture.md. Every pod calls every service that is listed after its member, from
// its start until it has ended, through a proxy whose routes and endpoints each lag by up to the settle delay.
import type { GroupRun } from './group';
import type { Member } from './group-member';
import type { Lanes } from './lanes';
import { demand } from './violation';
import type { ReplicaSet } from './world';

/** What a proxy may have learnt of a callee. */
interface Snapshot {
  readonly until: number;
  /** Unset while an apply has shut the lanes and the controller has yet to see that. */
  readonly lanes?: Lanes;
  readonly fences: Readonly<Record<string, string | undefined>>;
}

/** Pods that are shutting down hold up only the round that removed them, and no later one. */
function callingSets({ world, status }: Member, callee: Member): ReplicaSet[] {
  const sharesRound = status.group?.round?.id === callee.status.group?.round?.id;
  return world.runningSets().filter((set) => sharesRound || (set.pods.length > 0 && world.replicaSets.includes(set)));
}

export class LaneMonitor {
  private readonly snapshots = new Map<Member, Snapshot[]>();
  private readonly unrepaired = new Set<Member>();
  /** A restore goes through no lane, and Kubernetes may start a pod of an idle ReplicaSet during its handover. */
  private readonly restored = new Set<Member>();

  constructor(
    private readonly group: GroupRun,
    private readonly excused: ReadonlySet<Member>,
  ) {}

  /** Call when an apply has put a member's route back to its manifest. */
  reset(member: Member): void {
    this.unrepaired.add(member);
  }

  caughtUp(): void {
    this.unrepaired.clear();
  }

  /** Call before the clock is moved on. */
  elapse(millis: number): void {
    const { members, commits, now } = this.group;
    for (const member of members) if (member.status.attempt?.purpose === 'Restore') this.restored.add(member);
    const listed = members.filter(
      (member) =>
        !this.excused.has(member) &&
        !this.restored.has(member) &&
        commits.every((commit) => commit.members.includes(member.name)),
    );
    for (const callee of listed.filter(({ world }) => world.route.exists)) {
      const { world, spec } = callee;
      const recent = (this.snapshots.get(callee) ?? []).filter(({ until }) => until > now - spec.settleSeconds * 1000);
      const fences = Object.fromEntries(world.services.map(({ name, fence }) => [name, fence]));
      recent.push({ until: now + millis, lanes: this.unrepaired.has(callee) ? undefined : world.lanes, fences });
      this.snapshots.set(callee, recent);
      const callers = listed.filter((each, i) => i < listed.indexOf(callee) || !each.world.route.exists);
      for (const caller of callers) {
        for (const pods of callingSets(caller, callee)) this.checkCalls(caller, pods, callee, recent);
      }
    }
  }

  /** Two images can talk to each other if some commit holds both. */
  private checkCalls(caller: Member, pods: ReplicaSet, callee: Member, snapshots: readonly Snapshot[]): void {
    const { world } = callee;
    const isStranger = ({ image }: ReplicaSet) =>
      !this.group.commits.some(({ images }) => images[caller.name] === pods.image && images[callee.name] === image);
    const strangers = world.replicaSets.filter((set) => world.available(set) > 0 && isStranger(set));
    if (strangers.length === 0) return;

    const weights = snapshots.flatMap(({ lanes }) => {
      const rows = lanes?.[caller.name];
      return rows ? [rows.stamp === pods.revision ? rows.canary : rows.stable] : [];
    });
    const services = {
      web: weights.some((weight) => weight < 100),
      'web-canary': weights.some((weight) => weight > 0),
    };
    for (const [service] of Object.entries(services).filter(([, isCalled]) => isCalled)) {
      const met = strangers.find(({ revision }) =>
        snapshots.some(({ fences }) => (fences[service] ?? revision) === revision),
      );
      demand(27, !met, `${pods.image} of ${caller.name} can call ${met?.image} of ${callee.name} through ${service}`);
    }
  }
}
