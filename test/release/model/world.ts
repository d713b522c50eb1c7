// A model of Kubernetes and a mesh, small enough to run thousands of histories. It stands in for the Deployment and
// ReplicaSet controllers, the API server's preconditions, and proxies that learn of changes late.
import type { PodRestarts } from '../../../src/analysis/queries';
import { REVISION_LABEL } from '../../../src/release/api/names';
import type { Change } from '../../../src/release/change';
import type { Answer, Query } from '../../../src/release/effects';
import type { Labels, PodTemplate } from '../../../src/release/observed';
import { selects } from '../../../src/release/selectors';
import { revisionOf as nameOf, templateText } from '../../../src/release/template';
import { labelsOf, portOf, Service } from './services';

export const templateOf = (image: string): PodTemplate => ({
  metadata: { labels: labelsOf(image) },
  spec: { containers: [{ image, ports: [portOf(image)] }] },
});
export const imageOf = (template: PodTemplate): string => (template.spec as any).containers[0].image;

const texts = new Map<string, { template: string; fingerprint: string }>();
export function textOf(image: string) {
  const template = texts.get(image)?.template ?? templateText(templateOf(image));
  if (!texts.has(image)) texts.set(image, { template, fingerprint: nameOf(template) });
  return texts.get(image)!;
}
export const revisionOf = (image: string) => textOf(image).fingerprint;

export interface ReplicaSet {
  revision: string;
  image: string;
  replicas: number;
  /** When each pod becomes available. */
  pods: number[];
  /** How often each has crashed, and when last. */
  crashes?: { count: number; at: number }[];
  owned: boolean;
  ours: boolean;
  attempt?: string;
  version: number;
}

export class World {
  now = Date.UTC(2030, 0, 1);
  private versions = 0;
  release = {
    namespace: 'shop',
    name: 'web',
    generation: 1,
    createdAt: this.now,
    deleting: false,
    hasFinalizer: false,
    order: undefined as string | undefined,
  };
  deployment = { image: 'v1', replicas: 4, paused: true, exists: true };
  /** Oldest first. */
  replicaSets: ReplicaSet[] = [];
  services = ['web', 'web-canary'].map((name) => new Service(name));
  /** Other workloads. */
  neighbours: { labels: Labels; running: boolean }[] = [];
  /** Whether Flux applies the Services: with force, and not those that it is told to leave alone. */
  flux = false;
  route = {
    weight: 0,
    testers: 0,
    mirror: 0,
    touched: false,
    editedAt: undefined as number | undefined,
    version: 0,
    exists: true,
  };
  podStarts = 0;
  /** How long a pod of an image takes to become available. */
  startMillis = (image: string): number => (image.includes('unready') ? Infinity : 2000);

  /** A Deployment that was rolled out before it had a release. */
  static running(replicas = 4): World {
    const world = new World();
    world.deployment.replicas = replicas;
    const pods = Array<number>(replicas).fill(0);
    world.replicaSets.push({ revision: 'k8s-v1', image: 'v1', replicas, pods, owned: true, ours: false, version: 0 });
    return world;
  }

  bump<T extends { version: number }>(object: T): T {
    object.version = ++this.versions;
    return object;
  }

  service = (name: string) => this.services.find((service) => service.name === name);
  set = (image: string) => this.replicaSets.find((set) => set.image === image);
  available = (set?: ReplicaSet) => set?.pods.filter((at) => at <= this.now).length ?? 0;
  /** The images that have a pod. */
  images = () => this.replicaSets.filter((set) => set.pods.length > 0).map((set) => set.image);

  /** A `kubectl apply` of the unchanged manifests. A forced server-side one removes the fences too. */
  reapply(forced: boolean): void {
    if (this.route.weight + this.route.testers + this.route.mirror > 0) {
      Object.assign(this.bump(this.route), { weight: 0, testers: 0, mirror: 0, editedAt: this.now });
    }
    this.applyServices(this.deployment.image, forced);
  }

  /** Applies the Services of the commit that has this image. */
  applyServices(image: string, forced = this.flux): void {
    for (const service of this.services.filter(({ holdsFlux }) => !(this.flux && holdsFlux))) {
      if (service.apply(image, forced)) this.bump(service).editedAt = this.now;
    }
  }

  /** What the API server says about pods. */
  answer({ kind, about }: Query): Answer['value'] {
    if (kind === 'pods') return { problem: 'container main is in CrashLoopBackOff' };
    if (kind === 'restarts') return { pods: this.podsOf((about as { selector: Labels }).selector[REVISION_LABEL]) };
    if (kind !== 'neighbours') return undefined;
    const selected = this.neighbours.filter(({ labels }) => selects((about as { selector: Labels }).selector, labels));
    return { shared: selected.length > 0, otherPods: selected.some(({ running }) => running) };
  }

