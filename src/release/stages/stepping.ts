import { timestamp } from '../../core/time';
import { hasStarted, reaches, tick } from '../clock';
import { losePods, overdue } from '../deadlines';
import { capacity, enoughOf, podsForStep } from '../pods';
import { type Move, type Onward, revised, type Underway, type WithAttempt } from '../scene';
import { routedWeight } from '../services/neighbours';
import type { StepSpec } from '../api/spec';
import { awaitApproval } from './approvals';
import { canaryServiceKnown, expose } from './exposure';
import { aboutStep, hold, scrutinize, withheld } from './scrutiny';
import { enter, pause } from './transitions';
import { awaitSight, awaitVerdict, type Delay } from './verdict';

/** Grows the canary to the step's size, gives it the step's traffic, and judges it for the step's duration. */
export function stepping(before: Underway): Move {
  const { spec, state, attempt, canary, notes, now } = before;
  if (spec.skipAnalysis) return promote(revised(before, { hurried: true, skipping: true }));

  const step = spec.steps[attempt.step];
  const goal = routedWeight(before, step.weight);
  const pods = podsForStep(attempt.replicas, step);
  const available = canaryServiceKnown(before) ? (canary?.available ?? 0) : 0;
  const needed = hasStarted(attempt.clock) && state.weight >= goal ? enoughOf(pods) : pods;
  const ready = available >= needed;
  const held = goal > 0 && withheld(before) !== undefined;
  const weight = held ? 0 : ready && !pause(before) ? goal : Math.min(state.weight, goal, capacity(before));
  if (weight > state.weight) {
    const message = `${position(before)}: revision ${attempt.revision} gets ${weight}% of the traffic.`;
    // Pods that have become available are progress, so the deadline starts again.
    const clock = { ...tick(attempt.clock, false, now), since: timestamp(now) };
    return {
      next: revised(before, { clock }, { weight }).state,
      event: { type: 'Normal', reason: 'WeightRaised', message },
    };
  }

  const share = { weight, testers: step.testers && available > 0, mirror: ready ? step.mirror : 0 };
  const exposure = expose(before, share, { wanted: pods, needed });
  const clock = tick(attempt.clock, exposure.complete && !held && !pause(before), now, exposure.disturbedAt);
  // Pods that a resize has only just called for are not lost.
  const lost = available < enoughOf(Math.min(pods, canary?.replicas ?? pods));
  if (lost && attempt.clock.running) return losePods(before, clock);
  const end = reaches(clock, step.durationSeconds);
  const final = attempt.step === spec.steps.length - 1;
  const exposed = exposure.complete && weight === goal;
  const { scene, analysis, turn } = scrutinize(revised(exposure.scene, { clock }), {
    fenced: exposure.fenced,
    exposed,
    end,
    final,
  });
  if (turn) return turn;

  const forecast = scene.attempt.evidence?.forecast ?? '';
  const underway = {
    reason: 'Stepping',
    message: `${position(scene)}: ${describe(step)} for ${step.durationSeconds}s. ${forecast}`.trim(),
  };
  const stay = (delay: Delay): Move =>
    'next' in delay
      ? delay
      : { state: scene.state, changes: exposure.changes, report: pause(scene) ?? { phase: 'Progressing', ...delay } };
  const cause = held ? withheld(scene) : undefined;
  if (cause && !exposure.waitingFor) {
    // A load test may be what brings the first series.
    const mayLoad = exposure.complete && cause.reason === 'NoData' && !pause(scene);
    const loading = mayLoad ? hold(scene, 'rollout', aboutStep(scene)) : undefined;
    return stay(loading && 'next' in loading ? loading : awaitSight(scene, cause));
  }
  if (!clock.running) {
    return overdue(scene, clock, exposure.waitingFor ?? underway) ?? stay(exposure.waitingFor ?? underway);
  }

  const testing = hold(scene, 'rollout', aboutStep(scene));
  if (testing && 'next' in testing) return testing;
  if (!notes.due(end) || analysis.lookedAt < end) return stay(underway);
  const delay =
    testing ??
    (step.approval ? awaitApproval(scene, `${position(scene)}: ${describe(step)}`) : undefined) ??
    (final || step.weight > 0 ? awaitVerdict(scene, analysis, end) : undefined) ??
    gate(scene, final);
  return delay ? stay(delay) : advance(scene);
}

/** Ends the step, whatever it is waiting for. */
export function advance(scene: WithAttempt): Onward {
  const step = scene.attempt.step + 1;
  return step < scene.spec.steps.length ? { next: enter(scene, 'Stepping', { step }) } : promote(scene);
}

export function promote(scene: WithAttempt): Onward {
  const message = `Revision ${scene.attempt.revision} is being promoted.`;
  return {
    next: enter(scene, 'Growing', { finalWeight: scene.state.weight }),
    event: { type: 'Normal', reason: 'Promoting', message },
  };
}

function gate(scene: WithAttempt, final: boolean): Delay | undefined {
  const {
    spec: { steps },
    attempt: { step },
  } = scene;
  if (final) return hold(scene, 'confirm-promotion', aboutStep(scene));
  return steps[step + 1].weight > steps[step].weight
    ? hold(scene, 'confirm-traffic-increase', aboutStep(scene, step + 1))
    : undefined;
}

const position = ({ spec, attempt }: WithAttempt) => `Step ${attempt.step + 1} of ${spec.steps.length}`;

function describe({ weight, testers, mirror, scale }: StepSpec): string {
  return [`${weight}%`, testers && 'testers', mirror && `${mirror}% mirrored`, scale && `${scale}% of the pods`]
    .filter(Boolean)
    .join(', ');
}
