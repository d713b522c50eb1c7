// Manifests for several clusters, side by side. A manifest that names no cluster is applied to every one.
import { Finding, quote } from '../core/findings';
import { Manifest } from '../core/manifests';
import { GROUP } from '../release/api/names';

/** A synth writes it on each object of a chart that has a cluster, since the files alone do not show the cluster. */
export const CLUSTER_ANNOTATION = `${GROUP}/cluster`;

export interface InCluster {
  /** Unset for what is applied to every cluster. */
  readonly cluster?: string;
}

export function annotatedCluster({ metadata }: Partial<Manifest>): string | undefined {
  const cluster: unknown = metadata?.annotations?.[CLUSTER_ANNOTATION];
  // A name such as 1 is easily written without quotes.
  return (typeof cluster === 'string' || typeof cluster === 'number' ? String(cluster) : '') || undefined;
}

export function clusterNames(items: readonly InCluster[]): string[] {
  return [...new Set(items.map(({ cluster }) => cluster))].filter((name) => name !== undefined);
}

/** What each cluster gets, in the order given. Where no cluster is named there is one, without a name. */
export function byCluster<T extends InCluster>(
  items: readonly T[],
  names: readonly string[] = clusterNames(items),
): ReadonlyMap<string | undefined, readonly T[]> {
  if (names.length === 0) return new Map([[undefined, items]]);
  const clusters = new Map(names.map((name) => [name, [] as T[]]));
  for (const item of items) {
    for (const name of item.cluster === undefined ? names : [item.cluster]) clusters.get(name)?.push(item);
  }
  return clusters;
}

export function appliedTo<T extends InCluster>(name: string | undefined, items: readonly T[]): T[] {
  return items.filter(({ cluster }) => cluster === undefined || cluster === name);
}

/** Each finding once. One that does not hold in every cluster says where it does. */
export function mergeFindings(found: ReadonlyMap<string | undefined, readonly Finding[]>): Finding[] {
  if (found.size === 1) return [...found.values()].flat();
  const merged = new Map<string, { finding: Finding; clusters: Set<string | undefined> }>();
  for (const [cluster, findings] of found) {
    for (const finding of findings) {
      const { id, place, object, field, message, acknowledged } = finding;
      const key = JSON.stringify([id, place, object, field, message, acknowledged]);
      merged.set(key, { finding, clusters: (merged.get(key)?.clusters ?? new Set()).add(cluster) });
    }
  }
  return [...merged.values()].map(({ finding, clusters }) => {
    if (clusters.size === found.size) return finding;
    const where = `${clusters.size === 1 ? 'cluster' : 'clusters'} ${[...clusters].map(quote).join(', ')}`;
    return { ...finding, message: `in ${where}, ${finding.message}` };
  });
}
