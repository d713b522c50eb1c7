// The stages of a promotion that can still be rolled back: Growing, and Switching with its bake time.
import { timestamp } from '../../core/time';
import { isWorker } from '../api/spec';
import { canStartBatches, lastSize, needsBatches, outgoing, sizeAtHandover } from '../batches';
import type { Change } from '../change';
import { reaches, tick } from '../clock';
import { handedOver, type StageContext, withAttempt } from '../context';
import { awaitDecision, awaitPeers, GROWN, HANDOVER, hasPeers, leaveBarrier, waitsAt } from '../group/barriers';
import { awaitTurn, keepsOldCallers } from '../group/lane-turns';
import { awaitCapacity, withinLanes } from '../group/lanes';
import type { ReplicaSetView } from '../observed';
import { capacity, growCanary, handOver, keepStable, minAvailable, stop } from '../pods';
import { type StageResult, transition, type Transition, type Wait } from '../result';
import { stableServiceMismatch } from '../services/mismatch';
import { routedWeight, sharesStableService } from '../services/neighbours';
import { surgeOf } from '../surge';
import { borrowed, steer, type Steering } from '../traffic';
import { awaitData, awaitVerdict, awaitMetrics, runAnalysis, withheld } from './analysis';
import { startBatches } from './batching';
import { isOverdue, losePods, rejectIfOverdue } from './deadlines';
import { expose, refusedChange, type Size, waitingForPods } from './exposure';
import { hasSettled, hold, pauseReport, updateAttempt } from './transitions';

/** Grows the canary to full size with the last step's traffic, or starts batches. A check can still fail it. */
export function growing(before: StageContext): StageResult {
  const { spec, attempt, canary, now } = before;
  const { replicas } = before.deployment;
  const { finalWeight, clock, switchedReplicas = replicas } = attempt;
  const available = canary?.available ?? 0;
  // While an autoscaler keeps adding replicas they are never all available, so most of the added ones will do.
  const needed = Math.max(Math.min(replicas, switchedReplicas), minAvailable(fullSize(before)));
  const testers = finalWeight !== undefined && spec.steps[attempt.step]?.testers && available > 0;
  const ceiling = attempt.held ? before.state.weight : 100;
  const share = { weight: withheld(before) ? 0 : Math.min(finalWeight ?? 0, capacity(before), ceiling), testers };
  const inBatches = needsBatches(before);
  const size = inBatches ? sizeBeforeBatches(before) : { wanted: replicas, needed };
  const exposure = expose(withAttempt(before, { switchedReplicas }), share, size);
  const { context, interruption } = runAnalysis(exposure.context, {
    fenced: exposure.fenced,
    exposed: exposure.done,
    end: Infinity,
    final: true,
  });
  if (interruption) return interruption;

  const cause = withheld(context);
  if (cause) {
    const delay = awaitMetrics(context, cause);
    return delay.kind === 'transition' ? delay : hold(context, 'Promoting', delay.wait, exposure.changes);
  }

  // The clock keeps what it has counted, so that a bake time that lost its pods goes on where it stood.
  const progress = { clock: { ...clock, since: timestamp(now) }, switchedReplicas: needed };
  const mismatch = stableServiceMismatch(context);
  if (exposure.complete && !mismatch && !pauseReport(context) && (!inBatches || canStartBatches(context))) {
    // The first batch hands the canary over, so it waits for the group's decision.
    const delay = inBatches ? awaitDecision(context) : awaitPeers(context, GROWN);
    if (delay) return delay.kind === 'transition' ? delay : hold(context, 'Promoting', delay.wait, exposure.changes);
    if (inBatches) return startBatches(context);
    return leaveBarrier(withAttempt(context, { ...progress, stage: 'Switching' }));
  }
  // The time that it has waited for its group does not count towards the deadline.
  if (waitsAt(context, GROWN) || waitsAt(context, HANDOVER)) {
    return leaveBarrier(withAttempt(context, { clock: progress.clock }));
  }
  // A canary with more pods than it was first asked for is only behind an autoscaler, and gets another deadline.
  if (!inBatches && isOverdue(context, clock) && available > switchedReplicas && needed > available) {
    return updateAttempt(context, progress);
  }
  const repairing = { reason: 'Switching', message: `Repairing ${borrowed(context)}.` };
  const wait = exposure.waitingFor ?? mismatch ?? repairing;
  return rejectIfOverdue(context, clock, wait) ?? hold(context, 'Promoting', wait, exposure.changes);
}

/** The first batch is the surge, or as much of it as there is room for. */
function sizeBeforeBatches(context: StageContext): Size {
  const { attempt, deployment, canary } = context;
  const wanted = Math.min(deployment.replicas, surgeOf(deployment));
  if (attempt.noRoom === undefined) return { wanted };
  return { wanted, needed: canStartBatches(context) ? 0 : (canary?.available ?? 0) + 1 };
}

/**
 * Moves all traffic to the canary while the old pods still stand, and after the bake time hands it over. After batches
 * those are the last few, and the canary lacks one pod until they have gone.
 */
