import { revertLoopIn, describeRevertLoop, isLost } from '../revert-loop';
import { failedPrecondition } from '../preconditions';
import { followResize } from '../pods';
import {
  displaced,
  handedOver,
  type StageResult,
  withAttempt,
  type ReleaseContext,
  wants,
  type AttemptContext,
} from '../context';
import { surveyNeighbours } from '../services/neighbours';
import type { Cause, ReleaseState } from '../api/status';
import { followEditedSteps } from './approvals';
import { finishing } from './finishing';
import { installing } from './installing';
import { applyOrder } from './orders';
import { growing, switching } from './promoting';
import { resting } from './resting';
import { acceptHandover, retiring } from './retiring';
import { rollingBack } from './rolling-back';
import { preparing, waiting } from './starting';
import { stepping } from './stepping';
import { giveUp, reject } from './transitions';

const ACTIVE_STAGES = {
  Installing: installing,
  Waiting: waiting,
  Preparing: preparing,
  Stepping: stepping,
  Growing: growing,
  Switching: switching,
};

/**
 * One move of the state machine:
 *
 *     resting -> Waiting -> Preparing -> Stepping -> Growing <-> Switching -> Retiring ---------------> resting
 *        |                      \___________\___________\___________\_____-> RollingBack -> Finishing -> resting
 *        \-----> Installing ------------------------------------------------> Retiring
 */
export function runStage(current: ReleaseContext): StageResult {
  const {
    state: { attempt },
    deployment,
    canary,
  } = current;
  if (!attempt) return applyOrder(current) ?? resting(current);
  const surveys =
    deployment && attempt.purpose !== 'Install' && attempt.stage !== 'Finishing' && steersServices(current.state);
  const context: AttemptContext = surveys
    ? surveyNeighbours({ ...current, attempt, deployment })
    : { ...current, attempt };
  const revertLoop = revertLoopIn(context);
  const lost = revertLoop && isLost(revertLoop) ? revertLoop : undefined;
  if (lost?.kind === 'Service' && !attempt.unfenced) return { next: withAttempt(context, { unfenced: true }).state };
  if (attempt.stage === 'Finishing') return finishing(context);
  if (attempt.stage === 'Retiring') return retiring(context);
  // The handover is one write, so the ReplicaSet itself says on which side of it a crash fell.
  const mayHandOver = ['Installing', 'Switching', 'RollingBack'].includes(attempt.stage);
  if (mayHandOver && deployment && canary && handedOver(canary)) {
    return acceptHandover({ ...context, deployment }, canary);
  }
  if (attempt.stage === 'RollingBack') return applyOrder(context) ?? rollingBack(context);

  if (lost) return reject(context, describeRevertLoop(lost));
  const cause = interruption(context);
  if (cause || !deployment) return giveUp(context, cause as Cause);
  // An order is about the steps as they stand now.
  const edited = attempt.stage === 'Stepping' ? followEditedSteps(context) : undefined;
  return edited ?? applyOrder(context) ?? ACTIVE_STAGES[attempt.stage](followResize({ ...context, deployment }));
}

/** Whether the stage sees to the Services itself. */
export function steersServices({ attempt }: ReleaseState): boolean {
  return attempt !== undefined && attempt.stage !== 'Waiting' && attempt.stage !== 'Installing';
}

/** Why an attempt cannot go on, whatever its revision is worth. */
function interruption(context: AttemptContext): Cause | undefined {
  const { spec, state, attempt, observed, deployment, canary, stable, target } = context;
  if (observed.release.deleting && attempt.purpose === 'Canary') {
    return { reason: 'ReleaseDeleted', message: 'The release is being deleted.' };
  }
  const keys = ['deployment', 'stableService', 'canaryService'] as const;
  if (keys.some((key) => spec.target[key] !== target[key])) {
    return { reason: 'TargetChanged', message: 'The release names other objects now.' };
  }
  // A Deployment is applied before its release, so a new template can meet the last commit's skipAnalysis.
  if (attempt.skipping && !spec.skipAnalysis) {
    return { reason: 'AnalysisRequired', message: 'The analysis is no longer to be skipped.' };
  }
  const blocked = failedPrecondition(context);
  if (blocked || !deployment) return blocked;
  if (attempt.stage !== 'Installing' && deployment.replicas === 0) {
    return { reason: 'ScaledToZero', message: 'The Deployment was scaled to zero.' };
  }
  if (attempt.purpose === 'Canary' && displaced(context)) {
    return { reason: 'StableLost', message: 'The stable revision no longer runs.' };
  }
  if (attempt.purpose === 'Restore' || wants(deployment, attempt.revision, canary)) return undefined;
  return state.stable && wants(deployment, state.stable.revision, stable)
    ? { reason: 'Reverted', message: 'The Deployment was reverted to the stable revision.' }
    : { reason: 'Superseded', message: `Revision ${deployment.fingerprint} has taken its place.` };
}