  private podsOf(revision: string): PodRestarts[] {
    const { pods = [], crashes = [] } = this.replicaSets.find((set) => set.revision === revision) ?? {};
    return pods.map((availableAt, i) => ({
      name: `web-${revision}-${i}`,
      ready: availableAt <= this.now,
      createdAt: this.release.createdAt,
      restarts: crashes[i]?.count ?? 0,
      lastCrash: crashes[i] && {
        container: 'main',
        reason: 'OOMKilled',
        exitCode: 137,
        ranSeconds: 60,
        at: crashes[i].at,
      },
    }));
  }

  /** Restarts the container of one pod of an image. */
  crash(image: string, pod = 0): void {
    const set = this.bump(this.set(image)!);
    set.crashes ??= [];
    set.crashes[pod] = { count: (set.crashes[pod]?.count ?? 0) + 1, at: this.now };
    set.pods[pod] = this.now + this.startMillis(image);
  }

  /** Replaces one pod of an image. */
  evict(image: string): void {
    this.bump(this.set(image)!).pods.shift();
  }

  /** Kubernetes' own controllers. */
  settle(): void {
    if (this.deployment.exists) this.scaleDeployment();
    else this.replicaSets = this.replicaSets.filter((set) => !set.owned);
    for (const set of this.replicaSets) {
      if (set.pods.length === set.replicas) continue;
      set.pods.sort((a, b) => a - b).splice(set.replicas);
      for (; set.pods.length < set.replicas; this.podStarts++) set.pods.push(this.now + this.startMillis(set.image));
      this.bump(set);
    }
  }

  private scaleDeployment(): void {
    const { image, replicas, paused } = this.deployment;
    const resize = (set: ReplicaSet, size: number) =>
      set.replicas !== size && Object.assign(this.bump(set), { replicas: size });
    const owned = this.replicaSets.filter((set) => set.owned);
    let wanted = owned.find((set) => set.image === image);
    if (!paused && !wanted) {
      wanted = this.bump({ revision: `k8s-${image}`, image, replicas, pods: [], owned: true, ours: false, version: 0 });
      this.replicaSets.push(wanted);
    }
    if (!paused && wanted) resize(wanted, replicas);
    const active = owned.filter((set) => set.replicas > 0);
    const lone = active.length === 0 ? (wanted ?? owned.at(-1)) : active.length === 1 && paused ? active[0] : undefined;
    const saturated = wanted?.replicas === replicas && this.available(wanted) === replicas;
    if (lone) resize(lone, replicas);
    else if (saturated) active.forEach((set) => set !== wanted && resize(set, 0));
    else if (paused) {
      // Proportional scaling takes what exceeds the surge from the largest, and of equals from the oldest.
      const excess =
        active.reduce((sum, set) => sum + set.replicas, 0) - (replicas > 0 ? replicas + Math.ceil(replicas / 4) : 0);
      const [largest] = active.sort((a, b) => b.replicas - a.replicas);
      if (largest && excess > 0) resize(largest, Math.max(0, largest.replicas - excess));
    }
  }

  /** Makes a change of the controller's, unless its precondition fails. */
  apply(change: Change): boolean {
    if (change.op === 'setFinalizer') {
      this.release.hasFinalizer = change.present;
      return true;
    }
    if (change.op === 'clearOrder') {
      this.release.order = undefined;
      return true;
    }
    if (change.op === 'create') {
      const { revision, template, replicas, attempt, handedOver } = change;
      if (this.replicaSets.some((set) => set.revision === revision)) return false;
      const set = {
        revision,
        image: imageOf(template),
        replicas,
        pods: [],
        owned: handedOver,
        ours: true,
        attempt,
        version: 0,
      };
      this.replicaSets.push(this.bump(set));
      return true;
    }
    const view =
      'service' in change
        ? change.service
        : 'route' in change
          ? change.route
          : 'object' in change
            ? change.object
            : change.replicaSet;
    const isRoute = change.op === 'weigh' || (change.op === 'disown' && change.kind !== 'Service');
    const object =
      'replicaSet' in change
        ? this.replicaSets.find((set) => set.revision === change.replicaSet.revision)
        : isRoute
          ? this.route
          : this.service(view.name);
    if (!object || `${object.version}` !== view.resourceVersion) return false;
    if (change.op === 'delete') this.replicaSets = this.replicaSets.filter((set) => set !== object);
    if ('service' in change) this.bump(object as Service).edit(change);
    else Object.assign(this.bump(object), edit(change));
    return true;
  }
}

/** What a change sets of the canary's weight, its testers' weight and its mirror. */
export function routeEdits(change: Change): { weight?: number; testers?: number; mirror?: number } {
  const fields = { '/all/web-canary/weight': 'weight', '/testers/web-canary/weight': 'testers', '/mirror': 'mirror' };
  return Object.fromEntries(
    change.op === 'weigh'
      ? change.edits.flatMap(({ path, value }) => (fields[path] ? [[fields[path], value]] : []))
      : [],
  );
}

function edit(change: Change): object {
  switch (change.op) {
    case 'weigh':
      return { ...routeEdits(change), touched: true };
    case 'disown':
      return { touched: false };
    case 'scale':
      return { replicas: change.replicas };
    case 'handOver':
      return { owned: true, replicas: change.deployment.replicas };
    default:
      return {};
  }
}
