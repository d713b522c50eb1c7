// An in-memory copy of all that releases read. It finds a release's objects, and an object's releases, by index.
import { serviceNames } from '../release/api/spec';
import {
  CONFIG_COPY_LABEL,
  INBOUND_LABEL,
  CONTROLLER_LABEL,
  JOB_LABEL,
  JOB_TEMPLATE_LABEL,
  REJECTED_LABEL,
  ROUTE_LABEL,
} from '../release/api/names';
import type { ControllerSettings } from '../release/api/settings';
import { type Claim, precedes } from '../release/claims';
import { relatedKeys } from '../release/group/members';
import type { JobTemplateView, JobView } from '../release/jobs/views';
import type { Labels, MemberView, Observed, RouteView, ServiceView } from '../release/observed';
import { Collection } from './collection';
import { WatchHealthMonitor } from './health';
import * as keys from './index-keys';
import { type CronJobObject, type JobObject, jobTemplateView, jobView } from './jobs';
import {
  CONFIG_MAPS,
  CRON_JOBS,
  DEPLOYMENTS,
  JOBS,
  type KubeObject,
  objectKey,
  PODS,
  RELEASES,
  REPLICA_SETS,
  SERVICES,
} from './resources';
import {
  type CachedConfigCopy,
  type CachedDeployment,
  type CachedReplicaSet,
  configCopyView,
  type DeploymentObject,
  deploymentView,
  type RejectedPodView,
  rejectedPodView,
  type Release,
  type ReleaseObject,
  releaseView,
  type ReplicaSetObject,
  replicaSetView,
  otherServices,
  targetOf,
  routeView,
  type ServiceObject,
  serviceView,
  type WatchedRouteKind,
} from './views';
import type { Connection } from './watcher';

/**
 * An apply changes a Deployment and then its release. A release at rest waits this long after the first change, so that
 * it starts with both.
 */
const APPLY_MILLIS = 200;

export interface ClusterOptions
  extends Pick<ControllerSettings, 'controllerClass' | 'releaseConfigMaps' | 'keepRejectedPods' | 'runJobs'> {
  readonly routeKinds: readonly WatchedRouteKind[];
  /** Called for every release that a change in the cluster may concern. */
  readonly onChange: (release: Release) => void;
}

export class Cluster {
  public readonly releases: Collection<ReleaseObject, Release>;
  public readonly deployments: Collection<DeploymentObject, CachedDeployment>;
  public readonly replicaSets: Collection<ReplicaSetObject, CachedReplicaSet>;
  public readonly services: Collection<ServiceObject, ServiceView>;
  /** By kind. */
  public readonly routes = new Map<string, Collection<KubeObject, RouteView>>();
  public readonly configCopies?: Collection<KubeObject, CachedConfigCopy>;
  public readonly rejectedPods?: Collection<KubeObject, RejectedPodView>;
  public readonly jobs?: Collection<JobObject, JobView>;
  public readonly jobTemplates?: Collection<CronJobObject, JobTemplateView>;
  /** Each combination of label names by which a Service has selected. A cluster has few. */
  private readonly selectorNames = new Map<string, readonly string[]>();

