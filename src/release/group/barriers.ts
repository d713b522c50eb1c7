// The points at which the participants of a round wait for each other, and the decision that the last one leads to.
import type { Round } from '../api/group-status';
import type { Attempt } from '../api/status';
import type { AttemptContext } from '../context';
import { type Delay, type Report, type Transition, transition, waitFor } from '../result';
import { lineUp, WAITING_FOR_MEMBER, waitingFor } from './members';
import { isDecided, liveRound, memberKey, type Peer, peersOf, withRound } from './round';

// Barriers are numbered in the order in which they are passed. Each step has two: one before it asks for its approval,
// and one at its end. A member's last step has the same numbers however many steps there are before it.
export const START = 0;
export const PREPARED = 1;
const FIRST_STEP = 2;
export const LAST_STEP = 998;
export const GROWN = 1000;
export const HANDOVER = 1001;

/** The first barrier that the attempt has not left behind. */
export function positionOf({ stage, step }: Attempt): number {
  if (stage === 'Waiting') return START;
  if (stage === 'Preparing') return PREPARED;
  if (stage === 'Stepping') return FIRST_STEP + 2 * step;
  return stage === 'Growing' ? GROWN : HANDOVER;
}

export function barriersOfStep({ spec, attempt }: AttemptContext): { approval: number; end: number } {
  const approval = attempt.step >= spec.steps.length - 1 ? LAST_STEP : positionOf(attempt);
  return { approval, end: approval + 1 };
}

/** Whether other members take part in the attempt's round. */
export function hasPeers({ state }: AttemptContext): boolean {
  return (liveRound(state)?.participants.length ?? 0) > 1;
}

/** Whether the member has done its part up to this barrier. What it has passed is not asked again while it waits. */
export function waitsAt({ state }: AttemptContext, barrier: number): boolean {
  return liveRound(state)?.passed === barrier;
}

export function leaveBarrier({ state }: AttemptContext): Transition {
  return transition(withRound(state, { passed: undefined }));
}

/** Whether the participants are fixed, since one of them has started. */
export function hasBegun(context: AttemptContext, round: Round): boolean {
  if (context.attempt.stage !== 'Waiting' || round.decision || round.passed === HANDOVER) return true;
  return peersOf(context, round).some(({ view, round: theirs }) => {
    if (!view || !theirs) return false;
    return theirs.decision === 'Promote' || (liveRound(view.status) && view.status.attempt?.stage !== 'Waiting');
  });
}

/** Why a member's new revision belongs to no round yet, if it does not. */
export function waitingForRound(context: AttemptContext): Report | undefined {
  const round = liveRound(context.state);
  if (round && hasBegun(context, round)) return undefined;
  const lineup = lineUp(context);
  return lineup?.kind === 'wait' ? lineup.report : undefined;
}

/** Waits until every participant has come as far. It returns nothing then, and for a release without peers. */
export function awaitPeers(context: AttemptContext, barrier: number): Delay | undefined {
  const round = liveRound(context.state);
  if (!round || round.decision) return undefined;
  const behind = peersOf(context, round).filter((peer) => !hasReached(peer, barrier));
  if (behind.length === 0) return undefined;
  const awaited = behind.find(({ view }) => view?.status.reason !== WAITING_FOR_MEMBER) ?? behind[0];
  return waitAt(context, barrier, awaited, describe(barrier));
}

/** An approval ends the step for the whole group, so it is asked for only once nothing else is left of that step. */
export function awaitPeersForApproval(context: AttemptContext): Delay | undefined {
  const { state, attempt } = context;
  const { approval } = barriersOfStep(context);
  if (!hasPeers(context) || attempt.awaitingApproval) return undefined;
  return waitsAt(context, approval)
    ? awaitPeers(context, approval)
    : transition(withRound(state, { passed: approval }));
}

/**
 * The barrier before pods are handed over. The first participant records the decision once all stand here, and no one
 * passes before all have stored it. So whoever fails without it still rolls back a group that nothing has promoted.
 */
export function awaitDecision(context: AttemptContext): Delay | undefined {
  const { state, observed } = context;
  const round = liveRound(state);
  if (!round || !hasPeers(context)) return undefined;
  const peers = peersOf(context, round);
  if (isDecided(state)) {
    const undecided = peers.find((peer) => peer.round && peer.round.decision !== 'Promote');
    return undecided && waitForWrite(context, undecided, 'to store the decision to promote');
  }

  // A member without pods comes here straight from Waiting, where the round can still be formed anew.
  const delay = (hasBegun(context, round) ? undefined : awaitPeers(context, START)) ?? awaitPeers(context, HANDOVER);
  if (delay) return delay;
  if (round.participants[0].member !== memberKey(observed.release)) {
    return waitForWrite(context, peers[0], 'to record the decision');
  }
  const message = `Every participant has passed: ${round.participants.map(({ member }) => member).join(', ')}.`;
  return transition(withRound(state, { decision: 'Promote' }), { type: 'Normal', reason: 'GroupPassed', message });
}

/** A peer stands at a barrier only while its status says that it waits there, and so not while it is paused. */
function hasReached({ view, round }: Peer, barrier: number): boolean {
  if (!view?.status.attempt || !round || !liveRound(view.status)) return false;
  const { attempt, reason } = view.status;
  if (positionOf(attempt) > barrier) return true;
  if (reason === 'Queued') return barrier === START;
  return (reason === WAITING_FOR_MEMBER || reason === 'WaitingForApproval') && (round.passed ?? -1) >= barrier;
}

function waitAt(context: AttemptContext, barrier: number, { key, view }: Peer, what: string): Delay {
  if (!waitsAt(context, barrier)) return transition(withRound(context.state, { passed: barrier }));
  const message = `Revision ${context.attempt.revision} waits for ${key} ${what}.`;
  const { phase, ...wait } = view
    ? waitingFor(view, message)
    : { phase: undefined, reason: WAITING_FOR_MEMBER, message };
  return waitFor(phase === 'Stalled' || phase === 'Paused' ? { ...wait, phase } : wait);
}

/** This takes a moment, unless the peer's status cannot be written, in which case the peer cannot say so itself. */
function waitForWrite(context: AttemptContext, peer: Peer, what: string): Delay {
  const delay = waitAt(context, HANDOVER, peer, what);
  return delay.kind === 'wait' ? waitFor({ ...delay.wait, stallsAs: WAITING_FOR_MEMBER }) : delay;
}

function describe(barrier: number): string {
  if (barrier === START) return 'to be ready to start';
  if (barrier === PREPARED) return 'to have its first pods';
  if (barrier < LAST_STEP) return `to pass step ${Math.floor(barrier / 2)}`;
  if (barrier < GROWN) return 'to pass its last step';
  return barrier === GROWN ? 'to have all its pods' : 'to be ready for the promotion';
}
