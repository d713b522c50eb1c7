import type { ObjectView } from '../release/observed';
import { sameJson } from '../release/same-json';
import { objectKey } from './resources';

export type Listener<V> = (view: V) => void;

/**
 * The objects of one watch. The controller's own writes go in as soon as they are answered, so that it never decides on
 * a state older than what it has done. Resource versions of one resource are ordered, and the newer one always wins.
 */
export class Store<V extends ObjectView> {
  private readonly views = new Map<string, V>();
  private readonly index = new Map<string, Set<V>>();
  /** The last version of objects that the controller has deleted, until the watch has caught up. */
  private readonly tombstones = new Map<string, bigint>();
  private watched = 0n;

  /** `changed` hears of an object as it was and as it is, so that both its old and its new readers look again. */
  constructor(
    private readonly tagsOf: (view: V) => string[],
    private readonly changed: Listener<V>,
  ) {}

  public get(key: string): V | undefined {
    return this.views.get(key);
  }

  public tagged(tag: string): Iterable<V> {
    return this.index.get(tag) ?? [];
  }

  public all(): V[] {
    return [...this.views.values()];
  }

  /** Takes a complete list. */
  public listed(views: readonly V[], resourceVersion: string): void {
    const listed = BigInt(resourceVersion);
    const keys = new Set(views.map(objectKey));
    // A list older than the watch means that the cluster was restored from a backup, and nothing known can be trusted.
    const rewound = listed < this.watched;
    for (const [key, view] of this.views) {
      if (rewound || (!keys.has(key) && version(view) <= listed)) this.swap(key, undefined);
    }
    for (const [key, buried] of this.tombstones) if (rewound || buried < listed) this.tombstones.delete(key);
    for (const view of views) this.put(view);
    this.watched = listed;
  }

  /** Takes an event of the watch. */
  public seen(view: V, deleted: boolean): void {
    const key = objectKey(view);
    this.watched = version(view);
    if (!deleted) return this.put(view);
    this.tombstones.delete(key);
    const known = this.views.get(key);
    if (known && version(known) <= version(view)) this.swap(key, undefined);
  }

  /** Takes the reply to a request, unless the watch has passed it and may have seen the object deleted since. */
  public fetched(view: V): void {
    if (version(view) > this.watched) this.put(view);
  }

  public deleted(view: V): void {
    const key = objectKey(view);
    if (this.views.get(key)?.resourceVersion !== view.resourceVersion) return;
    this.tombstones.set(key, version(view));
    this.swap(key, undefined);
  }

  private put(view: V): void {
    const key = objectKey(view);
    const known = this.views.get(key);
    if (version(view) > (known ? version(known) : (this.tombstones.get(key) ?? 0n))) this.swap(key, view);
  }

  private swap(key: string, view: V | undefined): void {
    const old = this.views.get(key);
    if (old) {
      this.views.delete(key);
      for (const tag of this.tagsOf(old)) {
        const views = this.index.get(tag);
        if (views?.delete(old) && views.size === 0) this.index.delete(tag);
      }
    }
    if (view) {
      this.views.set(key, view);
      for (const tag of this.tagsOf(view)) this.index.set(tag, (this.index.get(tag) ?? new Set<V>()).add(view));
    }
    // Most writes to a workload change nothing that its view shows.
    if (old && view && sameJson({ ...old, resourceVersion: view.resourceVersion }, view)) return;
    if (old) this.changed(old);
    if (view) this.changed(view);
  }
}

const version = (view: ObjectView): bigint => BigInt(view.resourceVersion);
