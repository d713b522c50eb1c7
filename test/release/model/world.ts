// A model of Kubernetes and a mesh, small enough to run thousands of histories. It stands in for the Deployment and
// ReplicaSet controllers, the API server's preconditions, and proxies that learn of changes late.
import type { PodRestarts } from '../../../src/analysis/queries';
import { REVISION_LABEL } from '../../../src/release/api/names';
import type { Change } from '../../../src/release/change';
import type { Answer, Query } from '../../../src/release/effects';
import type { DeploymentView, Labels, PodTemplate } from '../../../src/release/observed';
import { sameJson } from '../../../src/release/same-json';
import { selects } from '../../../src/release/selectors';
import { revisionOf as nameOf, templateText } from '../../../src/release/template';
import { addPods, removePods, sum, syncDeployment } from './controllers';
import { editLanes, type Lanes, lanesAtRest } from './lanes';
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
  /** When each pod that has a node becomes available. */
  pods: number[];
  /** How many more pods wait for a node. */
  pending?: number;
  /** Whether the quota keeps it from creating pods. */
  refused?: boolean;
  /** Its annotations `desired-replicas` and `max-replicas`. */
  sizedFor?: { replicas?: number; maxReplicas: number };
  /** How often each has crashed, and when last. */
  crashes?: { count: number; at: number }[];
  owned: boolean;
  ours: boolean;
  attempt?: string;
  version: number;
}

export interface Setup {
  /** A worker has no Services and no route. */
  workload?: 'routed' | 'unrouted' | 'worker';
  /** Under the strategy `Recreate`, a paused Deployment leaves two active ReplicaSets as they are. */
  maxSurge?: number | `${number}%` | 'Recreate';
  /** How many pods the namespace may hold. */
  quota?: number;
  /** How many pods the nodes can hold. */
  nodes?: number;
  /** How long a removed pod keeps its room. */
  drainMillis?: number;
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
  deployment = {
    image: 'v1',
    replicas: 4,
    paused: true,
    exists: true,
    maxSurge: '25%' as Setup['maxSurge'],
    group: undefined as string | undefined,
  };
  room = { quota: Infinity, nodes: Infinity };
  drainMillis = 0;
  /** When each pod that is being removed will be gone. */
  terminating: number[] = [];
  /** When the last pod that was removed from each ReplicaSet has ended. */
  private readonly drainedAt = new Map<ReplicaSet, number>();
  /** The most pods that have been live at once. */
  peakPods = 0;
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
  lanes: Lanes = {};
  podStarts = 0;
  /** How long a pod of an image takes to become available. */
  startMillis = (image: string): number => (image.includes('unready') ? Infinity : 2000);

  constructor({
    workload = 'routed',
    maxSurge = '25%',
    quota = Infinity,
    nodes = Infinity,
    drainMillis = 0,
  }: Setup = {}) {
    this.deployment.maxSurge = maxSurge;
    this.room = { quota, nodes };
    this.drainMillis = drainMillis;
    this.route.exists = workload === 'routed';
    if (workload === 'worker') this.services = [];
  }

  /** A Deployment that was rolled out before it had a release. */
  static running(replicas = 4, setup?: Setup): World {
    const world = new World(setup);
    world.deployment.replicas = replicas;
    const sizedFor = { replicas, maxReplicas: world.maxReplicas };
    const set = world.add({ revision: 'k8s-v1', image: 'v1', replicas, sizedFor, owned: true, ours: false });
    set.pods = Array<number>(replicas).fill(0);
    return world;
  }

  /** The replicas plus the surge. */
  get maxReplicas(): number {
    const { replicas, maxSurge = 0 } = this.deployment;
    if (maxSurge === 'Recreate') return replicas;
    return replicas + (typeof maxSurge === 'number' ? maxSurge : Math.ceil((replicas * parseInt(maxSurge)) / 100));
  }

  /** The pods that are not being removed, with or without a node. */
  get livePods(): number {
    return sum(this.replicaSets, (set) => set.pods.length + (set.pending ?? 0));
  }

  add(fields: Omit<ReplicaSet, 'pods' | 'version'>): ReplicaSet {
    const set = this.bump({ pods: [], pending: 0, refused: false, version: 0, ...fields });
    this.replicaSets.push(set);
    return set;
  }

