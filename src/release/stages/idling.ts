// A worker that an autoscaler such as KEDA scales to zero in mid-release. Its canary goes to zero too, and the release
// goes on where it stood when work comes. The time between counts neither for a step nor towards a deadline of its own.
import { timestamp } from '../../core/time';
import { isWorker } from '../api/spec';
import { postponed, tick } from '../clock';
import { handedOver, type StageContext, withAttempt } from '../context';
import { awaitDecision, LAST_STEP, waitingForRound } from '../group/barriers';
import { liveRound } from '../group/round';
import { deleteIdleUnpromoted, keepStable, removal, stop } from '../pods';
import { type StageResult, stay, type Transition, transition } from '../result';
import { withheld } from './analysis';
import { enter, pauseReport, updateAttempt } from './transitions';

/** Whether the attempt outlasts a scale to zero. Any other is given up, and begins again. */
export function mayIdle(context: StageContext): boolean {
  const { spec, target, attempt } = context;
  // A member that was ordered to be promoted without pods waits for its group.
  if (spec.group && attempt.stage === 'Waiting' && attempt.hurried) return true;
  if (!isWorker(target) || attempt.purpose !== 'Canary' || attempt.stage === 'Installing') return false;
  // A Deployment that has both revisions would wake with the new one, so a canary in batches cannot wait.
  return !attempt.batched || hasPassed(context);
}

function hasPassed(context: StageContext): boolean {
  const { hurried, stage } = context.attempt;
  const awaitsGroup = (liveRound(context.state)?.passed ?? 0) > LAST_STEP;
  const isPromoting = hurried || awaitsGroup || ['Growing', 'Batching', 'Switching'].includes(stage);
  return isPromoting && !pauseReport(context) && !withheld(context);
}

/** Takes the stage's place while a worker has no replicas. */
export function idling(context: StageContext): StageResult | undefined {
  const { state, attempt, deployment, canary, now } = context;
  if (deployment.replicas > 0) return attempt.idleSince ? wake(context, attempt.idleSince) : undefined;
  if (!mayIdle(context)) return undefined;
  if (!attempt.idleSince) {
    const idle = { idleSince: timestamp(now), queuedAt: undefined, clock: tick(attempt.clock, false, now) };
    return transition(withAttempt(context, idle, { weight: 0 }).state);
  }

  if (hasPassed(context)) return installPassed(context);

  const reason = 'ScaledToZero';
  const where = attempt.stage === 'Stepping' ? ` in step ${attempt.step + 1}` : '';
  const message =
    `The Deployment has no replicas, so revision ${attempt.revision} waits${where} until work comes. ` +
    'To make it stable unjudged, order promote --full.';
  const stopping = canary?.replicas ? [stop(canary)] : [];
  const changes = [...stopping, ...keepStable(context, true), ...deleteIdleUnpromoted(context)];
  return stay(state, pauseReport(context) ?? { phase: 'Progressing', reason, message, stallsAs: reason }, changes);
}

/** Nothing runs that the revision would have to take over from, so it is installed as it is. */
function installPassed(context: StageContext): StageResult {
  const { state, attempt, canary, stable } = context;
  const unformed = attempt.stage === 'Waiting' ? waitingForRound(context) : undefined;
  if (unformed) return stay(state, unformed);
  const delay = awaitDecision(context);
  if (delay?.kind === 'transition') return delay;
  if (delay) return stay(state, { phase: 'Promoting', ...delay.wait }, canary?.replicas ? [stop(canary)] : []);
  if (!canary) return transition(enter(context, 'Installing', { idleSince: undefined, batched: undefined }));
  // A canary that the Deployment has already is stable once the old revision has no pods.
  const changes = handedOver(canary) && stable ? [stop(stable)] : removal(canary);
  const message = `The Deployment has no replicas, so revision ${attempt.revision} becomes stable without pods.`;
  return stay(state, { phase: 'Promoting', reason: 'Installing', message, stallsAs: 'ScaledToZero' }, changes);
}

/** The waits for pods and for series go on where they stood, so that short spells of work add up to their deadlines. */
function wake(context: StageContext, idleSince: string): Transition {
  const { attempt, now } = context;
  const { clock, evidence } = attempt;
  const shifted = (time: string) => postponed(time, idleSince, now);
  return updateAttempt(context, {
    idleSince: undefined,
    clock: { ...clock, since: shifted(clock.since) },
    podLosses: attempt.podLosses && { ...attempt.podLosses, since: shifted(attempt.podLosses.since) },
    evidence: evidence && { ...evidence, blindSince: evidence.blindSince && shifted(evidence.blindSince) },
  });
}