  constructor(
    public readonly connection: Connection,
    private readonly options: ClusterOptions,
  ) {
    const { controllerClass } = options;
    this.releases = new Collection(connection, {
      versions: [RELEASES],
      labelSelector: controllerClass === undefined ? `!${CONTROLLER_LABEL}` : `${CONTROLLER_LABEL}=${controllerClass}`,
      view: releaseView,
      indexKeys: keys.ofRelease,
      onChange: (release) => this.onReleaseChange(release),
    });
    this.deployments = new Collection(connection, {
      versions: [DEPLOYMENTS],
      view: deploymentView,
      onChange: (deployment) => this.onDeploymentChange(deployment),
    });
    this.services = new Collection(connection, {
      versions: [SERVICES],
      labelSelector: `!${INBOUND_LABEL}`,
      view: serviceView,
      indexKeys: keys.ofService,
      onChange: (service) => this.onServiceChange(service),
    });
    const linkedBy = <V>(indexKeys: (view: V) => string[]) => ({
      indexKeys,
      onChange: (view: V) => this.notify(indexKeys(view)),
    });
    this.replicaSets = new Collection(connection, {
      versions: [REPLICA_SETS],
      view: replicaSetView,
      ...linkedBy(keys.ofReplicaSet),
    });
    for (const routeKind of options.routeKinds) {
      const view = (route: KubeObject) => routeView(route, routeKind);
      const routes = { versions: routeKind.versions, labelSelector: ROUTE_LABEL, view };
      this.routes.set(routeKind.kind, new Collection(connection, { ...routes, ...linkedBy(keys.ofRoute) }));
    }
    if (options.releaseConfigMaps) {
      const copies = { versions: [CONFIG_MAPS], labelSelector: CONFIG_COPY_LABEL, view: configCopyView };
      this.configCopies = new Collection(connection, { ...copies, ...linkedBy(keys.ofConfigCopy) });
    }
    if (options.keepRejectedPods) {
      const pods = { versions: [PODS], labelSelector: REJECTED_LABEL, view: rejectedPodView };
      this.rejectedPods = new Collection(connection, { ...pods, ...linkedBy(keys.ofRejectedPod) });
    }
    if (options.runJobs) {
      const jobs = { versions: [JOBS], labelSelector: JOB_LABEL, view: jobView };
      this.jobs = new Collection(connection, { ...jobs, ...linkedBy(keys.ofJob) });
      const templates = { versions: [CRON_JOBS], labelSelector: `${JOB_TEMPLATE_LABEL}=true`, view: jobTemplateView };
      this.jobTemplates = new Collection(connection, { ...templates, ...linkedBy(keys.ofJobTemplate) });
    }
  }

  /** Resolves once everything has been read. A decision on less would take what is unread for deleted. */
  public async start(signal: AbortSignal): Promise<void> {
    const always = [this.releases, this.deployments, this.replicaSets, this.services, ...this.routes.values()];
    const optional = [this.configCopies, this.rejectedPods, this.jobs, this.jobTemplates];
    const collections = [...always, ...optional].filter((each) => each !== undefined);
    await Promise.all(collections.map((collection) => collection.start(signal)));
    const watchers = collections.map((collection) => collection.watchers).flat();
    new WatchHealthMonitor(watchers, () => this.releases.byIndex(keys.UNDERWAY).length > 0).start(signal);
  }

  /** The part of the cluster that a release's decision reads. */
  public observe(release: Release): Omit<Observed, 'answers'> {
    const { namespace, name } = release;
    const target = targetOf(release);
    const deployment = this.deployments.get(namespace, target.deployment);
    const ofDeployment = keys.deployment(namespace, target.deployment);
    const ofRelease = keys.release(namespace, name);
    return {
      release,
      claimedBy: this.betterClaimant(release)?.name,
      deployment: deployment?.deleting ? undefined : deployment,
      replicaSets: this.replicaSets.byIndex(ofDeployment, ofRelease, keys.adoptable(namespace)),
      services: this.servicesOf(release, [deployment?.podLabels ?? {}, release.status.stable?.podLabels ?? {}]),
      routes: this.routesOf(release),
      configCopies: this.configCopiesOf(release, deployment),
      rejectedPods: this.rejectedPods?.byIndex(ofRelease).filter(({ deleting }) => !deleting),
      jobs: this.jobs?.byIndex(ofRelease).filter((job) => job.release?.uid === release.uid),
      jobTemplates: this.jobTemplates?.byIndex(...keys.ofCronJobs(release)),
      group: relatedKeys(release).flatMap((key) => this.memberView(key) ?? []),
      meshStaleUntil: this.connection.client.outage.meshStaleUntil,
      watchedNamespaces: this.connection.namespaces,
      watchedRouteKinds: [...this.routes.keys()],
    };
  }

