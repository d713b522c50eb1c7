// What every stage is given: the spec, the state, and the observed objects in the roles that they play in the release.
import { REVISION_LABEL } from './api/names';
import type { ReleaseSpec, Target } from './api/spec';
import type { Attempt, ReleaseState } from './api/status';
import type { Effects } from './effects';
import type { DeploymentView, Observed, ReplicaSetView, RouteView, ServiceView } from './observed';
import { type Pair, pairsIn } from './pairs';
import { matches } from './selectors';
import { asRevision } from './template';

export interface ReleaseContext {
  readonly spec: ReleaseSpec;
  readonly state: ReleaseState;
  readonly observed: Observed;
  readonly now: number;
  readonly effects: Effects;
  readonly target: Target;
  readonly deployment?: DeploymentView;
  /** The Deployment's ReplicaSets, with those that it is about to adopt. */
  readonly owned: readonly ReplicaSetView[];
  readonly stable?: ReplicaSetView;
  /** The ReplicaSet of the current attempt. */
  readonly canary?: ReplicaSetView;
  /** Those of `owned` that run pods of a revision that is neither stable nor under way. */
  readonly otherRevisions: readonly ReplicaSetView[];
  /** The ReplicaSets that this release has made and not handed over. */
  readonly unowned: readonly ReplicaSetView[];
  readonly services: readonly ServiceView[];
  /** Set while it is unknown whether some Service selects other pods too. The canary must not start until then. */
  readonly unsurveyed?: string;
  readonly stableService?: ServiceView;
  readonly canaryService?: ServiceView;
  readonly routes: readonly { readonly route: RouteView; readonly pairs: readonly Pair[] }[];
}

export type AttemptContext = ReleaseContext & { readonly attempt: Attempt };
export type DeploymentContext = ReleaseContext & { readonly deployment: DeploymentView };
export type StageContext = AttemptContext & DeploymentContext;

/** The context with some fields of its attempt, and of the rest of its state, changed. */
export function withAttempt<S extends AttemptContext>(
  context: S,
  attempt: Partial<Attempt>,
  state: Partial<ReleaseState> = {},
): S {
  const next = { ...context.attempt, ...attempt };
  return { ...context, attempt: next, state: { ...context.state, ...state, attempt: next } };
}

/** Whether a ReplicaSet has the labels by which its Deployment adopts it. */
export function handedOver(replicaSet: ReplicaSetView): boolean {
  return REVISION_LABEL in replicaSet.labels;
}

export function contextOf(
  spec: ReleaseSpec,
  state: ReleaseState,
  observed: Observed,
  now: number,
  effects: Effects,
): ReleaseContext {
  const { release, replicaSets, services, claimedBy } = observed;
  // A Deployment and routes that another release has claimed are hidden, so that no stage can touch them.
  const deployment = claimedBy ? undefined : observed.deployment;
  const target = state.attempt?.target ?? spec.target;
  const owned = replicaSets.filter(
    (set) =>
      deployment &&
      (set.ownerUid ? set.ownerUid === deployment.uid : handedOver(set) && matches(deployment.selector, set.labels)),
  );
  const ours = replicaSets.filter((set) => set.release === release.name);
  const stable = owned.find((set) => set.revision === state.stable?.revision);
  const canary = state.attempt && ours.find((set) => set.attempt === state.attempt?.id);
  return {
    spec,
    state,
    observed,
    now,
    effects,
    target,
    deployment,
    owned,
    stable,
    canary,
    otherRevisions: owned.filter((set) => set.replicas > 0 && set !== stable && set !== canary),
    unowned: ours.filter((set) => !set.ownerUid && !handedOver(set)),
    ...servicesOf(target, services),
    routes: (claimedBy ? [] : observed.routes)
      .map((route) => ({ route, pairs: pairsIn(route, release.namespace, target) }))
      .filter(({ pairs }) => pairs.length > 0),
  };
}

export function servicesOf(
  target: Target,
  services: readonly ServiceView[],
): Pick<ReleaseContext, 'services' | 'stableService' | 'canaryService'> {
  const named = (name?: string) => services.find((service) => service.name === name);
  return { services, stableService: named(target.stableService), canaryService: named(target.canaryService) };
}

/** Whether another revision serves in place of the stable one. A fence would then leave the Services empty. */
export function servesOtherThanStable({ stable, otherRevisions }: ReleaseContext): boolean {
  return !stable?.replicas && otherRevisions.some((set) => set.available > 0);
}

/**
 * Whether the Deployment asks for this revision. The live ReplicaSet is compared too: a revision that Kubernetes named
 * has another hash than ours, and a cluster upgrade can add defaults to every template.
 */
export function wants(deployment: DeploymentView, revision: string, replicaSet?: ReplicaSetView): boolean {
  return deployment.fingerprint === asRevision(revision) || deployment.fingerprint === replicaSet?.fingerprint;
}
