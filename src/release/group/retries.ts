// When a group's rejected revisions are tried again. They failed together, and any of them may have been at fault. So
// all get another try with the group's next commit, on an order to retry one, and when one of them is replaced. Only
// the last two undo a person's abort.
import type { ReleaseState } from '../api/status';
import { type ReleaseContext, wants } from '../context';
import { type Transition, transition } from '../result';
import { membersOf, unapplied } from './members';
import { MEMBER_FAILED, ownRevision, unawarePeer } from './round';

/** Follows a new commit or a retry of the group. It is for a member that has started no release. */
export function reconsider(context: ReleaseContext): Transition | undefined {
  const { spec, state } = context;
  const { group, rejected } = state;
  if (!spec.group) return leave(context);
  if (!group) return transition({ ...state, group: { retries: highestRetries(context) } });
  if (isReplaced(context)) return transition(retry(context));

  const retries = highestRetries(context);
  if (retries > group.retries) return transition({ ...state, rejected: undefined, group: { ...group, retries } });
  const { revision } = spec.group;
  if (group.revision === revision || unapplied(context)) return undefined;
  // Joining a group starts no release.
  const stands = group.revision === undefined || rejected?.reason === 'Aborted';
  return transition({ ...state, rejected: stands ? rejected : undefined, group: { ...group, revision } });
}

/** The state in which the rejected revision is tried again, and with it those of the other members. */
export function retry(context: ReleaseContext): ReleaseState {
  const { state } = context;
  const group = state.group && { ...state.group, retries: highestRetries(context) + 1 };
  return { ...state, rejected: undefined, group };
}

function highestRetries(context: ReleaseContext): number {
  const statuses = [context.state, ...membersOf(context).map(({ view }) => view?.status)];
  return Math.max(...statuses.map((status) => status?.group?.retries ?? 0));
}

/** Whether a new revision has taken the place of one that failed. One that never took part says nothing of the rest. */
function isReplaced(context: ReleaseContext): boolean {
  const { state, deployment, stable } = context;
  const { rejected, group } = state;
  if (!rejected || !deployment || wants(deployment, rejected.revision)) return false;
  if (state.stable && wants(deployment, state.stable.revision, stable)) return false;
  return (
    rejected.reason !== MEMBER_FAILED || (!!group?.round && ownRevision(context, group.round) === rejected.revision)
  );
}

/** A release that has left its group is no longer held back by a member's failure. */
function leave(context: ReleaseContext): Transition | undefined {
  const { state } = context;
  if (!state.group || unawarePeer(context)) return undefined;
  const rejected = state.rejected?.reason === MEMBER_FAILED ? undefined : state.rejected;
  return transition({ ...state, rejected, group: undefined });
}