  /** The routes that name the release's canary Service. */
  public routesOf(release: Release): RouteView[] {
    const { canaryService } = targetOf(release);
    if (!canaryService) return [];
    const ofCanary = keys.service(release.namespace, canaryService);
    return [...this.routes.values()].flatMap((routes) => routes.byIndex(ofCanary));
  }

  private memberView(key: string): MemberView | undefined {
    const [namespace, name] = key.split('/');
    const release = this.releases.get(namespace, name);
    if (!release) return undefined;
    const target = targetOf(release).deployment;
    const deployment = this.deployments.get(namespace, target);
    const sets = this.replicaSets.byIndex(keys.deployment(namespace, target));
    const stable = sets.find(({ revision }) => revision === release.status.stable?.revision);
    return { ...release, deployment: deployment?.deleting ? undefined : deployment, stable };
  }

  /** The Services that the release names or has fenced, and those that select pods with one of these label sets. */
  private servicesOf(release: Release, labelSets: readonly Labels[]): ServiceView[] {
    const { namespace, name, status } = release;
    const named = [
      ...serviceNames(targetOf(release)),
      ...(status.attempt?.fencedServices ?? []),
      ...otherServices(release),
    ];
    const selecting = labelSets.flatMap((labels) =>
      [...this.selectorNames.values()]
        .filter((names) => names.every((label) => label in labels))
        .map((names) => keys.selector(namespace, names, labels)),
    );
    return this.services.byIndex(
      ...named.map((service) => keys.service(namespace, service)),
      ...selecting,
      keys.release(namespace, name),
    );
  }

  private configCopiesOf(release: Release, deployment?: CachedDeployment): CachedConfigCopy[] | undefined {
    const copies = this.configCopies;
    if (!copies) return undefined;
    const owned = copies.byIndex(keys.deployment(release.namespace, targetOf(release).deployment));
    const wanted = Object.keys(deployment?.configCopies ?? {}).flatMap(
      (name) => copies.get(release.namespace, name) ?? [],
    );
    return [...new Set([...owned, ...wanted])];
  }

  /** Another release that names the same objects, and has the better claim to them. */
  private betterClaimant(release: Release): Release | undefined {
    const rivals = this.releases.byIndex(...keys.ofTarget(release)).filter((other) => other !== release);
    return rivals.find((rival) => precedes(this.claimOf(rival), this.claimOf(release)));
  }

  private claimOf(release: Release): Claim {
    const target = targetOf(release);
    const services = serviceNames(target).flatMap((name) => this.services.get(release.namespace, name) ?? []);
    return { ...release, deployment: this.deployments.get(release.namespace, target.deployment), services };
  }

  private onReleaseChange(release: Release): void {
    // A new spec comes with its routes, which may be the first of their kind.
    if (release.status.observedGeneration !== release.generation) this.connection.discovery.checkSoon();
    this.options.onChange(release);
    this.notify([...keys.ofTarget(release), keys.member(objectKey(release))]);
  }

  private onDeploymentChange({ namespace, name }: CachedDeployment): void {
    for (const release of this.releases.byIndex(keys.deployment(namespace, name))) {
      if (release.status.attempt) this.options.onChange(release);
      else setTimeout(this.options.onChange, APPLY_MILLIS, release).unref();
      this.notify([keys.member(objectKey(release))]);
    }
  }

  private onServiceChange(service: ServiceView): void {
    const { namespace, name, selector, fencedBy } = service;
    const names = Object.keys(selector).sort();
    if (names.length > 0) this.selectorNames.set(names.join(), names);
    this.notify([...keys.ofService(service), keys.otherService(namespace, name)]);
    // A Service that no release knows of may select the pods of a template that some release is holding back.
    const isKnown = fencedBy !== undefined || this.releases.byIndex(keys.service(namespace, name)).length > 0;
    if (!isKnown) this.notify([keys.holdingBack(namespace)]);
  }

  private notify(indexKeys: string[]): void {
    for (const release of this.releases.byIndex(...indexKeys)) this.options.onChange(release);
  }
}
