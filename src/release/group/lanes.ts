// What the members that share lanes are to each other. A caller's canary sends all its calls to the other canaries, so
// each of those is sized for the largest share in the group, and no share exceeds what the weakest can carry.
import type { LaneState } from '../api/group-status';
import { isWorker } from '../api/spec';
import type { Attempt, ReleaseStatus } from '../api/status';
import type { AttemptContext, ReleaseContext } from '../context';
import type { Wait } from '../result';
import { WAITING_FOR_MEMBER } from './members';
import { currentRound, isDecided, peersOf } from './round';

export const WAITING_FOR_LANES = 'WaitingForLanes';

/** A member whose revision is released through lanes. */
export interface LaneMember {
  /** `namespace/name` of its release. */
  readonly key: string;
  readonly revision: string;
  readonly isSelf: boolean;
  /** Unset before it has joined this release of the group, and after it has ended its part. */
  readonly attempt?: Attempt;
  /** Set for the others, unless their release is gone. */
  readonly status?: ReleaseStatus;
}

/** The participants of the attempt's round, in the group's order. */
export function laneMembers(context: ReleaseContext): LaneMember[] {
  const round = currentRound(context.state);
  if (!round) return [];
  const peers = peersOf(context, round);
  return round.participants.map(({ member: key, revision }) => {
    const peer = peers.find((each) => each.key === key);
    if (!peer) return { key, revision, isSelf: true, attempt: context.state.attempt };
    const status = peer.view?.status;
    const attempt = status && currentRound(status)?.id === round.id ? status.attempt : undefined;
    return { key, revision, isSelf: false, attempt, status };
  });
}

/** Whether every participant has stored the decision to promote. */
export function isPromoting(context: ReleaseContext): boolean {
  const round = currentRound(context.state);
  if (!round || !isDecided(context.state)) return false;
  return peersOf(context, round).every((peer) => !peer.round || peer.round.decision === 'Promote');
}

/** By caller, the revision whose lane this release's routes hold. After a handover they need none. */
export function lanesToHold(context: ReleaseContext): Record<string, string> | undefined {
  const { attempt } = context.state;
  if (!attempt?.lane || attempt.stage === 'Retiring' || attempt.stage === 'Finishing') return undefined;
  const callers = laneMembers(context).filter(({ isSelf }) => !isSelf);
  return Object.fromEntries(callers.map(({ key, revision }) => [key, revision]));
}

/** Whether it is a service in lanes. Its Services must never mix the revisions, so it cannot go in batches. */
export function isCallee({ attempt, target }: AttemptContext): boolean {
  return attempt.lane !== undefined && !isWorker(target);
}

/** The largest share of the traffic that the lanes may bring to this canary, in percent. */
export function shareFromLanes(context: AttemptContext): number {
  if (!isCallee(context)) return 0;
  return Math.max(0, ...laneMembers(context).map(({ attempt }) => attempt?.lane?.share ?? 0));
}

/** Whether the lanes bring the canary more than its own step would, which may be nothing. */
export function getsMoreFromLanes(context: AttemptContext): boolean {
  return shareFromLanes(context) > (context.attempt.lane?.share ?? 0);
}

/**
 * As much of a share as every canary in the lanes can carry. One that has been reached is kept while a quarter of the
 * pods is missing. Once the group is to be promoted, the traffic does not go back for another member.
 */
export function withinLanes(context: AttemptContext, goal: number): number {
  const weakest = weakestMember(context);
  if (!weakest || capacityOf(weakest) >= goal) return goal;
  const current = Math.min(context.state.weight, goal);
  return capacityOf(weakest) * 4 >= current * 3 ? current : capacityOf(weakest);
}

/** Why the canary cannot have its share yet. */
export function awaitCapacity(context: AttemptContext): Wait | undefined {
  const share = context.attempt.lane?.share ?? 0;
  const weakest = weakestMember(context);
  if (!weakest || withinLanes(context, share) >= share) return undefined;
  if (weakest.isSelf) return awaitProxies(context);
  return awaitMember(
    context,
    `Waiting until the canary of ${weakest.key} can take its part of ${share}% of the traffic.`,
  );
}

