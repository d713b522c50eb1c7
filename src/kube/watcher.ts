// Lists and watches one kind of object, and keeps a store equal to the cluster through every failure.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../core/backoff';
import { describeError } from '../core/errors';
import type { ObjectView } from '../release/observed';
import { ApiError, type Client, hasCode, orNothing } from './client';
import type { Discovery } from './discovery';
import type { MonitoredWatch } from './health';
import { type KubeList, type KubeObject, objectKey, pathOf, type Resource } from './resources';
import type { Store } from './store';

const PAGE_SIZE = 100;
/** Where nothing changes, not even bookmarks need come. So the server is asked to end each watch after a while. */
const WATCH_SECONDS = 150;
const JITTER_SECONDS = 80;
/** A watch that is silent for longer than the server would keep it open is dead. */
const MAX_SILENCE_MILLIS = 240_000;
/** A watch that ends sooner than this counts as a failure, and is opened again after a backoff. */
const MIN_HEALTHY_MILLIS = 10_000;

/** What all the watches of a process share. */
export interface Connection {
  readonly client: Client;
  readonly discovery: Discovery;
  /** The namespaces to watch. Empty means the whole cluster. */
  readonly namespaces: readonly string[];
  readonly log: { warn(fields: { kind: string; namespace?: string; error?: string }, message: string): void };
}

export interface WatchOptions<O, V> {
  /** The first of these that the cluster serves is watched. */
  readonly versions: readonly Resource[];
  /** Called with that version, before the store gets any object. */
  readonly onVersion: (version: Resource) => void;
  /** Empty for the whole cluster. */
  readonly namespace: string;
  readonly labelSelector?: string;
  /** Cuts an object down to what is kept in memory. */
  readonly view: (object: O) => V;
}

type WatchEvent<O> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; readonly object: O }
  | { readonly type: 'ERROR'; readonly object: Pick<ApiError, 'code' | 'reason' | 'message'> };

/** Where a watch goes on from. */
interface Position {
  readonly version: Resource;
  resourceVersion: string;
}

export class Watcher<O extends KubeObject, V extends ObjectView> implements MonitoredWatch {
  public lastActivityAt = Date.now();
  /** Unset while a list is needed. */
  private position?: Position;
  /** A resource version that is known to exist, and that the watch has yet to deliver. */
  private expected?: { readonly resourceVersion: bigint; readonly since: number };
  private openWatch?: AbortController;

  constructor(
    private readonly connection: Connection,
    private readonly options: WatchOptions<O, V>,
    private readonly store: Store<V>,
  ) {}

  /** Resolves once the store is filled, and goes on watching until the signal. */
  public start(signal: AbortSignal): Promise<void> {
    return new Promise((onFilled) => void this.run(signal, onFilled));
  }

  public get behindSince(): number | undefined {
    return this.openWatch && this.expected?.since;
  }

  /** Notes that the watch has yet to deliver this version or, without one, anything at all. */
  public expect(resourceVersion?: string): void {
    if (!this.position) return;
    const reached = BigInt(this.position.resourceVersion);
    const wanted = resourceVersion === undefined ? reached + 1n : BigInt(resourceVersion);
    if (wanted > reached) this.expected = { resourceVersion: wanted, since: this.expected?.since ?? Date.now() };
  }

  public reconnect(): void {
    this.openWatch?.abort();
  }

  private async run(signal: AbortSignal, onFilled: () => void): Promise<void> {
    const { discovery, log } = this.connection;
    const { versions, namespace } = this.options;
    const fields = { kind: versions[0].kind, namespace: namespace || undefined };
    let failures = 0;
    while (!signal.aborted) {
      const startedAt = Date.now();
      try {
        this.position ??= await this.listFirstServed(signal);
        onFilled();
        if (this.position) {
          await this.watch(this.position, signal);
        } else {
          log.warn(fields, 'Its CRD is not installed, and is watched for');
          await discovery.served(versions);
        }
        // A change to the CRD ends the watch, and may have brought a better version.
        if (this.position?.version !== versions[0]) this.position = undefined;
      } catch (error) {
        if (signal.aborted) return;
        // The kind is gone (404), or the resource version is too old (410) or too new (504) to go on from.
        if (hasCode(error, 404, 410, 504)) this.position = undefined;
        if (!hasCode(error, 404, 410)) log.warn({ ...fields, error: describeError(error) }, 'Cannot watch');
      }
      failures = Date.now() - startedAt > MIN_HEALTHY_MILLIS ? 0 : failures + 1;
      await sleep(failures === 0 ? 0 : backoff(failures, 200, 5000), undefined, { signal }).catch(() => undefined);
    }
  }

  /** Only a list may say that a kind is absent. Discovery can lag, and a route taken for gone would keep its weight. */
  private async listFirstServed(signal: AbortSignal): Promise<Position | undefined> {
    for (const version of this.options.versions) {
      const resourceVersion = await this.list(version, signal).catch(orNothing(404));
      if (resourceVersion !== undefined) return { version, resourceVersion };
    }
    this.store.recordList([], '0');
    return undefined;
  }

  /** Fills the store page by page, and returns the list's resource version. */
  private async list(version: Resource, signal: AbortSignal): Promise<string> {
    const { namespace, labelSelector, onVersion } = this.options;
    const views: V[] = [];
    let page: KubeList<O> | undefined;
    do {
      const query = { labelSelector, limit: `${PAGE_SIZE}`, continue: page?.metadata.continue };
      page = await this.connection.client.call<KubeList<O>>(pathOf(version, namespace), { query, signal });
      // After a restore from a backup, a known resource version may stand for other content.
      const rewound = this.store.isRewound(page.metadata.resourceVersion);
      views.push(...page.items.map((object) => (rewound ? this.options.view(object) : this.viewOf(object))));
    } while (page.metadata.continue);
    onVersion(version);
    this.store.recordList(views, page.metadata.resourceVersion);
    return page.metadata.resourceVersion;
  }

  private async watch(position: Position, signal: AbortSignal): Promise<void> {
    const query = {
      labelSelector: this.options.labelSelector,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: position.resourceVersion,
      timeoutSeconds: `${Math.round(WATCH_SECONDS + Math.random() * JITTER_SECONDS)}`,
    };
    const path = pathOf(position.version, this.options.namespace);
    const openWatch = new AbortController();
    const stop = () => openWatch.abort();
    signal.addEventListener('abort', stop);
    this.openWatch = openWatch;
    this.lastActivityAt = Date.now();
    try {
      const call = { query, timeout: MAX_SILENCE_MILLIS, signal: openWatch.signal };
      for await (const event of this.connection.client.stream<WatchEvent<O>>(path, call)) this.handle(event, position);
    } catch (error) {
      if (!openWatch.signal.aborted) throw error;
    } finally {
      this.openWatch = undefined;
      this.expected = undefined;
      signal.removeEventListener('abort', stop);
    }
  }

  private handle({ type, object }: WatchEvent<O>, position: Position): void {
    if (type === 'ERROR') throw new ApiError(object.code, object.reason, object.message);
    if (type !== 'BOOKMARK') this.store.recordEvent(this.viewOf(object), type === 'DELETED');
    position.resourceVersion = object.metadata.resourceVersion;
    this.lastActivityAt = Date.now();
    if (this.expected && BigInt(position.resourceVersion) >= this.expected.resourceVersion) this.expected = undefined;
  }

  /** Reuses the stored view of an object that comes again, as the echo of a write or in a second list. */
  private viewOf(object: O): V {
    const known = this.store.get(objectKey(object.metadata));
    return known?.resourceVersion === object.metadata.resourceVersion ? known : this.options.view(object);
  }
}
