// One release of a `GroupRun`. All are in the namespace `shop`, and each calls its Deployment and Services `web`.
import type { OrderedFreeze } from '../../../src/release/api/freezes';
import type { GroupSpec } from '../../../src/release/api/group';
import type { ReleaseSpec } from '../../../src/release/api/spec';
import { relatedKeys } from '../../../src/release/group/members';
import type { MemberView } from '../../../src/release/observed';
import type { GroupRun, Write } from './group';
import { observe, type Seen } from './observe';
import { Run } from './run';
import { type Setup, World } from './world';

export interface MemberSetup extends Setup {
  replicas?: number;
  spec?: Partial<ReleaseSpec>;
}

export class Member extends Run {
  readonly key: string;
  /** The names of the releases that this one goes on seeing as it last did. */
  readonly staleOn = new Set<string>();
  /** What the controller's cache holds of this release's objects, where that is not simply what is there. */
  cache?: Seen;
  /** The freezes that hold this release alone, as those of its namespace would. */
  freezes: OrderedFreeze[] = [];
  private readonly views = new Map<string, MemberView | undefined>();

  constructor(
    readonly group: GroupRun,
    readonly name: string,
    { replicas, spec, ...setup }: MemberSetup,
  ) {
    super(World.running(replicas, setup), { ...group.setup.spec, ...spec });
    this.world.release.name = name;
    this.key = `shop/${name}`;
  }

  /** The objects that a commit has for this release. */
  writes(image: string, group?: GroupSpec): Write[] {
    const { world } = this;
    const annotation = group && `${group.name}/${group.revision}`;
    const writes = {
      Services: () => world.applyServices(image),
      Deployment: () => Object.assign(world.deployment, { image, exists: true, group: annotation }),
      Route: () => world.reapplyRoute(),
      CanaryRelease: () => this.applyRelease(group),
    };
    return Object.entries(writes).map(([kind, apply]) => ({ member: this.name, kind: kind as Write['kind'], apply }));
  }

  override reconcile(seen = this.cache ?? observe(this.world), writes = Infinity): boolean {
    const { limiter } = this.group;
    const freezes = [...this.group.freezes, ...this.freezes];
    const shared = { group: this.peers(), isAdmitted: limiter.isAdmitted(this.key), freezes };
    const acted = super.reconcile(Object.assign(seen, shared), writes);
    this.record();
    // This admits at once whom the limiter would admit in a microtask.
    limiter.start();
    return acted || (limiter.isAdmitted(this.key) === true && !shared.isAdmitted);
  }

  record(): void {
    this.group.limiter.record(this.key, this.gone ? undefined : this.status);
  }

  private applyRelease(group?: GroupSpec): void {
    const { world } = this;
    if (this.gone) {
      Object.assign(world.release, { deleting: false, createdAt: world.now, order: undefined });
      this.status = { observedGeneration: -1 };
    }
    if (group?.revision !== this.spec.group?.revision) world.release.generation++;
    this.spec = { ...this.spec, group };
  }

  private peers(): MemberView[] {
    const keys = relatedKeys({ namespace: 'shop', name: this.name, spec: this.spec, status: this.status });
    for (const peer of this.group.members) {
      if (peer !== this && !this.staleOn.has(peer.name)) this.views.set(peer.key, peer.view());
    }
    return keys.flatMap((key) => this.views.get(key) ?? []);
  }

  private view(): MemberView | undefined {
    if (this.gone) return undefined;
    const { name, spec, status } = this;
    const { deployment, replicaSets } = this.cache ?? observe(this.world);
    const stable = replicaSets.find(({ revision }) => revision === status.stable?.revision);
    return { namespace: 'shop', name, deleting: this.world.release.deleting, spec, status, deployment, stable };
  }
}
