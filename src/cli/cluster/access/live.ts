// The releases of a session's namespace, or of a group's namespaces, kept current by watches.
import {
  type DeploymentObject,
  deploymentView,
  type Release,
  type ReleaseObject,
  releaseView,
  type CachedReplicaSet,
  type ReplicaSetObject,
  replicaSetView,
  type CachedDeployment,
} from '../../../kube/views';
import { Collection } from '../../../kube/collection';
import { DEPLOYMENTS, objectKey, RELEASES, REPLICA_SETS } from '../../../kube/resources';
import { WatchHealthMonitor } from '../../../kube/health';
import { findGroup, type Group, type Member, updated } from '../group/members';
import { type Snapshot, snapshotOf } from '../snapshot';
import type { Session } from './session';

export type LiveRelease = Release & { readonly object: ReleaseObject };

export class Live {
  /** With a name, it also follows the workloads, which `snapshot` needs. */
  public static async start(session: Session, name?: string): Promise<Live> {
    await session.releases(name === undefined ? [] : [name]);
    return new Live(session, session.namespace ? [session.namespace] : []).watch(name !== undefined);
  }

  /** Follows the namespaces of a group's members, with their workloads. */
  public static async startGroup(session: Session, name: string): Promise<{ live: Live; group: Group }> {
    const found = await findGroup(session, name);
    const namespaces = new Set([session.namespace, ...found.members.map(({ namespace }) => namespace)]);
    const live = await new Live(session, [...namespaces]).watch(true);
    // A member in another namespace may have a later commit, which may reach further namespaces.
    const group = live.group(found);
    const further = group.members.map(({ namespace }) => namespace).filter((namespace) => !namespaces.has(namespace));
    if (further.length === 0) return { live, group };
    return { live: await new Live(session, [...new Set([...namespaces, ...further])]).watch(true), group };
  }

  public readonly releases: Collection<ReleaseObject, LiveRelease>;
  public readonly deployments: Collection<DeploymentObject, CachedDeployment>;
  private readonly replicaSets: Collection<ReplicaSetObject, CachedReplicaSet>;

  private constructor(
    private readonly session: Session,
    namespaces: readonly string[],
  ) {
    const connection = session.connection(namespaces);
    const onChange = session.changed;
    const view = (object: ReleaseObject) => ({ ...releaseView(object), object });
    this.releases = new Collection(connection, { versions: [RELEASES], view, onChange });
    this.deployments = new Collection(connection, { versions: [DEPLOYMENTS], view: deploymentView, onChange });
    this.replicaSets = new Collection(connection, { versions: [REPLICA_SETS], view: replicaSetView, onChange });
  }

  public all(): LiveRelease[] {
    return this.releases.all().sort((a, b) => (objectKey(a) < objectKey(b) ? -1 : 1));
  }

  /** Nothing once the release has been deleted. */
  public snapshot(name: string, namespace = this.session.namespace): Snapshot | undefined {
    const release = this.releases.get(namespace, name);
    const replicaSets = this.replicaSets.all().filter((set) => set.namespace === namespace);
    return release && snapshotOf(release, this.deployments.get(namespace, release.spec.target.deployment), replicaSets);
  }

  public group(known: Group): Group {
    const releases = this.all().map(({ object }) => object);
    return updated(known, releases);
  }

  public members({ members }: Group): Member[] {
    return members.map(({ namespace, name }) => ({ namespace, name, snapshot: this.snapshot(name, namespace) }));
  }

  private async watch(withWorkloads: boolean): Promise<this> {
    const collections = withWorkloads ? [this.releases, this.deployments, this.replicaSets] : [this.releases];
    await this.session.start(...collections);
    const watchers = collections.map((collection) => collection.watchers).flat();
    new WatchHealthMonitor(watchers, () => true).start();
    return this;
  }
}
