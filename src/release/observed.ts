// The cluster as `decide()` sees it: views that hold only the fields that it reads.
import type { OrderedFreeze } from './api/freezes';
import type { Attribution } from './api/orders';
import type { ReleaseSpec } from './api/spec';
import type { ReleaseStatus } from './api/status';
import type { Answers } from './effects';
import type { JobTemplateView, JobView } from './jobs/views';

export type Labels = Readonly<Record<string, string>>;

/** By the name of a ConfigMap's copy, the name of the ConfigMap that it is made from. */
export type ConfigCopies = Readonly<Record<string, string>>;

export interface LabelSelector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: string;
    readonly values?: readonly string[];
  }[];
}

export interface PodTemplate {
  readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
  readonly spec?: unknown;
}

export interface ObjectView {
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion: string;
}

/** An object of the user's that the controller edits during a release, and must leave as it found it. */
export interface BorrowedView extends ObjectView {
  /** Where the controller stands in `managedFields`, if it does, how many entries there are, and when it wrote. */
  readonly ownership?: { readonly index: number; readonly entries: number; readonly at?: number };
  /** Whether Helm applies it server-side. */
  readonly byHelm?: boolean;
  /** When someone else last wrote to it, in epoch milliseconds, and under which field manager. */
  readonly lastEdit?: { readonly at: number; readonly by: string };
  readonly managedByArgoCd?: boolean;
  /** Who gave it Argo CD's hook annotation, if it has one. */
  readonly argoCdHookBy?: 'controller' | 'user';
}

export interface DeploymentView extends ObjectView {
  readonly uid: string;
  readonly paused: boolean;
  /** Whether it has the label by which the admission policy pauses it again. */
  readonly underPolicy?: boolean;
  readonly replicas: number;
  /** Replicas plus surge. */
  readonly maxReplicas: number;
  /** In pods. */
  readonly maxUnavailable?: number;
  /** Whether its strategy is `Recreate`. */
  readonly recreates?: boolean;
  readonly minReadySeconds: number;
  readonly revisionHistoryLimit: number;
  readonly selector: LabelSelector;
  readonly podLabels: Labels;
  /** See `templateText`. As text it takes a fraction of the memory. */
  readonly template: string;
  /** See `revisionOf`. */
  readonly fingerprint: string;
  readonly configCopies?: ConfigCopies;
  /** The group and the commit that its annotation names. */
  readonly group?: string;
}

export interface ReplicaSetView extends ObjectView {
  /** The value of its pods' revision label. */
  readonly revision: string;
  readonly fingerprint: string;
  /** Left out for idle ones with an owner, which make up most of a cluster's ReplicaSets. */
  readonly template?: string;
  /** In epoch milliseconds. */
  readonly createdAt: number;
  readonly labels: Labels;
  /** The UID of its controlling owner. */
  readonly ownerUid?: string;
  /** The release and the attempt that made it. */
  readonly release?: string;
  readonly attempt?: string;
  readonly replicas: number;
  /** How many pods it has, less those that are shutting down. */
  readonly pods: number;
  readonly available: number;
  /** Whether it wants no pod, and has confirmed that it has none. */
  readonly empty: boolean;
  /** The Deployment's replicas when it last scaled it, as an annotation remembers them. */
  readonly desiredReplicas?: string;
  /** Why it cannot create pods. */
  readonly failure?: string;
  readonly configCopies?: ConfigCopies;
}

export interface ConfigCopyView extends ObjectView {
  readonly ownerUid?: string;
}

export interface ServicePort {
  readonly port: number;
  readonly protocol: string;
  readonly targetPort: number | string;
  readonly name?: string;
  readonly appProtocol?: string;
}

/** The part of a Service that says which pods it reaches, and where. The selector is without the fence. */
export interface ServiceSpec {
  readonly selector: Labels;
  readonly ports: readonly ServicePort[];
}

/** Its selector and ports are those that were last applied. */
export interface ServiceView extends BorrowedView, ServiceSpec {
  /** In epoch milliseconds. */
  readonly createdAt?: number;
  /** Set while the controller has put others in their place. */
  readonly override?: {
    readonly live: ServiceSpec;
    /** The text of the annotation that remembers what was applied. */
    readonly annotation: string;
    /** The fingerprint of the pod template that it was applied for, once the Deployment has asked for that. */
    readonly template?: string;
  };
  /** Whether it can be reached from outside the cluster. */
  readonly exposed?: boolean;
  /** The revision in its selector. */
  readonly fence?: string;
  /** The release that fenced it. It outlives a fence that a forced apply has removed. */
  readonly fencedBy?: string;
  /** Who has told Flux to leave it alone. */
  readonly fluxHeldBy?: 'controller' | 'user';
}

/**
 * Whose requests a pair carries, where they are not everyone's:
 * - `testers`: all go to the canary in a step that lets testers in.
 * - `canary-users` and `stable-users`: their cookie keeps them on one revision.
 * - `new-users`: they are given such a cookie. The pair follows a plain stable destination, which holds its share while
 * the weight is 0.
 */
export const ROLES = ['testers', 'canary-users', 'stable-users', 'new-users'] as const;
export type Role = (typeof ROLES)[number];

