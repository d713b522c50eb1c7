// The stage RollingBack: it takes the canary's traffic at once, and its pods once no proxy can send them a request.
import { isWorker } from '../api/spec';
import type { Clock } from '../api/status';
import { tick, unbrokenFor } from '../clock';
import { type AttemptContext, servesOtherThanStable } from '../context';
import { awaitEmptyLanes, awaitTurn } from '../group/lane-turns';
import { isCallee } from '../group/lanes';
import type { ReplicaSetView } from '../observed';
import { keepStable, removal } from '../pods';
import { keepRejectedPod } from '../rejected-pod';
import { type StageResult, stay, transition } from '../result';
import type { Fences } from '../services/fences';
import { steer } from '../traffic';
import { OVERDUE } from './deadlines';
import { refusedChange } from './exposure';
import { enter, hasSettled } from './transitions';

export function rollingBack(context: AttemptContext): StageResult {
  const { state, attempt, unowned, now } = context;
  const steering = steer(context, { weight: 0, ...fencesOf(context) });
  const clock = tick(attempt.clock, steering.done, now);
  const changes = [...steering.changes, ...keepStable(context, steering.fenced)];

  const drained = isDrained(context, clock);
  const lanes = drained && unowned.length === 0 ? awaitEmptyLanes(context) : awaitTurn(context);
  if (lanes?.kind === 'transition') return lanes;
  if (drained && !lanes) {
    if (unowned.length === 0) return transition(enter(context, 'Finishing'));
    const keeping = keepRejectedPod(context);
    if (keeping?.kind === 'transition') return keeping;
    changes.push(...(keeping?.changes ?? unowned.flatMap(removal)));
  }

  const tidying = { reason: 'Tidying', message: 'Removing what an earlier release left behind.' };
  const cause = attempt.givenUp ?? tidying;
  const wait = refusedChange(context) ?? { ...cause, message: [cause.message, lanes?.wait.message].join(' ').trim() };
  const next = { ...state, attempt: { ...attempt, clock } };
  return stay(next, { phase: 'RollingBack', ...wait, stallsAs: OVERDUE }, changes);
}

/** Whether no request can reach the canary's pods any more. */
function isDrained(context: AttemptContext, clock: Clock): boolean {
  const { spec, deployment, unowned, effects } = context;
  // A worker's pods go on working until they are stopped.
  if (isWorker(context.target)) return true;
  if (!hasSettled(context, clock)) return false;
  // The Services reach the canary for as long as a resumed Deployment rolls out, so its pods wait for the end of that.
  const rollingOut = deployment?.paused === false && deployment.replicas > 0 && !rolledOut(context);
  if (!rollingOut || unowned.every((set) => set.available === 0)) return true;
  return effects.due(unbrokenFor(clock, spec.progressDeadlineSeconds));
}

function fencesOf(context: AttemptContext): Fences {
  const { state, attempt, deployment, stableService, canaryService, unowned } = context;
  if (attempt.purpose === 'Restore' || attempt.unfenced) return {};
  if (deployment?.paused === false) {
    // A resumed Deployment starts pods under a hash of its own. Until they alone run, a fence could leave the Service
    // empty.
    const revision = rolledOut(context)?.revision;
    return unowned.length > 0 || stableService?.fence === revision ? { stableFence: revision } : {};
  }
  if (servesOtherThanStable(context)) return {};
  // The lanes lead new callers to the canary Service until they have ended, even if an apply has removed its fence.
  return {
    stableFence: state.stable?.revision,
    canaryFence: isCallee(context) ? attempt.revision : canaryService?.fence,
  };
}

/** The ReplicaSet that the Deployment asks for, once it serves and no other member runs. */
function rolledOut({ owned, deployment }: AttemptContext): ReplicaSetView | undefined {
  const running = owned.filter((set) => set.replicas > 0);
  if (running.length !== 1) return undefined;
  const [set] = running;
  return set.available > 0 && set.fingerprint === deployment?.fingerprint ? set : undefined;
}
