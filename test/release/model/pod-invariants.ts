// The invariants in docs/architecture.md for releases that cannot double their pods, or that have no route to steer:
// batches, shares of the pods, and workers.
import type { ReleaseStatus } from '../../../src/release/api/status';
import { sum } from './controllers';
import type { Run } from './run';
import { demand } from './violation';
import type { ReplicaSet } from './world';

/** How long the controller may take to follow a resize or another's edit, with a settle delay or two. */
const FOLLOW_MILLIS = 15_000;

export class PodMonitor {
  /** When someone last resized the Deployment, removed pods or edited a Service, or the controller last started. */
  private disturbedAt = -Infinity;
  /** The highest bound on the pods since the controller last had time to follow. */
  private bound = 0;
  /** Until when some requests could go to a ReplicaSet alone. */
  private readonly aimedAt = new Map<ReplicaSet, number>();
  /** The ReplicaSets that had an available pod when the clock last moved. */
  private serving: ReplicaSet[] = [];
  /** The attempts whose canary has been seen in the Deployment's hands beside the stable revision. */
  private readonly batched = new Set<string | undefined>();
  /** The attempts that someone has taken pods from. */
  private readonly robbed = new Set<string | undefined>();
  /** Set once Kubernetes has been left to start pods of its own choice. */
  private unbounded = false;

  constructor(private readonly run: Run) {}

  disturbed(): void {
    this.disturbedAt = this.run.world.now;
    this.bound = Math.max(this.bound, this.allowedPods());
  }

  lostPods(): void {
    this.robbed.add(this.run.status.attempt?.id);
  }

  /** Call when the Deployment is resumed, or a ReplicaSet deleted. */
  lostControl(): void {
    this.unbounded = true;
  }

  /** Call before the clock is moved on. */
  elapse(millis: number): void {
    const { world, spec } = this.run;
    this.checkBound();
    for (const set of this.serving.filter(({ replicas }) => replicas === 0)) {
      const quietFor = world.now - (this.aimedAt.get(set) ?? 0);
      demand(
        2,
        !this.isCalm() || quietFor >= spec.settleSeconds * 1000,
        `the last pods of ${set.image} were removed ${quietFor}ms after requests were meant for them alone`,
      );
    }
    this.serving = world.replicaSets.filter((set) => world.available(set) > 0);
    for (const { fence } of this.destinations()) {
      const set = this.serving.find(({ revision }) => revision === fence);
      if (set) this.aimedAt.set(set, world.now + millis);
    }
  }

  status(before: ReleaseStatus, after: ReleaseStatus): void {
    const { attempt } = before;
    if (after.rejected?.reason !== 'ProgressDeadlineExceeded' || before.rejected || this.robbed.has(attempt?.id)) {
      return;
    }
    const canary = this.canary();
    const startsWell = canary && !canary.image.includes('unready') && !after.rejected.message.includes('Service');
    const crowded = this.run.world.replicaSets.some(({ pending, refused }) => pending || refused);
    demand(17, !(startsWell && crowded), `${canary?.image} was rejected for lack of room: ${after.rejected.message}`);
  }

  /** Call when the controller has seen everything and has nothing more to do at this instant. */
  caughtUp(): void {
    const { world, status, spec } = this.run;
    const { attempt } = status;
    const canary = this.canary();
    if (!canary || this.unbounded || !world.deployment.exists) return;
    if (attempt?.purpose === 'Restore' && attempt.batched) this.checkLoad(15);
    if (attempt?.purpose !== 'Canary') return;
    const { services, available } = world;
    const reached = services[0]?.selects(canary) && available(canary) > 0;
    demand(8, !reached || services[0].leadsTo(canary.image), `web leads to a wrong port of ${canary.image}`);
    if (attempt.batched || (canary.owned && status.stable?.revision !== canary.revision)) this.batched.add(attempt.id);
    if (this.batched.has(attempt.id)) return this.checkLoad(attempt.givenUp ? 16 : 15);
    if (spec.splitBy !== 'Pods') return;

    const share = this.shareOf(canary);
    if (attempt.givenUp) demand(18, share === 0, `a canary that is rolled back has ${share}% of the work`);
    if (attempt.stage !== 'Stepping' || world.available(this.stable()) !== world.deployment.replicas) return;
    demand(18, Math.abs(status.weight! - share) <= 1, `the status says ${status.weight}% for a share of ${share}%`);
  }

