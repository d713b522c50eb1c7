import {
  type DeploymentObject,
  deploymentView,
  type Release,
  type ReleaseObject,
  releaseView,
  type Replicas,
  type ReplicaSetObject,
  replicaSetView,
  type Workload,
} from '../../../kube/views';
import { Collection } from '../../../kube/collection';
import { DEPLOYMENTS, objectKey, RELEASES, REPLICA_SETS } from '../../../kube/resources';
import { WatchHealthMonitor } from '../../../kube/watch-health';
import { type Snapshot, snapshotOf } from '../snapshot';
import type { Session } from './session';

export type LiveRelease = Release & { readonly object: ReleaseObject };

/** The releases of a session's namespace, kept current by the controller's own watches. */
export class Live {
  /** With a name, it also follows the workloads, which `snapshot` needs. */
  public static async start(session: Session, name?: string): Promise<Live> {
    await session.releases(name === undefined ? [] : [name]);
    const live = new Live(session);
    const collections = name === undefined ? [live.releases] : [live.releases, live.deployments, live.replicaSets];
    await session.start(...collections);
    const vigil = new WatchHealthMonitor(
      collections.flatMap(({ watchers }) => [...watchers.values()]),
      () => true,
    );
    setInterval(() => vigil.look(Date.now()), 1000).unref();
    return live;
  }

  public readonly releases: Collection<ReleaseObject, LiveRelease>;
  public readonly deployments: Collection<DeploymentObject, Workload>;
  private readonly replicaSets: Collection<ReplicaSetObject, Replicas>;

  private constructor(private readonly session: Session) {
    const connection = session.connection(session.namespace ? [session.namespace] : []);
    const tags = () => [];
    const view = (object: ReleaseObject) => ({ ...releaseView(object), object });
    this.releases = new Collection(connection, { versions: [RELEASES], view, tags }, session.changed);
    this.deployments = new Collection(
      connection,
      { versions: [DEPLOYMENTS], view: deploymentView, tags },
      session.changed,
    );
    this.replicaSets = new Collection(
      connection,
      { versions: [REPLICA_SETS], view: replicaSetView, tags },
      session.changed,
    );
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
