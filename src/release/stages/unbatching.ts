// The way back from batches. The stable pods return a surge at a time, and get their traffic as they become available.
// The canary is then taken back from the Deployment, and the stage RollingBack removes what is left of it.
import { isWorker } from '../api/spec';
import { followReplicas, movePods, reachableSize, shareOf, steerBatches } from '../batches';
import type { Change } from '../change';
import { type AttemptContext, handedOver, type StageContext, withAttempt } from '../context';
import type { ReplicaSetView } from '../observed';
import { keepStable, minAvailable } from '../pods';
import { type StageResult, stay, type Stay, type Transition, transition } from '../result';
import { hasWaitedForRoom } from '../room';
import { surgeOf } from '../surge';
import type { Steering } from '../traffic';
import { batchUnderWay, newBatch, settleClock } from './batching';
import { OVERDUE } from './deadlines';
import { refusedChange } from './exposure';
import { enter, hasSettled } from './transitions';

export function unbatching(current: AttemptContext): StageResult {
  const { deployment, canary, stable } = current;
  if (!deployment || !canary) return leaveFor(current, 'RollingBack');
  // A Deployment that a person has resumed moves the pods of both its ReplicaSets itself. And where the stable revision
  // was being restored, the release decides at rest which of the two stays.
  if (!deployment.paused || current.attempt.purpose !== 'Canary') {
    return leaveFor(current, handedOver(canary) ? 'Finishing' : 'RollingBack');
  }

  const before = { ...current, deployment };
  if (!handedOver(canary) && isRestored(before, canary)) return leaveFor(before, 'RollingBack');
  // A worker's pods go on working until they are stopped, and its work can wait for the stable ones.
  // A Deployment without replicas has no pods to wait for either.
  if (isWorker(before.target) || deployment.replicas === 0) {
    return report(withAttempt(before, {}, { weight: 0 }), [takeBack(before, canary, 0)]);
  }

  // Kubernetes has removed the last stable pods, so they are restored from their record, as after a late abort.
  if (handedOver(canary) && !stable?.replicas && canary.available > 0) return leaveFor(before, 'Finishing');

  const restored = stable?.available ?? 0;
  const next = nextSize(before, canary);
  const ending = handedOver(canary) && canary.replicas >= deployment.replicas;
  const serving = { canary: Math.min(canary.available, next), stable: restored, ending };
  const lacking = 100 - Math.floor((restored * 100) / deployment.replicas);
  const weight = Math.max(0, Math.min(lacking, shareOf(serving)));
  const steering = steerBatches(before, weight, serving);

  // The batch counts the pods that the canary gives up, so that it grows as it does in a promotion.
  const goal = batchUnderWay(before, deployment.maxReplicas - canary.replicas, restored);
  const drained = hasLeftCanary(steering);
  const clock = settleClock(before, drained && next < canary.replicas && goal === undefined);
  const context = withAttempt(before, { clock }, { weight });
  if (hasSettled(context, clock)) {
    const batch = newBatch(context, deployment.maxReplicas - next, restored);
    return transition(withAttempt(context, batch, { waitingSince: undefined }).state);
  }
  const resizing = resize(context, canary, next, drained ? goal : undefined);
  return report(context, [...steering.changes, ...keepStable(context, steering.fenced), ...resizing]);
}

/** Whether the stable pods can take all traffic. The last few are not waited for long, since the canary is in doubt. */
function isRestored(context: StageContext, canary: ReplicaSetView): boolean {
  const { target, attempt, deployment, stable } = context;
  const { replicas } = deployment;
  const restored = stable?.available ?? 0;
  if (isWorker(target) || canary.available === 0 || restored >= replicas) return true;
  const enough = Math.max(1, Math.min(replicas - 1, minAvailable(replicas)));
  return restored >= enough && hasWaitedForRoom(context, attempt.clock);
}

/** The canary's size after the next batch: the pods that the stable revision still lacks. */
function nextSize({ deployment, stable }: StageContext, canary: ReplicaSetView): number {
  const { replicas, maxReplicas } = deployment;
  const restored = stable?.available ?? 0;
  if (!handedOver(canary)) return Math.min(canary.replicas, Math.max(1, replicas - restored));
  if (!stable?.replicas) return canary.replicas;
  const surge = surgeOf(deployment);
  const wanted = Math.max(restored + surge, maxReplicas - canary.available, stable.replicas);
  const size = wanted > stable.replicas ? reachableSize({ deployment, from: canary, to: stable }, wanted) : wanted;
  return Math.min(canary.replicas, size >= replicas ? surge : maxReplicas - size);
}

function resize(context: StageContext, canary: ReplicaSetView, next: number, goal?: number): Change[] {
  const { deployment, stable } = context;
  const surge = surgeOf(deployment);
  const replicas = goal === undefined ? canary.replicas : deployment.maxReplicas - goal;
  if (!handedOver(canary)) return replicas < canary.replicas ? [{ op: 'scale', replicaSet: canary, replicas }] : [];
  // Beside a stable ReplicaSet of full size, Kubernetes would remove the canary's last pods with their traffic on them.
  // And it starts no stable pod while the canary is its only active ReplicaSet.
  if (!stable?.replicas || Math.max(replicas, next) <= surge) return [takeBack(context, canary, replicas)];
  if (goal === undefined) return followReplicas(deployment, stable, canary);
  return movePods({ deployment, from: canary, to: stable }, goal);
}

/** A weight that is too low, as under a tool that keeps resetting it, must not hold up the return of the pods. */
function hasLeftCanary({ fenced, easing, changes }: Steering): boolean {
  return fenced && !easing && changes.every((change) => change.op === 'weigh' && change.edits.some((e) => e.raises));
}

function takeBack({ deployment }: StageContext, replicaSet: ReplicaSetView, replicas: number): Change {
  return { op: 'takeBack', replicaSet, deployment, replicas };
}

function leaveFor(context: AttemptContext, stage: 'RollingBack' | 'Finishing'): Transition {
  return transition({ ...enter(context, stage, { batch: undefined }), weight: 0, waitingSince: undefined });
}

function report(context: StageContext, changes: readonly Change[]): Stay {
  const { state, attempt, deployment, stable } = context;
  const progress = `${stable?.available ?? 0} of ${deployment.replicas} are available`;
  const message = `${attempt.givenUp?.message} Restoring the stable pods first: ${progress}.`;
  const wait = refusedChange(context) ?? { reason: attempt.givenUp?.reason ?? 'RollingBack', message };
  return stay(state, { phase: 'RollingBack', ...wait, stallsAs: OVERDUE }, changes);
}
