// Carries out a decision: stores its status, and turns each of its changes into a request.
import type { Change, ServiceChange } from '../release/change';
import {
  APPLIED_ANNOTATION,
  ARGO_CD_HOLD,
  ARGO_CD_HOOK_ANNOTATION,
  ATTEMPT_ANNOTATION,
  CANARY_LABEL,
  CONFIG_COPY_LABEL,
  DESIRED_REPLICAS_ANNOTATION,
  FINALIZER,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  REJECTED_LABEL,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
} from '../release/api/names';
import { type ConfigContent, copyName } from '../release/config-maps';
import type { BorrowedView, DeploymentView, Labels, PodTemplate, ReplicaSetView } from '../release/observed';
import { orderAnnotations } from '../release/api/orders';
import { sameJson } from '../release/same-json';
import type { ReleaseStatus } from '../release/api/status';
import { parseTemplate, replicaSetName } from '../release/template';
import { ApiError, type PatchOperation } from './client';
import { keepJobPatch } from './jobs';
import { CONFIG_MAPS, DEPLOYMENTS, pathOf, RELEASES } from './resources';
import type { Cluster } from './cluster';
import type { RejectedPodView, Release } from './views';

/** Writes a status, unless the release has it already. */
export async function storeStatus({ releases }: Cluster, release: Release, status: ReleaseStatus): Promise<Release> {
  return sameJson(status, release.status)
    ? release
    : releases.patch(release, [{ op: 'add', path: '/status', value: status }], '/status');
}

/** Makes one change, in one write. */
export async function apply(cluster: Cluster, release: Release, change: Change): Promise<unknown> {
  const { releases, services, routes, replicaSets } = cluster;
  switch (change.op) {
    case 'setFinalizer': {
      const finalizers = [
        ...release.finalizers.filter((name) => name !== FINALIZER),
        ...(change.present ? [FINALIZER] : []),
      ];
      return releases.merge(release, { metadata: { finalizers: finalizers.length > 0 ? finalizers : null } });
    }
    case 'clearOrder':
      return releases.merge(release, { metadata: { annotations: orderAnnotations() } });
    case 'fence':
    case 'unfence':
      return services.merge(change.service, servicePatch(release, change));
    case 'weigh':
      return routes.get(change.route.kind)?.patch(
        change.route,
        change.edits.map(({ path, value }) => ({ op: value === undefined ? 'remove' : 'add', path, value })),
      );
    case 'disown':
      return (routes.get(change.kind) ?? services).patch(change.object, disownPatch(change.object));
    case 'holdFromArgoCd':
      return (routes.get(change.kind) ?? services).merge(change.object, {
        metadata: { annotations: { [ARGO_CD_HOOK_ANNOTATION]: ARGO_CD_HOLD } },
      });
    case 'create':
      return replicaSets.create(release.namespace, newReplicaSet(release, change));
    case 'copyConfig':
      return cluster.configCopies?.create(release.namespace, await newConfigCopy(cluster, change));
    case 'deleteConfig':
      return cluster.configCopies?.delete(change.copy);
    case 'keepPod':
      return cluster.rejectedPods?.patchUnwatched(release.namespace, change.name, keepPodPatch(release, change));
    case 'deletePod':
      return cluster.rejectedPods?.delete(change.pod as RejectedPodView);
    case 'keepJob':
      return cluster.jobs?.merge(change.job, keepJobPatch(change.job, change.stop));
    case 'deleteJob':
      return cluster.jobs?.delete(change.job);
    case 'resume':
      return cluster.deployments.merge(change.deployment, { spec: { paused: null } });
    case 'scale':
      return replicaSets.merge(change.replicaSet, { spec: { replicas: change.replicas } });
    case 'handOver':
    case 'takeBack': {
      const { op, replicaSet: set, deployment, replicas } = change;
      const metadata = op === 'handOver' ? asHandedOver(set, deployment) : asTakenBack(set, deployment);
      return replicaSets.merge(set, { metadata, spec: { replicas } });
    }
    case 'markIncomplete':
      return replicaSets.merge(change.replicaSet, {
        metadata: { annotations: { [DESIRED_REPLICAS_ANNOTATION]: null } },
      });
    case 'delete':
      return replicaSets.delete(change.replicaSet);
  }
}

/** In a merge patch, null removes a key and a list replaces the one that was there. */
function servicePatch(release: Release, change: ServiceChange): { metadata: object; spec: object } {
  const { service } = change;
  const { selector, ports } = change.spec;
  const fence = change.op === 'fence' ? change : undefined;
  const live = service.override?.live ?? service;
  const flux = fence?.holdsFlux
    ? service.fluxHeldBy !== 'user' && { [FLUX_ANNOTATION]: 'disabled', [FLUX_HOLD_ANNOTATION]: 'true' }
    : service.fluxHeldBy === 'controller' && { [FLUX_ANNOTATION]: null, [FLUX_HOLD_ANNOTATION]: null };
  const annotations = {
    [RELEASE_ANNOTATION]: fence ? release.name : null,
    [APPLIED_ANNOTATION]: fence?.annotation ?? null,
    ...flux,
    ...(service.argoCdHookBy === 'controller' && !fence?.holdsFlux && { [ARGO_CD_HOOK_ANNOTATION]: null }),
  };
  const removed = Object.fromEntries([...Object.keys(live.selector), REVISION_LABEL].map((key) => [key, null]));
  return {
    metadata: { annotations },
    spec: {
      selector: { ...removed, ...selector, ...(fence && { [REVISION_LABEL]: fence.revision }) },
      ports: sameJson(ports, live.ports) ? undefined : ports,
    },
  };
}

