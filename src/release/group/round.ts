// A round is one release of a group: the members that have changed, from their start to their promotion or rollback.
// Each participant keeps a copy of it in its status.
import type { GroupFailure, Round } from '../api/group-status';
import type { Cause, ReleaseState, ReleaseStatus } from '../api/status';
import type { ReleaseContext } from '../context';
import type { MemberView } from '../observed';

/** The reason of a member that was rolled back for another's sake. */
export const MEMBER_FAILED = 'MemberFailed';

type Stored = Pick<ReleaseStatus, 'attempt' | 'group'>;

/** Another participant of a round. */
export interface Peer {
  readonly key: string;
  /** Unset if its release is gone. */
  readonly view?: MemberView;
  /** Its copy of the round. Unset until it has joined, and once it has gone on to another. */
  readonly round?: Round;
}

export function memberKey({ namespace, name }: { readonly namespace: string; readonly name: string }): string {
  return `${namespace}/${name}`;
}

/** The round that the current attempt belongs to, also while that is rolled back or retires the old pods. */
export function currentRound({ attempt, group }: Stored): Round | undefined {
  return attempt && group?.round && group.round.attempt === attempt.id ? group.round : undefined;
}

/** The round of the current attempt, unless it has failed. */
export function liveRound(state: Stored): Round | undefined {
  const round = currentRound(state);
  return round?.failure ? undefined : round;
}

/** Whether the attempt is bound to be promoted, since this member has stored the group's decision to. */
export function isDecided(state: Stored): boolean {
  const round = liveRound(state);
  return round?.decision === 'Promote' && round.participants.length > 1;
}

export function peersOf({ observed }: ReleaseContext, { id, participants }: Round): Peer[] {
  const others = participants.filter(({ member }) => member !== memberKey(observed.release));
  return others.map(({ member: key }) => {
    const view = observed.group?.find((each) => memberKey(each) === key);
    const round = view?.status.group?.round;
    return { key, view, round: round?.id === id ? round : undefined };
  });
}

/** The revision with which this member has taken part. */
export function ownRevision({ observed }: ReleaseContext, { participants }: Round): string | undefined {
  return participants.find(({ member }) => member === memberKey(observed.release))?.revision;
}

/** A participant that has yet to learn that this member's round has failed. The record must stay until it has. */
export function unawarePeer(context: ReleaseContext): Peer | undefined {
  const round = context.state.group?.round;
  return round?.failure && peersOf(context, round).find((peer) => peer.round && !peer.round.failure);
}

export function withRound(state: ReleaseState, fields: Partial<Round>): ReleaseState {
  const { group } = state;
  return group?.round ? { ...state, group: { ...group, round: { ...group.round, ...fields } } } : state;
}

export function withFailure(state: ReleaseState, failure: GroupFailure): ReleaseState {
  return withRound(state, { failure, decision: 'RollBack' });
}

/** A failure as the status of another member gives it. */
export function failureOfMember({ member, reason, message }: Omit<GroupFailure, 'final'>): Cause {
  // A member that was itself rolled back for another has named that one already.
  if (reason === MEMBER_FAILED) return { reason, message };
  return { reason: MEMBER_FAILED, message: `Member ${member} of its group was rolled back (${reason}). ${message}` };
}
