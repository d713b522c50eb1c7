import type { Logger } from 'pino';
import type { ObjectView } from '../release/observed';
import { CONTROLLER_NAME } from '../release/api/settings';
import { ApiError, type Call, type Client, type PatchOperation } from './client';
import type { Discovery } from './discovery';
import { objectKey, type KubeObject, pathOf, type Resource } from './resources';
import { type Listener, Store } from './store';
import { Watcher } from './watcher';

export interface Connection {
  readonly client: Client;
  readonly discovery: Discovery;
  /** Empty means the whole cluster. */
  readonly namespaces: readonly string[];
  readonly log: Logger;
}

export interface Kind<O, V> {
  /** The first of these that the cluster serves is used. */
  readonly versions: readonly Resource[];
  readonly labelSelector?: string;
  readonly view: (object: O) => V;
  /** The tags under which `tagged` finds a view. */
  readonly tags: (view: V) => string[];
}

const WHOLE_CLUSTER = '';

/** All objects of one kind in the watched namespaces: reads come from memory, and writes go through to it. */
export class Collection<O extends KubeObject, V extends ObjectView> {
  /** By scope. */
  public readonly watchers = new Map<string, Watcher<O, V>>();
  private readonly stores: Map<string, Store<V>>;
  private resource: Resource;

  constructor(
    private readonly connection: Connection,
    public readonly kind: Kind<O, V>,
    changed: Listener<V>,
  ) {
    this.resource = kind.versions[0];
    const scopes = connection.namespaces.length > 0 ? connection.namespaces : [WHOLE_CLUSTER];
    this.stores = new Map(scopes.map((scope) => [scope, new Store(kind.tags, changed)]));
  }

  /** Resolves once every object has been read. */
  public async start(signal: AbortSignal): Promise<void> {
    const found = (resource: Resource) => void (this.resource = resource);
    for (const [scope, store] of this.stores) {
      this.watchers.set(scope, new Watcher(this.connection, { ...this.kind, scope, found }, store));
    }
    await Promise.all([...this.watchers.values()].map((watcher) => watcher.start(signal)));
  }

  public get(namespace: string, name: string): V | undefined {
    return this.storeOf(namespace)?.get(objectKey({ namespace, name }));
  }

  public tagged(...tags: string[]): V[] {
    const found = new Set<V>();
    for (const store of this.stores.values()) {
      for (const tag of tags) for (const view of store.tagged(tag)) found.add(view);
    }
    return [...found];
  }

  public all(): V[] {
    return [...this.stores.values()].flatMap((store) => store.all());
  }

  /** Reads one object past the watch. */
  public refresh(namespace: string, name: string): Promise<V> {
    return this.call(namespace, pathOf(this.resource, namespace, name), {});
  }

  public create(namespace: string, object: object): Promise<V> {
    const { apiVersion, kind } = this.resource;
    return this.call(namespace, pathOf(this.resource, namespace), {
      method: 'POST',
      body: { apiVersion, kind, ...object },
    });
  }

  /** Fails with a conflict unless the object is still as it was viewed. So do `merge` and `delete`. */
  public patch(view: ObjectView, operations: readonly PatchOperation[], subresource = ''): Promise<V> {
    const body = [{ op: 'replace', path: '/metadata/resourceVersion', value: view.resourceVersion }, ...operations];
    return this.sendPatch(view, 'json-patch', body, subresource);
  }

  public merge(view: ObjectView, { metadata, spec }: { metadata?: object; spec?: object }): Promise<V> {
    return this.sendPatch(
      view,
      'merge-patch',
      { metadata: { ...metadata, resourceVersion: view.resourceVersion }, spec },
      '',
    );
  }

  /** Patches an object that the watch does not select yet. The operations must hold their own precondition. */
  public patchUnseen(namespace: string, name: string, operations: readonly PatchOperation[]): Promise<V> {
    return this.sendPatch({ namespace, name, resourceVersion: '' }, 'json-patch', operations, '');
  }

  public async delete(view: V): Promise<void> {
    const body = { preconditions: { resourceVersion: view.resourceVersion }, propagationPolicy: 'Background' };
    await this.unlessStale(
      view,
      this.connection.client.call(pathOf(this.resource, view.namespace, view.name), { method: 'DELETE', body }),
    );
    this.storeOf(view.namespace)?.deleted(view);
  }

  private sendPatch(view: ObjectView, type: string, body: unknown, subresource: string): Promise<V> {
    const { namespace, name } = view;
    const headers = { 'content-type': `application/${type}+json` };
    // The admission policy lets the controller resume a Deployment by this name, and cannot see the user agent.
    const query = { fieldManager: CONTROLLER_NAME };
    return this.unlessStale(
      view,
      this.call(namespace, pathOf(this.resource, namespace, name) + subresource, {
        method: 'PATCH',
        headers,
        query,
        body,
      }),
    );
  }

  /** A write that finds its object changed or gone shows that the watch has something to deliver. */
  private unlessStale<T>({ namespace, name, resourceVersion }: ObjectView, write: Promise<T>): Promise<T> {
    return write.catch((error: unknown) => {
      const stale = error instanceof ApiError && [404, 409].includes(error.code);
      if (stale && this.get(namespace, name)?.resourceVersion === resourceVersion) {
        inScope(this.watchers, namespace)?.expect();
      }
      throw error;
    });
  }

  private async call(namespace: string, path: string, call: Call): Promise<V> {
    const view = this.kind.view(await this.connection.client.call<O>(path, call));
    this.storeOf(namespace)?.fetched(view);
    inScope(this.watchers, namespace)?.expect(view.resourceVersion);
    return view;
  }

  private storeOf(namespace: string): Store<V> | undefined {
    return inScope(this.stores, namespace);
  }
}

function inScope<T>(byScope: ReadonlyMap<string, T>, namespace: string): T | undefined {
  return byScope.get(WHOLE_CLUSTER) ?? byScope.get(namespace);
}
