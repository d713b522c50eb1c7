import type { Change } from '../change';
import { timestamp } from '../../core/time';
import { reaches, tick } from '../clock';
import { isOverdue, losePods, overdue } from './deadlines';
import { capacity, enoughOf, growCanary, keepStable, remove, rivals } from '../pods';
import { type StageResult, withAttempt, type StageContext, type Wait } from '../context';
import { leftBehind } from '../services/mismatch';
import { routedWeight, sharesStableService } from '../services/neighbours';
import type { Cause } from '../api/status';
import { steer } from '../traffic';
import { expose, refused, waitingForPods } from './exposure';
import { runAnalysis, withheld } from './analysis';
import { pause, settled } from './transitions';
import { awaitVisibility, awaitVerdict } from './verdict';

/** Grows the canary to full size with the last step's traffic. A check can still fail it. */
export function growing(before: StageContext): StageResult {
  const {
    spec,
    canary,
    deployment: { replicas },
    attempt: { finalWeight, step, clock },
    now,
  } = before;
  const { switchedReplicas = replicas } = before.attempt;
  const available = canary?.available ?? 0;
  // Replicas that are added meanwhile are never all available while an autoscaler keeps adding them.
  const needed = Math.max(Math.min(replicas, switchedReplicas), enoughOf(fullSize(before)));
  const testers = finalWeight !== undefined && spec.steps[step]?.testers && available > 0;
  const share = { weight: withheld(before) ? 0 : Math.min(finalWeight ?? 0, capacity(before)), testers };
  const exposure = expose(withAttempt(before, { switchedReplicas }), share, { wanted: replicas, needed });
  const { context, transition } = runAnalysis(exposure.context, {
    fenced: exposure.fenced,
    exposed: exposure.done,
    end: Infinity,
    final: true,
  });
  if (transition) return transition;
  const stay = (wait: Wait): StageResult => ({
    state: context.state,
    changes: exposure.changes,
    report: pause(context) ?? { phase: 'Promoting', ...wait },
  });
  const cause = withheld(context);
  const delay = cause && awaitVisibility(context, cause);
  if (delay) return 'next' in delay ? delay : stay(delay);

  // The clock is kept, since a bake that lost its pods goes on where it stood.
  const afresh = { ...clock, since: timestamp(now) };
  const mismatch = stableServiceMismatch(context);
  if (exposure.complete && !mismatch && !pause(context)) {
    return { next: withAttempt(context, { stage: 'Switching', clock: afresh, switchedReplicas: needed }).state };
  }
  // A canary that has more pods than it was first asked for is only behind an autoscaler, and gets another deadline for
  // the rest.
  if (isOverdue(context, clock) && available > switchedReplicas && needed > available) {
    return { next: withAttempt(context, { clock: afresh, switchedReplicas: needed }).state };
  }
  const wait = exposure.waitingFor ??
    mismatch ?? { reason: 'Switching', message: 'Repairing the Services and routes.' };
  return overdue(context, clock, wait) ?? stay(wait);
}

/**
 * Moves all traffic to the canary while the old pods still stand, and after the bake time hands it to the Deployment.
 */
export function switching(before: StageContext): StageResult {
  const { spec, attempt, canary, deployment, effects, now } = before;
  const judged = attempt.purpose === 'Canary';
  const bakeSeconds = judged && !attempt.hurried ? (spec.bakeSeconds ?? 0) : 0;
  const timed = spec.settleSeconds + bakeSeconds > 0;
  // The fence moves all traffic too. With no time to wait, a weight of 100 would be taken back before a proxy had
  // learnt of it.
  const weight = !judged ? 0 : timed ? routedWeight(before, 100) : before.state.weight;
  const steering = steer(before, { weight, stableFence: attempt.revision, canaryFence: attempt.revision });

  // Traffic goes back to the old pods while lost ones are replaced, when a resize or a Service has left the canary
  // behind, and while the checks withhold it.
  const available = canary?.available ?? 0;
  const lost = available < enoughOf(Math.min(deployment.replicas, attempt.switchedReplicas ?? Infinity));
  if (!canary || lost || available < fullSize(before) / 2 || stableServiceMismatch(before) || withheld(before)) {
    const clock = { ...tick(attempt.clock, false, now, steering.disturbedAt), since: timestamp(now) };
    const back = withAttempt(before, { stage: 'Growing', clock });
    return lost ? losePods(back, clock) : { next: back.state };
  }

  const needed = podsToHandOver(before, canary.createdAt);
  const full = available >= needed;
  const clock = tick(attempt.clock, steering.done && full && !pause(before), now, steering.disturbedAt);
  const end = reaches(clock, bakeSeconds);
  // With no stable traffic, a fault that both would share is blamed on the canary. Only a bake time is worth that.
  const fenced = bakeSeconds > 0 && before.canaryService?.fence === attempt.revision;
  const occasion = { fenced, exposed: steering.done, alone: !sharesStableService(before), end, final: true };
  const { context, analysis, transition } = runAnalysis(
    withAttempt(before, timed ? { clock } : {}, { weight }),
    occasion,
  );
  if (transition) return transition;

  const changes: Change[] = [
    ...steering.changes,
    ...keepStable(context, steering.fenced),
    ...growCanary(context, deployment.replicas),
  ];
  // A bake ends as a step does: on a verdict that has seen all of it.
  const baked = effects.due(end) && (bakeSeconds === 0 || analysis.lookedAt >= end);
  const delay = baked && bakeSeconds > 0 ? awaitVerdict(context, analysis, end) : undefined;
  if (delay && 'next' in delay) return delay;
  if (settled(context, clock) && baked && !delay) {
    const inTheWay = rivals(context);
    changes.push(
      ...(inTheWay.length > 0 ? inTheWay.map(remove) : [{ op: 'handOver' as const, replicaSet: canary, deployment }]),
    );
  }
  const underway =
    bakeSeconds > 0
      ? {
          reason: 'Baking',
          message: `Revision ${attempt.revision} has all traffic for ${bakeSeconds}s, while the old pods still stand.`,
        }
      : { reason: 'Switching', message: `Moving all traffic to revision ${attempt.revision}.` };
  const wait = refused(context) ?? delay ?? (full ? underway : waitingForPods(context, needed));
  return (
    overdue(context, clock, wait) ?? {
      state: context.state,
      changes,
      report: pause(context) ?? { phase: 'Promoting', ...wait },
    }
  );
}

function stableServiceMismatch(context: StageContext): Cause | undefined {
  return context.attempt.purpose === 'Canary' ? leftBehind(context, [context.target.stableService]) : undefined;
}

/**
 * The pods that all traffic needs. Of the replicas that were added since the promotion began, only those that serve
 * count.
 */
function fullSize({ attempt, deployment: { replicas }, members }: StageContext): number {
  const serving = members.reduce((sum, { available }) => sum + available, 0);
  return Math.min(replicas, Math.max(attempt.switchedReplicas ?? replicas, serving));
}

/**
 * A Deployment that takes over a ReplicaSet with unavailable pods has too many, and removes them from the older of its
 * two. That must not be the canary, as it would be where the stable ReplicaSet has been made anew.
 */
function podsToHandOver(context: StageContext, createdAt: number): number {
  const youngest = context.members.every((set) => set.replicas === 0 || set.createdAt < createdAt);
  return youngest ? enoughOf(fullSize(context)) : context.deployment.replicas;
}
