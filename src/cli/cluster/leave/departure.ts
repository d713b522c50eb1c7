// Takes one release away from its controller, winds it down, and gives its Deployment back to Kubernetes.
import { apply, disownPatch, storeStatus } from '../../../kube/apply';
import type { Cluster } from '../../../kube/cluster';
import { borrowedView, type Release } from '../../../kube/views';
import { hasCode, orNothing, type PatchOperation } from '../../../kube/client';
import { countRunning } from '../../../kube/pods';
import { DEPLOYMENTS, type KubeObject, pathOf } from '../../../kube/resources';
import { CONTROLLER_LABEL, POLICY_LABEL } from '../../../release/api/names';
import type { Answer, Query } from '../../../release/effects';
import type { Observed } from '../../../release/observed';
import type { ReleaseContext } from '../../../release/context';
import { contextFor } from '../snapshot';
import { LEAVING_CLASS, revisionToRestore, windDown } from './plan';

/** All progress is kept in the release's status, so a command that was interrupted can be run again. */
export class Departure {
  /** Whether the release has the label that keeps every controller away from it. */
  private taken = false;
  /** Whether a write has failed, so that the release must be read again. */
  private stale = false;
  private readonly answers = new Map<string, Answer>();

  /** @param claimedBy The release that acts on these objects, if it is another. */
  constructor(
    private readonly cluster: Cluster,
    public release: Release,
    private readonly claimedBy?: string,
  ) {}

  public context(): ReleaseContext {
    return contextFor(this.release, this.observe(), Date.now());
  }

  /** Does what can be done now. True once the release is gone. */
  public async advance(): Promise<true | undefined> {
    try {
      if (this.stale) await this.reload();
      return await this.step();
    } catch (error) {
      if (!hasCode(error, 404, 409, 429)) throw error;
      this.stale = true;
      return undefined;
    }
  }

  private async reload(): Promise<void> {
    const { namespace, name } = this.release;
    const fresh = await this.cluster.releases.refresh(namespace, name).catch(orNothing(404));
    if (!fresh) throw new Error('someone else has deleted it');
    this.release = fresh;
    this.stale = false;
    this.taken = false;
  }

  private async step(): Promise<true | undefined> {
    const { cluster } = this;
    const { releases } = cluster;
    if (!this.taken) {
      this.release = await releases.merge(this.release, {
        metadata: { labels: { [CONTROLLER_LABEL]: LEAVING_CLASS } },
      });
      this.taken = true;
    }

    const { status, changes, queries } = windDown(this.release, this.observe(), Date.now());
    this.release = await storeStatus(cluster, this.release, status);
    for (const change of changes) await apply(cluster, this.release, change);
    await this.countPods(queries);
    if (status.attempt || changes.length > 0) return undefined;

    await this.giveBack(this.context());
    if (this.release.hasFinalizer) {
      this.release = (await apply(cluster, this.release, { op: 'setFinalizer', present: false })) as Release;
    }
    if (!this.release.deleting) await releases.delete(this.release);
    return true;
  }

  /**
   * Restores and resumes in one write, since the admission policy would pause a labelled Deployment whose template
   * changes.
   */
  private async giveBack(context: ReleaseContext): Promise<void> {
    const { deployment } = context;
    if (!deployment) return;
    const restored = revisionToRestore(context);
    const operations: PatchOperation[] = [];
    if (restored) operations.push({ op: 'replace', path: '/spec/template', value: restored.template });
    if (deployment.underPolicy) {
      operations.push({ op: 'remove', path: `/metadata/labels/${POLICY_LABEL.replace('/', '~1')}` });
    }
    if (deployment.paused) operations.push({ op: 'remove', path: '/spec/paused' });
    if (operations.length > 0) await this.cluster.deployments.patch(deployment, operations);
    await disownDeployment(this.cluster, deployment.namespace, deployment.name);
  }

  /** The members of a group with lanes wait until each other's pods have ended. No other query needs an answer. */
  private async countPods(queries: readonly Query[]): Promise<void> {
    const at = Date.now();
    const due = queries.filter((query): query is Query<'running'> => query.kind === 'running' && query.dueAt <= at);
    for (const { key, about } of due) {
      const value = await countRunning(this.cluster.connection.client, about.namespace, about.selector);
      this.answers.set(key, { at, value });
    }
  }

  private observe(): Observed {
    return { ...this.cluster.observe(this.release), claimedBy: this.claimedBy, answers: this.answers };
  }
}

/** Gives up the fields just written. Otherwise the next server-side apply of another image would meet a conflict. */
async function disownDeployment(cluster: Cluster, namespace: string, name: string): Promise<void> {
  const { metadata } = await cluster.connection.client.call<KubeObject>(pathOf(DEPLOYMENTS, namespace, name));
  const view = borrowedView(metadata);
  if (view.ownership) await cluster.deployments.patch(view, disownPatch(view));
}
