// How many pods and how much weight a step gives the canary at this moment, where routes split the traffic and where
// the pods do.
import type { StepSpec } from '../api/spec';
import { hasStarted } from '../clock';
import type { StageContext } from '../context';
import { getsMoreFromLanes, holdsLanesUp, shareFromLanes, withinLanes } from '../group/lanes';
import { hasShare, isKeptOnStable, podsForShare, shareOfPods, splitsByPods } from '../pod-shares';
import { capacity, minAvailable, podsForStep } from '../pods';
import { routedWeight } from '../services/neighbours';
import { allowedPods, canaryLimit, withinLimit } from '../surge';
import { withheld } from './analysis';
import { canaryServiceKnown, type Size } from './exposure';
import { pauseReport } from './transitions';

export interface StepPlan {
  readonly weight: number;
  /** How many pods the step counts on. */
  readonly pods: number;
  readonly size: Size & { readonly needed: number };
  /** Whether the checks keep the canary from the weight that the step has for it. */
  readonly isWithheld: boolean;
  /** Whether the weight is all that the step has for it. */
  readonly isReached: boolean;
  /** Whether the weight goes up, which is announced and counts as progress. */
  readonly rises: boolean;
}

export function availablePods(context: StageContext): number {
  return canaryServiceKnown(context) ? (context.canary?.available ?? 0) : 0;
}

/** Whether the canary has yet to get the weight, or the pods that make its share, which the step has for it. */
export function lacksShare(context: StageContext, step: StepSpec): boolean {
  const { state, canary } = context;
  if (!splitsByPods(context)) return state.weight < routedWeight(context, withinLimit(context, step).weight);
  if (!hasShare(context, step) || isKeptOnStable(context)) return false;
  return state.weight === 0 || (canary?.replicas ?? 0) < podsForShare(context, step);
}

export function planByRoutes(context: StageContext, step: StepSpec): StepPlan {
  const { state, attempt } = context;
  const goal = routedWeight(context, withinLimit(context, step).weight);
  const scale = Math.max(step.scale ?? 0, shareFromLanes(context));
  const wanted = Math.min(podsForStep(attempt.replicas, { ...step, scale }), allowedPods(context));
  const pods = Math.min(wanted, canaryLimit(context));
  const hasItsTraffic = hasStarted(attempt.clock) && state.weight >= goal && !holdsLanesUp(context);
  const needed = hasItsTraffic ? minAvailable(pods) : pods;
  const isWithheld = (goal > 0 || getsMoreFromLanes(context)) && withheld(context) !== undefined;
  // A canary that is short of pods, or paused, keeps as much of its weight as its pods can carry.
  const mayRise = availablePods(context) >= needed && !pauseReport(context);
  const affordable = mayRise ? goal : Math.min(state.weight, goal, capacity(context));
  const weight = isWithheld ? 0 : withinLanes(context, affordable);
  const size = { wanted, needed };
  return { weight, pods, size, isWithheld, isReached: weight === goal, rises: weight > state.weight };
}

export function planByPods(context: StageContext, step: StepSpec): StepPlan {
  const { state, attempt, canary, otherRevisions } = context;
  const wanted = podsForShare(context, step);
  const pods = Math.min(wanted, canaryLimit(context));
  const needed = hasStarted(attempt.clock) ? minAvailable(pods) : pods;
  const shares = hasShare(context, step) && !isKeptOnStable(context);
  const isWithheld = shares && withheld(context) !== undefined;
  const staysOut = state.weight === 0 && pauseReport(context) !== undefined;
  const available = canary?.available ?? 0;
  const weight = shares && !isWithheld && !staysOut ? shareOfPods(context, available) : 0;
  // Pods that come and go before the step has all of them are no progress.
  const settled = available >= needed && (canary?.replicas ?? 0) <= wanted && otherRevisions.length === 0;
  return {
    weight,
    pods,
    size: { wanted, needed, most: shares ? wanted : allowedPods(context) },
    isWithheld,
    isReached: !isWithheld && !staysOut,
    rises: settled && weight > state.weight,
  };
}
