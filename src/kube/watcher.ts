import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { ObjectView } from '../release/observed';
import { backoff } from '../core/backoff';
import { describeError } from '../core/errors';
import { ApiError, type Client } from './client';
import type { Discovery } from './discovery';
import { objectKey, type KubeList, type KubeObject, pathOf, type Resource } from './resources';
import type { Store } from './store';
import type { Supervised } from './watch-health';

const PAGE_SIZE = 100;
/**
 * Where nothing changes, not even bookmarks need come. So the server ends each watch, and one that outlasts that in
 * silence is dead.
 */
const WATCH_SECONDS = 150;
const JITTER_SECONDS = 80;
const SILENCE_MILLIS = 240_000;

type WatchEvent<O> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; readonly object: O }
  | {
      readonly type: 'ERROR';
      readonly object: { readonly code: number; readonly reason: string; readonly message: string };
    };

export interface Watched<O, V> {
  /**
   * The first of these that the cluster serves is watched. `found` hears which, before the store hears of any object.
   */
  readonly versions: readonly Resource[];
  readonly found: (version: Resource) => void;
  /** A namespace, or empty for the whole cluster. */
  readonly scope: string;
  readonly labelSelector?: string;
  /** Cuts an object down to what the controller reads. */
  readonly view: (object: O) => V;
}

interface Position {
  readonly version: Resource;
  resourceVersion: string;
}

/** Keeps a store equal to the cluster, through every failure. The client library's informer stops at the first one. */
export class Watcher<O extends KubeObject, V extends ObjectView> implements Supervised {
  public heardAt = Date.now();
  private position?: Position;
  private owed?: { readonly resourceVersion: bigint; readonly since: number };
  private connected?: AbortController;

  constructor(
    private readonly connection: { readonly client: Client; readonly discovery: Discovery; readonly log: Logger },
    private readonly watched: Watched<O, V>,
    private readonly store: Store<V>,
  ) {}

  /** Resolves once the store is filled, and goes on watching until the signal. */
  public start(signal: AbortSignal): Promise<void> {
    return new Promise((filled) => void this.run(signal, filled));
  }

  public get behindSince(): number | undefined {
    return this.connected && this.owed?.since;
  }

  /** Notes that the watch has yet to deliver this version or, without one, anything at all. */
  public expect(resourceVersion?: string): void {
    if (!this.position) return;
    const reached = BigInt(this.position.resourceVersion);
    const wanted = resourceVersion === undefined ? reached + 1n : BigInt(resourceVersion);
    if (wanted > reached) this.owed = { resourceVersion: wanted, since: this.owed?.since ?? Date.now() };
  }

  public renew(): void {
    this.connected?.abort();
  }

  private async run(signal: AbortSignal, filled: () => void): Promise<void> {
    const { discovery, log } = this.connection;
    const { versions, scope } = this.watched;
    const about = { kind: versions[0].kind, namespace: scope || undefined };
    let failures = 0;
    while (!signal.aborted) {
      const startedAt = Date.now();
      try {
        this.position ??= await this.listFirstServed(signal);
        filled();
        if (this.position) await this.watch(this.position, signal);
        else {
          log.warn(about, 'Its CRD is not installed, and is watched for');
          await discovery.served(versions);
        }
        // A change to the CRD ends the watch, and may have brought a better version.
        if (this.position?.version !== versions[0]) this.position = undefined;
      } catch (error) {
        if (signal.aborted) return;
        const code = error instanceof ApiError ? error.code : undefined;
        if (code === 404 || code === 410 || code === 504) this.position = undefined;
        if (code !== 404 && code !== 410) log.warn({ ...about, error: describeError(error) }, 'Cannot watch');
      }
      failures = Date.now() - startedAt > 10_000 ? 0 : failures + 1;
      await sleep(failures === 0 ? 0 : backoff(failures, 200, 5000), undefined, { signal }).catch(() => undefined);
    }
  }

  /** Only a list says that a kind is absent. Discovery can lag, and a route taken for gone would keep its weight. */
  private async listFirstServed(signal: AbortSignal): Promise<Position | undefined> {
    for (const version of this.watched.versions) {
      try {
        return { version, resourceVersion: await this.list(version, signal) };
      } catch (error) {
        if (!(error instanceof ApiError && error.code === 404)) throw error;
      }
    }
    this.store.listed([], '0');
    return undefined;
  }

  private async list(version: Resource, signal: AbortSignal): Promise<string> {
    const { scope, labelSelector, view, found } = this.watched;
    const views: V[] = [];
    let next: string | undefined;
    for (;;) {
      const query = { labelSelector, limit: `${PAGE_SIZE}`, continue: next };
      const page: KubeList<O> = await this.connection.client.call(pathOf(version, scope), { query, signal });
      views.push(...page.items.map(view));
      next = page.metadata.continue;
      if (next) continue;
      found(version);
      this.store.listed(views, page.metadata.resourceVersion);
      return page.metadata.resourceVersion;
    }
  }

  private async watch(position: Position, signal: AbortSignal): Promise<void> {
    const { scope, labelSelector } = this.watched;
    const timeoutSeconds = `${Math.round(WATCH_SECONDS + Math.random() * JITTER_SECONDS)}`;
    const query = {
      labelSelector,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: position.resourceVersion,
      timeoutSeconds,
    };
    const path = pathOf(position.version, scope);
    const { signal: renewed } = (this.connected = new AbortController());
    const stop = () => this.renew();
    signal.addEventListener('abort', stop);
    const events = this.connection.client.stream<WatchEvent<O>>(path, {
      query,
      timeout: SILENCE_MILLIS,
      signal: renewed,
    });
    this.heardAt = Date.now();
    try {
      for await (const { type, object } of events) {
        if (type === 'ERROR') throw new ApiError(object.code, object.reason, object.message);
        if (type !== 'BOOKMARK') this.store.seen(this.viewOf(object), type === 'DELETED');
        position.resourceVersion = object.metadata.resourceVersion;
        this.heardAt = Date.now();
        if (this.owed && BigInt(position.resourceVersion) >= this.owed.resourceVersion) this.owed = undefined;
      }
    } catch (error) {
      if (!renewed.aborted) throw error;
    } finally {
      this.connected = this.owed = undefined;
      signal.removeEventListener('abort', stop);
    }
  }

  /** The echo of the controller's own write has been viewed already. */
  private viewOf(object: O): V {
    const known = this.store.get(objectKey(object.metadata));
    return known?.resourceVersion === object.metadata.resourceVersion ? known : this.watched.view(object);
  }
}
