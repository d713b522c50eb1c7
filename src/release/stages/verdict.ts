// The lack of a failure is no pass. Without a verdict the release holds, and at the deadline does as the spec says.
import type { Analysis } from '../../analysis';
import type { CheckStatus, Withholding } from '../../analysis/state';
import { timestamp } from '../../core/time';
import { type Onward, type Report, revised, type Wait, type WithAttempt } from '../scene';
import type { Cause } from '../api/status';
import { whereRoutesAreSought } from './exposure';
import { pause, reject } from './transitions';

/** A move to make first, or what to wait for. */
export type Delay = Onward | Wait | Report;

const AT_THE_DEADLINE = {
  Hold: 'waiting for an order',
  RollBack: 'rolling back',
  Promote: 'going on without a verdict',
};

/** Holds a step whose time was up at `end`, if a check lacks evidence. */
export function awaitVerdict(scene: WithAttempt, { lacking, lookedAt }: Analysis, end: number): Delay | undefined {
  if (!lacking || scene.attempt.waived) return undefined;
  const deadline = end + scene.spec.evidenceDeadlineSeconds * 1000;
  return holdUntil(scene, explain(scene, lacking), deadline, lookedAt >= deadline);
}

/** Holds a canary that gets no traffic. Its clock stands meanwhile. */
export function awaitSight(scene: WithAttempt, { reason, message }: Withholding): Delay {
  const { spec, attempt, notes } = scene;
  const deadline =
    Date.parse(attempt.evidence?.blindSince ?? attempt.clock.since) + spec.evidenceDeadlineSeconds * 1000;
  const passed = !pause(scene) && notes.due(deadline);
  if (reason === 'Preparing' && !passed) return { reason, message };
  const why =
    reason === 'Suspected'
      ? 'It gets no traffic until that is clear.'
      : 'A canary that cannot be seen gets no traffic.';
  return holdUntil(scene, { reason, message: `${message} ${why}` }, deadline, passed);
}

function holdUntil(scene: WithAttempt, { reason, message }: Cause, deadline: number, passed: boolean): Delay {
  const {
    spec: { evidenceDeadlineSeconds: seconds, onEvidenceDeadline: policy },
    state: { weight },
  } = scene;
  if (!passed) {
    const then = AT_THE_DEADLINE[policy];
    return {
      reason,
      message: `${message} Holding at ${weight}% until ${timestamp(deadline)}, then ${then}.`,
      warning: true,
    };
  }
  const cause = { reason: 'EvidenceDeadlineExceeded', message: `No verdict in ${seconds}s. ${message}` };
  if (policy === 'RollBack') return reject(scene, cause);
  if (policy === 'Promote') {
    return { next: revised(scene, { waived: true }).state, event: { type: 'Warning', ...cause } };
  }
  const holding = `Holding at ${weight}% for a verdict, or an order to promote or abort.`;
  return { ...cause, phase: 'Stalled', message: `${cause.message} ${holding}`, warning: true };
}

function explain(scene: WithAttempt, { name, verdict, message }: CheckStatus): Cause {
  if (verdict === 'SourceError') return { reason: verdict, message: `Check ${name} cannot measure: ${message}.` };
  const routes = scene.routes.map(({ route }) => `${route.kind} ${route.namespace}/${route.name}`).join(', ') || 'none';
  const where = `Of the routes in ${whereRoutesAreSought(scene)}, it is in ${routes}.`;
  return {
    reason: verdict,
    message: `Check ${name} has no verdict: ${message}. ${scene.attempt.evidence?.forecast || where}`,
  };
}
