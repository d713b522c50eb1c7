// Calls between the members of a group, through proxies that learn late. Every pod calls for as long as it runs, and
// its proxy may hold the routes of one recent moment and the endpoints of another.
import type { GroupRun } from './group';
import type { Member } from './group-member';
import type { Lanes } from './lanes';

interface Moment {
  readonly at: number;
  readonly lanes: Lanes;
  /** By Service, the images of its endpoints. */
  readonly endpoints: Record<string, string[]>;
}

export class Calls {
  /** Such as `front v2 > back v1`. A call that finds no pod ends in `nothing`. */
  private readonly seen = new Set<string>();
  private readonly moments = new Map<Member, Moment[]>();
  private lookedAt = 0;

  /** @param calls By caller, whom it calls. */
  constructor(
    private readonly group: GroupRun,
    private readonly calls: Record<string, string[]>,
  ) {
    for (const member of group.members) {
      member.beforeChange = () => this.look();
      member.afterStatus = () => group.now > this.lookedAt && this.look();
    }
  }

  get all(): string[] {
    this.look();
    return [...this.seen].sort();
  }

  private look(): void {
    this.lookedAt = this.group.now;
    for (const member of this.group.members) this.remember(member);
    for (const [name, callees] of Object.entries(this.calls)) {
      for (const { revision, image } of this.group.member(name).world.runningSets()) {
        for (const callee of callees) {
          const reached = this.reached(name, revision, this.group.member(callee));
          for (const other of reached) this.seen.add(`${name} ${image} > ${callee} ${other}`);
        }
      }
    }
  }

  private remember(member: Member): void {
    const { world, spec } = member;
    const serving = world.replicaSets.filter((set) => world.available(set) > 0);
    const endpoints = Object.fromEntries(
      world.services.map(({ name, fence }) => [
        name,
        serving.filter(({ revision }) => (fence ?? revision) === revision).map(({ image }) => image),
      ]),
    );
    const recent = (this.moments.get(member) ?? []).filter(({ at }) => at > world.now - spec.settleSeconds * 1000);
    const moment = { lanes: world.lanes, endpoints };
    const others = recent.filter(({ at, ...other }) => JSON.stringify(other) !== JSON.stringify(moment));
    this.moments.set(member, [...others, { at: world.now, ...moment }]);
  }

  private reached(caller: string, revision: string, callee: Member): string[] {
    const moments = this.moments.get(callee)!;
    const services = moments.flatMap(({ lanes: { [caller]: rows } }) => {
      const weight = rows.stamp === revision ? rows.canary : rows.stable;
      return [...(weight < 100 ? ['web'] : []), ...(weight > 0 ? ['web-canary'] : [])];
    });
    const live = callee.world.images();
    return [...new Set(services)]
      .flatMap((service) => moments.flatMap(({ endpoints }) => (endpoints[service].length ? endpoints[service] : [''])))
      .map((image) => (live.includes(image) ? image : 'nothing'));
  }
}