export function switching(before: StageContext): StageResult {
  const { spec, attempt, canary, deployment, effects, now } = before;
  const bakes = attempt.purpose === 'Canary' && !attempt.hurried && !isWorker(before.target);
  const bakeSeconds = bakes ? (spec.bakeSeconds ?? 0) : 0;
  const timed = spec.settleSeconds + bakeSeconds > 0;
  const weight = withinLanes(before, switchingWeight(before, timed));
  const stableFence = keepsOldCallers(before) ? before.state.stable?.revision : attempt.revision;
  const steering = steer(before, { weight, stableFence, canaryFence: attempt.revision });
  if (!canary || cannotCarryAll(before, canary)) return backToGrowing(before, steering);

  const needed = podsToHandOver(before, canary);
  const full = canary.available >= needed;
  const overloading = awaitCapacity(before);
  const switched = steering.done && full && !overloading;
  const clock = tick(attempt.clock, switched && !pauseReport(before), now, steering.disturbedAt);
  const end = reaches(clock, bakeSeconds);
  const timing = timed || hasPeers(before) ? { clock } : {};
  const { context, analysis, interruption } = runAnalysis(withAttempt(before, timing, { weight }), {
    // Without stable traffic to compare with, the canary is blamed for a fault that both revisions would have. So
    // requests are judged here only if the spec asks for a bake time.
    fenced: bakeSeconds > 0 && before.canaryService?.fence === attempt.revision,
    exposed: steering.done,
    alone: !sharesStableService(before),
    end,
    final: true,
  });
  if (interruption) return interruption;

  // A bake time ends as a step does: on a verdict that has seen all of it.
  const needsVerdict = bakeSeconds > 0 && (attempt.batched || !waitsAt(context, HANDOVER));
  const baked = effects.due(end) && (!needsVerdict || analysis.lookedAt >= end);
  const data = needsVerdict && effects.due(end) ? awaitData(context, analysis, end) : undefined;
  const verdict = data ?? (baked && needsVerdict ? awaitVerdict(context, analysis, end) : undefined);
  const passed = hasSettled(context, clock) && baked && !verdict;
  const delay = passed ? (awaitDecision(context) ?? awaitTurn(context)) : verdict;
  if (delay?.kind === 'transition') return delay;

  const changes = [
    ...steering.changes,
    ...keepStable(context, steering.fenced),
    ...(attempt.batched ? [] : growCanary(context, deployment.replicas)),
    ...(passed && !delay ? replaceStable(context, canary) : []),
  ];
  const progress = full ? switchingProgress(context, bakeSeconds) : waitingForPods(context, needed);
  const wait = refusedChange(context) ?? delay?.wait ?? progress;
  return rejectIfOverdue(context, clock, wait) ?? hold(context, 'Promoting', wait, changes);
}

function switchingWeight(context: StageContext, timed: boolean): number {
  if (context.attempt.purpose !== 'Canary') return 0;
  // A worker's old pods have their share until they are stopped.
  if (isWorker(context.target)) return context.state.weight;
  // The fence moves all traffic too. With no time to wait, a weight of 100 would be taken back before a proxy had
  // learnt of it, so the weight stays as it is.
  return timed ? routedWeight(context, 100) : context.state.weight;
}

/** Whether traffic has to go back to the old pods. */
function cannotCarryAll(context: StageContext, canary: ReplicaSetView): boolean {
  if (stableServiceMismatch(context) ?? withheld(context)) return true;
  // Growing takes away the pods of a worker whose calls the other members' canaries cannot carry.
  if (isWorker(context.target) && awaitCapacity(context)) return true;
  if (context.attempt.batched) return canary.available < podsToHandOver(context, canary);
  return hasLostPods(context) || canary.available < fullSize(context) / 2 || needsBatches(context);
}

function hasLostPods(context: StageContext): boolean {
  const { attempt, deployment, canary } = context;
  if (attempt.batched) return !canary || canary.available < minAvailable(Math.min(lastSize(context), canary.replicas));
  return (canary?.available ?? 0) < minAvailable(Math.min(deployment.replicas, attempt.switchedReplicas ?? Infinity));
}

function backToGrowing(context: StageContext, { disturbedAt }: Steering): Transition {
  const { attempt, now } = context;
  const clock = { ...tick(attempt.clock, false, now, disturbedAt), since: timestamp(now) };
  const back = withAttempt(context, { stage: attempt.batched ? 'Batching' : 'Growing', clock });
  return hasLostPods(context) ? losePods(back, clock) : transition(back.state);
}

/** The write after which the Deployment runs the canary alone. */
function replaceStable(context: StageContext, canary: ReplicaSetView): Change[] {
  const { attempt, deployment } = context;
  const old = outgoing(context);
  if (handedOver(canary)) return old ? [stop(old)] : [];
  return handOver(context, canary, attempt.batched ? sizeAtHandover(deployment, canary) : deployment.replicas);
}

function switchingProgress({ target, attempt: { revision, batched } }: StageContext, bakeSeconds: number): Wait {
  if (isWorker(target)) return { reason: 'Switching', message: `Leaving all work to revision ${revision}.` };
  if (bakeSeconds === 0) return { reason: 'Switching', message: `Moving all traffic to revision ${revision}.` };
  const old = batched ? 'and a rollback would restore the old pods in batches' : 'while the old pods still stand';
  const message = `Revision ${revision} has all traffic for ${bakeSeconds}s, ${old}.`;
  return { reason: 'Baking', message };
}

/** The pods that all traffic needs. Replicas that were added during the promotion count only once they serve. */
function fullSize({ attempt, deployment, owned }: StageContext): number {
  const serving = owned.reduce((sum, { available }) => sum + available, 0);
  return Math.min(deployment.replicas, Math.max(attempt.switchedReplicas ?? deployment.replicas, serving));
}

/**
 * A Deployment that takes over a ReplicaSet with unavailable pods has too many, and removes them from the older of its
 * two ReplicaSets. Where the stable one has been made anew, that is the canary, so all its pods must be available.
 */
function podsToHandOver(context: StageContext, canary: ReplicaSetView): number {
  if (context.attempt.batched) return minAvailable(lastSize(context));
  const youngest = context.owned.every((set) => set.replicas === 0 || set.createdAt < canary.createdAt);
  return youngest ? minAvailable(fullSize(context)) : context.deployment.replicas;
}