  terminate(set: ReplicaSet, pods: number): void {
    if (pods > 0) this.drainedAt.set(set, this.now + this.drainMillis);
    if (this.drainMillis > 0) this.terminating.push(...Array<number>(pods).fill(this.now + this.drainMillis));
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

  /** The ReplicaSets, deleted ones too, of which a pod runs or is shutting down. */
  runningSets(): ReplicaSet[] {
    const draining = [...this.drainedAt].filter(([, at]) => at > this.now).map(([set]) => set);
    return [...new Set([...this.replicaSets.filter((set) => set.pods.length > 0), ...draining])];
  }

  /** A `kubectl apply` of the unchanged manifests. A forced server-side one removes the fences too. */
  reapply(forced: boolean): void {
    this.reapplyRoute();
    this.applyServices(this.deployment.image, forced);
  }

  reapplyRoute(): void {
    const lanes = lanesAtRest(Object.keys(this.lanes));
    if (this.route.weight + this.route.testers + this.route.mirror > 0 || !sameJson(lanes, this.lanes)) {
      this.lanes = lanes;
      Object.assign(this.bump(this.route), { weight: 0, testers: 0, mirror: 0, editedAt: this.now });
    }
  }

  /** Applies the Services of the commit that has this image. */
  applyServices(image: string, forced = this.flux): void {
    for (const service of this.services.filter(({ holdsFlux }) => !(this.flux && holdsFlux))) {
      if (service.apply(image, forced)) this.bump(service).editedAt = this.now;
    }
  }

  /** What the API server says about pods. */
  answer({ kind, about }: Query): Answer['value'] {
    if (kind === 'pods' || kind === 'unscheduled') {
      return this.problemOf((about as { selector: Labels }).selector[REVISION_LABEL]);
    }
    if (kind === 'restarts') return { pods: this.podsOf((about as { selector: Labels }).selector[REVISION_LABEL]) };
    if (kind === 'running') {
      const { selector } = about as { selector: Labels };
      return { pods: this.runningSets().filter(({ revision }) => revision === selector[REVISION_LABEL]).length };
    }
    if (kind !== 'neighbours') return undefined;
    const selected = this.neighbours.filter(({ labels }) => selects((about as { selector: Labels }).selector, labels));
    return { shared: selected.length > 0, otherPods: selected.some(({ running }) => running) };
  }

  private problemOf(revision: string) {
    const set = this.replicaSets.find((each) => each.revision === revision);
    const why = set?.pending ? 'a pod cannot be scheduled: 0/4 nodes are available' : undefined;
    return { problem: why ?? 'container main is in CrashLoopBackOff', pods: set?.pending ?? 0, why };
  }

  private podsOf(revision: string): PodRestarts[] {
    const { pods = [], pending = 0, crashes = [] } = this.replicaSets.find((set) => set.revision === revision) ?? {};
    return [...pods, ...Array<number>(pending).fill(Infinity)].map((availableAt, i) => ({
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

  /** Runs Kubernetes' own controllers. The Deployment's goes first, and the oldest ReplicaSet gets room first. */
  settle(): void {
    if (this.terminating.length > 0) this.terminating = this.terminating.filter((at) => at > this.now);
    if (this.deployment.exists) while (syncDeployment(this));
    else this.replicaSets = this.replicaSets.filter((set) => !set.owned);
    for (const set of this.replicaSets) removePods(this, set);
    for (const set of this.replicaSets) addPods(this, set);
    this.peakPods = Math.max(this.peakPods, this.livePods);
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
      const sizedFor = handedOver ? sizesOf(change.deployment) : undefined;
      this.add({ revision, image: imageOf(template), replicas, sizedFor, owned: handedOver, ours: true, attempt });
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
    if (change.op === 'delete') {
      this.replicaSets = this.replicaSets.filter((set) => set !== object);
      this.terminate(object as ReplicaSet, (object as ReplicaSet).pods.length);
    }
    this.lanes = editLanes(this.lanes, change);
    if ('service' in change) this.bump(object as Service).edit(change);
    else Object.assign(this.bump(object), edit(change, object as ReplicaSet));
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

const sizesOf = ({ replicas, maxReplicas }: DeploymentView) => ({ replicas, maxReplicas });

function edit(change: Change, set: ReplicaSet): object {
  switch (change.op) {
    case 'weigh':
      return { ...routeEdits(change), touched: true };
    case 'disown':
      return { touched: false };
    case 'scale':
      return { replicas: change.replicas };
    case 'handOver':
      return { owned: true, replicas: change.replicas, sizedFor: sizesOf(change.deployment) };
    case 'markIncomplete':
      return { sizedFor: { maxReplicas: set.sizedFor?.maxReplicas } };
    case 'takeBack':
      return { owned: false, replicas: change.replicas };
    default:
      return {};
  }
}
