// An order to one participant acts on the whole round. An abort reaches the others as a failure, and a retry through
// the count of retries. The remaining orders are left in the round, where the others find them.
import type { GroupOrder, Round } from '../api/group-status';
import type { Order } from '../api/orders';
import type { Cause, ReleaseState } from '../api/status';
import { type ReleaseContext, wants } from '../context';
import { positionOf, START } from './barriers';
import { liveRound, memberKey, ownRevision, peersOf, withFailure, withRound } from './round';

export const ONLY_BY_REVERT = 'an abort could not keep old and new pods apart. Revert the commit, which does';

/** Adds an order that this member has carried out to the state that came of it. */
export function shareOrder(
  context: ReleaseContext,
  next: ReleaseState,
  { verb, step }: Order,
  passed?: string,
): ReleaseState {
  const { state, observed } = context;
  const round = liveRound(state);
  // A worker without replicas is promoted in full because it cannot be judged, which says nothing of the others.
  const isOwn = verb === 'promote-full' && state.attempt?.idleSince !== undefined;
  if (!round || isOwn || verb === 'abort' || verb === 'retry') return next;
  const number = ((orderOfPeer(context) ?? round.order)?.number ?? 0) + 1;
  const position = orderedAt(state);
  return withRound(next, { order: { number, verb, step, position, passed, ...observed.release.orderAttribution } });
}

/** The wait that an order to promote would end. Last steps ask for their approvals together, whatever their index. */
export function orderedAt({ attempt, group }: ReleaseState): number {
  const approval = attempt?.awaitingApproval ? group?.round?.passed : undefined;
  return approval ?? (attempt ? positionOf(attempt) : START);
}

/** The latest order to another participant, unless this one has taken it. */
export function orderOfPeer(context: ReleaseContext): GroupOrder | undefined {
  const round = liveRound(context.state);
  if (!round) return undefined;
  const orders = peersOf(context, round).flatMap((peer) => peer.round?.order ?? []);
  return orders.filter(({ number }) => number > (round.order?.number ?? 0)).sort((a, b) => b.number - a.number)[0];
}

/** Why the members that were promoted with the stable revision cannot all return to their previous ones. */
export function whyGroupCannotReturn(context: ReleaseContext): string | undefined {
  const round = roundOfStable(context);
  if (!round) return context.state.group?.round && 'its group has had another release since. Revert the commit';
  if (context.spec.group?.lanes && round.participants.length > 1) return ONLY_BY_REVERT;
  const moved = peersOf(context, round).find(({ key, view, round: theirs }) => {
    const revision = round.participants.find(({ member }) => member === key)?.revision ?? '';
    return view?.deployment && view.spec.group && (!theirs || !wants(view.deployment, revision));
  });
  if (moved) return `${moved.key}, which was released with it, has gone on to another revision`;
  const later = context.observed.group?.find(
    ({ status }) => status.group?.round?.id !== round.id && promotedAt(status) > promotedAt(context.state),
  );
  return later && `${memberKey(later)} has been promoted since, and may count on it. Abort that first`;
}

/** When the stable revision was promoted. It is empty if the history does not say. */
function promotedAt({ stable, history }: Pick<ReleaseState, 'stable' | 'history'>): string {
  return history?.find(({ revision, result }) => result === 'Promoted' && revision === stable?.revision)?.endedAt ?? '';
}

/** The state in which the members that were promoted with the stable revision are told to return too. */
export function shareLateAbort(context: ReleaseContext, cause: Cause): ReleaseState {
  const { state, observed } = context;
  if (!roundOfStable(context)) return state;
  return withFailure(state, { member: memberKey(observed.release), ...cause, final: true });
}

function roundOfStable(context: ReleaseContext): Round | undefined {
  const { group, stable } = context.state;
  return group?.round && ownRevision(context, group.round) === stable?.revision ? group.round : undefined;
}