/** Whose requests a rule carries, where they are those of one member of a group. See `lane-rows.ts`. */
export interface Lane {
  /** `namespace/name` of the member's `CanaryRelease`. */
  readonly caller: string;
  /** Whether the rule is for the pods of the revision that is stamped into it, or for the member's other pods. */
  readonly side: 'canary' | 'stable';
  /** Where a rule on the canary's side names that revision, each with a JSON pointer. */
  readonly stamps?: readonly { readonly path: string; readonly text: string }[];
}

/** One weighted destination in a route. */
export interface Destination {
  /** `namespace/name` of the Service. */
  readonly service: string;
  /** What both halves of a pair have in common, such as port and subset. */
  readonly variant: string;
  readonly weight: number;
  /** JSON pointer to the destination. */
  readonly path: string;
  readonly role?: Role;
  readonly lane?: Lane;
  /** Where its rule matches or sets the affinity cookie, each with a JSON pointer. */
  readonly cookies?: readonly { readonly path: string; readonly text: string }[];
}

/** A destination that gets copies of a rule's requests. */
export interface Mirror {
  readonly service: string;
  readonly percent: number;
  /** JSON pointer to the percentage. */
  readonly path: string;
  /** The caller, where its rule is a lane. */
  readonly lane?: string;
  /** Set where the route holds it only during a step. It is then added at this JSON pointer, and removed there. */
  readonly onDemand?: { readonly path: string; readonly value: object; readonly present: boolean };
}

export interface RouteView extends BorrowedView {
  readonly kind: string;
  /** Each list of destinations that share a rule's traffic. */
  readonly splits: readonly (readonly Destination[])[];
  readonly mirrors?: readonly Mirror[];
  /** Where mirrors are added on demand: an implementation that serves the route and is not known to mirror. */
  readonly unmirroredBy?: string;
  /** Whether a weight passes through 1 on its way to or from 0. See `easing.ts`. */
  readonly eased?: boolean;
}

/** The `CanaryRelease` itself. */
export interface ReleaseView {
  readonly namespace: string;
  readonly name: string;
  readonly generation: number;
  /** In epoch milliseconds. */
  readonly createdAt: number;
  readonly deleting: boolean;
  readonly hasFinalizer: boolean;
  readonly order?: string;
  readonly orderAttribution?: Attribution;
}

/** Another release of a group, as it is stored. */
export interface MemberView extends Pick<ReleaseView, 'namespace' | 'name' | 'deleting'> {
  readonly spec: ReleaseSpec;
  readonly status: ReleaseStatus;
  readonly deployment?: DeploymentView;
  /** The ReplicaSet of its stable revision. */
  readonly stable?: ReplicaSetView;
}

/** An object on which someone has undone the same change several times, each within seconds. */
export interface RevertLoop {
  readonly kind: string;
  /** With its namespace. */
  readonly name: string;
  /** Their field manager. */
  readonly by: string;
  readonly reverts: number;
  /** When the controller last made the change again, in epoch milliseconds. */
  readonly at: number;
}

/** The cluster as the controller last saw it. It may be stale, so every write carries a precondition. */
export interface Observed {
  readonly release: ReleaseView;
  /** A `CanaryRelease` with a better claim to the same Deployment or Services. */
  readonly claimedBy?: string;
  /** Absent while it is being deleted, too. */
  readonly deployment?: DeploymentView;
  /** At least those of the Deployment and those that this release made. */
  readonly replicaSets: readonly ReplicaSetView[];
  /** At least the target's, those over the Deployment's pods, and those that this release fenced. */
  readonly services: readonly ServiceView[];
  /** The routes that name the canary Service, from any namespace. */
  readonly routes: readonly RouteView[];
  /** At least those that the Deployment owns or asks for. Absent where the controller may not make any. */
  readonly configCopies?: readonly ConfigCopyView[];
  /** The pods that this release keeps, less those that are being deleted. Absent where the controller may keep none. */
  readonly rejectedPods?: readonly ObjectView[];
  /** The Jobs that this release has started. Absent, as their templates are, where the controller may run none. */
  readonly jobs?: readonly JobView[];
  /** At least the CronJobs that the spec names, if they let releases run them. */
  readonly jobTemplates?: readonly JobTemplateView[];
  /** Those of the releases that `relatedKeys` names which the controller has. */
  readonly group?: readonly MemberView[];
  /** Where the controller looks for routes. Empty means everywhere. */
  readonly watchedNamespaces: readonly string[];
  /** The kinds of route that it watches. */
  readonly watchedRouteKinds: readonly string[];
  readonly answers: Answers;
  /** Why the API server refused one of the last changes. */
  readonly refusal?: string;
  readonly revertLoop?: RevertLoop;
  /** Whether Argo CD's self-heal keeps undoing the changes of the current attempt. */
  readonly isSelfHealed?: boolean;
  /** Until when the mesh may still be reconnecting after an outage of the API server, in epoch milliseconds. */
  readonly meshStaleUntil?: number;
  /** The freezes that people have ordered, for any namespace. */
  readonly freezes?: readonly OrderedFreeze[];
  /** Set where releases in progress are capped: whether this one may start. */
  readonly isAdmitted?: boolean;
}
