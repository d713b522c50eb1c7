import type { Change } from '../change';
import { reaches, tick } from '../clock';
import { capacity, growCanary, keepStable, remove, rivals } from '../pods';
import { type Move, revised, type Underway } from '../scene';
import { steer } from '../traffic';
import { expose, refused, waitingForPods } from './exposure';
import { scrutinize } from './scrutiny';
import { enter, overdue, pause, settled } from './transitions';

/** Grows the canary to full size with the last step's traffic. A check can still fail it. */
export function growing(before: Underway): Move {
  const { spec, canary, deployment, attempt: { finalWeight, step, clock } } = before;
  const testers = finalWeight !== undefined && spec.steps[step]?.testers && (canary?.available ?? 0) > 0;
  const exposure = expose(before, { weight: Math.min(finalWeight ?? 0, capacity(before)), testers }, deployment.replicas);
  const { scene, rejection } = scrutinize(exposure.scene, { fenced: exposure.fenced, exposed: exposure.done, end: Infinity, final: true });
  if (rejection) return rejection;
  if (exposure.complete && !pause(scene)) return { next: enter(scene, 'Switching', { switchedReplicas: deployment.replicas }) };

  const wait = exposure.waitingFor ?? { reason: 'Switching', message: 'Repairing the Services and routes.' };
  return overdue(scene, clock, wait) ?? { state: scene.state, changes: exposure.changes, report: pause(scene) ?? { phase: 'Promoting', ...wait } };
}

/** Moves all traffic to the canary while the old pods still stand, and after the bake time hands it to the Deployment. */
export function switching(before: Underway): Move {
  const { spec, attempt, canary, deployment, notes, now } = before;
  // Traffic goes back to the old pods while lost ones are replaced. Pods that an autoscaler adds are only waited for.
  if (!canary || canary.available < Math.min(deployment.replicas, attempt.switchedReplicas ?? Infinity)) return { next: enter(before, 'Growing') };

  const judged = attempt.purpose === 'Canary';
  const bakeSeconds = judged && !attempt.hurried ? spec.bakeSeconds ?? 0 : 0;
  const timed = spec.settleSeconds + bakeSeconds > 0;
  // The fence moves all traffic too. With no time to wait, a weight of 100 would be taken back before a proxy had learnt of it.
  const weight = !judged ? 0 : timed ? 100 : before.state.weight;
  const steering = steer(before, { weight, stableFence: attempt.revision, canaryFence: attempt.revision });
  const full = canary.available >= deployment.replicas;
  const clock = tick(attempt.clock, steering.done && full && !pause(before), now, steering.disturbedAt);
  const end = reaches(clock, bakeSeconds);
  // With no stable traffic, a fault that both would share is blamed on the canary. Only a bake time is worth that.
  const fenced = bakeSeconds > 0 && before.canaryService?.fence === attempt.revision;
  const occasion = { fenced, exposed: steering.done, alone: true, end, final: true };
  const { scene, rejection } = scrutinize(revised(before, timed ? { clock } : {}, { weight }), occasion);
  if (rejection) return rejection;

  const changes: Change[] = [...steering.changes, ...keepStable(scene, steering.fenced), ...growCanary(scene, deployment.replicas)];
  const baked = notes.due(end);
  if (settled(scene, clock) && baked) {
    const inTheWay = rivals(scene);
    changes.push(...(inTheWay.length > 0 ? inTheWay.map(remove) : [{ op: 'handOver' as const, replicaSet: canary, deployment }]));
  }
  const underway = bakeSeconds > 0
    ? { reason: 'Baking', message: `Revision ${attempt.revision} has all traffic for ${bakeSeconds}s, while the old pods still stand.` }
    : { reason: 'Switching', message: `Moving all traffic to revision ${attempt.revision}.` };
  const wait = refused(scene) ?? (full ? underway : waitingForPods(scene, deployment.replicas));
  return overdue(scene, clock, wait) ?? { state: scene.state, changes, report: pause(scene) ?? { phase: 'Promoting', ...wait } };
}
