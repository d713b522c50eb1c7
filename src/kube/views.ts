// The API server's objects, cut down to what `decide()` reads.
import type { V1Deployment, V1ReplicaSet, V1Service } from '@kubernetes/client-node';
import { copiesFor } from '../release/config-maps';
import {
  APPLIED_ANNOTATION,
  ATTEMPT_ANNOTATION,
  FINALIZER,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  ORDER_ANNOTATION,
  POLICY_LABEL,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
} from '../release/api/names';
import type {
  BorrowedView,
  DeploymentView,
  ObjectView,
  ReleaseView,
  ReplicaSetView,
  ServicePort,
  ServiceView,
} from '../release/observed';
import { lastApplied } from '../release/services/applied';
import { CONTROLLER_NAME } from '../release/api/settings';
import type { ReleaseSpec } from '../release/api/spec';
import type { ReleaseStatus } from '../release/api/status';
import { revisionOf, templateText } from '../release/template';
import type { KubeObject, Metadata } from './resources';
import { attributionOf } from './attribution';

type Stored<T> = Omit<T, 'metadata'> & KubeObject;
export type DeploymentObject = Stored<V1Deployment>;
export type ReplicaSetObject = Stored<V1ReplicaSet>;
export type ServiceObject = Stored<V1Service>;

export interface ReleaseObject extends KubeObject {
  readonly spec: ReleaseSpec;
  readonly status?: ReleaseStatus;
}

export interface Release extends ReleaseView, ObjectView {
  readonly uid: string;
  readonly finalizers: readonly string[];
  readonly spec: ReleaseSpec;
  readonly status: ReleaseStatus;
}

export type Workload = DeploymentView & { readonly deleting: boolean };
export type Replicas = ReplicaSetView & { readonly ownerName?: string };

function objectView({ namespace, name, resourceVersion }: Metadata): ObjectView {
  return { namespace, name, resourceVersion };
}

export function borrowedView(metadata: Metadata): BorrowedView {
  const entries = metadata.managedFields ?? [];
  const index = entries.findIndex(({ manager }) => manager === CONTROLLER_NAME);
  const edits = entries.flatMap(({ manager = '', time, subresource }) =>
    time && !subresource && manager !== CONTROLLER_NAME ? { at: Date.parse(time), by: manager } : [],
  );
  return {
    ownership: index < 0 ? undefined : { index, entries: entries.length },
    lastEdit: edits.sort((a, b) => b.at - a.at).at(0),
    ...objectView(metadata),
  };
}

export function releaseView({ metadata, spec, status = { observedGeneration: -1 } }: ReleaseObject): Release {
  const { uid, generation = 0, finalizers = [] } = metadata;
  return {
    uid,
    generation,
    createdAt: Date.parse(metadata.creationTimestamp),
    deleting: metadata.deletionTimestamp !== undefined,
    finalizers,
    order: metadata.annotations?.[ORDER_ANNOTATION]?.slice(0, 200),
    orderAttribution: attributionOf(metadata),
    hasFinalizer: finalizers.includes(FINALIZER),
    spec,
    status,
    ...objectView(metadata),
  };
}

export function deploymentView({ metadata, spec }: DeploymentObject): Workload {
  const replicas = spec?.replicas ?? 1;
  const template = templateText(spec?.template ?? {});
  const surge = spec?.strategy?.rollingUpdate?.maxSurge ?? 0;
  return {
    uid: metadata.uid,
    deleting: metadata.deletionTimestamp !== undefined,
    paused: spec?.paused ?? false,
    underPolicy: metadata.labels?.[POLICY_LABEL] !== undefined,
    replicas,
    maxReplicas: replicas + (typeof surge === 'number' ? surge : Math.ceil((replicas * parseInt(surge)) / 100)),
    minReadySeconds: spec?.minReadySeconds ?? 0,
    revisionHistoryLimit: spec?.revisionHistoryLimit ?? 10,
    selector: spec?.selector ?? {},
    podLabels: spec?.template.metadata?.labels ?? {},
    template,
    fingerprint: revisionOf(template),
    configCopies: copiesFor(spec?.template),
    ...objectView(metadata),
  };
}

export function replicaSetView({ metadata, spec, status }: ReplicaSetObject): Replicas {
  const replicas = spec?.replicas ?? 1;
  const template = templateText(spec?.template ?? {});
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return {
    revision: spec?.template?.metadata?.labels?.[REVISION_LABEL] ?? '',
    fingerprint: revisionOf(template),
    template: replicas > 0 || !owner ? template : undefined,
    createdAt: Date.parse(metadata.creationTimestamp),
    labels: metadata.labels ?? {},
    ownerUid: owner?.uid,
    ownerName: owner?.name,
    release: metadata.annotations?.[RELEASE_ANNOTATION],
    attempt: metadata.annotations?.[ATTEMPT_ANNOTATION],
    replicas,
    // Pods that are about to be removed, with the ReplicaSet or by scaling it, can carry nothing.
    available: metadata.deletionTimestamp ? 0 : Math.min(replicas, status?.availableReplicas ?? 0),
    empty: replicas === 0 && !status?.replicas && status?.observedGeneration === metadata.generation,
    failure: status?.conditions?.find((condition) => condition.type === 'ReplicaFailure' && condition.status === 'True')
      ?.message,
    configCopies: copiesFor(spec?.template),
    ...objectView(metadata),
  };
}

export function serviceView({ metadata, spec }: ServiceObject): ServiceView {
  const { annotations = {} } = metadata;
  const fencedBy: string | undefined = annotations[RELEASE_ANNOTATION];
  const { [REVISION_LABEL]: fence, ...unfenced } = spec?.selector ?? {};
  // The API server has filled in each port's protocol and target.
  const ports = (spec?.ports ?? []) as ServicePort[];
  return {
    createdAt: Date.parse(metadata.creationTimestamp),
    exposed: spec?.type === 'NodePort' || spec?.type === 'LoadBalancer' || spec?.externalIPs !== undefined,
    managedByArgoCd: metadata.managedFields?.some(({ manager }) => manager === 'argocd-controller'),
    // A revision label that someone else put there is part of their selector.
    ...(fencedBy
      ? { ...lastApplied({ selector: unfenced, ports }, annotations[APPLIED_ANNOTATION]), fence, fencedBy }
      : { selector: spec?.selector ?? {}, ports }),
    fluxHeldBy:
      FLUX_HOLD_ANNOTATION in annotations ? 'controller' : FLUX_ANNOTATION in annotations ? 'user' : undefined,
    ...borrowedView(metadata),
  };
}
