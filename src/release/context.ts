import type { Change } from './change';
import { REVISION_LABEL } from './api/names';
import type { Effects, ReleaseEvent } from './effects';
import type { DeploymentView, Observed, ReplicaSetView, RouteView, ServiceView } from './observed';
import { type Pair, pairsIn } from './pairs';
import { matches } from './selectors';
import type { ReleaseSpec, Target } from './api/spec';
import type { Attempt, Cause, Phase, ReleaseState } from './api/status';
import { asRevision } from './template';

/** The observed objects, sorted into the parts that they play in one release. */
export interface ReleaseContext {
  readonly spec: ReleaseSpec;
  readonly state: ReleaseState;
  readonly observed: Observed;
  readonly now: number;
  readonly effects: Effects;
  readonly target: Target;
  readonly deployment?: DeploymentView;
  /** The Deployment's ReplicaSets, with those that it is about to adopt. */
  readonly members: readonly ReplicaSetView[];
  readonly stable?: ReplicaSetView;
  /** The ReplicaSet of the current attempt. */
  readonly canary?: ReplicaSetView;
  /** Members that run pods of a revision that is neither stable nor under way. */
  readonly strays: readonly ReplicaSetView[];
  /** What this release made and has not handed over. */
  readonly unowned: readonly ReplicaSetView[];
  readonly services: readonly ServiceView[];
  /** Why some Service has not been found to be shared or not. The canary must not start until all have. */
  readonly unsurveyed?: string;
  readonly stableService?: ServiceView;
  readonly canaryService?: ServiceView;
  readonly routes: readonly { readonly route: RouteView; readonly pairs: readonly Pair[] }[];
}

export type AttemptContext = ReleaseContext & { readonly attempt: Attempt };
export type DeploymentContext = ReleaseContext & { readonly deployment: DeploymentView };
export type StageContext = AttemptContext & DeploymentContext;

/** What a release says of itself while it stays as it is. */
export interface Report extends Cause {
  readonly phase: Phase;
  /** Whether a person should hear of it. */
  readonly warning?: boolean;
  /** Set on a wait that no rollback could end: the reason under which it is stalled at the progress deadline. */
  readonly stallsAs?: string;
}

export type Wait = Omit<Report, 'phase'>;

/** Either the release moves on and is looked at again, or it stays where it is until its changes have been made. */
export type StageResult = Transition | Stay;

export interface Stay {
  readonly state: ReleaseState;
  readonly report: Report;
  readonly changes: readonly Change[];
}

export interface Transition {
  readonly next: ReleaseState;
  readonly event?: ReleaseEvent;
}

/** The scene with some of its state, or of its attempt, changed. */
export function withAttempt<S extends AttemptContext>(
  context: S,
  attempt: Partial<Attempt>,
  state: Partial<ReleaseState> = {},
): S {
  const next = { ...context.attempt, ...attempt };
  return { ...context, attempt: next, state: { ...context.state, ...state, attempt: next } };
}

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
  // What another release acts on is out of sight, so that no stage can touch it, whatever the status says.
  const deployment = claimedBy ? undefined : observed.deployment;
  const target = state.attempt?.target ?? spec.target;
  const members = replicaSets.filter(
    (set) =>
      deployment &&
      (set.ownerUid ? set.ownerUid === deployment.uid : handedOver(set) && matches(deployment.selector, set.labels)),
  );
  const ours = replicaSets.filter((set) => set.release === release.name);
  const stable = members.find((set) => set.revision === state.stable?.revision);
  const canary = state.attempt && ours.find((set) => set.attempt === state.attempt?.id);
  return {
    spec,
    state,
    observed,
    now,
    effects,
    target,
    deployment,
    members,
    stable,
    canary,
    strays: members.filter((set) => set.replicas > 0 && set !== stable && set !== canary),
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
  const named = (name: string) => services.find((service) => service.name === name);
  return { services, stableService: named(target.stableService), canaryService: named(target.canaryService) };
}

/** Whether another revision serves in place of the stable one. A fence would then leave the Services empty. */
export function displaced({ stable, strays }: ReleaseContext): boolean {
  return !stable?.replicas && strays.some((set) => set.available > 0);
}

/**
 * Whether the Deployment asks for this revision. The live ReplicaSet is compared too: a revision that Kubernetes named
 * has another hash than ours, and a cluster upgrade can add defaults to every template.
 */
export function wants(deployment: DeploymentView, revision: string, replicaSet?: ReplicaSetView): boolean {
  return deployment.fingerprint === asRevision(revision) || deployment.fingerprint === replicaSet?.fingerprint;
}
