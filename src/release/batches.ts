// How pods move between two ReplicaSets of a paused Deployment, and how traffic follows them.
//
// Kubernetes keeps the sum of the two at the replicas plus maxSurge, and does so by changing the larger one. So one
// write to the smaller one moves pods, and the Deployment needs no patch.
import { isWorker } from './api/spec';
import type { Change } from './change';
import { type AttemptContext, type StageContext, wants } from './context';
import { isCallee } from './group/lanes';
import type { DeploymentView, ReplicaSetView } from './observed';
import { conflictingReplicaSets, remove } from './pods';
import { suitsOneRevision } from './services/fences';
import { stableServiceMismatch } from './services/mismatch';
import { routedWeight, sharesStableService } from './services/neighbours';
import { surgeOf } from './surge';
import { steer, type Steering } from './traffic';

/** Pods move from one ReplicaSet to the other: to the canary in a promotion, and to the stable one on the way back. */
export interface Direction {
  readonly deployment: DeploymentView;
  readonly from: ReplicaSetView;
  readonly to: ReplicaSetView;
}

/** The pods of each revision that can serve, and that the next batch will leave. */
export interface Serving {
  readonly canary: number;
  readonly stable: number;
  /** Whether the canary is given every replica, so that Kubernetes may remove the stable pods at any moment. */
  readonly ending: boolean;
}

/** The ReplicaSet that the attempt replaces: the stable one, or whichever serves while that is restored. */
export function outgoing({ attempt, stable, otherRevisions }: AttemptContext): ReplicaSetView | undefined {
  return attempt.purpose === 'Canary' ? stable : otherRevisions.at(0);
}

/** Whether the canary cannot grow to full size beside the pods that it replaces. */
export function needsBatches(context: StageContext): boolean {
  const { spec, attempt, deployment, canary, otherRevisions } = context;
  const { replicas } = deployment;
  if (isCallee(context) || (canary?.available ?? 0) >= replicas) return false;
  if (attempt.purpose === 'Restore' && !attempt.batched && otherRevisions.length !== 1) return false;
  const exceedsSurge = replicas > Math.max(surgeOf(deployment), canary?.replicas ?? 0);
  return Boolean(attempt.batched || attempt.noRoom || (spec.withinMaxSurge && exceedsSurge));
}

/** A stable pod goes only for a canary pod that is available, unless maxSurge is 0 and there is no room for one. */
export function canStartBatches(context: StageContext): boolean {
  const { attempt, deployment, canary } = context;
  const from = outgoing(context);
  if (!canary?.replicas || !from?.replicas) return false;
  const { replicas, maxReplicas } = deployment;
  // With a surge of all replicas, no handover takes a pod from the ReplicaSet that the Deployment asks for, so
  // Kubernetes would stop the canary each time.
  if (from.fingerprint === deployment.fingerprint && maxReplicas >= 2 * replicas) return false;
  return canary.available > 0 || (attempt.noRoom !== undefined && maxReplicas === replicas && replicas > 1);
}

/**
 * The canary's size after the last batch. Kubernetes removes the remaining stable pods as soon as the canary has every
 * replica available, so the batches end one pod earlier, and the traffic leaves those pods first.
 */
export function lastSize(context: StageContext): number {
  const { deployment, canary } = context;
  const from = outgoing(context);
  const size = endsAtFullSize(context) ? deployment.replicas : deployment.replicas - 1;
  const skipped = canary && from && isUnreachable({ deployment, from, to: canary }, size);
  return Math.max(1, skipped ? size - 1 : size);
}

/** Where no pod may be missing, the last stable pods go as the others do, behind Services that reach both revisions. */
function endsAtFullSize(context: StageContext): boolean {
  const { spec, target, attempt, deployment, stableService } = context;
  if (isWorker(target)) return true;
  const bakes = attempt.purpose === 'Canary' && !attempt.hurried && Boolean(spec.bakeSeconds);
  if (bakes || deployment.maxUnavailable !== 0 || deployment.maxReplicas === deployment.replicas) return false;
  const fenced = context.services.filter(
    (service) => service === stableService || attempt.fencedServices.includes(service.name),
  );
  return !fenced.some((service) => suitsOneRevision(context, service));
}

/**
 * The size at which the Deployment gets the canary. It would fill up a smaller one than the surge with stable pods, and
 * take the excess of a full-sized one from either revision.
 */
export function sizeAtHandover(deployment: DeploymentView, { available }: ReplicaSetView): number {
  const { replicas } = deployment;
  if (available >= replicas) return replicas;
  const size = Math.max(surgeOf(deployment), available);
  return size === replicas ? Math.max(1, replicas - 1) : size;
}

/**
 * The next write towards the handover that begins the batches. After a late abort, the pods to be replaced are all that
 * the Deployment asks for, so it would stop the canary at once. They must not pass for complete, and lose a pod in the
 * handover itself.
 */
