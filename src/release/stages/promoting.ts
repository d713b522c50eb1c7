import type { Change } from '../change';
import { timestamp } from '../../core/time';
import { reaches, tick } from '../clock';
import { isOverdue, losePods, overdue } from '../deadlines';
import { capacity, enoughOf, growCanary, keepStable, remove, rivals } from '../pods';
import { type Move, revised, type Underway, type Wait } from '../scene';
import { leftBehind } from '../services/mismatch';
import { routedWeight, sharesStableService } from '../services/neighbours';
import type { Cause } from '../api/status';
import { steer } from '../traffic';
import { expose, refused, waitingForPods } from './exposure';
import { scrutinize, withheld } from './scrutiny';
import { pause, settled } from './transitions';
import { awaitSight, awaitVerdict } from './verdict';

/** Grows the canary to full size with the last step's traffic. A check can still fail it. */
export function growing(before: Underway): Move {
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
  const exposure = expose(revised(before, { switchedReplicas }), share, { wanted: replicas, needed });
  const { scene, turn } = scrutinize(exposure.scene, {
    fenced: exposure.fenced,
    exposed: exposure.done,
    end: Infinity,
    final: true,
  });
  if (turn) return turn;
  const stay = (wait: Wait): Move => ({
    state: scene.state,
    changes: exposure.changes,
    report: pause(scene) ?? { phase: 'Promoting', ...wait },
  });
  const cause = withheld(scene);
  const delay = cause && awaitSight(scene, cause);
  if (delay) return 'next' in delay ? delay : stay(delay);

  // The clock is kept, since a bake that lost its pods goes on where it stood.
  const afresh = { ...clock, since: timestamp(now) };
  const mismatch = stableServiceMismatch(scene);
  if (exposure.complete && !mismatch && !pause(scene)) {
    return { next: revised(scene, { stage: 'Switching', clock: afresh, switchedReplicas: needed }).state };
  }
  // A canary that has more pods than it was first asked for is only behind an autoscaler, and gets another deadline for
  // the rest.
  if (isOverdue(scene, clock) && available > switchedReplicas && needed > available) {
    return { next: revised(scene, { clock: afresh, switchedReplicas: needed }).state };
  }
  const wait = exposure.waitingFor ??
    mismatch ?? { reason: 'Switching', message: 'Repairing the Services and routes.' };
  return overdue(scene, clock, wait) ?? stay(wait);
}

/**
 * Moves all traffic to the canary while the old pods still stand, and after the bake time hands it to the Deployment.
 */
export function switching(before: Underway): Move {
  const { spec, attempt, canary, deployment, notes, now } = before;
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
    const back = revised(before, { stage: 'Growing', clock });
    return lost ? losePods(back, clock) : { next: back.state };
  }

  const needed = podsToHandOver(before, canary.createdAt);
  const full = available >= needed;
  const clock = tick(attempt.clock, steering.done && full && !pause(before), now, steering.disturbedAt);
  const end = reaches(clock, bakeSeconds);
  // With no stable traffic, a fault that both would share is blamed on the canary. Only a bake time is worth that.
  const fenced = bakeSeconds > 0 && before.canaryService?.fence === attempt.revision;
  const occasion = { fenced, exposed: steering.done, alone: !sharesStableService(before), end, final: true };
  const { scene, analysis, turn } = scrutinize(revised(before, timed ? { clock } : {}, { weight }), occasion);
  if (turn) return turn;

  const changes: Change[] = [
    ...steering.changes,
    ...keepStable(scene, steering.fenced),
    ...growCanary(scene, deployment.replicas),
  ];
  // A bake ends as a step does: on a verdict that has seen all of it.
  const baked = notes.due(end) && (bakeSeconds === 0 || analysis.lookedAt >= end);
  const delay = baked && bakeSeconds > 0 ? awaitVerdict(scene, analysis, end) : undefined;
  if (delay && 'next' in delay) return delay;
  if (settled(scene, clock) && baked && !delay) {
    const inTheWay = rivals(scene);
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
  const wait = refused(scene) ?? delay ?? (full ? underway : waitingForPods(scene, needed));
  return (
    overdue(scene, clock, wait) ?? {
      state: scene.state,
      changes,
      report: pause(scene) ?? { phase: 'Promoting', ...wait },
    }
  );
}

function stableServiceMismatch(scene: Underway): Cause | undefined {
  return scene.attempt.purpose === 'Canary' ? leftBehind(scene, [scene.target.stableService]) : undefined;
}

/**
 * The pods that all traffic needs. Of the replicas that were added since the promotion began, only those that serve
 * count.
 */
function fullSize({ attempt, deployment: { replicas }, members }: Underway): number {
  const serving = members.reduce((sum, { available }) => sum + available, 0);
  return Math.min(replicas, Math.max(attempt.switchedReplicas ?? replicas, serving));
}

/**
 * A Deployment that takes over a ReplicaSet with unavailable pods has too many, and removes them from the older of its
 * two. That must not be the canary, as it would be where the stable ReplicaSet has been made anew.
 */
function podsToHandOver(scene: Underway, createdAt: number): number {
  const youngest = scene.members.every((set) => set.replicas === 0 || set.createdAt < createdAt);
  return youngest ? enoughOf(fullSize(scene)) : scene.deployment.replicas;
}
