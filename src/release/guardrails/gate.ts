// The gate that the guardrails close. While it is closed the attempt is `held`, which the stages treat as a pause: no
// release starts and no weight rises, while checks and rollbacks go on.
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { DAY, formatReading, readingAt } from '../../core/wall-clock';
import { describeFreeze, isInForce, type OrderedFreeze } from '../api/freezes';
import { describeAttribution } from '../api/orders';
import type { Attempt, Hold } from '../api/status';
import { postponed } from '../clock';
import { type StageContext, withAttempt } from '../context';
import { isDecided, liveRound, peersOf } from '../group/round';
import type { Transition } from '../result';
import { isReturning } from '../stages/starting';
import { updateAttempt } from '../stages/transitions';
import { calendarAt, nextOpening } from './calendar';
import { heldByQuery, isByQuery, mayBeTheCause } from './queries';
import { ASKING, knownHold } from './report';

/** Why the gate is closed. */
type Closure = Omit<Hold, 'since'>;

/** Stores that the gate has closed, has opened, or is closed for another reason. */
export function followGuardrails(context: StageContext): Transition | undefined {
  const { attempt, now } = context;
  const { held } = attempt;
  const closure = isExempt(context) ? undefined : (closureOf(context) ?? heldByPeer(context));
  if (closure?.message === held?.message) return undefined;
  if (held && closure?.reason === held.reason) {
    return updateAttempt(context, { held: { ...closure, since: held.since } });
  }

  const next = {
    ...(held && postponeDeadlines(context, held)),
    held: closure && { ...closure, since: timestamp(now) },
  };
  if (closure && closure.reason !== ASKING) {
    return updateAttempt(context, next, { type: 'Normal', reason: 'Held', message: closure.message });
  }
  const message = `No guardrail is known to hold revision ${attempt.revision} any more.`;
  const opened = held && held.reason !== ASKING;
  return updateAttempt(context, next, opened ? { type: 'Normal', reason: 'HoldEnded', message } : undefined);
}

/** The order to promote passes the guardrails for the rest of the attempt, but for a freeze that is ordered later. */
export function passGuardrails(context: StageContext): StageContext {
  return withAttempt(context, { passedGuardrails: { freezes: orderedFreezes(context).map(idOf) } });
}

/** Only a new revision is held, and only until stopping would leave more undone than going on. */
function isExempt(context: StageContext): boolean {
  const { state, attempt } = context;
  const { purpose, stage, hurried, skipping } = attempt;
  if (purpose !== 'Canary' || stage === 'Installing') return true;
  if ((hurried && !skipping) || (stage === 'Waiting' && isReturning(context))) return true;
  if (isDecided(state) || (stage === 'Growing' && state.weight === 100)) return true;
  // A member that has moved its traffic waits for the others, so they go on too.
  return [attempt, ...attemptsOfPeers(context).values()].some((each) => each.stage === 'Switching' || each.batched);
}

/** Only a member's own guardrail counts, so that the members do not hold each other in a ring. */
function heldByPeer(context: StageContext): Closure | undefined {
  for (const [member, attempt] of attemptsOfPeers(context)) {
    const held = knownHold(attempt);
    if (!held || held.member || (isByQuery(held) && mayBeTheCause(context))) continue;
    const { reason, message, until } = held;
    return { reason, message: `Member ${member} of its group is held. ${message}`, until, member };
  }
  return undefined;
}

/** The attempts of the other participants of the group's round, by their keys. */
function attemptsOfPeers(context: StageContext): Map<string, Attempt> {
  const round = liveRound(context.state);
  const peers = round ? peersOf(context, round) : [];
  return new Map(
    peers.flatMap(({ key, view, round: theirs }) =>
      theirs && view?.status.attempt && liveRound(view.status) ? [[key, view.status.attempt]] : [],
    ),
  );
}

function closureOf(context: StageContext): Closure | undefined {
  const passed = context.attempt.passedGuardrails;
  const freeze = orderedFreezes(context).find((each) => !passed?.freezes.includes(idOf(each)));
  if (freeze) {
    if (freeze.until) wakeBy(context, Date.parse(freeze.until));
    return { reason: 'Frozen', message: describeFreeze(freeze), until: freeze.until };
  }
  return passed ? undefined : (heldByCalendar(context) ?? heldByQuery(context));
}

function orderedFreezes({ observed: { freezes = [], release }, now }: StageContext): OrderedFreeze[] {
  return freezes.filter(
    (freeze) => isInForce(freeze, now) && (freeze.namespace ?? release.namespace) === release.namespace,
  );
}

const idOf = (freeze: OrderedFreeze): string => fingerprint(JSON.stringify(freeze));

function heldByCalendar(context: StageContext): Closure | undefined {
  const { guardrails = {} } = context.spec;
  const { isOpen, freeze, recheckAt } = calendarAt(guardrails, context.now);
  wakeBy(context, recheckAt);
  if (isOpen) return undefined;

  const [reason, cause] = freeze
    ? ['Frozen', `Releases are frozen${describeAttribution(freeze)}.`]
    : ['OutsideWindow', 'No release window is open.'];
  const opening = nextOpening(guardrails, context.now);
  if (opening === undefined) return { reason, message: cause };
  const timeZone = (freeze ?? guardrails.windows?.[0])?.timeZone ?? 'UTC';
  const local = formatReading(readingAt(opening, timeZone)).replace('T', ' ');
  return { reason, message: `${cause} The release waits until ${local} ${timeZone}.`, until: timestamp(opening) };
}

/** A timer cannot hold the months that may lie before a freeze or its end. */
function wakeBy({ effects, now }: StageContext, time: number): void {
  if (Number.isFinite(time)) effects.due(Math.min(time, now + DAY));
}

/** Moves the start of every wait that has a deadline by the time that the attempt was held. */
function postponeDeadlines({ attempt, now }: StageContext, { since }: Hold): Partial<Attempt> {
  const { clock, podLosses, evidence, hooks, jobs, idleSince } = attempt;
  const later = (time: string) => postponed(time, since, now);
  // A canary that still has its traffic must lose it as soon as ever, if the checks stay blind.
  const blindSince = evidence?.withheld && evidence.blindSince;
  return {
    clock: clock.running ? clock : { ...clock, since: later(clock.since) },
    podLosses: podLosses && { ...podLosses, since: later(podLosses.since) },
    evidence: blindSince ? { ...evidence, blindSince: later(blindSince) } : evidence,
    hooks: hooks?.map((hook) => ({ ...hook, since: later(hook.since) })),
    jobs: jobs?.map((run) => ({ ...run, troubledSince: run.troubledSince && later(run.troubledSince) })),
    idleSince: idleSince && later(idleSince),
  };
}
