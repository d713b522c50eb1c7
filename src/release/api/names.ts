// Names that the library writes and the controller reads. They are stored in clusters, so they never change.

export const GROUP = 'cdk8s-mesh.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const KIND = 'CanaryRelease';
export const PLURAL = 'canaryreleases';

/** On every route that holds a canary pair, with the value `true`. The controller sees no other route. */
export const ROUTE_LABEL = `${GROUP}/stepped`;

/** With the value `true`, on a route that has a mirror to the canary only while the controller has added one. */
export const MIRROR_LABEL = `${GROUP}/mirror-on-demand`;
/** On a route whose weights pass through 1 on their way to or from 0, as Envoy Gateway needs. */
export const EASED_LABEL = `${GROUP}/eased`;

/** With the value `true`, on the Service that keeps a release's sidecars listening. The controller does not see it. */
export const INBOUND_LABEL = `${GROUP}/inbound`;

/** On a `CanaryRelease` while it has something to clean up. */
export const FINALIZER = `${GROUP}/release`;

/** On the Deployment of a group's member: the group's name, a slash, and the `revision` in the members' specs. */
export const GROUP_ANNOTATION = `${GROUP}/group`;

/** On the `CanaryRelease` of a group's member: the group's name. */
export const GROUP_LABEL = `${GROUP}/group`;

/** On a route with lanes: the members of groups that have rows in it, as JSON. */
export const LANES_ANNOTATION = `${GROUP}/lanes`;

/** On a fenced Service and on a canary ReplicaSet: the name of the `CanaryRelease` that answers for it. */
export const RELEASE_ANNOTATION = `${GROUP}/release`;

/** On a Service that is kept on pods that it would miss: its selector and ports as they were applied, as JSON. */
export const APPLIED_ANNOTATION = `${GROUP}/applied`;

/** On a canary ReplicaSet: which attempt made it. It tells the canary from an idle twin in the Deployment's history. */
export const ATTEMPT_ANNOTATION = `${GROUP}/attempt`;

/**
 * On a `CanaryRelease`: a verb and a revision, such as `abort 77ck8g9m7h`. The controller carries it out and removes
 * it.
 */
export const ORDER_ANNOTATION = `${GROUP}/order`;

/** Beside an order, and removed with it: who says that they gave it, and why. */
export const ORDER_BY_ANNOTATION = `${GROUP}/order-by`;
export const ORDER_REASON_ANNOTATION = `${GROUP}/order-reason`;

/**
 * A request header that the canary destination of a pair sets, where the pair does not simply follow the weight. Its
 * value is a `Role`.
 */
export const ROLE_HEADER = 'x-cdk8s-mesh-role';

/** The only label of a canary ReplicaSet, so that the Deployment does not adopt it before it has passed. */
export const CANARY_LABEL = `${GROUP}/canary`;

/** The only label of a rejected pod that is kept for its logs: the name of its release. No other pod is watched. */
export const REJECTED_LABEL = `${GROUP}/rejected`;

/**
 * On a pod template: the copies of ConfigMaps that it needs, as JSON. On a ConfigMap, with the value `false`: it is not
 * released.
 */
export const CONFIG_ANNOTATION = `${GROUP}/release-config`;

/** On such a copy. The controller watches no other ConfigMap. */
export const CONFIG_COPY_LABEL = `${GROUP}/config-copy`;

/** With the value `true`, on a CronJob from whose template releases may make Jobs. The controller sees no other. */
export const JOB_TEMPLATE_LABEL = `${GROUP}/job-template`;

/** On such a Job. The controller watches no other. */
export const JOB_LABEL = `${GROUP}/job`;

/** The pod label that tells revisions apart, as it does for Kubernetes itself. */
export const REVISION_LABEL = 'pod-template-hash';

/** On a Deployment that the admission policy pauses, with the value `true`. The controller resumes no other. */
export const POLICY_LABEL = `${GROUP}/paused-by-policy`;

/** On a `CanaryRelease`: which of the cluster's controllers acts on it. */
export const CONTROLLER_LABEL = `${GROUP}/controller`;

/** Flux neither applies nor prunes a live object with this annotation. Its forced applies would remove the fence. */
export const FLUX_ANNOTATION = 'kustomize.toolkit.fluxcd.io/reconcile';

/** Says that Flux's annotation is the controller's to remove. */
export const FLUX_HOLD_ANNOTATION = `${GROUP}/holds-flux`;

/** The field manager of Argo CD's applies, client-side and server-side. */
export const ARGO_CD_MANAGER = 'argocd-controller';

/**
 * Argo CD leaves a live object with this annotation out of an Application's sync status, and so does not self-heal it.
 * The controller's value names no phase, so the object is never run or deleted as a hook.
 */
export const ARGO_CD_HOOK_ANNOTATION = 'argocd.argoproj.io/hook';
export const ARGO_CD_HOLD = 'held-by-cdk8s-mesh';

/** Kubernetes' own, on a ReplicaSet of a Deployment. */
export const DESIRED_REPLICAS_ANNOTATION = 'deployment.kubernetes.io/desired-replicas';