/** Why the canary may have no pod yet. It calls from its start, so lanes open and callees serve first. */
export function awaitCallees(context: AttemptContext): Wait | undefined {
  if (!context.attempt.lane || context.canary?.replicas || isPromoting(context)) return undefined;
  if (!hasReached(context.attempt, 'Open')) return awaitProxies(context);
  if (sitsOut(context)) return awaitMember(context, 'Waiting for the other members to pass their steps.');
  const members = laneMembers(context);
  const shut = members.find(({ attempt }) => !hasReached(attempt, 'Open'));
  if (shut) return awaitMember(context, `Waiting for ${shut.key} to open its lanes.`);
  const callees = isWorker(context.target) ? members : members.slice(members.findIndex(({ isSelf }) => isSelf) + 1);
  const starting = callees.find((member) => !runsWorker(member) && !hasReached(member.attempt, 'Serving'));
  return starting && awaitMember(context, `Waiting for the canary of ${starting.key}, which this one may call.`);
}

/** A worker that skips its steps would send half of its calls to canaries that have not passed theirs. */
export function sitsOut(context: AttemptContext): boolean {
  const { attempt, target, canary } = context;
  if (!isWorker(target) || !attempt.hurried || canary?.replicas) return false;
  return laneMembers(context).some((member) => ['Preparing', 'Stepping'].includes(member.attempt?.stage ?? ''));
}

/** Whether another member waits for pods that this canary lacks, so that it cannot do without any of them. */
export function holdsLanesUp(context: AttemptContext): boolean {
  const isShort = (context.attempt.lane?.capacity ?? 100) < shareFromLanes(context);
  return isShort && laneMembers(context).some(({ status }) => status?.reason === WAITING_FOR_LANES);
}

export function runsWorker({ attempt }: LaneMember): boolean {
  return attempt !== undefined && isWorker(attempt.target);
}

/** A wait for another member has no deadline of its own. It is stalled while a member is so for a cause of its own. */
export function awaitMember(context: ReleaseContext, message: string): Wait {
  const reason = WAITING_FOR_LANES;
  const stalled = laneMembers(context).find(
    ({ status }) => status?.phase === 'Stalled' && status.reason !== reason && status.reason !== WAITING_FOR_MEMBER,
  );
  if (!stalled) return { reason, message };
  return { phase: 'Stalled', reason, message: `${message} Member ${stalled.key} is stalled.`, warning: true };
}

function awaitProxies({ attempt, target }: AttemptContext): Wait {
  const reason = 'OpeningLanes';
  if (attempt.lane?.stage !== 'Shut') return { reason, message: 'Waiting for the proxies to learn of the lanes.' };
  const message =
    `Opening the lanes. That takes a fence on Service ${target.stableService}, ` +
    'and routes with a lane for each member that takes part.';
  return { reason, message };
}

const FORWARD: readonly LaneState['stage'][] = ['Opening', 'Open', 'Starting', 'Serving'];

function hasReached(attempt: Attempt | undefined, stage: 'Open' | 'Serving'): boolean {
  if (!attempt?.lane || attempt.givenUp) return false;
  return FORWARD.indexOf(attempt.lane.stage) >= FORWARD.indexOf(stage);
}

/**
 * Nobody calls a worker, but a service's canary without its callers' requests would pass for one that hangs. So a
 * worker without pods holds the services back, and no other worker.
 */
function weakestMember(context: AttemptContext): LaneMember | undefined {
  if (!context.attempt.lane || isPromoting(context)) return undefined;
  const members = laneMembers(context).filter((member) => !(isWorker(context.target) && runsWorker(member)));
  return members.sort((a, b) => capacityOf(a) - capacityOf(b) || Number(b.isSelf) - Number(a.isSelf)).at(0);
}

function capacityOf({ attempt }: LaneMember): number {
  return attempt?.lane && !attempt.givenUp ? attempt.lane.capacity : 0;
}
