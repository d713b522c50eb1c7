import { type Claim, precedes } from '../release/claims';
import { CONFIG_COPY_LABEL, CONTROLLER_LABEL, REJECTED_LABEL, ROUTE_LABEL } from '../release/api/names';
import type { Labels, Observed, RouteView, ServiceView } from '../release/observed';
import { handedOver } from '../release/context';
import type { ControllerSettings } from '../release/api/settings';
import type { Target } from '../release/api/spec';
import { Collection, type Connection } from './collection';
import {
  CONFIG_MAPS,
  DEPLOYMENTS,
  type KubeObject,
  PODS,
  RELEASES,
  REPLICA_SETS,
  SERVICES,
  type Resource,
} from './resources';
import { WatchHealthMonitor } from './watch-health';
import { type ConfigCopy, configCopyView } from './config-copies';
import { type RejectedPodView, rejectedPodView } from './rejected-pods';
import {
  borrowedView,
  type DeploymentObject,
  deploymentView,
  type Release,
  type ReleaseObject,
  releaseView,
  type Replicas,
  type ReplicaSetObject,
  replicaSetView,
  type ServiceObject,
  serviceView,
  type Workload,
} from './views';

// Objects that concern each other share a tag. That finds a release's objects, and an object's releases, without a
// scan.
const tag =
  (kind: string) =>
  (namespace: string, name = '') =>
    `${kind} ${namespace}/${name}`;
const ofDeployment = tag('deployment');
const ofService = tag('service');
const ofRelease = tag('release');
const ofLabel = tag('label');
const recording = tag('recording');
const holdingPodsIn = tag('holding');
const adoptableIn = tag('adoptable');
const inNamespace = tag('namespace');
const UNDERWAY = 'underway';

/**
 * An apply changes a Deployment and then its release. A release at rest waits this long for its own change, to begin on
 * both.
 */
const APPLY_MILLIS = 200;

const labelTags = (namespace: string, labels: Labels = {}) =>
  Object.entries(labels).map((label) => ofLabel(namespace, label.join('=')));
const targetOf = ({ spec, status }: Release): Target => status.attempt?.target ?? spec.target;

function targetTags(release: Release): string[] {
  const { deployment, stableService, canaryService } = targetOf(release);
  const { namespace } = release;
  return [
    ofDeployment(namespace, deployment),
    ofService(namespace, stableService),
    ofService(namespace, canaryService),
  ];
}

/** The further Services over its stable pods. */
function otherServices({ spec, status }: Release): string[] {
  return (status.stable?.services ?? []).map(({ name }) => name).filter((name) => name !== spec.target.stableService);
}

/** Whether its Deployment may ask for other pods than those that serve. */
function holdsPods({ status: { attempt, rejected, waitingSince } }: Release): boolean {
  return Boolean(attempt ?? rejected ?? waitingSince);
}

function replicaSetTags(set: Replicas): string[] {
  const { namespace, ownerName, release } = set;
  // No Deployment can adopt a canary, so in a rush no release need look at the others'.
  const owners = ownerName ? [ofDeployment(namespace, ownerName)] : handedOver(set) ? [adoptableIn(namespace)] : [];
  return release ? [...owners, ofRelease(namespace, release)] : owners;
}

function serviceTags({ namespace, name, selector, fencedBy }: ServiceView): string[] {
  // A selector reaches only pods that have all of its labels, so any one of them will do.
  return [
    ofService(namespace, name),
    ...labelTags(namespace, selector).slice(-1),
    ...(fencedBy ? [ofRelease(namespace, fencedBy)] : []),
  ];
}

const copyTags = ({ namespace, ownerName }: ConfigCopy) => [ofDeployment(namespace, ownerName)];
const podTags = ({ namespace, release }: RejectedPodView) => [ofRelease(namespace, release)];
const routeTags = ({ splits }: RouteView) => splits.flat().map(({ service }) => `service ${service}`);

/** A kind of route to watch, as the routers describe it. */
interface WatchedRoute {
  readonly kind: string;
  readonly versions: readonly Resource[];
  readWeights(route: KubeObject): Pick<RouteView, 'splits' | 'mirrors'>;
}

interface Scope extends Pick<ControllerSettings, 'controllerClass' | 'releaseConfigMaps' | 'keepRejectedPods'> {
  readonly routeKinds: readonly WatchedRoute[];
}

/** The controller's copy of the cluster. */
export class Cluster {
  public readonly releases: Collection<ReleaseObject, Release>;
  public readonly deployments: Collection<DeploymentObject, Workload>;
  public readonly replicaSets: Collection<ReplicaSetObject, Replicas>;
  public readonly services: Collection<ServiceObject, ServiceView>;
  /** By kind. */
  public readonly routes: ReadonlyMap<string, Collection<KubeObject, RouteView>>;
  public readonly configCopies?: Collection<KubeObject, ConfigCopy>;
  public readonly rejectedPods?: Collection<KubeObject, RejectedPodView>;

