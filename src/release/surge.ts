// How many pods may run beyond the Deployment's replicas, and what that leaves a canary during the steps.
import type { StepSpec } from './api/spec';
import type { Change } from './change';
import type { StageContext } from './context';
import { isCallee } from './group/lanes';
import type { DeploymentView } from './observed';

/** The Deployment's maxSurge in pods. A canary needs one pod even where that is 0, as under `Recreate`. */
export function surgeOf({ replicas, maxReplicas }: DeploymentView): number {
  return Math.max(1, maxReplicas - replicas);
}

/** The most pods that a step may ask for. */
export function allowedPods(context: StageContext): number {
  return context.spec.withinMaxSurge && !isCallee(context) ? surgeOf(context.deployment) : Infinity;
}

/** Removes the canary's pods that exceed the surge, as they do once the Deployment has been scaled down. */
export function trimToSurge(context: StageContext): Change[] {
  const { canary } = context;
  const replicas = allowedPods(context);
  return canary && canary.replicas > replicas ? [{ op: 'scale', replicaSet: canary, replicas }] : [];
}

/** The most pods that a step can count on: those that the surge allows, and that the cluster has room for. */
export function canaryLimit(context: StageContext): number {
  const { attempt, canary } = context;
  const allowed = allowedPods(context);
  // Lanes would bring the whole share to the few pods that have found room.
  if (attempt.noRoom === undefined || isCallee(context)) return allowed;
  return Math.min(allowed, Math.max(1, canary?.available ?? 0));
}

/** The step with as much of its traffic as `canaryLimit` pods can carry. Real requests come before mirrored ones. */
export function withinLimit(context: StageContext, step: StepSpec): StepSpec {
  const carried = Math.max(1, Math.floor((canaryLimit(context) * 100) / Math.max(1, context.attempt.replicas)));
  if (carried >= 100) return step;
  const weight = Math.min(step.weight, carried);
  const mirror = step.mirror && Math.min(step.mirror, Math.max(1, carried - weight));
  return { ...step, weight, mirror, scale: step.scale && Math.min(step.scale, carried) };
}

/** A sentence on what limits the canary's pods, for a step that asks for more. */
export function describeLimit(context: StageContext): string {
  const limit = canaryLimit(context);
  const pods = `${limit} canary ${limit === 1 ? 'pod' : 'pods'}`;
  return limit === allowedPods(context) ? `maxSurge allows ${pods}.` : `There is room for only ${pods}.`;
}
