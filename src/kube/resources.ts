// The kinds of object that are read and written, their metadata, and their paths on the API server.
import { API_VERSION, KIND, PLURAL } from '../release/api/names';

export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
}

export interface Metadata {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly finalizers?: string[];
  readonly ownerReferences?: { readonly name: string; readonly uid: string; readonly controller?: boolean }[];
  readonly managedFields?: ManagedFields[];
}

export interface ManagedFields {
  readonly manager?: string;
  readonly operation?: 'Apply' | 'Update';
  readonly time?: string;
  readonly subresource?: string;
  readonly fieldsV1?: { readonly 'f:metadata'?: { readonly 'f:annotations'?: Record<string, unknown> } };
}

export interface KubeObject {
  readonly metadata: Metadata;
}

export interface KubeList<T> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: T[];
}

export const RELEASES: Resource = { apiVersion: API_VERSION, kind: KIND, plural: PLURAL };
export const DEPLOYMENTS: Resource = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
export const REPLICA_SETS: Resource = { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets' };
export const SERVICES: Resource = { apiVersion: 'v1', kind: 'Service', plural: 'services' };
export const CONFIG_MAPS: Resource = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' };
export const PODS: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
export const JOBS: Resource = { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs' };
export const CRON_JOBS: Resource = { apiVersion: 'batch/v1', kind: 'CronJob', plural: 'cronjobs' };
export const NAMESPACES: Resource = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces' };
export const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
export const LEASES: Resource = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };

export function pathOf({ apiVersion, plural }: Resource, namespace?: string, name?: string): string {
  const parts = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${parts.map(encodeURIComponent).join('/')}`;
}

/** `namespace/name`, by which stores, queues and messages name an object. */
export function objectKey({ namespace, name }: { readonly namespace: string; readonly name: string }): string {
  return `${namespace}/${name}`;
}
