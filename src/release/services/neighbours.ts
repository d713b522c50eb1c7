// Services that select other workloads' pods too. A fence would cut those off, so such a Service gets none.
import { isWorker } from '../api/spec';
import { type DeploymentContext, type ReleaseContext, type StageContext, withAttempt } from '../context';
import type { Answer } from '../effects';
import type { ServiceView } from '../observed';
import { splitsByPods } from '../pod-shares';
import { selects } from '../selectors';

const RETRY_MILLIS = 5000;
const RECHECK_MILLIS = 60_000;

/**
 * Requests that a route sends to the canary Service are taken from every workload behind a shared stable Service. So
 * the canary gets its traffic there by its number of pods, and by weight only this much, which the checks need to see
 * it.
 */
export const MAX_SHARED_WEIGHT = 10;

export function sharesStableService({ state: { attempt }, target }: ReleaseContext): boolean {
  return attempt?.sharedServices.some((name) => name === target.stableService) ?? false;
}

/** The weight that routes give a canary that is to have this share of the traffic. */
export function routedWeight(context: ReleaseContext, weight: number): number {
  return sharesStableService(context) ? Math.min(weight, MAX_SHARED_WEIGHT) : weight;
}

/** Asks whether a Service, as it was applied, selects other workloads. */
export function neighboursOf(
  context: DeploymentContext,
  { namespace, selector }: ServiceView,
): Answer<'neighbours'> | undefined {
  const { deployment, effects, now } = context;
  return effects.ask('neighbours', { namespace, selector, deployment: deployment.name }, (last, found) => {
    const settled = found !== undefined && found.shared === found.otherPods;
    return last === undefined ? now : last + (settled ? RECHECK_MILLIS : RETRY_MILLIS);
  });
}

/** Sorts the Services over the canary's pods into those that can be fenced and those that cannot. */
export function surveyNeighbours(context: StageContext): StageContext {
  const { observed, attempt, target, effects } = context;
  if (isWorker(target)) return context;
  const fenced = new Set(attempt.fencedServices);
  const shared = new Set(attempt.sharedServices);
  let unsurveyed: string | undefined;

  for (const service of context.services.filter(({ name }) => name !== target.canaryService && !shared.has(name))) {
    const { name, selector } = service;
    const isStable = name === target.stableService && reachesWorkload(context, service);
    if (!isStable && !selects(selector, context.deployment.podLabels)) continue;
    // The command line winds a release down without asking, and the fence then lasts only for a settle delay.
    const answer = observed.release.deleting ? undefined : neighboursOf(context, service);
    if (answer?.value?.shared) {
      fenced.delete(name);
      shared.add(name);
      effects.events.push({ type: 'Warning', reason: 'SharedService', message: sharedServiceWarning(context, [name]) });
    } else if (answer?.value || (isStable && (observed.release.deleting || (service.fence && !service.override)))) {
      fenced.add(name);
    } else if (!fenced.has(name)) {
      unsurveyed = `Finding out which pods Service ${name} selects${answer ? `: ${answer.error}` : ''}.`;
    }
  }
  return { ...withAttempt(context, { fencedServices: [...fenced], sharedServices: [...shared] }), unsurveyed };
}

/** A name in status is not enough: it may be forged, or the Service may have been pointed at other pods since. */
export function reachesWorkload({ deployment, owned }: ReleaseContext, { selector }: ServiceView): boolean {
  if (!deployment) return false;
  return selects(selector, deployment.podLabels) || owned.some(({ labels }) => selects(selector, labels));
}

export function sharedServiceWarning(context: ReleaseContext, names: readonly string[]): string {
  const capped =
    !splitsByPods(context) && names.some((name) => name === context.target.stableService)
      ? ` Routes give the canary at most ${MAX_SHARED_WEIGHT}% besides.`
      : '';
  return (
    `Service ${names.join(', ')} also selects other pods and cannot be fenced, so its callers reach the canary ` +
    `whatever the weight.${capped}`
  );
}
