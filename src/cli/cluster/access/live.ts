// The releases of a session's namespace, kept current by watches.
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
import { type Snapshot, snapshotOf } from '../snapshot';
import type { Session } from './session';

export type LiveRelease = Release & { readonly object: ReleaseObject };

export class Live {
  /** With a name, it also follows the workloads, which `snapshot` needs. */
  public static async start(session: Session, name?: string): Promise<Live> {
    await session.releases(name === undefined ? [] : [name]);
    const live = new Live(session);
    const collections = name === undefined ? [live.releases] : [live.releases, live.deployments, live.replicaSets];
    await session.start(...collections);
    const watchers = collections.map((collection) => collection.watchers).flat();
    new WatchHealthMonitor(watchers, () => true).start();
    return live;
  }

  public readonly releases: Collection<ReleaseObject, LiveRelease>;
  public readonly deployments: Collection<DeploymentObject, CachedDeployment>;
  private readonly replicaSets: Collection<ReplicaSetObject, CachedReplicaSet>;

  private constructor(private readonly session: Session) {
    const connection = session.connection(session.namespace ? [session.namespace] : []);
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
  public snapshot(name: string): Snapshot | undefined {
    const { namespace } = this.session;
    const release = this.releases.get(namespace, name);
    return (
      release &&
      snapshotOf(release, this.deployments.get(namespace, release.spec.target.deployment), this.replicaSets.all())
    );
  }
}
