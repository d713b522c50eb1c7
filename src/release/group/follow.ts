// Keeps a member in step with its group before any stage runs: it joins a round, and copies a decision or a failure.
import { timestamp } from '../../core/time';
import type { GroupFailure, Round } from '../api/group-status';
import type { Cause, ReleaseState } from '../api/status';
import { type AttemptContext, type ReleaseContext, wants } from '../context';
import { type StageResult, type Transition, transition } from '../result';
import { giveUp, reject, withOutcome } from '../stages/transitions';
import { hasBegun } from './barriers';
import { lineUp, memberKeys, rejectionInGroup } from './members';
import { reconsider } from './retries';
import {
  currentRound,
  failureOfMember,
  isDecided,
  liveRound,
  memberKey,
  ownRevision,
  peersOf,
  withFailure,
  withRound,
} from './round';

export function followGroup(context: ReleaseContext): Transition | undefined {
  const { spec, state, deployment } = context;
  if (!spec.group && !state.group && !deployment?.group) return undefined;
  const { attempt } = state;
  const round = state.group?.round;
  const following = round && (followFailure(context, round) ?? takeBackPromotion(context, round));
  if (following) return following;
  const noting = noteInstall(context);
  if (noting) return noting;
  if (!attempt || (!spec.group && !currentRound(state))) return reconsider(context);

  const active = { ...context, attempt };
  const live = liveRound(state);
  if (live && hasBegun(active, live)) return followRound(active, live) ?? followRejection(active);
  return attempt.stage === 'Waiting' ? (reconsider(context) ?? join(active)) : undefined;
}

/** Records in the round that a stage has given the attempt up, which tells the other participants. */
export function shareFailure<R extends StageResult>(context: ReleaseContext, result: R): R {
  const round = liveRound(context.state);
  if (result.kind !== 'transition' || !round) return result;
  const { observed, deployment } = context;
  const { attempt, rejected } = result.next;
  if (!attempt?.givenUp) return result;
  // No commit stands behind a revert by hand, so nothing says that the others can do without this revision.
  const byHand = attempt.givenUp.reason === 'Reverted' && Boolean(deployment?.group?.endsWith(`/${round.revision}`));
  const final = byHand || rejected?.revision === attempt.revision;
  const failure = { member: memberKey(observed.release), ...attempt.givenUp, final };
  return { ...result, next: withFailure(result.next, failure) };
}

function noteInstall({ state, deployment }: ReleaseContext): Transition | undefined {
  const { group, stable } = state;
  if (!group || !deployment?.group || !stable || stable.served) return undefined;
  if (group.installed?.revision === stable.revision) return undefined;
  const installed = { revision: stable.revision, commit: deployment.group };
  return transition({ ...state, group: { ...group, installed } });
}

function followFailure(context: ReleaseContext, round: Round): Transition | undefined {
  if (round.failure) return undefined;
  const failure = peersOf(context, round).find((peer) => peer.round?.failure)?.round?.failure;
  return failure && fail(context, failure);
}

function fail(context: ReleaseContext, failure: GroupFailure): Transition {
  const { state } = context;
  const { attempt } = state;
  if (!attempt || !liveRound(state) || attempt.stage === 'Retiring' || attempt.stage === 'Finishing') {
    return transition(withFailure(state, failure));
  }
  const cause = causeOf(context, failure);
  const result = (failure.final ? reject : giveUp)({ ...context, attempt }, cause);
  return { ...result, next: withFailure(result.next, failure) };
}

function causeOf({ observed }: ReleaseContext, failure: GroupFailure): Cause {
  const { member, reason, message } = failure;
  return member === memberKey(observed.release) ? { reason, message } : failureOfMember(failure);
}

/**
 * A participant can still be aborted after the decision, or fail in its batches. Those that have been promoted then
 * return to their previous revisions, as after a late abort.
 */
function takeBackPromotion(context: ReleaseContext, round: Round): Transition | undefined {
  const { state, deployment, now } = context;
  const { attempt, stable, previous } = state;
  const { failure } = round;
  if (!failure || !previous || stable?.origin !== 'Promoted' || stable.revision !== ownRevision(context, round)) {
    return undefined;
  }
  const cause = causeOf(context, failure);
  if (attempt) return attempt.stage === 'Waiting' ? giveUp({ ...context, attempt }, cause) : undefined;

  const { revision } = stable;
  const at = timestamp(now);
  const next: ReleaseState = {
    ...state,
    stable: previous,
    previous: undefined,
    rejected: failure.final && deployment && wants(deployment, revision) ? { revision, ...cause } : undefined,
    history: withOutcome(state, { revision, result: 'RolledBack', ...cause, startedAt: at, endedAt: at }),
  };
  const message = `Returning from revision ${revision} to ${previous.revision}. ${cause.message}`;
  return transition(next, { type: 'Warning', reason: cause.reason, message });
}

/** Until it has stored the decision, a participant rolls back as soon as one of them is no longer there. */
function followRound(context: AttemptContext, round: Round): Transition | undefined {
  const { spec, state, observed } = context;
  if (isDecided(state) || round.participants.length === 1) return undefined;
  const peers = peersOf(context, round);
  if (peers.some((peer) => peer.round?.decision === 'Promote')) {
    return transition(withRound(state, { decision: 'Promote' }));
  }
  const left = { reason: 'LeftGroup', message: 'It no longer takes part in the release of its group.', final: false };
  if (!spec.group) return fail(context, { member: memberKey(observed.release), ...left });
  const members = memberKeys(spec.group, observed.release.namespace);
  const gone = peers.find(
    ({ key, view, round: theirs }) => !members.includes(key) || !theirs || !view || !liveRound(view.status),
  );
  return gone && fail(context, { member: gone.key, ...left });
}

/** A member that takes no part can be rolled back too, as by a late abort, and this revision may count on it. */
function followRejection(context: AttemptContext): Transition | undefined {
  const { state, attempt } = context;
  if (isDecided(state) || attempt.stage === 'Retiring' || attempt.stage === 'Finishing') return undefined;
  const cause = rejectionInGroup(context);
  return cause && shareFailure(context, reject(context, cause));
}

/** Until one participant has started, the round is formed anew whenever the members or their revisions change. */
function join(context: AttemptContext): Transition | undefined {
  const { state, attempt } = context;
  const lineup = lineUp(context);
  if (lineup?.kind === 'rejected') return shareFailure(context, reject(context, lineup.cause));
  if (!state.group || lineup?.kind !== 'round' || lineup.round.id === liveRound(state)?.id) return undefined;
  return transition({
    ...state,
    group: { ...state.group, round: { ...lineup.round, retries: state.group.retries, attempt: attempt.id } },
  });
}
