// The state machine of a release:
//
//     resting -> Waiting -> Preparing -> Stepping -> Growing <-> Switching -> Retiring ---------------> resting
//        |                      \___________\___________\___________\_____-> RollingBack -> Finishing -> resting
//        \-----> Installing ------------------------------------------------> Retiring
import type { Cause, ReleaseState } from '../api/status';
import {
  type AttemptContext,
  handedOver,
  servesOtherThanStable,
  type ReleaseContext,
  type StageContext,
  wants,
} from '../context';
import { followResize } from '../pods';
import { failedPrecondition } from '../preconditions';
import type { StageResult } from '../result';
import { describeRevertLoop, endlessRevertLoop } from '../revert-loop';
import { surveyNeighbours } from '../services/neighbours';
import { followEditedSteps } from './approvals';
import { acceptHandover, finishing, retiring } from './finishing';
import { idling, mayIdle } from './idling';
import { applyOrder } from './orders';
import { growing, switching } from './promoting';
import { resting } from './resting';
import { rollingBack } from './rolling-back';
import { installing, preparing, waiting } from './starting';
import { stepping } from './stepping';
import { giveUp, reject, updateAttempt } from './transitions';

/** The stages that work towards the attempt's revision, and can still be given up. */
const FORWARD_STAGES = {
  Installing: installing,
  Waiting: waiting,
  Preparing: preparing,
  Stepping: stepping,
  Growing: growing,
  Switching: switching,
};

/** Runs the stage that the release is in, after whatever takes precedence over it. */
export function runStage(current: ReleaseContext): StageResult {
  const { state, deployment, canary } = current;
  const { attempt } = state;
  if (!attempt) return applyOrder(current) ?? resting(current);

  const { stage } = attempt;
  const fences = attempt.purpose !== 'Install' && stage !== 'Finishing' && steersServices(state);
  const context: AttemptContext =
    deployment && fences ? surveyNeighbours({ ...current, attempt, deployment }) : { ...current, attempt };
  const revertLoop = endlessRevertLoop(context);
  if (revertLoop?.kind === 'Service' && !attempt.unfenced) return updateAttempt(context, { unfenced: true });
  if (stage === 'Finishing') return finishing(context);
  if (stage === 'Retiring') return retiring(context);

  // The handover is one write to the ReplicaSet, so after a crash the ReplicaSet says whether it has happened.
  const mayHandOver = stage === 'Installing' || stage === 'Switching' || stage === 'RollingBack';
  if (mayHandOver && deployment && canary && handedOver(canary)) {
    return acceptHandover({ ...context, deployment }, canary);
  }
  if (stage === 'RollingBack') return applyOrder(context) ?? rollingBack(context);

  if (revertLoop) return reject(context, describeRevertLoop(revertLoop));
  const cause = changeOfSpec(context) ?? failedPrecondition(context);
  if (cause) return giveUp(context, cause);
  // It is a precondition that the Deployment exists.
  const active = context as StageContext;
  const change = changeOfWorkload(active);
  if (change) return giveUp(active, change);

  // Edited steps are followed first, because an order refers to the steps as they are.
  const edited = stage === 'Stepping' ? followEditedSteps(active) : undefined;
  return edited ?? applyOrder(active) ?? idling(active) ?? FORWARD_STAGES[stage](followResize(active));
}

/** Whether the current stage keeps the Services in order itself. */
export function steersServices({ attempt }: ReleaseState): boolean {
  return attempt !== undefined && attempt.stage !== 'Waiting' && attempt.stage !== 'Installing';
}

/** A change of the `CanaryRelease` that ends the attempt, however good its revision is. */
function changeOfSpec({ spec, attempt, observed, target }: AttemptContext): Cause | undefined {
  if (observed.release.deleting && attempt.purpose === 'Canary') {
    return { reason: 'ReleaseDeleted', message: 'The release is being deleted.' };
  }
  const keys = ['deployment', 'stableService', 'canaryService'] as const;
  if (keys.some((key) => spec.target[key] !== target[key])) {
    return { reason: 'TargetChanged', message: 'The release names other objects now.' };
  }
  // A Deployment is applied before its release, so an attempt can begin under the previous commit's skipAnalysis.
  if (attempt.skipping && !spec.skipAnalysis) {
    return { reason: 'AnalysisRequired', message: 'The analysis is no longer to be skipped.' };
  }
  return undefined;
}

/** A change of the Deployment or its pods that ends the attempt, however good its revision is. */
function changeOfWorkload(context: StageContext): Cause | undefined {
  const { state, attempt, deployment, canary, stable } = context;
  if (attempt.stage !== 'Installing' && deployment.replicas === 0 && !mayIdle(context)) {
    return { reason: 'ScaledToZero', message: 'The Deployment was scaled to zero.' };
  }
  if (attempt.purpose === 'Canary' && servesOtherThanStable(context)) {
    return { reason: 'StableLost', message: 'The stable revision no longer runs.' };
  }
  if (attempt.purpose === 'Restore' || wants(deployment, attempt.revision, canary)) return undefined;
  if (state.stable && wants(deployment, state.stable.revision, stable)) {
    return { reason: 'Reverted', message: 'The Deployment was reverted to the stable revision.' };
  }
  return { reason: 'Superseded', message: `Revision ${deployment.fingerprint} has taken its place.` };
}
