import { isUnschedulable, type Scenario, type V1Pod, waitFor } from '../../cluster';
import { PATIENCE } from './deployer';

/** A pod that has been told to stop does not count, as with Kubernetes' own `maxSurge`. */
const isLive = ({ metadata }: V1Pod) => !metadata?.deletionTimestamp;
const isReady = ({ status }: V1Pod) => status?.conditions?.some((it) => it.type === 'Ready' && it.status === 'True');
const versionOf = ({ spec }: V1Pod) => spec?.containers[0].image?.split(':')[1];

/** Counts a namespace's pods after every change to one of them, so that no peak is too short to be seen. */
export class Census {
  fewestReady = Infinity;
  sawUnschedulable = false;
  private readonly counts: { at: number; live: number }[] = [];
  private pods: V1Pod[] = [];

  /** Starts to count once this many pods are ready. */
  static async from(t: Scenario, replicas: number): Promise<Census> {
    await waitFor(`${replicas} ready pods`, async () => (await t.pods()).filter(isReady).length === replicas, PATIENCE);
    const census = new Census();
    t.follow<V1Pod>('Pod', (pods) => census.count(pods));
    await waitFor('the first count', () => census.mostLive);
    return census;
  }

  live(version: string): number {
    return this.pods.filter((pod) => versionOf(pod) === version).length;
  }

  ready(version: string): number {
    return this.pods.filter((pod) => versionOf(pod) === version && isReady(pod)).length;
  }

  get mostLive(): number {
    return Math.max(0, ...this.counts.map(({ live }) => live));
  }

  /** For how long on end more pods than this were live, at the most. */
  longestMillisAbove(pods: number): number {
    const crossings = this.counts.filter(({ live }, i, all) => live > pods !== (all[i - 1]?.live ?? 0) > pods);
    return Math.max(
      0,
      ...crossings.map(({ at, live }, i, all) => (live > pods ? (all[i + 1]?.at ?? Date.now()) - at : 0)),
    );
  }

  private count(all: V1Pod[]): void {
    this.pods = all.filter(isLive);
    this.counts.push({ at: Date.now(), live: this.pods.length });
    this.fewestReady = Math.min(this.fewestReady, this.pods.filter(isReady).length);
    this.sawUnschedulable ||= this.pods.some(isUnschedulable);
  }
}
