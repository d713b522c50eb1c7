import { contestIn, describeContest, isLost } from '../contest';
import { obstacle } from '../obstacle';
import { followResize } from '../pods';
import { displaced, handedOver, type Move, revised, type Scene, wants, type WithAttempt } from '../scene';
import { surveyNeighbours } from '../services/neighbours';
import type { Cause, ReleaseState } from '../api/status';
import { followEditedSteps } from './approvals';
import { finishing } from './finishing';
import { installing } from './installing';
import { obey } from './orders';
import { growing, switching } from './promoting';
import { resting } from './resting';
import { acceptHandover, retiring } from './retiring';
import { rollingBack } from './rolling-back';
import { preparing, waiting } from './starting';
import { stepping } from './stepping';
import { giveUp, reject } from './transitions';

const UNDERWAY = {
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
export function move(current: Scene): Move {
  const {
    state: { attempt },
    deployment,
    canary,
  } = current;
  if (!attempt) return obey(current) ?? resting(current);
  const surveys =
    deployment && attempt.purpose !== 'Install' && attempt.stage !== 'Finishing' && steersServices(current.state);
  const scene: WithAttempt = surveys ? surveyNeighbours({ ...current, attempt, deployment }) : { ...current, attempt };
  const contest = contestIn(scene);
  const lost = contest && isLost(contest) ? contest : undefined;
  if (lost?.kind === 'Service' && !attempt.unfenced) return { next: revised(scene, { unfenced: true }).state };
  if (attempt.stage === 'Finishing') return finishing(scene);
  if (attempt.stage === 'Retiring') return retiring(scene);
  // The handover is one write, so the ReplicaSet itself says on which side of it a crash fell.
  const mayHandOver = ['Installing', 'Switching', 'RollingBack'].includes(attempt.stage);
  if (mayHandOver && deployment && canary && handedOver(canary)) {
    return acceptHandover({ ...scene, deployment }, canary);
  }
  if (attempt.stage === 'RollingBack') return obey(scene) ?? rollingBack(scene);

  if (lost) return reject(scene, describeContest(lost));
  const cause = interruption(scene);
  if (cause || !deployment) return giveUp(scene, cause as Cause);
  // An order is about the steps as they stand now.
  const edited = attempt.stage === 'Stepping' ? followEditedSteps(scene) : undefined;
  return edited ?? obey(scene) ?? UNDERWAY[attempt.stage](followResize({ ...scene, deployment }));
}

/** Whether the stage sees to the Services itself. */
export function steersServices({ attempt }: ReleaseState): boolean {
  return attempt !== undefined && attempt.stage !== 'Waiting' && attempt.stage !== 'Installing';
}

/** Why an attempt cannot go on, whatever its revision is worth. */
function interruption(scene: WithAttempt): Cause | undefined {
  const { spec, state, attempt, observed, deployment, canary, stable, target } = scene;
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
  const blocked = obstacle(scene);
  if (blocked || !deployment) return blocked;
  if (attempt.stage !== 'Installing' && deployment.replicas === 0) {
    return { reason: 'ScaledToZero', message: 'The Deployment was scaled to zero.' };
  }
  if (attempt.purpose === 'Canary' && displaced(scene)) {
    return { reason: 'StableLost', message: 'The stable revision no longer runs.' };
  }
  if (attempt.purpose === 'Restore' || wants(deployment, attempt.revision, canary)) return undefined;
  return state.stable && wants(deployment, state.stable.revision, stable)
    ? { reason: 'Reverted', message: 'The Deployment was reverted to the stable revision.' }
    : { reason: 'Superseded', message: `Revision ${deployment.fingerprint} has taken its place.` };
}
