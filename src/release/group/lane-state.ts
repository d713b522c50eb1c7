// Keeps `attempt.lane` true, from which the other members learn how far this one's lanes are, what share of the
// traffic it is to have, and what its canary can carry.
import { timestamp } from '../../core/time';
import type { LaneState } from '../api/group-status';
import { isWorker } from '../api/spec';
import { postponed } from '../clock';
import type { StageContext } from '../context';
import { openLanes } from '../lane-rows';
import { podsForShare, shareOfPods } from '../pod-shares';
import { capacity } from '../pods';
import type { Transition } from '../result';
import { sameJson } from '../same-json';
import { withheld } from '../stages/analysis';
import { hasSettled, updateAttempt } from '../stages/transitions';
import {
  awaitCallees,
  awaitCapacity,
  getsMoreFromLanes,
  laneMembers,
  lanesToHold,
  shareFromLanes,
  sitsOut,
  WAITING_FOR_LANES,
} from './lanes';
import { isDecided } from './round';

const SHUT: LaneState = { stage: 'Shut', share: 0, capacity: 0 };
/** A member without replicas neither calls nor holds the others up. */
const IDLE: LaneState = { stage: 'Serving', share: 0, capacity: 100 };

export function followLanes(context: StageContext): Transition | undefined {
  const { attempt, deployment } = context;
  if (!takesLanes(context)) return attempt.lane && updateAttempt(context, { lane: undefined });
  if (deployment.replicas === 0) {
    return sameJson(attempt.lane, IDLE) ? undefined : updateAttempt(context, { lane: IDLE });
  }
  if (!attempt.lane) return updateAttempt(context, { lane: SHUT });

  const progress = isWorker(context.target) ? ({ stage: 'Open' } as const) : nextStage(context, attempt.lane);
  const { waitingSince } = attempt.lane;
  const lane = { ...progress, share: shareOf(context), capacity: capacityOf(context, progress.stage), waitingSince };
  return sameJson(lane, attempt.lane) ? timeWait(context, attempt.lane) : updateAttempt(context, { lane });
}

/** A commit can switch lanes on or off in mid-release, but not for a promotion that has been decided. */
function takesLanes(context: StageContext): boolean {
  const { spec, state, attempt, deployment } = context;
  if (isDecided(state) || !spec.group) return attempt.lane !== undefined;
  if (attempt.stage === 'Waiting' && deployment.replicas > 0) return false;
  return Boolean(spec.group.lanes) && laneMembers(context).length > 1;
}

/** The proxies get a settle delay to learn of the lanes, and another to learn of the canary's first pod. */
function nextStage(context: StageContext, { stage, since }: LaneState): Pick<LaneState, 'stage' | 'since'> {
  const now = timestamp(context.now);
  if (!holdsLanes(context)) return { stage: 'Shut' };
  if (stage === 'Shut') return { stage: 'Opening', since: now };
  if (stage !== 'Opening' && !context.canary?.available) return { stage: 'Open' };
  if (stage === 'Open') return { stage: 'Starting', since: now };
  if (since === undefined || !hasSettled(context, { running: true, since, elapsedMillis: 0 })) return { stage, since };
  return { stage: stage === 'Opening' ? 'Open' : 'Serving' };
}

/** Whether each Service reaches one revision, and the routes lead each caller's pods to the right one. */
function holdsLanes(context: StageContext): boolean {
  const { attempt, routes, stableService, canaryService } = context;
  if (stableService?.fence === undefined || canaryService?.fence !== attempt.revision) return false;
  const open = openLanes(routes.flatMap(({ pairs }) => pairs));
  return Object.entries(lanesToHold(context) ?? {}).every(([caller, revision]) => open[caller] === revision);
}

/** The share that the stage has for the canary. Copies of requests cause calls as the requests do. */
function shareOf(context: StageContext): number {
  const { spec, attempt, target, deployment } = context;
  if (attempt.stage === 'Preparing' || sitsOut(context)) return 0;
  const step = attempt.stage === 'Stepping' ? spec.steps[attempt.step] : undefined;
  if (isWorker(target)) return shareOfPods(context, step ? podsForShare(context, step) : deployment.replicas);
  if (!step) return attempt.stage === 'Growing' ? (attempt.finalWeight ?? 0) : 100;
  return Math.min(100, Math.max(step.weight + (step.mirror ?? 0), step.testers ? 1 : 0));
}

function capacityOf(context: StageContext, stage: LaneState['stage']): number {
  const { spec, attempt, target, canary } = context;
  if (isWorker(target)) return canary?.available || sitsOut(context) ? 100 : 0;
  // Testers and copies reach a canary that its checks cannot see, as they do without lanes.
  const isPreview =
    attempt.stage === 'Stepping' && spec.steps[attempt.step].weight === 0 && !getsMoreFromLanes(context);
  if (stage !== 'Serving' || (withheld(context) && !isPreview)) return 0;
  return attempt.stage === 'Switching' ? 100 : Math.min(100, capacity(context));
}

/** The time that a member waits for another does not count towards its own progress deadline. */
function timeWait(context: StageContext, lane: LaneState): Transition | undefined {
  const { attempt, now } = context;
  const waits = isWaiting(context, lane);
  if (waits === (lane.waitingSince !== undefined)) return undefined;
  if (lane.waitingSince === undefined) {
    return updateAttempt(context, { lane: { ...lane, waitingSince: timestamp(now) } });
  }

  const since = postponed(attempt.clock.since, lane.waitingSince, now);
  const clock = attempt.clock.running ? attempt.clock : { ...attempt.clock, since };
  return updateAttempt(context, { clock, lane: { ...lane, waitingSince: undefined } });
}

/** A member that could not carry its share either is not just waiting, or two could wait for each other for ever. */
function isWaiting(context: StageContext, lane: LaneState): boolean {
  if (awaitCallees(context)?.reason === WAITING_FOR_LANES) return true;
  const isReady = isWorker(context.target) || lane.capacity >= Math.max(lane.share, shareFromLanes(context));
  return isReady && awaitCapacity(context)?.reason === WAITING_FOR_LANES;
}
