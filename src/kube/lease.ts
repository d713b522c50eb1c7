// Reads, writes and watches the Lease that a controller's replicas compete for.
import type { LeaseSettings } from '../release/api/settings';
import { type Client, orNothing } from './client';
import { LEASES, pathOf } from './resources';

type Annotations = Readonly<Record<string, string>>;

export interface Lease {
  readonly metadata: { readonly name: string; readonly resourceVersion?: string; readonly annotations?: Annotations };
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

export interface LeaseApi {
  read(): Promise<Lease | undefined>;
  /** Fails with a conflict unless the Lease is still as it was read, or still absent. */
  write(read: Lease | undefined, spec: Lease['spec'], annotations?: Annotations): Promise<Lease>;
  /** The Lease as it is, and after each change. */
  follow(signal: AbortSignal): AsyncIterable<Lease>;
}

export function leaseApi(client: Client, { namespace, name, durationSeconds }: LeaseSettings): LeaseApi {
  const all = pathOf(LEASES, namespace);
  const one = pathOf(LEASES, namespace, name);
  // A call that hangs must leave time for another before the Lease runs out.
  const timeout = Math.max(2000, (durationSeconds * 1000) / 3);
  return {
    read: () => client.call<Lease>(one, { timeout }).catch(orNothing(404)),
    write: (read, spec, annotations = read?.metadata.annotations) =>
      read
        ? client.call(one, {
            method: 'PUT',
            body: { ...read, metadata: { ...read.metadata, annotations }, spec },
            timeout,
          })
        : client.call(all, { method: 'POST', body: { metadata: { name, annotations }, spec }, timeout }),
    async *follow(signal) {
      const call = {
        query: { watch: 'true', fieldSelector: `metadata.name=${name}` },
        timeout: durationSeconds * 2000,
        signal,
      };
      for await (const { type, object } of client.stream<{ type: string; object: Lease }>(all, call)) {
        // A deletion is ignored: the holder has yet to notice it, so the Lease must still run out.
        if (type === 'ADDED' || type === 'MODIFIED') yield object;
      }
    },
  };
}
