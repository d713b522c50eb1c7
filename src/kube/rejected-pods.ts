import type { Change } from '../release/change';
import { REJECTED_LABEL } from '../release/api/names';
import type { ObjectView } from '../release/observed';
import type { PatchOperation } from './client';
import { type KubeObject, RELEASES } from './resources';
import type { Release } from './views';

export interface RejectedPodView extends ObjectView {
  readonly release?: string;
  readonly deleting: boolean;
}

export function rejectedPodView({ metadata }: KubeObject): RejectedPodView {
  const { namespace, name, resourceVersion, labels, deletionTimestamp } = metadata;
  return { namespace, name, resourceVersion, release: labels?.[REJECTED_LABEL], deleting: Boolean(deletionTimestamp) };
}

/**
 * In one write the pod loses every label, and so every Service, autoscaler and budget, and comes under the release's
 * NetworkPolicy. It gets the release as its controller: it is then collected with that, and a drain may evict it.
 */
export function keeping({ name, uid }: Release, { replicaSet }: Extract<Change, { op: 'keepPod' }>): PatchOperation[] {
  const owner = { apiVersion: RELEASES.apiVersion, kind: RELEASES.kind, name, uid, controller: true };
  return [
    { op: 'test', path: '/metadata/ownerReferences/0/name', value: replicaSet.name },
    { op: 'replace', path: '/metadata/labels', value: { [REJECTED_LABEL]: name } },
    { op: 'replace', path: '/metadata/ownerReferences', value: [owner] },
  ];
}
