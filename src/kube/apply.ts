import type { Change, ServiceChange } from '../release/change';
import {
  APPLIED_ANNOTATION,
  ATTEMPT_ANNOTATION,
  CANARY_LABEL,
  FINALIZER,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
} from '../release/api/names';
import type { BorrowedView, DeploymentView, Labels, PodTemplate } from '../release/observed';
import { orderAnnotations } from '../release/orders';
import { sameJson } from '../release/same-json';
import type { ReleaseStatus } from '../release/api/status';
import { parseTemplate, replicaSetName } from '../release/template';
import type { PatchOperation } from './client';
import { DEPLOYMENTS } from './resources';
import type { Cluster } from './cluster';
import { copyOf } from './config-copies';
import { keeping, type RejectedPodView } from './rejected-pods';
import type { Release } from './views';

/** Writes a status, unless the release has it already. */
export async function storeStatus({ releases }: Cluster, release: Release, status: ReleaseStatus): Promise<Release> {
  return sameJson(status, release.status)
    ? release
    : releases.patch(release, [{ op: 'add', path: '/status', value: status }], '/status');
}

/** Makes one change, in one request. */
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
        change.edits.map(({ path, value }) => ({ op: 'add', path, value })),
      );
    case 'disown':
      return (routes.get(change.kind) ?? services).patch(change.object, disowning(change.object));
    case 'create':
      return replicaSets.create(release.namespace, replicaSet(release, change));
    case 'copyConfig': {
      const copy = await copyOf(cluster.connection.client, change);
      // Owned by the Deployment, it outlives the release and the controller, as the pods do.
      const metadata = { ...copy.metadata, ownerReferences: ownedBy(change.deployment) };
      return cluster.configCopies?.create(release.namespace, { ...copy, metadata });
    }
    case 'deleteConfig':
      return cluster.configCopies?.delete(change.copy);
    case 'keepPod':
      return cluster.rejectedPods?.patchUnseen(release.namespace, change.name, keeping(release, change));
    case 'deletePod':
      return cluster.rejectedPods?.delete(change.pod as RejectedPodView);
    case 'resume':
      return cluster.deployments.merge(change.deployment, { spec: { paused: null } });
    case 'scale':
      return replicaSets.merge(change.replicaSet, { spec: { replicas: change.replicas } });
    case 'handOver': {
      const { replicaSet: set, deployment } = change;
      const template = parseTemplate(set.template ?? deployment.template);
      const labels = { ...podLabels(template, set.revision), [CANARY_LABEL]: null };
      const metadata = { labels, annotations: sizeAnnotations(deployment), ownerReferences: ownedBy(deployment) };
      return replicaSets.merge(set, { metadata, spec: { replicas: deployment.replicas } });
    }
    case 'delete':
      return replicaSets.delete(change.replicaSet);
  }
}

/** In a merge patch, null removes a key and a list replaces the one that was there. */
function servicePatch(release: Release, change: ServiceChange): { metadata: object; spec: object } {
  const {
    service,
    spec: { selector, ports },
  } = change;
  const fence = change.op === 'fence' ? change : undefined;
  const live = service.override?.live ?? service;
  const flux = fence?.holdsFlux
    ? service.fluxHeldBy !== 'user' && { [FLUX_ANNOTATION]: 'disabled', [FLUX_HOLD_ANNOTATION]: 'true' }
    : service.fluxHeldBy === 'controller' && { [FLUX_ANNOTATION]: null, [FLUX_HOLD_ANNOTATION]: null };
  const annotations = {
    [RELEASE_ANNOTATION]: fence ? release.name : null,
    [APPLIED_ANNOTATION]: fence?.annotation ?? null,
    ...flux,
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

export function disowning({ ownership }: BorrowedView): PatchOperation[] {
  // The API server takes an empty list for no change, and one empty entry for an empty list.
  return ownership?.entries === 1
    ? [{ op: 'replace', path: '/metadata/managedFields', value: [{}] }]
    : [{ op: 'remove', path: `/metadata/managedFields/${ownership?.index}` }];
}

function replicaSet(release: Release, change: Extract<Change, { op: 'create' }>): object {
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

function podLabels(template: PodTemplate, revision: string): Labels {
  return { ...template.metadata?.labels, [REVISION_LABEL]: revision };
}

/**
 * The Deployment would adopt the ReplicaSet anyway. But if it has just been deleted, only this gets the pods collected.
 */
function ownedBy({ name, uid }: DeploymentView, controller = true): object[] {
  return [{ apiVersion: DEPLOYMENTS.apiVersion, kind: DEPLOYMENTS.kind, name, uid, controller }];
}

/**
 * Without these the Deployment does not take a ReplicaSet for complete, and spreads its replicas over the old and the
 * new.
 */
function sizeAnnotations({ replicas, maxReplicas }: DeploymentView): Labels {
  return {
    'deployment.kubernetes.io/desired-replicas': `${replicas}`,
    'deployment.kubernetes.io/max-replicas': `${maxReplicas}`,
  };
}
