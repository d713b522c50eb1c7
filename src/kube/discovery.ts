// Finds out which APIs the cluster serves, and waits for CRDs to be installed.
import type { Client } from './client';
import type { Resource } from './resources';

const FIRST_MILLIS = 1000;
const STEADY_MILLIS = 60_000;

interface Waiter {
  readonly versions: readonly Resource[];
  readonly resolve: () => void;
}

/** Every `group/version` that the cluster serves. */
export async function apiVersions(client: Pick<Client, 'call'>): Promise<string[]> {
  const { groups } = await client.call<{ groups: { versions: { groupVersion: string }[] }[] }>('/apis');
  return groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
}

/** Polls less and less often. One check serves every kind and namespace, so an absent CRD costs next to nothing. */
export class Discovery {
  private readonly waiters = new Set<Waiter>();
  private timer?: NodeJS.Timeout;
  private dueAt = Infinity;
  private delay = FIRST_MILLIS;

  constructor(private readonly client: Pick<Client, 'call'>) {}

  /** Resolves once the API server says that it serves one of these. */
  public served(versions: readonly Resource[]): Promise<void> {
    return new Promise((resolve) => {
      this.waiters.add({ versions, resolve });
      this.checkWithin(this.delay);
    });
  }

  /** Checks again soon, because something suggests that a CRD has come. */
  public checkSoon(): void {
    this.checkWithin(FIRST_MILLIS);
  }

  private checkWithin(millis: number): void {
    if (this.waiters.size === 0 || Date.now() + millis >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = Date.now() + millis;
    this.timer = setTimeout(() => void this.check(), millis).unref();
  }

  private async check(): Promise<void> {
    this.dueAt = Infinity;
    this.delay = Math.min(STEADY_MILLIS, this.delay * 2);
    // The error is dropped, since the running watches already report an API server that is down.
    const served = await this.read().catch(() => new Set<string>());
    for (const waiter of this.waiters) {
      if (!waiter.versions.some(({ apiVersion, plural }) => served.has(`${apiVersion}/${plural}`))) continue;
      this.waiters.delete(waiter);
      waiter.resolve();
    }
    this.checkWithin(this.delay);
  }

  /** Every authenticated client may read these paths. Watching CRDs would need a ClusterRole. */
  private async read(): Promise<Set<string>> {
    const wanted = new Set([...this.waiters].flatMap(({ versions }) => versions.map(({ apiVersion }) => apiVersion)));
    const present = await apiVersions(this.client);
    const lists = await Promise.all(
      present
        .filter((version) => wanted.has(version))
        .map(async (version) => {
          const { resources } = await this.client.call<{ resources: { name: string }[] }>(`/apis/${version}`);
          return resources.map(({ name }) => `${version}/${name}`);
        }),
    );
    return new Set(lists.flat());
  }
}
