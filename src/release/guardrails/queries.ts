// The hold queries. They are asked only while a release is about to start or rise, and only a fresh and empty answer
// from each lets it.
import { fillInNames } from '../../analysis/variables';
import type { HoldQuerySpec } from '../api/guardrails';
import type { StepSpec } from '../api/spec';
import type { Cause } from '../api/status';
import { hasStarted, reaches } from '../clock';
import type { StageContext } from '../context';
import type { Answer } from '../effects';
import { hasPeers } from '../group/barriers';
import { splitsByPods } from '../pod-shares';
import { withheld } from '../stages/analysis';
import { lacksShare, planByRoutes } from '../stages/step-plan';
import { ASKING, QUERY_FAILED } from './report';

const INTERVAL_MILLIS = 15_000;
/** An answer outlasts its interval by the time that the next one may take. */
const MAX_AGE_MILLIS = 30_000;

const HAS_RESULT = 'HeldByQuery';

/** Why the queries keep the release from going on, if they do. */
export function heldByQuery(context: StageContext): Cause | undefined {
  const { spec, attempt } = context;
  const queries = spec.guardrails?.queries ?? [];
  if (queries.length === 0 || spec.suspend || attempt.paused || !isAboutToRise(context)) return undefined;
  const answers = queries.map((query) => ({ name: query.name, answer: freshAnswer(context, query) }));

  const firing = answers.find(({ answer }) => answer?.value?.values.length);
  if (firing) {
    return { reason: HAS_RESULT, message: `Hold query ${firing.name} has a result. It holds until it has none.` };
  }
  const failed = answers.find(({ answer }) => answer?.error !== undefined);
  if (failed) {
    const message = `Hold query ${failed.name} has failed: ${failed.answer?.error}. It holds until it is answered.`;
    return { reason: QUERY_FAILED, message };
  }
  const unanswered = answers.find(({ answer }) => !answer);
  if (!unanswered) return undefined;
  // What was last known stands until there is an answer, as after a restart.
  const { held } = attempt;
  if (held && !held.member && isByQuery(held)) return held;
  return { reason: ASKING, message: 'Waiting for the answers to the hold queries.' };
}

function freshAnswer(context: StageContext, { promql, source }: HoldQuerySpec): Answer<'query'> | undefined {
  const { spec, target, observed, effects, now } = context;
  const query = fillInNames(promql, { namespace: observed.release.namespace, deployment: target.deployment });
  const about = { provider: 'prometheus', checkSource: source, serviceSource: spec.metricsSource, query, since: 0 };
  const answer = effects.ask('query', about, (last) => (last === undefined ? now : last + INTERVAL_MILLIS));
  // A failure stays one however long it took, or a source that hangs would never be reported.
  return answer?.value && now - answer.at > MAX_AGE_MILLIS ? undefined : answer;
}

/**
 * A step is asked about from the end of the one before until it has its weight. A canary's pods may take minutes to
 * start, and the answer must be fresh when they get their traffic. A member of a group also asks wherever it waits for
 * the others, since they rise as soon as it is there.
 */
function isAboutToRise(context: StageContext): boolean {
  const { spec, attempt, now } = context;
  if (attempt.stage === 'Waiting') return true;
  if (mayBeTheCause(context)) return false;
  if (attempt.stage === 'Preparing') return hasPeers(context);
  if (attempt.stage !== 'Stepping') return true;
  const [step, next] = spec.steps.slice(attempt.step);
  if (attempt.idleSince) return false;
  if (lacksShare(context, step)) return true;
  const { clock, awaitingApproval } = attempt;
  if (!hasStarted(clock) && widensAudience(step, spec.steps[attempt.step - 1])) return true;
  const isOver = clock.elapsedMillis >= step.durationSeconds * 1000 || reaches(clock, step.durationSeconds) <= now;
  const nextRises = !next || next.weight > step.weight || widensAudience(next, step);
  return isOver && (hasPeers(context) || (!awaitingApproval && nextRises));
}

function widensAudience({ testers, mirror = 0 }: StepSpec, before?: StepSpec): boolean {
  return Boolean(testers && !before?.testers) || mirror > (before?.mirror ?? 0);
}

/** A canary that cannot start or be seen may be what a query finds. It cannot rise, and must meet its deadlines. */
export function mayBeTheCause(context: StageContext): boolean {
  const { spec, attempt, canary } = context;
  if (canary?.replicas && canary.available === 0) return true;
  if (attempt.stage === 'Waiting' || attempt.stage === 'Preparing') return false;
  if (withheld(context)) return true;
  if (attempt.stage !== 'Stepping' || !canary || splitsByPods(context)) return false;
  return canary.available < planByRoutes(context, spec.steps[attempt.step]).size.needed;
}

export function isByQuery({ reason }: Cause): boolean {
  return reason === HAS_RESULT || reason === QUERY_FAILED;
}
