// The writes that a decision can ask the controller to make.
import type { JobView } from './jobs/views';
import type {
  BorrowedView,
  ConfigCopyView,
  DeploymentView,
  ObjectView,
  PodTemplate,
  ReplicaSetView,
  RouteView,
  ServiceSpec,
  ServiceView,
} from './observed';
import type { RouteEdit } from './pairs';

/**
 * One write to the cluster. The changes of a decision do not depend on each other: where order matters, the later one
 * is only decided once the earlier one has been observed. Each names the view that it was decided on, as its
 * precondition.
 */
export type Change =
  | { readonly op: 'setFinalizer'; readonly present: boolean }
  | { readonly op: 'clearOrder' }
  | ServiceChange
  | RouteChange
  /** Removes the controller from `managedFields`, so that the next server-side apply meets no conflict. */
  | { readonly op: 'disown'; readonly kind: string; readonly object: BorrowedView }
  /** Keeps Argo CD's self-heal off a Service or a route until it is disowned. */
  | { readonly op: 'holdFromArgoCd'; readonly kind: string; readonly object: BorrowedView }
  | {
      readonly op: 'create';
      readonly deployment: DeploymentView;
      readonly revision: string;
      readonly template: PodTemplate;
      readonly replicas: number;
      readonly attempt?: string;
      /** Whether it is the Deployment's from the start. */
      readonly handedOver: boolean;
    }
  | { readonly op: 'copyConfig'; readonly deployment: DeploymentView; readonly name: string; readonly source: string }
  | { readonly op: 'deleteConfig'; readonly copy: ConfigCopyView }
  /** Takes a pod out of its ReplicaSet and of every Service, provided that it is still in that ReplicaSet. */
  | { readonly op: 'keepPod'; readonly name: string; readonly replicaSet: ReplicaSetView }
  | { readonly op: 'deletePod'; readonly pod: ObjectView }
  /** Leaves a failed Job for its logs, until Kubernetes deletes it. `stop` ends those of its pods that still run. */
  | { readonly op: 'keepJob'; readonly job: JobView; readonly stop: boolean }
  | { readonly op: 'deleteJob'; readonly job: JobView }
  | { readonly op: 'resume'; readonly deployment: DeploymentView }
  | { readonly op: 'scale'; readonly replicaSet: ReplicaSetView; readonly replicas: number }
  /** Gives a canary to the Deployment, or takes it back on the way back from batches, and sets its size. */
  | {
      readonly op: 'handOver' | 'takeBack';
      readonly replicaSet: ReplicaSetView;
      readonly deployment: DeploymentView;
      readonly replicas: number;
    }
  /** Removes the annotation without which the Deployment does not take a ReplicaSet for complete. */
  | { readonly op: 'markIncomplete'; readonly replicaSet: ReplicaSetView }
  | { readonly op: 'delete'; readonly replicaSet: ReplicaSetView };

/** Sets weights, mirrored shares and cookies in a route. */
export interface RouteChange {
  readonly op: 'weigh';
  readonly route: RouteView;
  readonly edits: readonly RouteEdit[];
}

/** Gives a Service a selector and ports, with or without a fence. */
export type ServiceChange = { readonly service: ServiceView; readonly spec: ServiceSpec } & (
  | {
      readonly op: 'fence';
      readonly revision: string;
      /** Set where `spec` is not what was applied. */
      readonly annotation?: string;
      readonly holdsFlux: boolean;
    }
  | { readonly op: 'unfence' }
);

/** The Service or route that a change writes to, if any. */
export function borrowedBy(change: Change): BorrowedView | undefined {
  if (change.op === 'weigh') return change.route;
  if (change.op === 'fence' || change.op === 'unfence') return change.service;
  return change.op === 'disown' || change.op === 'holdFromArgoCd' ? change.object : undefined;
}
