// The state machine of a release:
//
//     resting -> Waiting -> Preparing -> Stepping -> Growing <-> Switching -> Retiring ---------------> resting
//        |                      \___________\___________\___________\_____-> RollingBack -> Finishing -> resting
//        \-----> Installing ------------------------------------------------> Retiring
//
// Where the pods cannot double, Batching lies between Growing and Switching, and on the way back to RollingBack.
import type { Cause, ReleaseState } from '../api/status';
import { outgoing } from '../batches';
import {
  type AttemptContext,
  handedOver,
  servesOtherThanStable,
  type ReleaseContext,
  type StageContext,
  wants,
} from '../context';
import { followLanes } from '../group/lane-state';
import { isDecided } from '../group/round';
import { followGuardrails } from '../guardrails/gate';
import { followResize } from '../pods';
import { failedPrecondition } from '../preconditions';
import { type StageResult, type Transition, transition } from '../result';
import { describeRevertLoop, endlessRevertLoop } from '../revert-loop';
import { surveyNeighbours } from '../services/neighbours';
import { followEditedSteps } from './approvals';
import { batching } from './batching';
import { followRoom, reportLackOfRoom } from './deadlines';
import { acceptHandover, finishing, retiring } from './finishing';
import { idling, mayIdle } from './idling';
import { applyOrder } from './orders';
import { growing, switching } from './promoting';
import { resting } from './resting';
import { rollingBack } from './rolling-back';
import { installing, preparing, waiting } from './starting';
import { stepping } from './stepping';
import { enter, giveUp, reject, updateAttempt } from './transitions';
import { unbatching } from './unbatching';

/** The stages that work towards the attempt's revision, and can still be given up. */
const FORWARD_STAGES = {
  Installing: installing,
  Waiting: waiting,
  Preparing: preparing,
  Stepping: stepping,
  Growing: growing,
  Batching: batching,
  Switching: switching,
};

/** Runs the stage that the release is in, after whatever takes precedence over it. */
export function runStage(current: ReleaseContext): StageResult {
  const { state, deployment } = current;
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

  const handover = deployment && followHandover({ ...context, deployment });
  if (handover) return handover;
  if (stage === 'Batching' && attempt.givenUp) return applyOrder(context) ?? unbatching(context);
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
  const first =
    edited ??
    followGuardrails(active) ??
    applyOrder(active) ??
    followLanes(active) ??
    idling(active) ??
    followRoom(active);
  return first ?? reportLackOfRoom(active, FORWARD_STAGES[stage](followResize(active)));
}

/** The handover is one write to the ReplicaSet, so after a crash the ReplicaSet says whether it has happened. */
function followHandover(context: StageContext): Transition | undefined {
  const { attempt, deployment, canary } = context;
  const { stage, batched, givenUp } = attempt;
  if (!canary || !handedOver(canary)) return undefined;
  if (!batched) {
    return ['Installing', 'Switching', 'RollingBack'].includes(stage) ? acceptHandover(context, canary) : undefined;
  }
  // In batches there is a way back for as long as the stable revision has pods. A resize can take the last of them.
  const runsAlone = !outgoing(context)?.replicas && (canary.replicas > 0 || deployment.replicas === 0);
  if (runsAlone && !givenUp) return acceptHandover(context, canary);
  return stage === 'Growing' || stage === 'RollingBack' ? transition(enter(context, 'Batching')) : undefined;
}

/** Whether the current stage keeps the Services in order itself. */
export function steersServices({ attempt }: ReleaseState): boolean {
  return attempt !== undefined && attempt.stage !== 'Waiting' && attempt.stage !== 'Installing';
}

/** A change of the `CanaryRelease` that ends the attempt, however good its revision is. */
function changeOfSpec({ spec, state, attempt, observed, target }: AttemptContext): Cause | undefined {
  if (observed.release.deleting && attempt.purpose === 'Canary' && !isDecided(state)) {
    return { reason: 'ReleaseDeleted', message: 'The release is being deleted.' };
  }
  const keys = ['deployment', 'stableService', 'canaryService'] as const;
  if (keys.some((key) => spec.target[key] !== target[key])) {
    return { reason: 'TargetChanged', message: 'The release names other objects now.' };
  }
  // A Deployment is applied before its release, so an attempt can begin under the previous commit's skipAnalysis.
  if (attempt.skipping && !spec.skipAnalysis && !isDecided(state)) {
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
  // The rest of a group counts on this revision, so it is promoted first, for as long as its ReplicaSet is there.
  if (isDecided(state) && canary && deployment.replicas > 0) return undefined;
  return { reason: 'Superseded', message: `Revision ${deployment.fingerprint} has taken its place.` };
}
