// Lists pods, which nothing watches.
import type { V1Pod } from '@kubernetes/client-node';
import type { Labels } from '../release/observed';
import type { Client } from './client';
import { type KubeList, pathOf, PODS } from './resources';

export const ONLY_METADATA = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };
/** How long after its grace period a kubelet may take to kill a pod. */
const KILL_MILLIS = 30_000;

/** How many of these pods may still run, although they are shutting down. */
export async function countRunning(client: Client, namespace: string, selector: Labels): Promise<{ pods: number }> {
  const request = { query: unfinished(selector), headers: ONLY_METADATA };
  const { items } = await client.call<KubeList<V1Pod>>(pathOf(PODS, namespace), request);
  return { pods: (items ?? []).filter((pod) => mayRun(pod, Date.now())).length };
}

/** The query for the pods that a selector matches and that have not ended. */
export function unfinished(selector: Labels): Record<string, string> {
  return {
    labelSelector: Object.entries(selector)
      .map((label) => label.join('='))
      .join(','),
    fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed',
  };
}

/** A pod's deletion time is the end of its grace period. One that outlasts it has lost its node or has a finalizer. */
export function mayRun({ metadata }: V1Pod, now: number): boolean {
  return !metadata?.deletionTimestamp || now < new Date(metadata.deletionTimestamp).getTime() + KILL_MILLIS;
}
