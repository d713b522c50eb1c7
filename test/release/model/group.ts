// Several releases on one clock and under one controller. Each has a model cluster of its own, and sees the others as
// the controller's cache shows them.
import { ConcurrencyLimiter } from '../../../src/controller/concurrency-limiter';
import { fingerprint } from '../../../src/core/fingerprint';
import type { OrderedFreeze } from '../../../src/release/api/freezes';
import type { GroupSpec } from '../../../src/release/api/group';
import type { ReleaseSpec } from '../../../src/release/api/spec';
import { Member, type MemberSetup } from './group-member';
import { lanesAtRest } from './lanes';

export interface GroupSetup extends Pick<GroupSpec, 'mode' | 'lanes'> {
  /** The releases that are in the group at first, in order. Unset means all. */
  members?: string[];
  /** The controller's `maxConcurrentReleases`. */
  cap?: number;
  /** What all specs share. */
  spec?: Partial<ReleaseSpec>;
}

/** The manifests of the whole app. */
export interface Commit {
  readonly images: Readonly<Record<string, string>>;
  readonly members: readonly string[];
  readonly group: GroupSpec;
}

/** One object of a commit. */
export interface Write {
  readonly member: string;
  readonly kind: 'Deployment' | 'CanaryRelease' | 'Services' | 'Route';
  apply(): void;
}

export class GroupRun {
  /** Every release, whether it is in the group or not. */
  readonly members: Member[];
  readonly commits: Commit[] = [];
  /** What `cdk8s-mesh freeze` has ordered. */
  freezes: OrderedFreeze[] = [];
  limiter!: ConcurrencyLimiter;

  constructor(
    setups: Record<string, MemberSetup>,
    readonly setup: GroupSetup = {},
  ) {
    const names = Object.keys(setups);
    this.members = names.map((name) => new Member(this, name, setups[name]));
    for (const { name, world } of this.members) {
      if (setup.lanes && world.route.exists) world.lanes = lanesAtRest(names.filter((caller) => caller !== name));
    }
    this.restart();
    const images = Object.fromEntries(names.map((name) => [name, 'v1']));
    for (const write of this.commit(images, setup.members ?? names)) write.apply();
  }

  get now(): number {
    return this.members[0].world.now;
  }

  get head(): Commit {
    return this.commits.at(-1)!;
  }

  member = (name: string) => this.members.find((member) => member.name === name)!;

  /** Something of every release, by its name. */
  each = <T>(pick: (member: Member) => T) => Object.fromEntries(this.members.map((each) => [each.name, pick(each)]));

  /** Commits new images or another list of members, and returns its objects, of which none has been applied. */
  commit(changed: Record<string, string>, members = this.head.members): Write[] {
    const { mode, lanes } = this.setup;
    const images = { ...this.head?.images, ...changed };
    const revision = fingerprint(JSON.stringify(members.map((name) => [name, images[name]])));
    const group = { name: 'checkout', revision, members: members.map((name) => ({ name })), mode, lanes };
    this.commits.push({ images, members, group });
    return this.members.flatMap((member) =>
      member.writes(images[member.name], members.includes(member.name) ? group : undefined),
    );
  }

  /** Applies a whole commit before the controller sees any of it. */
  deploy(images: Record<string, string>, members?: string[]): this {
    this.quiesce();
    for (const write of this.commit(images, members)) write.apply();
    return this;
  }

  /** Replaces the controller with one that knows only what is stored. */
  restart(): this {
    this.limiter = new ConcurrencyLimiter(this.setup.cap, () => {});
    for (const member of this.members) {
      member.answers.clear();
      member.staleOn.clear();
      member.record();
    }
    this.limiter.start();
    return this;
  }

  /** Reconciles every release until nothing more happens at this instant. */
  quiesce(): this {
    for (let rounds = 0; rounds < 200; rounds++) {
      for (const { world } of this.members) world.settle();
      if (this.members.filter((member) => member.reconcile()).length === 0) return this;
    }
    throw new Error(`the controller does not stop writing:\n${this.describe()}`);
  }

  /** Moves the clock on while the controller is away. */
  elapse(millis: number): this {
    for (const { world } of this.members) {
      world.settle();
      world.now += millis;
    }
    return this;
  }

  pass(seconds: number): this {
    this.quiesce();
    for (let i = 0; i < seconds; i++) this.elapse(1000).quiesce();
    return this;
  }

  until(condition: (group: this) => unknown, maxSeconds = 1000): this {
    this.quiesce();
    for (let i = 0; !condition(this); i++) {
      if (i >= maxSeconds) throw new Error(`never came to ${condition}:\n${this.describe()}`);
      this.elapse(1000).quiesce();
    }
    return this;
  }

  untilAtRest = () => this.until(() => this.members.every(({ status }) => !status.attempt));

  /** Gives one release an order about the revision of an image. */
  order(name: string, verb: string, image: string, step?: number): this {
    this.member(name).order(verb, image, step);
    return this.quiesce();
  }

  describe(): string {
    const line = ({ name, status: { attempt, phase, reason, message } }: Member) =>
      `${name}: ${attempt?.stage ?? 'at rest'}, ${phase}, ${reason}: ${message}`;
    return this.members.map(line).join('\n');
  }
}
