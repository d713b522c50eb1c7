import type { ApiCall, ApiProxy } from '../../cluster';

export interface CrashPoint {
  readonly name: string;
  /** Tells the write at which the release stops. */
  readonly write: RegExp;
  /** Whether that write is lost, too. */
  readonly lost?: boolean;
  readonly version?: string;
}

export const CRASH_POINTS: readonly CrashPoint[] = [
  { name: 'after the first fence', write: /^PATCH \S+\/services\/web / },
  { name: 'after the canary is created', write: /^POST \S+\/replicasets / },
  { name: 'after the weight is raised', write: /^PATCH \S+\/virtualservices\// },
  { name: 'between deciding to move all traffic and moving it', write: /\/status .*"stage":"Switching"/ },
  { name: 'just before the handover', write: /^PATCH \S+\/replicasets\/.*ownerReferences/, lost: true },
  { name: 'just after the handover', write: /^PATCH \S+\/replicasets\/.*ownerReferences/ },
  { name: 'between removing one fence and the other', write: /^PATCH \S+\/services\/.*"pod-template-hash":null/ },
  {
    name: 'between deciding to roll back and doing it',
    write: /\/status .*"stage":"RollingBack"/,
    version: 'v2-http-errors',
  },
];

/**
 * Lets no write of the controller's into some namespaces from one write on, so that a later kill finds the release exactly
 * there.
 */
export function stopAt(
  proxy: ApiProxy,
  namespaces: string | readonly string[],
  { write, lost }: CrashPoint,
): { reached(): boolean; lift(): void } {
  let last: ApiCall | undefined;
  const lift = proxy.interfere((call) => {
    const isInside = [namespaces].flat().some((namespace) => call.path.includes(`/${namespace}/`));
    if (call.method === 'GET' || !isInside || call.path.endsWith('/events')) {
      return undefined;
    }
    // A write that the API server has refused is yet to be made.
    if (last && (last.code ?? 200) < 300) return 'hang';
    if (!write.test(`${call.method} ${call.path} ${call.body}`)) return undefined;
    last = call;
    return lost ? 'hang' : undefined;
  });
  return { reached: () => last !== undefined && (lost || (last.code ?? 500) < 300), lift };
}
