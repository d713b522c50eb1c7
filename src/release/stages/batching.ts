// The stage Batching: after the verdict, it replaces the stable pods with the canary's, a surge at a time.
import { timestamp } from '../../core/time';
import type { Attempt, Clock } from '../api/status';
import {
  canStartBatches,
  type Direction,
  followReplicas,
  handOverEarly,
  lastSize,
  movePods,
  outgoing,
  reachableSize,
  steerBatches,
  weightInBatches,
} from '../batches';
import type { Change } from '../change';
import { handedOver, type StageContext, withAttempt } from '../context';
import { keepStable } from '../pods';
import { type StageResult, type Transition, transition, type Wait } from '../result';
import { stableServiceMismatch } from '../services/mismatch';
import { surgeOf, trimToSurge } from '../surge';
import { awaitMetrics, runAnalysis, withheld } from './analysis';
import { isOverdue, losePods, rejectIfOverdue } from './deadlines';
import { refusedChange, waitingForPods } from './exposure';
import { hasSettled, hold, pauseReport, updateAttempt } from './transitions';

export function startBatches(context: StageContext): Transition {
  const { attempt } = context;
  const next = withAttempt(context, { stage: 'Batching', batched: true, batch: undefined, clock: restarted(context) });
  if (attempt.batched) return transition(next.state);
  const why = attempt.noRoom === undefined ? 'to stay within maxSurge' : 'since there is no room for twice the pods';
  const message = `Revision ${attempt.revision} replaces the running pods in batches, ${why}.`;
  return transition(next.state, { type: 'Normal', reason: 'Batching', message });
}

/** Each batch has two parts: traffic leaves the stable pods that are to go, and after the settle delay they go. */
export function batching(before: StageContext): StageResult {
  const { attempt, deployment, canary } = before;
  const stable = outgoing(before);
  if (!canary || !stable || !(handedOver(canary) || canStartBatches(before))) {
    return losePods(withAttempt(before, { stage: 'Growing' }), restarted(before));
  }
  const mismatch = stableServiceMismatch(before);
  const held = Boolean(mismatch ?? withheld(before) ?? pauseReport(before));
  if (!held && canary.available >= lastSize(before)) {
    return updateAttempt(before, { stage: 'Switching', batch: undefined, clock: restarted(before) });
  }

  const direction = { deployment, from: stable, to: canary };
  const size = handedOver(canary) ? canary.replicas : 0;
  const next = held ? size : Math.max(size, nextSize(before, direction));
  const remaining = Math.min(stable.available, Math.max(0, deployment.maxReplicas - next));
  const serving = { canary: canary.available, stable: remaining, ending: next >= deployment.replicas };
  const weight = weightInBatches(before, serving);
  const steering = steerBatches(before, weight, serving);

  const goal = batchUnderWay(before, size, canary.available);
  const clock = settleClock(before, steering.done && next > size && goal === undefined);
  const exposure = { fenced: steering.fenced, exposed: steering.done, end: Infinity, final: true };
  const { context, interruption } = runAnalysis(withAttempt(before, { clock }, { weight }), exposure);
  if (interruption) return interruption;
  if (attempt.clock.running && next <= size && !held) return losePods(context, clock);
  if (hasSettled(context, clock)) return updateAttempt(context, newBatch(context, next, canary.available));

  const resizing = resize(context, direction, goal, steering.done && !held);
  // A deadline that passed while no controller ran says nothing about a release that can go on.
  const goesOn = !refusedChange(context) && (resizing.length > 0 || weight > before.state.weight);
  if (goesOn && isOverdue(context, clock)) return updateAttempt(context, { clock: restarted(context) });

  const changes = [...steering.changes, ...keepStable(context, steering.fenced), ...resizing];
  const cause = withheld(context);
  if (cause) {
    const delay = awaitMetrics(context, cause);
    return delay.kind === 'transition' ? delay : hold(context, 'Promoting', delay.wait, changes);
  }
  const wait = refusedChange(context) ?? mismatch ?? progress(context, direction, next > size);
  return rejectIfOverdue(context, clock, wait) ?? hold(context, 'Promoting', wait, changes);
}

/** The size at which the stable pods that remain and the canary's available ones are as many as the replicas. */
function nextSize(context: StageContext, direction: Direction): number {
  const { deployment, to: canary } = direction;
  const size = canary.available + surgeOf(deployment);
  const last = lastSize(context);
  // With less room than the surge, some pods never start. So the canary has to ask for more than it needs, and passes
  // over the size at which Kubernetes could remove every stable pod.
  const cramped = context.attempt.noRoom !== undefined && canary.replicas >= last && size > canary.replicas;
  if (!cramped || size <= last) return reachableSize(direction, Math.min(size, last));
  return Math.min(reachableSize(direction, Math.max(size, deployment.replicas + 1)), deployment.maxReplicas - 1);
}

function resize(context: StageContext, direction: Direction, goal: number | undefined, allowed: boolean): Change[] {
  const { deployment, from: stable, to: canary } = direction;
  // A resize has left it no pods, and the Deployment would scale it straight back to none.
  if (canary.replicas === 0) return [{ op: 'takeBack', replicaSet: canary, deployment, replicas: 0 }];
  if (goal === undefined) return handedOver(canary) ? followReplicas(deployment, stable, canary) : trimToSurge(context);
  if (!allowed) return [];
  return handedOver(canary) ? movePods(direction, goal) : handOverEarly(context, direction);
}

function progress(context: StageContext, { deployment, to: canary }: Direction, moving: boolean): Wait {
  const wait = moving ? undefined : waitingForPods(context, canary.replicas);
  if (wait && (canary.failure || context.attempt.noRoom)) return wait;
  const message =
    `Replacing the pods in batches: ${canary.available} of ${deployment.replicas} pods ` +
    `of revision ${context.attempt.revision} are available.`;
  return { reason: 'Batching', message };
}

/** The size that the last batch has yet to reach. A resize or a loss of pods since its start calls it off. */
export function batchUnderWay(context: StageContext, size: number, available: number): number | undefined {
  const { batch } = context.attempt;
  const stands = batch?.replicas === context.deployment.replicas && available >= batch.available;
  return stands && size < batch.pods ? batch.pods : undefined;
}

/** A batch is progress, so the deadline starts again. */
export function newBatch(context: StageContext, pods: number, available: number): Partial<Attempt> {
  const batch = { pods, available, replicas: context.deployment.replicas };
  return { batch, clock: restarted(context), podLosses: undefined };
}

/** Runs while a batch waits for the proxies. It adds nothing to what the clock has counted, which is bake time. */
export function settleClock(context: StageContext, running: boolean): Clock {
  const { clock } = context.attempt;
  return clock.running === running ? clock : { ...restarted(context), running };
}

function restarted({ attempt, now }: StageContext): Clock {
  return { ...attempt.clock, running: false, since: timestamp(now) };
}
