import { timestamp } from '../../core/time';
import { hasStarted, reaches, tick } from '../clock';
import { losePods, overdue } from './deadlines';
import { capacity, enoughOf, podsForStep } from '../pods';
import { type StageResult, type Transition, withAttempt, type StageContext, type AttemptContext } from '../context';
import { routedWeight } from '../services/neighbours';
import type { StepSpec } from '../api/spec';
import { awaitApproval } from './approvals';
import { canaryServiceKnown, expose } from './exposure';
import { aboutStep, awaitHooks, runAnalysis, withheld } from './analysis';
import { enter, pause } from './transitions';
import { awaitVisibility, awaitVerdict, type Delay } from './verdict';

/** Grows the canary to the step's size, gives it the step's traffic, and judges it for the step's duration. */
export function stepping(before: StageContext): StageResult {
  const { spec, state, attempt, canary, effects, now } = before;
  if (spec.skipAnalysis) return promote(withAttempt(before, { hurried: true, skipping: true }));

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
      next: withAttempt(before, { clock }, { weight }).state,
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
  const { context, analysis, transition } = runAnalysis(withAttempt(exposure.context, { clock }), {
    fenced: exposure.fenced,
    exposed,
    end,
    final,
  });
  if (transition) return transition;

  const forecast = context.attempt.evidence?.forecast ?? '';
  const underway = {
    reason: 'Stepping',
    message: `${position(context)}: ${describe(step)} for ${step.durationSeconds}s. ${forecast}`.trim(),
  };
  const stay = (delay: Delay): StageResult =>
    'next' in delay
      ? delay
      : {
          state: context.state,
          changes: exposure.changes,
          report: pause(context) ?? { phase: 'Progressing', ...delay },
        };
  const cause = held ? withheld(context) : undefined;
  if (cause && !exposure.waitingFor) {
    // A load test may be what brings the first series.
    const mayLoad = exposure.complete && cause.reason === 'NoData' && !pause(context);
    const loading = mayLoad ? awaitHooks(context, 'rollout', aboutStep(context)) : undefined;
    return stay(loading && 'next' in loading ? loading : awaitVisibility(context, cause));
  }
  if (!clock.running) {
    return overdue(context, clock, exposure.waitingFor ?? underway) ?? stay(exposure.waitingFor ?? underway);
  }

  const testing = awaitHooks(context, 'rollout', aboutStep(context));
  if (testing && 'next' in testing) return testing;
  if (!effects.due(end) || analysis.lookedAt < end) return stay(underway);
  const delay =
    testing ??
    (step.approval ? awaitApproval(context, `${position(context)}: ${describe(step)}`) : undefined) ??
    (final || step.weight > 0 ? awaitVerdict(context, analysis, end) : undefined) ??
    gate(context, final);
  return delay ? stay(delay) : advance(context);
}

/** Ends the step, whatever it is waiting for. */
export function advance(context: AttemptContext): Transition {
  const step = context.attempt.step + 1;
  return step < context.spec.steps.length ? { next: enter(context, 'Stepping', { step }) } : promote(context);
}

export function promote(context: AttemptContext): Transition {
  const message = `Revision ${context.attempt.revision} is being promoted.`;
  return {
    next: enter(context, 'Growing', { finalWeight: context.state.weight }),
    event: { type: 'Normal', reason: 'Promoting', message },
  };
}

function gate(context: AttemptContext, final: boolean): Delay | undefined {
  const {
    spec: { steps },
    attempt: { step },
  } = context;
  if (final) return awaitHooks(context, 'confirm-promotion', aboutStep(context));
  return steps[step + 1].weight > steps[step].weight
    ? awaitHooks(context, 'confirm-traffic-increase', aboutStep(context, step + 1))
    : undefined;
}

const position = ({ spec, attempt }: AttemptContext) => `Step ${attempt.step + 1} of ${spec.steps.length}`;

function describe({ weight, testers, mirror, scale }: StepSpec): string {
  return [`${weight}%`, testers && 'testers', mirror && `${mirror}% mirrored`, scale && `${scale}% of the pods`]
    .filter(Boolean)
    .join(', ');
}
