// The API server's objects, cut down to what `decide()` reads. Only these views are kept in memory.
import type { V1Deployment, V1ReplicaSet, V1Service } from '@kubernetes/client-node';
import { copiesFor } from '../release/config-maps';
import {
  APPLIED_ANNOTATION,
  ARGO_CD_HOLD,
  ARGO_CD_HOOK_ANNOTATION,
  ARGO_CD_MANAGER,
  ATTEMPT_ANNOTATION,
  DESIRED_REPLICAS_ANNOTATION,
  FINALIZER,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  GROUP_ANNOTATION,
  ORDER_ANNOTATION,
  ORDER_BY_ANNOTATION,
  ORDER_REASON_ANNOTATION,
  POLICY_LABEL,
  REJECTED_LABEL,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
} from '../release/api/names';
import type {
  BorrowedView,
  ConfigCopyView,
  DeploymentView,
  ObjectView,
  ReleaseView,
  ReplicaSetView,
  RouteView,
  ServicePort,
  ServiceView,
} from '../release/observed';
import { type Attribution, MAX_BY_LENGTH, MAX_REASON_LENGTH, oneLine } from '../release/api/orders';
import { lastApplied } from '../release/services/applied';
import { CONTROLLER_NAME } from '../release/api/settings';
import type { ReleaseSpec, Target } from '../release/api/spec';
import type { ReleaseStatus } from '../release/api/status';
import { revisionOf, templateText } from '../release/template';
import type { KubeObject, ManagedFields, Metadata, Resource } from './resources';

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

export type CachedDeployment = DeploymentView & { readonly deleting: boolean };
export type CachedReplicaSet = ReplicaSetView & { readonly ownerName?: string };
export type CachedConfigCopy = ConfigCopyView & { readonly ownerName?: string };

export interface RejectedPodView extends ObjectView {
  readonly release?: string;
  readonly deleting: boolean;
}

/** A kind of route, as its router describes it. */
export interface WatchedRouteKind {
  readonly kind: string;
  readonly versions: readonly Resource[];
  readWeights(route: KubeObject): Pick<RouteView, 'splits' | 'mirrors' | 'unmirroredBy' | 'eased'>;
}

function objectView({ namespace, name, resourceVersion }: Metadata): ObjectView {
  return { namespace, name, resourceVersion };
}

/** Helm's field manager is the name of its program. Its entry stays on an object that Argo CD has taken over. */
function appliedByHelm(entries: readonly ManagedFields[]): boolean {
  const helm = entries.some(({ manager, operation }) => operation === 'Apply' && manager?.includes('helm'));
  return helm && !entries.some(({ manager }) => manager === ARGO_CD_MANAGER);
}

export function borrowedView(metadata: Metadata): BorrowedView {
  const entries = metadata.managedFields ?? [];
  const index = entries.findIndex(({ manager }) => manager === CONTROLLER_NAME);
  const written = entries[index]?.time;
  const edits = entries.flatMap(({ manager = '', time, subresource }) =>
    time && !subresource && manager !== CONTROLLER_NAME ? { at: Date.parse(time), by: manager } : [],
  );
  return {
    ownership: index < 0 ? undefined : { index, entries: entries.length, ...(written && { at: Date.parse(written) }) },
    byHelm: appliedByHelm(entries),
    lastEdit: edits.sort((a, b) => b.at - a.at).at(0),
    managedByArgoCd: entries.some(({ manager }) => manager === ARGO_CD_MANAGER) || undefined,
    argoCdHookBy: argoCdHookSetter(metadata.annotations?.[ARGO_CD_HOOK_ANNOTATION]),
    ...objectView(metadata),
  };
}

