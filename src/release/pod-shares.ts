// Where no route splits the traffic, a weight is the canary's share of the pods. The stable revision keeps its R
// replicas until the verdict, so n canary pods are a share of n / (R + n).
import { isWorker, type StepSpec } from './api/spec';
import type { AttemptContext, ReleaseContext, StageContext } from './context';
import { podsForStep } from './pods';
import { stableServiceMismatch } from './services/mismatch';
import { allowedPods, canaryLimit, describeLimit } from './surge';

export function splitsByPods({ spec, target }: ReleaseContext): boolean {
  return isWorker(target) || spec.splitBy === 'Pods';
}

/** In percent. One pod among hundreds still has a share, since a weight of 0 means that nothing reaches the canary. */
export function shareOfPods({ deployment }: StageContext, pods: number): number {
  return pods === 0 ? 0 : Math.max(1, Math.round((100 * pods) / (deployment.replicas + pods)));
}

/** Whether a step gives the canary a share. A worker's always does, because its pods could not be judged idle. */
export function hasShare({ target }: ReleaseContext, { weight }: StepSpec): boolean {
  return isWorker(target) || weight > 0;
}

/** The number of pods, from 1 to the replicas, whose share is nearest to a weight. Of two as near, it is the lower. */
function nearestPods(replicas: number, weight: number): number {
  if (weight >= 50) return Math.max(1, replicas);
  const fewer = Math.max(1, Math.floor((replicas * weight) / (100 - weight)));
  const distance = (pods: number) => Math.abs((100 * pods) / (replicas + pods) - weight);
  return distance(fewer + 1) < distance(fewer) ? fewer + 1 : fewer;
}

function podsAskedFor(context: StageContext, step: StepSpec): number {
  const { replicas } = context.attempt;
  return hasShare(context, step) ? nearestPods(replicas, step.weight) : podsForStep(replicas, step);
}

/** How many pods a step gives the canary. Any more would take more than the step's share. */
export function podsForShare(context: StageContext, step: StepSpec): number {
  return Math.min(podsAskedFor(context, step), allowedPods(context));
}

/** Whether the Service's selector or ports suit only one of the revisions, so that it cannot divide the traffic. */
export function isKeptOnStable(context: AttemptContext): boolean {
  const { stableService, deployment } = context;
  return Boolean(stableService?.override ?? (deployment && stableServiceMismatch({ ...context, deployment })));
}

/** Sentences on why the canary's share is not the step's weight, if it is not. */
export function explainShare(context: StageContext, step: StepSpec): string | undefined {
  const { state, target, deployment, canary } = context;
  if (!hasShare(context, step) || state.weight === step.weight) return undefined;
  if (isKeptOnStable(context)) {
    return (
      `The step asks for ${step.weight}%, but Service ${target.stableService} cannot reach both revisions, whose ` +
      'labels or ports differ. The canary gets no traffic until it is promoted.'
    );
  }
  const pods = canary?.available ?? 0;
  const limit = podsAskedFor(context, step) > canaryLimit(context) ? ` ${describeLimit(context)}` : '';
  return `The step asks for ${step.weight}%, and the canary has ${pods} of ${deployment.replicas + pods} pods.${limit}`;
}
