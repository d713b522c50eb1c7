// The lack of a failure is no pass. Without a verdict the release holds, and at the deadline does as the spec says.
import type { Analysis } from '../../analysis';
import type { CheckStatus, Withholding } from '../../analysis/state';
import { timestamp } from '../../core/time';
import { type Transition, type Report, withAttempt, type Wait, type AttemptContext } from '../context';
import type { Cause } from '../api/status';
import { whereRoutesAreSought } from './exposure';
import { pause, reject } from './transitions';

/** A move to make first, or what to wait for. */
export type Delay = Transition | Wait | Report;

const AT_THE_DEADLINE = {
  Hold: 'waiting for an order',
  RollBack: 'rolling back',
  Promote: 'going on without a verdict',
};

/** Holds a step whose time was up at `end`, if a check lacks evidence. */
export function awaitVerdict(context: AttemptContext, { lacking, lookedAt }: Analysis, end: number): Delay | undefined {
  if (!lacking || context.attempt.waived) return undefined;
  const deadline = end + context.spec.evidenceDeadlineSeconds * 1000;
  return holdUntil(context, explain(context, lacking), deadline, lookedAt >= deadline);
}

/** Holds a canary that gets no traffic. Its clock stands meanwhile. */
export function awaitVisibility(context: AttemptContext, { reason, message }: Withholding): Delay {
  const { spec, attempt, effects } = context;
  const deadline =
    Date.parse(attempt.evidence?.blindSince ?? attempt.clock.since) + spec.evidenceDeadlineSeconds * 1000;
  const passed = !pause(context) && effects.due(deadline);
  if (reason === 'Preparing' && !passed) return { reason, message };
  const why =
    reason === 'Suspected'
      ? 'It gets no traffic until that is clear.'
      : 'A canary that cannot be seen gets no traffic.';
  return holdUntil(context, { reason, message: `${message} ${why}` }, deadline, passed);
}

function holdUntil(context: AttemptContext, { reason, message }: Cause, deadline: number, passed: boolean): Delay {
  const {
    spec: { evidenceDeadlineSeconds: seconds, onEvidenceDeadline: policy },
    state: { weight },
  } = context;
  if (!passed) {
    const then = AT_THE_DEADLINE[policy];
    return {
      reason,
      message: `${message} Holding at ${weight}% until ${timestamp(deadline)}, then ${then}.`,
      warning: true,
    };
  }
  const cause = { reason: 'EvidenceDeadlineExceeded', message: `No verdict in ${seconds}s. ${message}` };
  if (policy === 'RollBack') return reject(context, cause);
  if (policy === 'Promote') {
    return { next: withAttempt(context, { waived: true }).state, event: { type: 'Warning', ...cause } };
  }
  const holding = `Holding at ${weight}% for a verdict, or an order to promote or abort.`;
  return { ...cause, phase: 'Stalled', message: `${cause.message} ${holding}`, warning: true };
}

function explain(context: AttemptContext, { name, verdict, message }: CheckStatus): Cause {
  if (verdict === 'SourceError') return { reason: verdict, message: `Check ${name} cannot measure: ${message}.` };
  const routes =
    context.routes.map(({ route }) => `${route.kind} ${route.namespace}/${route.name}`).join(', ') || 'none';
  const where = `Of the routes in ${whereRoutesAreSought(context)}, it is in ${routes}.`;
  return {
    reason: verdict,
    message: `Check ${name} has no verdict: ${message}. ${context.attempt.evidence?.forecast || where}`,
  };
}