function argoCdHookSetter(hook: string | undefined): BorrowedView['argoCdHookBy'] {
  if (hook === undefined) return undefined;
  return hook === ARGO_CD_HOLD ? 'controller' : 'user';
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

/** The objects that a release acts on. An attempt keeps those that it began with. */
export function targetOf({ spec, status }: Release): Target {
  return status.attempt?.target ?? spec.target;
}

/** The names of the Services, besides the stable one, that a release has recorded over its stable pods. */
export function otherServices({ spec, status }: Release): string[] {
  return (status.stable?.services ?? []).map(({ name }) => name).filter((name) => name !== spec.target.stableService);
}

/** Who gave the order on a release, and why. Where no name is stated, that of the field manager stands in. */
export function attributionOf({ annotations = {}, managedFields = [] }: Metadata): Attribution | undefined {
  if (annotations[ORDER_ANNOTATION] === undefined) return undefined;
  const managerOf = (key: string) =>
    managedFields.find(({ fieldsV1 }) => fieldsV1?.['f:metadata']?.['f:annotations']?.[`f:${key}`])?.manager;
  const manager = managerOf(ORDER_ANNOTATION);
  // A name or reason that another field manager wrote is left over from an earlier order.
  const stated = (key: string) => (managerOf(key) === manager ? annotations[key] : undefined);
  return {
    by: oneLine(stated(ORDER_BY_ANNOTATION), MAX_BY_LENGTH) ?? oneLine(manager, MAX_BY_LENGTH),
    reason: oneLine(stated(ORDER_REASON_ANNOTATION), MAX_REASON_LENGTH),
  };
}

export function deploymentView({ metadata, spec }: DeploymentObject): CachedDeployment {
  const replicas = spec?.replicas ?? 1;
  const template = templateText(spec?.template ?? {});
  const { maxSurge = 0, maxUnavailable = 0 } = spec?.strategy?.rollingUpdate ?? {};
  const inPods = (value: number | string) => (typeof value === 'number' ? value : (replicas * parseInt(value)) / 100);
  return {
    uid: metadata.uid,
    deleting: metadata.deletionTimestamp !== undefined,
    paused: spec?.paused ?? false,
    underPolicy: metadata.labels?.[POLICY_LABEL] !== undefined,
    replicas,
    maxReplicas: replicas + Math.ceil(inPods(maxSurge)),
    maxUnavailable: Math.floor(inPods(maxUnavailable)),
    recreates: spec?.strategy?.type === 'Recreate',
    minReadySeconds: spec?.minReadySeconds ?? 0,
    revisionHistoryLimit: spec?.revisionHistoryLimit ?? 10,
    selector: spec?.selector ?? {},
    podLabels: spec?.template.metadata?.labels ?? {},
    template,
    fingerprint: revisionOf(template),
    configCopies: copiesFor(spec?.template),
    group: metadata.annotations?.[GROUP_ANNOTATION],
    ...objectView(metadata),
  };
}

export function replicaSetView({ metadata, spec, status }: ReplicaSetObject): CachedReplicaSet {
  const replicas = spec?.replicas ?? 1;
  const template = templateText(spec?.template ?? {});
  const failure = status?.conditions?.find(({ type }) => type === 'ReplicaFailure');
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
    pods: status?.replicas ?? 0,
    // Pods that are about to be removed, with the ReplicaSet or by scaling it, can carry nothing.
    available: metadata.deletionTimestamp ? 0 : Math.min(replicas, status?.availableReplicas ?? 0),
    empty: replicas === 0 && !status?.replicas && status?.observedGeneration === metadata.generation,
    desiredReplicas: metadata.annotations?.[DESIRED_REPLICAS_ANNOTATION],
    failure: failure?.status === 'True' ? failure.message : undefined,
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
    // A revision label that someone else put there is part of their selector.
    ...(fencedBy
      ? { ...lastApplied({ selector: unfenced, ports }, annotations[APPLIED_ANNOTATION]), fence, fencedBy }
      : { selector: spec?.selector ?? {}, ports }),
    fluxHeldBy: fluxHolder(annotations),
    ...borrowedView(metadata),
  };
}

function fluxHolder(annotations: Record<string, string>): ServiceView['fluxHeldBy'] {
  if (FLUX_HOLD_ANNOTATION in annotations) return 'controller';
  return FLUX_ANNOTATION in annotations ? 'user' : undefined;
}

export function routeView(route: KubeObject, { kind, readWeights }: WatchedRouteKind): RouteView {
  return { kind, ...readWeights(route), ...borrowedView(route.metadata) };
}

export function configCopyView({ metadata }: KubeObject): CachedConfigCopy {
  const owner = metadata.ownerReferences?.[0];
  return { ...objectView(metadata), ownerUid: owner?.uid, ownerName: owner?.name };
}

export function rejectedPodView({ metadata }: KubeObject): RejectedPodView {
  const deleting = metadata.deletionTimestamp !== undefined;
  return { ...objectView(metadata), release: metadata.labels?.[REJECTED_LABEL], deleting };
}
