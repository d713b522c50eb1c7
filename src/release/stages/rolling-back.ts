import { tick, unbrokenFor } from '../clock';
import { OVERDUE } from './deadlines';
import type { ReplicaSetView } from '../observed';
import { keepStable, remove, stop } from '../pods';
import { keepRejectedPod } from '../rejected-pod';
import { displaced, type StageResult, type AttemptContext } from '../context';
import { steer, type TrafficGoal } from '../traffic';
import { refused } from './exposure';
import { enter, settled } from './transitions';

/** Takes the canary's traffic at once, and its pods only when no proxy can send them a request. */
export function rollingBack(context: AttemptContext): StageResult {
  const { spec, state, attempt, deployment, unowned, effects, now } = context;
  const fences = fencesOf(context);
  const steering = steer(context, { weight: 0, ...fences });
  const clock = tick(attempt.clock, steering.done, now);
  // The Services reach the canary for as long as a resumed Deployment rolls out, so its pods wait for the end of that.
  const rollingOut =
    deployment?.paused === false &&
    deployment.replicas > 0 &&
    !shipped(context) &&
    unowned.some((set) => set.available > 0);
  const safe =
    settled(context, clock) && (!rollingOut || effects.due(unbrokenFor(clock, spec.progressDeadlineSeconds)));
  if (safe && unowned.length === 0) return { next: enter(context, 'Finishing') };

  const keeping = safe ? keepRejectedPod(context) : undefined;
  if (keeping && 'next' in keeping) return keeping;

  // Scaling to zero comes first, because a deleted ReplicaSet cannot say when its pods are gone.
  const removals = unowned.flatMap((set) => (set.empty ? [remove(set)] : set.replicas > 0 ? [stop(set)] : []));
  const wait = refused(context) ??
    attempt.givenUp ?? { reason: 'Tidying', message: 'Removing what an earlier release left behind.' };
  return {
    state: { ...state, attempt: { ...attempt, clock } },
    changes: [
      ...steering.changes,
      ...keepStable(context, steering.fenced),
      ...(safe ? (keeping?.changes ?? removals) : []),
    ],
    report: { phase: 'RollingBack', ...wait, stallsAs: OVERDUE },
  };
}

function fencesOf(context: AttemptContext): Omit<TrafficGoal, 'weight'> {
  const { state, attempt, deployment, stableService, canaryService, unowned } = context;
  if (attempt.purpose === 'Restore' || attempt.unfenced) return {};
  if (deployment?.paused !== false) {
    return displaced(context) ? {} : { stableFence: state.stable?.revision, canaryFence: canaryService?.fence };
  }
  // A resumed Deployment starts pods under a hash of its own, and until they alone run, a fence could leave the Service
  // empty.
  const revision = shipped(context)?.revision;
  return unowned.length > 0 || stableService?.fence === revision ? { stableFence: revision } : {};
}

/** The ReplicaSet that the Deployment asks for, once it serves and no other member runs. */
function shipped({ members, deployment }: AttemptContext): ReplicaSetView | undefined {
  const [running, ...others] = members.filter((set) => set.replicas > 0);
  return running?.available > 0 && others.length === 0 && running.fingerprint === deployment?.fingerprint
    ? running
    : undefined;
}
