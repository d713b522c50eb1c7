// The order in which a revision's pods leave the lanes: workers first, and then the services as the group lists them,
// which is callers first. A pod can call until it has ended, so a member's turn lasts until then.
import type { LaneState } from '../api/group-status';
import type { AttemptContext } from '../context';
import { podSelector } from '../pods';
import { type Delay, type Wait, waitFor } from '../result';
import { updateAttempt } from '../stages/transitions';
import { awaitMember, isCallee, isPromoting, type LaneMember, laneMembers, runsWorker } from './lanes';

const RECHECK_MILLIS = 2000;
const EMPTY: LaneState = { stage: 'Empty', share: 0, capacity: 0 };

/** Whether the stable Service has to stay on the old pods, because another member's old pods may still call it. */
export function keepsOldCallers(context: AttemptContext): boolean {
  return isCallee(context) && (!isPromoting(context) || awaitTurn(context) !== undefined);
}

/** Why the pods that are to go, the old ones or the canary's, must still serve. */
export function awaitTurn(context: AttemptContext): Delay | undefined {
  if (!isCallee(context)) return undefined;
  const members = laneMembers(context);
  const own = members.findIndex(({ isSelf }) => isSelf);
  // A member that has no attempt left has had its turn.
  const isBefore = (member: LaneMember, i: number) => i < own || runsWorker(member) || !member.attempt;
  const caller = members.find((member, i) => isBefore(member, i) && mayStillCall(context, member));
  return caller && waitFor(awaitPodsOf(context, caller));
}

/** After a handover, waits until the old pods have ended, which ends this member's turn. */
export function awaitOldPods(context: AttemptContext): Delay | undefined {
  const { previous } = context.state;
  return previous && awaitShutdown(context, previous.revision);
}

/** In a rollback, once the canary's ReplicaSet is gone, keeps the lanes until no member has a canary pod. */
export function awaitEmptyLanes(context: AttemptContext): Delay | undefined {
  const shutdown = awaitShutdown(context, context.attempt.revision);
  if (shutdown || !isCallee(context)) return shutdown;
  const caller = laneMembers(context).find((member) => mayStillCall(context, member));
  return caller && waitFor(awaitPodsOf(context, caller));
}

/** Whether the services have begun to take their turns. Those that have had theirs could not go back through lanes. */
export function isPastReturn(context: AttemptContext): boolean {
  if (!context.attempt.lane || !isPromoting(context)) return false;
  return !laneMembers(context).some((member) => runsWorker(member) && mayStillCall(context, member));
}

function mayStillCall(context: AttemptContext, { attempt, status, revision }: LaneMember): boolean {
  if (attempt?.lane) return attempt.lane.stage !== 'Empty' && attempt.stage !== 'Finishing';
  if (!context.attempt.givenUp || !status) return false;
  // One that was promoted before the group failed keeps its new pods until it has restored the old ones.
  return status.attempt?.purpose === 'Restore' || (status.stable?.revision === revision && !!status.previous);
}

function awaitPodsOf(context: AttemptContext, { key }: LaneMember): Wait {
  const which = context.attempt.givenUp ? 'new' : 'old';
  return awaitMember(context, `Waiting for the ${which} pods of ${key} to end, since they may call.`);
}

/** A ReplicaSet does not count pods that are shutting down, so they are listed, as long as another member cares. */
function awaitShutdown(context: AttemptContext, revision: string): Delay | undefined {
  const { attempt, observed, deployment, effects, now } = context;
  if (!attempt.lane || attempt.lane.stage === 'Empty') return undefined;
  const matters = laneMembers(context).some((member) => !member.isSelf && member.attempt?.lane);
  const selector = podSelector(deployment, revision);
  const next = (last?: number) => (last === undefined ? now : last + RECHECK_MILLIS);
  const answer = matters
    ? effects.ask('running', { namespace: observed.release.namespace, selector }, next)
    : undefined;
  if (!matters || answer?.value?.pods === 0) return updateAttempt(context, { lane: EMPTY });
  const trouble = answer?.error ? ` They cannot be listed: ${answer.error}.` : '';
  const message = `Waiting for the pods of revision ${revision} to end, since they may call.${trouble}`;
  return waitFor({ reason: 'Draining', message });
}