const HOOK_PATH = `/metadata/annotations/${ARGO_CD_HOOK_ANNOTATION.replace('/', '~1')}`;

export const END_ARGO_CD_HOLD: readonly PatchOperation[] = [
  { op: 'test', path: HOOK_PATH, value: ARGO_CD_HOLD },
  { op: 'remove', path: HOOK_PATH },
];

/** Removes the controller's entry from an object's `managedFields`, and its hold against Argo CD. */
export function disownPatch({ ownership, argoCdHookBy }: BorrowedView): PatchOperation[] {
  const unhold = argoCdHookBy === 'controller' ? END_ARGO_CD_HOLD : [];
  // The API server takes an empty list for no change, and one empty entry for an empty list.
  return ownership?.entries === 1
    ? [...unhold, { op: 'replace', path: '/metadata/managedFields', value: [{}] }]
    : [...unhold, { op: 'remove', path: `/metadata/managedFields/${ownership?.index}` }];
}

function asHandedOver(set: ReplicaSetView, deployment: DeploymentView): object {
  const template = parseTemplate(set.template ?? deployment.template);
  const labels = { ...podLabels(template, set.revision), [CANARY_LABEL]: null };
  return { labels, annotations: sizeAnnotations(deployment), ownerReferences: ownedBy(deployment) };
}

/** The labels go in the same write as the control, or the Deployment would adopt the ReplicaSet again. */
function asTakenBack(set: ReplicaSetView, deployment: DeploymentView): object {
  const removed = Object.fromEntries(Object.keys(set.labels).map((key) => [key, null]));
  return { labels: { ...removed, [CANARY_LABEL]: 'true' }, ownerReferences: ownedBy(deployment, false) };
}

function newReplicaSet(release: Release, change: Extract<Change, { op: 'create' }>): object {
  const { deployment, revision, template, replicas, attempt, handedOver } = change;
  const labels = podLabels(template, revision);
  return {
    metadata: {
      name: replicaSetName(deployment.name, revision),
      // Injectors follow this reference to name the pods' workload. The Deployment scales only what it controls.
      ownerReferences: ownedBy(deployment, handedOver),
      labels: handedOver ? labels : { [CANARY_LABEL]: 'true' },
      annotations: {
        [RELEASE_ANNOTATION]: release.name,
        [ATTEMPT_ANNOTATION]: attempt,
        ...(handedOver && sizeAnnotations(deployment)),
      },
    },
    spec: {
      replicas,
      minReadySeconds: deployment.minReadySeconds,
      selector: {
        ...deployment.selector,
        matchLabels: { ...deployment.selector.matchLabels, [REVISION_LABEL]: revision },
      },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
}

/**
 * Reads the user's ConfigMap, and returns its copy. The copy's name is a hash of the content, so the two must agree.
 */
async function newConfigCopy({ connection }: Cluster, change: Extract<Change, { op: 'copyConfig' }>): Promise<object> {
  const { deployment, name, source } = change;
  const path = pathOf(CONFIG_MAPS, deployment.namespace, source);
  const { data, binaryData } = await connection.client.call<ConfigContent>(path);
  if (copyName(deployment.name, source, { data, binaryData }) !== name) {
    const message = 'it does not hold what was synthesized with the Deployment; apply the two together';
    throw new ApiError(422, 'Invalid', message);
  }
  // Owned by the Deployment, the copy outlives the release and the controller, as the pods do.
  const metadata = { name, labels: { [CONFIG_COPY_LABEL]: 'true' }, ownerReferences: ownedBy(deployment) };
  return { metadata, immutable: true, data, binaryData };
}

/**
 * In one write the pod loses every label, and so every Service, autoscaler and budget, and comes under the release's
 * NetworkPolicy. It gets the release as its controller: it is then collected with that, and a drain may evict it.
 */
function keepPodPatch({ name, uid }: Release, { replicaSet }: Extract<Change, { op: 'keepPod' }>): PatchOperation[] {
  const owner = { apiVersion: RELEASES.apiVersion, kind: RELEASES.kind, name, uid, controller: true };
  return [
    { op: 'test', path: '/metadata/ownerReferences/0/name', value: replicaSet.name },
    { op: 'replace', path: '/metadata/labels', value: { [REJECTED_LABEL]: name } },
    { op: 'replace', path: '/metadata/ownerReferences', value: [owner] },
  ];
}

function podLabels(template: PodTemplate, revision: string): Labels {
  return { ...template.metadata?.labels, [REVISION_LABEL]: revision };
}

/** A Deployment would adopt its ReplicaSet anyway, but one that has just been deleted would leave the pods behind. */
function ownedBy({ name, uid }: DeploymentView, controller = true): object[] {
  return [{ apiVersion: DEPLOYMENTS.apiVersion, kind: DEPLOYMENTS.kind, name, uid, controller }];
}

/**
 * Without these annotations the Deployment does not take a ReplicaSet for complete, and spreads its replicas over the
 * old one and the new one.
 */
function sizeAnnotations({ replicas, maxReplicas }: DeploymentView): Labels {
  return { [DESIRED_REPLICAS_ANNOTATION]: `${replicas}`, 'deployment.kubernetes.io/max-replicas': `${maxReplicas}` };
}