  /** The percentage of the requests, or of a worker's work, that goes to a ReplicaSet's pods. */
  shareOf(set?: ReplicaSet): number {
    const { available } = this.run.world;
    return this.destinations()
      .filter(({ sets }) => set && available(set) > 0 && sets.includes(set))
      .reduce((total, { weight, sets }) => total + (weight * available(set)) / sum(sets, available), 0);
  }

  /** Whether no route carries a weight, and the Service's selector or ports suit only one revision at a time. */
  cannotSplit(): boolean {
    const { route, service, replicaSets } = this.run.world;
    const web = service('web');
    if (!web || (route.exists && this.run.status.attempt?.purpose === 'Canary')) return false;
    const suits = ({ image }: ReplicaSet) => web.leadsTo(image) && web.selects({ image, revision: web.fence ?? '' });
    return web.annotation !== undefined || replicaSets.some((set) => set.replicas > 0 && !suits(set));
  }

  canary = () => this.run.world.replicaSets.find(({ attempt }) => attempt && attempt === this.run.status.attempt?.id);

  private stable = () => this.run.world.replicaSets.find((set) => set.revision === this.run.status.stable?.revision);
  private isCalm = () => !this.unbounded && this.run.world.now - this.disturbedAt > FOLLOW_MILLIS;
  private allowedPods = () => Math.max(this.run.world.maxReplicas, this.run.world.deployment.replicas + 1);

  /** The Services that get requests, each with its percentage of them and the ReplicaSets that it selects. */
  private destinations(): { weight: number; sets: ReplicaSet[]; fence?: string }[] {
    const { route, replicaSets, service } = this.run.world;
    if (!service('web')) return [{ weight: 100, sets: replicaSets }];
    return Object.entries({ web: 100 - route.weight, 'web-canary': route.weight })
      .filter(([, weight]) => weight > 0)
      .map(([name, weight]) => ({
        weight,
        sets: replicaSets.filter((set) => service(name)!.selects(set)),
        fence: service(name)!.fence,
      }));
  }

  private checkBound(): void {
    const { world, spec, status } = this.run;
    const { peakPods } = world;
    world.peakPods = world.livePods;
    // Pods of a first install that were never available are replaced all at once.
    if (!spec.withinMaxSurge || this.unbounded || !status.stable?.served) return;
    this.bound = Math.max(this.bound, this.allowedPods());
    demand(13, peakPods <= this.bound, `${peakPods} pods ran where ${this.bound} may, in ${status.attempt?.stage}`);
    if (this.isCalm()) this.bound = this.allowedPods();
  }

  /** No pod gets more than it would in a rolling update that lacks a batch, and a quarter of the other pods. */
  private checkLoad(invariant: number): void {
    const { world } = this.run;
    const { replicas } = world.deployment;
    const available = sum(world.replicaSets, world.available);
    if (available === 0 || replicas === 0) return;
    // The controller overrides no Service for the canary's sake, nor for a release that is being deleted.
    if (this.cannotSplit() && (this.run.status.reason === 'ServiceMismatch' || world.release.deleting)) return;
    for (const { weight, sets } of this.destinations()) {
      demand(invariant, sum(sets, world.available) > 0, `${weight}% of the requests go to no pod`);
    }
    // A Service that cannot split moves over halfway.
    const part = this.cannotSplit() ? 0.75 / 2 : 0.75;
    const fewest = Math.max(1, part * Math.min(replicas - 1, available - (this.allowedPods() - replicas)));
    for (const set of world.replicaSets) {
      const [share, pods] = [this.shareOf(set), world.available(set)];
      const what = `${pods} of ${available} pods get ${Math.round(share)}% of the requests`;
      demand(invariant, share <= (100 * pods) / fewest + 1, what);
    }
  }
}