export function handOverEarly(context: StageContext, { deployment, from, to }: Direction): Change[] {
  const conflicting = conflictingReplicaSets(context).filter((set) => set !== from);
  if (conflicting.length > 0) return conflicting.map(remove);
  const asked = from.fingerprint === deployment.fingerprint;
  if (asked && from.desiredReplicas !== undefined) return [{ op: 'markIncomplete', replicaSet: from }];
  const replicas = Math.max(sizeAtHandover(deployment, to), asked ? deployment.maxReplicas - from.replicas + 1 : 0);
  return [{ op: 'handOver', replicaSet: to, deployment, replicas }];
}

/** The nearest size that `to` can be given. It never stops at the replicas, where the other's pods would all go. */
export function reachableSize(direction: Direction, size: number): number {
  if (!isUnreachable(direction, size)) return size;
  const smaller = size - 1;
  return smaller > direction.to.replicas && smaller !== direction.deployment.replicas ? smaller : size + 1;
}

/** The next write that brings `to` nearer to a size. There is none until Kubernetes has answered the last. */
export function movePods({ deployment, from, to }: Direction, size: number): Change[] {
  const rest = deployment.maxReplicas - size;
  if (from.pods > from.replicas) return [];
  if (deployment.recreates) return [from.replicas > rest ? scale(from, rest) : scale(to, size)];
  if (from.replicas + to.replicas !== deployment.maxReplicas) return [];
  if (rest < to.replicas || (rest === to.replicas && isNewer(to, from))) return [scale(from, rest)];
  // A pod is created a moment before Kubernetes removes another for it, so they are asked for one by one.
  return [scale(to, to.replicas + 1)];
}

/** Under `Recreate`, Kubernetes does not resize two active ReplicaSets, so the stable one is kept to what is left. */
export function followReplicas(deployment: DeploymentView, stable: ReplicaSetView, canary: ReplicaSetView): Change[] {
  const replicas = Math.max(1, deployment.replicas - canary.replicas);
  return deployment.recreates && stable.replicas !== replicas ? [scale(stable, replicas)] : [];
}

/** The weight in a promotion. In the last batch it counts on less, since the stable Service adds to it. */
export function weightInBatches(context: StageContext, serving: Serving): number {
  if (context.attempt.purpose !== 'Canary') return 0;
  if (!serving.ending || serving.stable <= 0 || !isRouted(context)) return shareOf(serving);
  return Math.floor((serving.canary * 100) / context.deployment.maxReplicas);
}

/** The canary's share of the pods, in percent. */
export function shareOf({ canary, stable }: Serving): number {
  return canary === 0 ? 0 : Math.floor((canary * 100) / (canary + stable));
}

/** Whether routes divide the traffic. Otherwise each pod gets its part from Services that reach both revisions. */
function isRouted(context: StageContext): boolean {
  const { spec, attempt, routes } = context;
  return spec.splitBy !== 'Pods' && routes.length > 0 && !attempt.unfenced && !sharesStableService(context);
}

/** Gives the canary a weight, and keeps the callers that no route splits from crowding onto the last stable pods. */
export function steerBatches(context: StageContext, weight: number, serving: Serving): Steering {
  const { state, attempt, canary, canaryService } = context;
  if (attempt.unfenced) return steer(context, { weight: 0 });
  const fallback = serving.canary > serving.stable ? attempt.revision : outgoing(context)?.revision;
  if (attempt.purpose !== 'Canary') return steer(context, { weight: 0, fallback });

  const share = { weight: routedWeight(context, weight), unpinned: true };
  const canaryFence = canary?.available ? attempt.revision : canaryService?.fence;
  if (serving.stable === 0 && serving.canary > 0) {
    return steer(context, { ...share, stableFence: attempt.revision, canaryFence });
  }
  // A Service that does not suit the canary's pods would send them requests on a port that they lack.
  const unsuited = wants(context.deployment, attempt.revision, canary) && stableServiceMismatch(context);
  const fenced = unsuited || (isRouted(context) && !serving.ending && !mayUnfence(context, serving));
  const stableFence = fenced ? state.stable?.revision : undefined;
  return steer(context, { ...share, stableFence, canaryFence, fallback });
}

/**
 * Without its fence, the stable Service sends the canary a share beside its weight. That waits until the canary has two
 * thirds of the pods, and each of those gets no more than a third above its usual load.
 */
function mayUnfence(context: StageContext, { canary, stable }: Serving): boolean {
  const { deployment, stableService } = context;
  if (stableService && suitsOneRevision(context, stableService)) return false;
  const pods = canary + stable;
  const load = (deployment.replicas / pods) * (1 + stable / pods);
  return canary >= 2 * stable && load <= 4 / 3;
}

/** Of two equals Kubernetes grows the newer and shrinks the older, so the older can never lead by exactly one pod. */
function isUnreachable({ deployment, from, to }: Direction, size: number): boolean {
  return !deployment.recreates && !isNewer(to, from) && 2 * size === deployment.maxReplicas + 1;
}

function isNewer(a: ReplicaSetView, b: ReplicaSetView): boolean {
  return a.createdAt === b.createdAt ? a.name > b.name : a.createdAt > b.createdAt;
}

const scale = (replicaSet: ReplicaSetView, replicas: number): Change => ({ op: 'scale', replicaSet, replicas });
