import { Duration } from 'cdk8s';
import { Alert } from './alert';
import { Check } from './check';
import { HoldQuery, ReleaseFreeze, ReleaseWindow } from './guardrails';
import { Hook } from './hook';
import { Strategy } from './strategy';

/** What a release does when its checks have given no verdict by the deadline. */
export enum EvidenceDeadlineAction {
  /** Stay at the current weight, marked `Stalled`, until there is a verdict or an order to promote or abort. */
  HOLD = 'Hold',
  /** Roll back. */
  ROLL_BACK = 'RollBack',
  /** Go on without a verdict. A check that fails later still rolls back. */
  PROMOTE = 'Promote',
}

/**
 * How a new revision is released. What a service or a worker leaves unset comes from `MeshDefaults`, and only then
 * from the defaults stated here.
 *
 * A list of checks, hooks or alerts replaces that of `MeshDefaults`, and does not add to it. To add to it,
 * call `addCheck`, `addHook` or `addAlert`.
 */
export interface ReleaseOptions {
  /**
   * How traffic moves to the canary. For a worker, and with `Mesh.none()`, a weight is the canary's share of the pods.
   *
   * @default - `Strategy.linear()`; for a service with `Mesh.none()`, `Strategy.blueGreen()`
   */
  readonly strategy?: Strategy;

  /**
   * What the canary must pass. With an empty list it only has to stay available.
   *
   * @default - `Check.defaults()`; only `Check.restarts()` for a worker, if the mesh has no metrics, or if no HTTP or
   * gRPC port is split
   */
  readonly checks?: Check[];

  /**
   * The name of the controller's `MetricsSource` that the checks read. A query in another provider's language goes to
   * the source that is named after that provider.
   *
   * @default - the controller's `prometheusUrl`
   */
  readonly metricsSource?: string;

  /**
   * Webhooks that gate, test or hear of a release. Those of one kind are called in this order.
   *
   * @default - no webhook is called
   */
  readonly hooks?: Hook[];

  /**
   * Where to tell people about releases.
   *
   * @default - only Kubernetes events and the controller's log tell
   */
  readonly alerts?: Alert[];

  /**
   * The times of the week at which a release may start and its weight may rise. Checks and rollbacks run at any time.
   * The list replaces that of `MeshDefaults`, and an empty one sets no limit.
   *
   * @default - any time
   */
  readonly releaseWindows?: ReleaseWindow[];

  /**
   * The dates on which no release starts and no weight rises, even within a window. The list replaces that of
   * `MeshDefaults`.
   *
   * @default - only `cdk8s-mesh freeze` freezes releases
   */
  readonly freezes?: ReleaseFreeze[];

  /**
   * Queries, such as one for firing alerts, that must have no result for a release to start or its weight to rise. The
   * list replaces that of `MeshDefaults`.
   *
   * @default - no query holds a release
   */
  readonly holdQueries?: HoldQuery[];

  /**
   * Whether a change to a ConfigMap that the app synthesizes and the pods use is released as a canary too. Switching it
   * on or off starts one release. The `CanaryController` needs the same prop. A change to a Secret starts no release.
   *
   * @default false
   */
  readonly releaseConfigMaps?: boolean;

  /**
   * How many requests the canary must serve in each step, for each built-in check. Promotion needs as many more as the
   * checks take to pass.
   *
   * @default 10
   */
  readonly minRequests?: number;

  /**
   * How long past its duration a step may wait for a verdict. In whole seconds.
   *
   * @default Duration.minutes(30)
   */
  readonly evidenceDeadline?: Duration;

  /**
   * What happens when that time is up.
   *
   * @default EvidenceDeadlineAction.HOLD
   */
  readonly onEvidenceDeadline?: EvidenceDeadlineAction;

  /**
   * How long a release may wait for pods or routes before it is rolled back. In whole seconds.
   *
   * @default Duration.minutes(10)
   */
  readonly progressDeadline?: Duration;

  /**
   * How long proxies may take to learn of a change. No pod is removed sooner after traffic has left it. In whole
   * seconds; may be zero.
   *
   * @default Duration.seconds(10)
   */
  readonly settleDelay?: Duration;

  /**
   * Whether the pods never exceed the replicas plus the Deployment's `maxSurge`, or plus one if that is 0. A step runs
   * at the weight that so many pods can carry, and the promotion replaces the pods in batches. It excludes a bake time.
   *
   * @default - true for a worker; a service's promotion runs twice the pods, and uses batches only if it finds no room
   */
  readonly withinMaxSurge?: boolean;

  /**
   * How many of the revisions that were stable before may come back without steps, checks, gates or bake time. At most
   * 10.
   *
   * @default 0
   */
  readonly rollbackWindow?: number;

  /**
   * How long to keep one pod of a rejected revision, for its logs. In whole seconds, up to 7 days; zero keeps none.
   *
   * The pod loses its labels, and so is in no Service. A NetworkPolicy that allows it no traffic is synthesized.
   * The `CanaryController` needs `keepRejectedPods`. Where weights are shares of the pods none is kept, since it would
   * go on taking work.
   *
   * @default - a rollback removes every pod
   */
  readonly keepRejectedPod?: Duration;

  /**
   * Whether to promote every revision as soon as all of its pods are available, without steps, checks, gates or bake
   * time.
   *
   * @default false
   */
  readonly skipAnalysis?: boolean;

  /**
   * Whether to start no release, and hold one that is under way. A check can still roll that back.
   *
   * @default false
   */
  readonly suspend?: boolean;

  /**
   * Whether the controller's admission policy pauses the Deployment, and only from a change of its template until that
   * is stable. `kubectl rollout restart` and `undo` then start a canary. Give the `CanaryController` its
   * `admissionPolicy` first: without the policy, Kubernetes rolls every change out unjudged.
   *
   * @default false - the manifest pauses it for good
   */
  readonly admissionPolicy?: boolean;

  /**
   * The `controllerClass` of the controller that acts on the release, where several share a cluster.
   *
   * @default - the controller that has no class
   */
  readonly controllerClass?: string;
}
