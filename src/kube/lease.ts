import type { LeaseSettings } from '../release/api/settings';
import { ApiError, type Client } from './client';
import { LEASES, pathOf } from './resources';

export interface Lease {
  readonly metadata: { readonly name: string; readonly resourceVersion?: string };
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

/** The one Lease that the replicas of a controller compete for. */
export interface LeaseApi {
  read(): Promise<Lease | undefined>;
  /** Fails with a conflict unless the Lease is still as it was read, or still absent. */
  write(read: Lease | undefined, spec: Lease['spec']): Promise<Lease>;
  /** The Lease as it is, and after each change. */
  follow(signal: AbortSignal): AsyncIterable<Lease>;
}

export function leaseApi(client: Client, { namespace, name, durationSeconds }: LeaseSettings): LeaseApi {
  const all = pathOf(LEASES, namespace);
  const one = pathOf(LEASES, namespace, name);
  // A call that hangs must leave time for another before the Lease runs out.
  const timeout = Math.max(2000, (durationSeconds * 1000) / 3);
  return {
    read: () =>
      client.call<Lease>(one, { timeout }).catch((error: unknown) => {
        if (error instanceof ApiError && error.code === 404) return undefined;
        throw error;
      }),
    write: (read, spec) =>
      read
        ? client.call(one, { method: 'PUT', body: { ...read, spec }, timeout })
        : client.call(all, { method: 'POST', body: { metadata: { name }, spec }, timeout }),
    async *follow(signal) {
      const call = {
        query: { watch: 'true', fieldSelector: `metadata.name=${name}` },
        timeout: durationSeconds * 2000,
        signal,
      };
      for await (const { type, object } of client.stream<{ type: string; object: Lease }>(all, call)) {
        // The holder of a deleted Lease has yet to notice, so that one too must run out.
        if (type === 'ADDED' || type === 'MODIFIED') yield object;
      }
    },
  };
}
