import { hasStarted, reaches, tick, timestamp } from '../clock';
import { losePods, overdue } from '../deadlines';
import type { Judgement } from '../judge';
import type { CheckStatus } from '../judge/status';
import { capacity, enoughOf, podsForStep } from '../pods';
import { type Move, type Onward, type Report, revised, type Underway, type Wait, type WithAttempt } from '../scene';
import { routedWeight } from '../services/neighbours';
import type { StepSpec } from '../spec';
import { awaitApproval } from './approvals';
import { canaryServiceKnown, expose, whereRoutesAreSought } from './exposure';
import { aboutStep, hold, scrutinize } from './scrutiny';
import { enter, pause, reject } from './transitions';

type Delay = Onward | Wait | Report | undefined;

/** Grows the canary to the step's size, gives it the step's traffic, and judges it for the step's duration. */
export function stepping(before: Underway): Move {
  const { spec, state, attempt, canary, notes, now } = before;
  if (spec.skipAnalysis) return promote(revised(before, { hurried: true, skipping: true }));

  const step = spec.steps[attempt.step];
  const goal = routedWeight(before, step.weight);
  const pods = podsForStep(attempt.replicas, step);
  const available = canaryServiceKnown(before) ? canary?.available ?? 0 : 0;
  const needed = hasStarted(attempt.clock) && state.weight >= goal ? enoughOf(pods) : pods;
  const ready = available >= needed;
  const weight = ready && !pause(before) ? goal : Math.min(state.weight, goal, capacity(before));
  if (weight > state.weight) {
    const message = `${position(before)}: revision ${attempt.revision} gets ${weight}% of the traffic.`;
    // Pods that have become available are progress, so the deadline starts again.
    const clock = { ...tick(attempt.clock, false, now), since: timestamp(now) };
    return { next: revised(before, { clock }, { weight }).state, event: { type: 'Normal', reason: 'WeightRaised', message } };
  }

  const share = { weight, testers: step.testers && available > 0, mirror: ready ? step.mirror : 0 };
  const exposure = expose(before, share, { wanted: pods, needed });
  const clock = tick(attempt.clock, exposure.complete && !pause(before), now, exposure.disturbedAt);
  // Pods that a resize has only just called for are not lost.
  const lost = available < enoughOf(Math.min(pods, canary?.replicas ?? pods));
  if (lost && attempt.clock.running) return losePods(before, clock);
  const end = reaches(clock, step.durationSeconds);
  const final = attempt.step === spec.steps.length - 1;
  const exposed = exposure.complete && weight === goal;
  const { scene, judgement, rejection } = scrutinize(revised(exposure.scene, { clock }), { fenced: exposure.fenced, exposed, end, final });
  if (rejection) return rejection;

  const underway = { reason: 'Stepping', message: `${position(scene)}: ${describe(step)} for ${step.durationSeconds}s.` };
  const stay = (delay: NonNullable<Delay>): Move =>
    ('next' in delay ? delay : { state: scene.state, changes: exposure.changes, report: pause(scene) ?? { phase: 'Progressing', ...delay } });
  if (!clock.running) return overdue(scene, clock, exposure.waitingFor ?? underway) ?? stay(exposure.waitingFor ?? underway);

  const testing = hold(scene, 'rollout', aboutStep(scene));
  if (testing && 'next' in testing) return testing;
  if (!notes.due(end) || judgement.lookedAt < end) return stay(underway);
  const delay = testing ?? (step.approval ? awaitApproval(scene, `${position(scene)}: ${describe(step)}`) : undefined)
    ?? (final || step.weight > 0 ? evidence(scene, judgement, end) : undefined) ?? gate(scene, final);
  return delay ? stay(delay) : advance(scene);
}

/** Ends the step, whatever it is waiting for. */
export function advance(scene: WithAttempt): Onward {
  const step = scene.attempt.step + 1;
  return step < scene.spec.steps.length ? { next: enter(scene, 'Stepping', { step }) } : promote(scene);
}

export function promote(scene: WithAttempt): Onward {
  const message = `Revision ${scene.attempt.revision} is being promoted.`;
  return { next: enter(scene, 'Growing', { finalWeight: scene.state.weight }), event: { type: 'Normal', reason: 'Promoting', message } };
}

function gate(scene: WithAttempt, final: boolean): Delay {
  const { spec: { steps }, attempt: { step } } = scene;
  if (final) return hold(scene, 'confirm-promotion', aboutStep(scene));
  return steps[step + 1].weight > steps[step].weight ? hold(scene, 'confirm-traffic-increase', aboutStep(scene, step + 1)) : undefined;
}

/** The lack of a failure is no pass. Without a verdict the step holds, and at the deadline does as the spec says. */
function evidence(scene: WithAttempt, { lacking, lookedAt }: Judgement, end: number): Delay {
  const { spec: { evidenceDeadlineSeconds: seconds, onEvidenceDeadline: policy }, state, attempt } = scene;
  if (!lacking || attempt.waived) return undefined;
  const { reason, message } = explain(scene, lacking);
  const deadline = end + seconds * 1000;
  if (lookedAt < deadline) {
    const then = { Hold: 'waiting for an order', RollBack: 'rolling back', Promote: 'going on without one' }[policy];
    return { reason, message: `${message} Holding at ${state.weight}% until ${timestamp(deadline)}, then ${then}.`, warning: true };
  }
  const cause = { reason: 'EvidenceDeadlineExceeded', message: `No verdict in ${seconds}s. ${message}` };
  if (policy === 'RollBack') return reject(scene, cause);
  if (policy === 'Promote') return { next: revised(scene, { waived: true }).state, event: { type: 'Warning', ...cause } };
  return { ...cause, phase: 'Stalled', message: `${cause.message} Holding at ${state.weight}% for a verdict, or an order to promote or abort.`, warning: true };
}

function explain(scene: WithAttempt, { name, verdict, message }: CheckStatus): Wait {
  if (verdict === 'SourceError') return { reason: verdict, message: `Check ${name} cannot measure: ${message}.` };
  const routes = scene.routes.map(({ route }) => `${route.kind} ${route.namespace}/${route.name}`).join(', ') || 'none';
  return { reason: verdict, message: `Check ${name} has no verdict: ${message}. Of the routes in ${whereRoutesAreSought(scene)}, it is in ${routes}.` };
}

const position = ({ spec, attempt }: WithAttempt) => `Step ${attempt.step + 1} of ${spec.steps.length}`;

function describe({ weight, testers, mirror, scale }: StepSpec): string {
  return [`${weight}%`, testers && 'testers', mirror && `${mirror}% mirrored`, scale && `${scale}% of the pods`].filter(Boolean).join(', ');
}
