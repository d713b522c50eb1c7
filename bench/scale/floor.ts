// The floor: the controller's own recorded writes, sent again for a further revision by a client that neither decides
// nor waits.
import { Agent } from 'node:https';
import { CONTROLLER_NAME } from '../../src/release/api/settings';
import { fetchText } from '../../test/cluster/host/http';
import { median } from '../report';
import { type Fleet, nameOf } from './fleet';
import type { Call, Stage } from './stage';

const METHODS: Record<string, string> = { create: 'POST', patch: 'PATCH', update: 'PUT', delete: 'DELETE' };

export const isWrite = ({ verb }: Call): boolean => verb in METHODS;

export interface Floor {
  /** Medians, from the start of the apply. */
  readonly weightedSeconds: number;
  readonly doneSeconds: number;
  readonly cpuSeconds: number;
  readonly refused: number;
}

export async function replay(
  { plane: { credentials } }: Stage,
  fleet: Fleet,
  indexes: readonly number[],
  calls: readonly Call[],
): Promise<Floor> {
  const agent = new Agent({ keepAlive: true, ca: credentials.ca, maxSockets: 16 });
  const writes = calls
    .filter((call) => isWrite(call) && (call.responseStatus?.code ?? 0) < 300)
    .map((call) => JSON.stringify(call));
  const scripts = indexes.map((index) => {
    const own = writes.filter((text) => new RegExp(`\\b${nameOf(index)}\\b`).test(text));
    const revision = /replicasets\/[^"?]*-([0-9a-z]{10})/.exec(own.join())?.[1] ?? 'none';
    return own.map((text) => JSON.parse(text.replaceAll(revision, 'floor').replaceAll('idle:v2', 'idle:v3')) as Call);
  });

  let refused = 0;
  const cpu = process.cpuUsage();
  const start = await fleet.apply(indexes, 'v3');
  const times = await Promise.all(
    scripts.map(async (script) => {
      let weighted: number | undefined;
      for (const { verb, requestURI, requestObject, objectRef } of script) {
        const type = verb !== 'patch' ? 'json' : Array.isArray(requestObject) ? 'json-patch+json' : 'merge-patch+json';
        const headers = {
          authorization: `Bearer ${credentials.token}`,
          'content-type': `application/${type}`,
          'user-agent': CONTROLLER_NAME,
        };
        const body = JSON.stringify(unconditional(requestObject, objectRef?.resource === 'events'));
        await fetchText(credentials.server + requestURI, { method: METHODS[verb], headers, body, agent }).catch(
          () => refused++,
        );
        if (objectRef?.resource === 'virtualservices') weighted ??= Date.now();
      }
      return [weighted ?? NaN, Date.now()].map((time) => (time - start) / 1000);
    }),
  );
  const { user, system } = process.cpuUsage(cpu);
  const [weightedSeconds, doneSeconds] = [0, 1].map((i) => median(times.map((pair) => pair[i])));
  return { weightedSeconds, doneSeconds, cpuSeconds: (user + system) / 1e6, refused };
}

/** Without the resource versions of the first time, and an event under a new name. */
function unconditional(body: object | undefined, isEvent: boolean): object | undefined {
  if (Array.isArray(body)) return body.filter(({ path }: { path: string }) => path !== '/metadata/resourceVersion');
  const { metadata, preconditions, ...rest } = (body ?? {}) as { metadata?: { name?: string }; preconditions?: object };
  return {
    ...rest,
    metadata: { ...metadata, resourceVersion: undefined, ...(isEvent && { name: `${metadata?.name}0` }) },
  };
}