  /** `concerned` hears of every release that a change in the cluster may concern. */
  constructor(
    public readonly connection: Connection,
    settings: Scope,
    concerned: (release: Release) => void,
  ) {
    const notify = (...tags: string[]) => this.releases.tagged(...tags).forEach(concerned);
    this.releases = new Collection(
      connection,
      {
        versions: [RELEASES],
        labelSelector:
          settings.controllerClass === undefined
            ? `!${CONTROLLER_LABEL}`
            : `${CONTROLLER_LABEL}=${settings.controllerClass}`,
        view: releaseView,
        tags: (release) => [
          ...targetTags(release),
          ofRelease(release.namespace, release.name),
          ...otherServices(release).map((name) => recording(release.namespace, name)),
          ...(holdsPods(release) ? [holdingPodsIn(release.namespace)] : []),
          ...(release.status.attempt ? [UNDERWAY] : []),
        ],
      },
      (release) => {
        // Its routes come with it, and may be the first of their kind.
        if (release.status.observedGeneration !== release.generation) connection.discovery.hurry();
        concerned(release);
        notify(...targetTags(release));
      },
    );
    this.deployments = new Collection(
      connection,
      { versions: [DEPLOYMENTS], view: deploymentView, tags: ({ namespace }) => [inNamespace(namespace)] },
      ({ namespace, name }) =>
        this.releases
          .tagged(ofDeployment(namespace, name))
          .forEach((release) =>
            release.status.attempt ? concerned(release) : setTimeout(concerned, APPLY_MILLIS, release).unref(),
          ),
    );
    this.replicaSets = new Collection(
      connection,
      { versions: [REPLICA_SETS], view: replicaSetView, tags: replicaSetTags },
      (replicaSet) => notify(...replicaSetTags(replicaSet)),
    );
    this.services = new Collection(
      connection,
      { versions: [SERVICES], view: serviceView, tags: serviceTags },
      (service) =>
        // A Service that no release knows of may be a new one over a template that is held.
        notify(
          ...serviceTags(service),
          recording(service.namespace, service.name),
          ...(this.isKnown(service) ? [] : [holdingPodsIn(service.namespace)]),
        ),
    );
    this.routes = new Map(
      settings.routeKinds.map(({ kind, versions, readWeights }) => [
        kind,
        new Collection<KubeObject, RouteView>(
          connection,
          {
            versions,
            labelSelector: ROUTE_LABEL,
            view: (route) => ({ kind, ...readWeights(route), ...borrowedView(route.metadata) }),
            tags: routeTags,
          },
          (route) => notify(...routeTags(route)),
        ),
      ]),
    );
    const copies = { versions: [CONFIG_MAPS], labelSelector: CONFIG_COPY_LABEL, view: configCopyView, tags: copyTags };
    if (settings.releaseConfigMaps) {
      this.configCopies = new Collection(connection, copies, (copy) => notify(...copyTags(copy)));
    }
    if (settings.keepRejectedPods) {
      const pods = { versions: [PODS], labelSelector: REJECTED_LABEL, view: rejectedPodView, tags: podTags };
      this.rejectedPods = new Collection(connection, pods, (pod) => notify(...podTags(pod)));
    }
  }

  /** Resolves once everything has been read. A decision on less would take what is unread for deleted. */
  public async start(signal: AbortSignal): Promise<void> {
    const collections = [
      this.releases,
      this.deployments,
      this.replicaSets,
      this.services,
      ...this.routes.values(),
      this.configCopies,
      this.rejectedPods,
    ];
    await Promise.all(collections.map((collection) => collection?.start(signal)));
    const watchers = collections.flatMap((collection) => [...(collection?.watchers.values() ?? [])]);
    const vigil = new WatchHealthMonitor(watchers, () => this.releases.tagged(UNDERWAY).length > 0);
    const timer = setInterval(() => vigil.look(Date.now()), 1000).unref();
    signal.addEventListener('abort', () => clearInterval(timer));
  }

  public deploymentsIn(namespace: string): Workload[] {
    return this.deployments.tagged(inNamespace(namespace));
  }

  public observe(release: Release): Omit<Observed, 'answers'> {
    const { namespace, name, status } = release;
    const target = targetOf(release);
    const deployment = this.deployments.get(namespace, target.deployment);
    const serviceNames = [
      target.stableService,
      target.canaryService,
      ...(status.attempt?.fencedServices ?? []),
      ...otherServices(release),
    ];
    return {
      release,
      claimedBy: this.releases
        .tagged(...targetTags(release))
        .find((other) => other !== release && precedes(this.claimOf(other), this.claimOf(release)))?.name,
      deployment: deployment?.deleting ? undefined : deployment,
      replicaSets: this.replicaSets.tagged(
        ofDeployment(namespace, target.deployment),
        ofRelease(namespace, name),
        adoptableIn(namespace),
      ),
      services: this.services.tagged(
        ...serviceNames.map((service) => ofService(namespace, service)),
        ...labelTags(namespace, deployment?.podLabels),
        ofRelease(namespace, name),
      ),
      routes: [...this.routes.values()].flatMap((routes) => routes.tagged(ofService(namespace, target.canaryService))),
      configCopies: this.configCopies && [
        ...new Set([
          ...this.configCopies.tagged(ofDeployment(namespace, target.deployment)),
          ...Object.keys(deployment?.configCopies ?? {}).flatMap(
            (copy) => this.configCopies?.get(namespace, copy) ?? [],
          ),
        ]),
      ],
      rejectedPods: this.rejectedPods?.tagged(ofRelease(namespace, name)).filter(({ deleting }) => !deleting),
      reconnectingUntil: this.connection.client.outage.reconnectingUntil,
      watchedNamespaces: this.connection.namespaces,
      watchedRouteKinds: [...this.routes.keys()],
    };
  }

  private claimOf(release: Release): Claim {
    const { deployment, stableService, canaryService } = targetOf(release);
    const services = [stableService, canaryService].flatMap((name) => this.services.get(release.namespace, name) ?? []);
    return { ...release, deployment: this.deployments.get(release.namespace, deployment), services };
  }

  private isKnown({ namespace, name, fencedBy }: ServiceView): boolean {
    return fencedBy !== undefined || this.releases.tagged(ofService(namespace, name)).length > 0;
  }
}
