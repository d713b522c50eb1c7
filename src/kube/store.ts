// The in-memory copy of the objects of one watch, with an index.
import type { ObjectView } from '../release/observed';
import { sameJson } from '../release/same-json';
import { objectKey } from './resources';

/**
 * The replies to the process's own writes go in at once, so that it never decides on a state older than what it has
 * done. Events and replies can therefore arrive in any order. Resource versions of one resource are ordered, and the
 * newer one always wins.
 */
export class Store<V extends ObjectView> {
  private readonly views = new Map<string, V>();
  /** Nearly every index key has one view, for which an array takes a quarter of the memory of a set. */
  private readonly index = new Map<string, readonly V[]>();
  /** The last version of each object that this process has deleted, until the watch has caught up. */
  private readonly tombstones = new Map<string, bigint>();
  /** The resource version that the watch has reached. */
  private watchedVersion = 0n;

  /**
   * @param indexKeys The keys under which `byIndex` finds a view.
   * @param onChange Called with an object as it was and again as it is, so that its old and new readers both learn of
   * it.
   */
  constructor(
    private readonly indexKeys: (view: V) => string[],
    private readonly onChange: (view: V) => void,
  ) {}

  public get(key: string): V | undefined {
    return this.views.get(key);
  }

  public byIndex(indexKey: string): readonly V[] {
    return this.index.get(indexKey) ?? [];
  }

  public all(): V[] {
    return [...this.views.values()];
  }

  /** Takes a complete list. Objects that were written after the list was made are kept. */
  public recordList(views: readonly V[], resourceVersion: string): void {
    const listVersion = BigInt(resourceVersion);
    const listed = new Set(views.map(objectKey));
    const rewound = this.isRewound(resourceVersion);
    for (const [key, view] of this.views) {
      if (rewound || (!listed.has(key) && versionOf(view) <= listVersion)) this.set(key, undefined);
    }
    for (const [key, version] of this.tombstones) {
      if (rewound || version < listVersion) this.tombstones.delete(key);
    }
    for (const view of views) this.setIfNewer(view);
    this.watchedVersion = listVersion;
  }

  /** A list older than the watch means that the cluster was restored from a backup, so nothing known can be trusted. */
  public isRewound(listVersion: string): boolean {
    return BigInt(listVersion) < this.watchedVersion;
  }

  /** Takes an event of the watch. */
  public recordEvent(view: V, deleted: boolean): void {
    this.watchedVersion = versionOf(view);
    if (!deleted) return this.setIfNewer(view);
    const key = objectKey(view);
    this.tombstones.delete(key);
    const known = this.views.get(key);
    if (known && versionOf(known) <= versionOf(view)) this.set(key, undefined);
  }

  /** Takes the reply to a request, unless the watch has passed it and may have seen the object deleted since. */
  public recordReply(view: V): void {
    if (versionOf(view) > this.watchedVersion) this.setIfNewer(view);
  }

  /** Takes a deletion that this process has made. */
  public recordDeletion(view: V): void {
    const key = objectKey(view);
    if (this.views.get(key)?.resourceVersion !== view.resourceVersion) return;
    this.tombstones.set(key, versionOf(view));
    this.set(key, undefined);
  }

  private setIfNewer(view: V): void {
    const key = objectKey(view);
    const known = this.views.get(key);
    const knownVersion = known ? versionOf(known) : (this.tombstones.get(key) ?? 0n);
    if (versionOf(view) > knownVersion) this.set(key, view);
  }

  private set(key: string, view: V | undefined): void {
    const old = this.views.get(key);
    if (old) this.remove(key, old);
    if (view) this.add(key, view);
    // Most writes to a workload change nothing that its view shows.
    if (old && view && sameJson({ ...old, resourceVersion: view.resourceVersion }, view)) return;
    if (old) this.onChange(old);
    if (view) this.onChange(view);
  }

  private add(key: string, view: V): void {
    this.views.set(key, view);
    for (const indexKey of new Set(this.indexKeys(view))) this.index.set(indexKey, this.byIndex(indexKey).concat(view));
  }

  private remove(key: string, view: V): void {
    this.views.delete(key);
    for (const indexKey of this.indexKeys(view)) {
      const others = this.byIndex(indexKey).filter((other) => other !== view);
      if (others.length > 0) this.index.set(indexKey, others);
      else this.index.delete(indexKey);
    }
  }
}

function versionOf(view: ObjectView): bigint {
  return BigInt(view.resourceVersion);
}
