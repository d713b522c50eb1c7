// Which revision each Service is to select, and the changes that bring it there. A fence is that revision's label in
// the Service's selector.
import { isWorker } from '../api/spec';
import type { Change, ServiceChange } from '../change';
import { servesOtherThanStable, type ReleaseContext } from '../context';
import type { ServiceView } from '../observed';
import { sameJson } from '../same-json';
import { matches } from '../selectors';
import { serviceMismatch } from './mismatch';
import { reachesWorkload } from './neighbours';
import { overrideFor } from './overrides';

/** A Service without a fence reaches every revision. */
export interface Fences {
  readonly stableFence?: string;
  readonly canaryFence?: string;
  /**
   * Set in batches, where `stableFence` is for the stable Service alone. A Service without a fence reaches both
   * revisions, or this one if its selector or ports cannot suit both.
   */
  readonly fallback?: string;
}

export function fenceServices(context: ReleaseContext, fences: Fences): ServiceChange[] {
  return context.services.flatMap((service) => fenceService(context, service, fences) ?? []);
}

/** Keeps overrides up to date outside the stages that fence. A fence that is left over is for a Tidy attempt. */
export function syncOverrides(context: ReleaseContext): Change[] {
  const changes = fenceServices(context, {}).filter((change) => !isLeftOver(change));
  return changes.length > 0 ? changes : disownServices(context);
}

/** Whether a change removes a fence that no override accounts for. */
export function isLeftOver({ op, service }: ServiceChange): boolean {
  return op === 'unfence' && !service.override;
}

/**
 * The changes that remove the controller's name from the Services that it has edited. Argo CD ignores an override by
 * that name, and its applies are forced, so it meets no conflict.
 */
export function disownServices(context: ReleaseContext): Change[] {
  const { target } = context;
  const { release, claimedBy } = context.observed;
  const { attempt, stable } = context.state;
  if (claimedBy) return [];
  const recorded = stable?.services?.map(({ name }) => name) ?? [];
  const named = [target.stableService, target.canaryService, ...(attempt?.fencedServices ?? []), ...recorded];
  return context.services
    .filter((service) => service.ownership && (service.fencedBy ?? release.name) === release.name)
    .filter((service) =>
      service.override ? !service.managedByArgoCd : named.includes(service.name) || reachesWorkload(context, service),
    )
    .map((object) => ({ op: 'disown', kind: 'Service', object }));
}

function fenceService(context: ReleaseContext, service: ServiceView, fences: Fences): ServiceChange | undefined {
  const { observed, deployment } = context;
  const ours = service.fencedBy === observed.release.name;
  if (!ours && service.fencedBy) return undefined;
  // No work comes through a Service that selects a worker's pods, and one for metrics has to reach both revisions.
  const { selector, ports } = service;
  if (isWorker(context.target)) return ours ? { op: 'unfence', service, spec: { selector, ports } } : undefined;
  const fence = ours || reachesWorkload(context, service) ? fenceFor(context, service, fences) : undefined;
  const reaching = fence ?? servingRevision(context, service, fences);
  const override = deployment && reaching ? overrideFor({ ...context, deployment }, service, reaching) : undefined;
  const { spec, annotation, pending } = override ?? { spec: { selector, ports } };
  const revision = annotation === undefined ? fence : reaching;
  if (revision === undefined) return ours ? { op: 'unfence', service, spec } : undefined;

  const asItShouldBe =
    service.fence === revision &&
    service.override?.annotation === annotation &&
    (!service.override || sameJson(service.override.live, spec));
  if (asItShouldBe) return undefined;
  // If the Service suits neither the serving pods nor the Deployment's template, Flux must stay free to mend it.
  const suitsTemplate = pending && deployment && !serviceMismatch({ ...context, deployment }, [service.name]);
  const holdsFlux = !annotation || Boolean(suitsTemplate);
  return { op: 'fence', service, revision, spec, annotation, holdsFlux };
}

function fenceFor(context: ReleaseContext, service: ServiceView, fences: Fences): string | undefined {
  const { state, target } = context;
  const { name } = service;
  if (name === target.canaryService) return fences.canaryFence;
  if (!state.attempt?.fencedServices.includes(name)) return undefined;
  if (!fences.fallback || (fences.stableFence && name === target.stableService)) return fences.stableFence;
  return suitsOneRevision(context, service) ? fences.fallback : undefined;
}

/** Whether a Service, as it was applied, misses the pods of one of the revisions that run. */
export function suitsOneRevision(context: ReleaseContext, service: ServiceView): boolean {
  const { deployment, owned, unowned } = context;
  const running = [...owned, ...unowned].filter(({ replicas }) => replicas > 0);
  return running.some(({ revision }) => deployment && overrideFor({ ...context, deployment }, service, revision));
}

/** The revision that a Service has to reach although it needs no fence. */
function servingRevision(context: ReleaseContext, { name }: ServiceView, { stableFence }: Fences): string | undefined {
  const { state, deployment, otherRevisions, target } = context;
  // Outside a release no weight leads to the canary Service.
  if (stableFence !== undefined || name === target.canaryService) return stableFence;
  const rollingOut = !deployment?.paused && otherRevisions.some(({ available }) => available > 0);
  const selected = deployment && state.stable && matches(deployment.selector, state.stable.podLabels);
  return selected && !rollingOut && !servesOtherThanStable(context) ? state.stable?.revision : undefined;
}
