// A Service is applied at once while the pods are held, so a commit that changes both would cut the serving pods off.
// The controller overrides such a Service for as long as they serve.
import { REVISION_LABEL } from '../api/names';
import type { Labels, ServicePort, ServiceSpec, ServiceView } from '../observed';
import { sameJson } from '../same-json';
import { type ReleaseContext, servicesOf, wants, type DeploymentContext } from '../context';
import { selects } from '../selectors';
import type { ServiceRecord } from '../api/status';
import { parseTemplate } from '../template';
import { annotationFor } from './applied';
import { neighboursOf } from './neighbours';
import { containerPorts, portFor, predecessor, samePort, targetIn } from './ports';
import { essentials, recordedService } from './records';

export interface Override {
  readonly spec: ServiceSpec;
  /** Unset where the change is for good, because the release is being deleted. */
  readonly annotation?: string;
  /** Whether the Deployment asks for the pods that the Service was applied for. */
  readonly pending?: boolean;
}

/** The pods of one revision, and how a Service last reached them. */
interface Pods {
  readonly labels: Labels;
  readonly template: string;
  /** Whether the Deployment asks for another revision. */
  readonly outgoing: boolean;
  readonly recorded?: ServiceRecord;
}

/** What a Service needs in place of what was applied to reach the pods of a revision, if anything. */
export function overrideFor(context: DeploymentContext, service: ServiceView, revision: string): Override | undefined {
  const pods = podsOf(context, service, revision);
  // A Service without a selector has its endpoints from elsewhere.
  if (!pods || Object.keys(service.selector).length === 0) return undefined;
  const selected = selects(service.selector, { ...pods.labels, [REVISION_LABEL]: revision });
  const ports = portsFor(context, service, pods);
  if ((selected && sameJson(ports, service.ports)) || !mayOverride(context, service, pods)) return undefined;

  if (context.observed.release.deleting) {
    return { spec: { selector: selected ? service.selector : formerSelector(context, service), ports } };
  }
  const pending =
    pods.outgoing && selects(service.selector, context.deployment.podLabels) && portsSuit(context, service, ports);
  const annotation = annotationFor(service, ports, pending ? context.deployment.fingerprint : undefined);
  return { spec: { selector: {}, ports }, annotation, pending };
}

/**
 * The scene without what was applied to its Services for a template that the Deployment has given up. The apply that
 * goes with the next one may not show: Flux is held off, and a revert may write the very values that the override has.
 */
export function withoutOutdated(context: ReleaseContext): ReleaseContext {
  const { deployment, services, target } = context;
  if (!deployment || !services.some(({ override }) => override)) return context;
  return {
    ...context,
    ...servicesOf(
      target,
      services.map((service) => updated({ ...context, deployment }, service)),
    ),
  };
}

function updated(context: DeploymentContext, service: ServiceView): ServiceView {
  const { deployment, state, stable } = context;
  const { live, template } = service.override ?? {};
  if (!live || template === undefined || template === deployment.fingerprint) return service;
  const reverted = state.stable !== undefined && wants(deployment, state.stable.revision, stable);
  const current = Object.keys(live.selector).length > 0 || selects(service.selector, deployment.podLabels);
  return {
    ...service,
    selector: current ? service.selector : formerSelector(context, service),
    ports: reverted || !portsSuit(context, service, live.ports) ? live.ports : service.ports,
  };
}

/** What is wrong with an overridden Service as it was applied, for the status. */
export function describeOverride(
  { name, selector, ports, override, fence }: ServiceView,
  { state }: ReleaseContext,
): string {
  const live = override?.live.ports ?? [];
  const differing = live.filter(
    (port) =>
      !sameJson(
        port,
        ports.find((other) => samePort(other, port)),
      ),
  );
  const missed = state.stable?.revision === fence && !selects(selector, state.stable?.podLabels ?? {});
  const parts = [
    ...(missed || differing.length === 0 ? ['selector'] : []),
    ...differing.map(({ port }) => `port ${port}`),
  ];
  return `Service ${name} is kept on the pods of revision ${fence}, with its ${parts.join(' and ')} overridden.`;
}

function podsOf(context: DeploymentContext, { name }: ServiceView, revision: string): Pods | undefined {
  const {
    state: { stable: record },
    deployment,
    canary,
    members,
  } = context;
  const set = [canary, ...members].find((candidate) => candidate?.revision === revision);
  const outgoing = !wants(deployment, revision, set);
  if (record?.revision === revision) {
    return { labels: record.podLabels, template: record.template, outgoing, recorded: recordedService(context, name) };
  }
  if (!outgoing) return { labels: deployment.podLabels, template: deployment.template, outgoing };
  return set?.template
    ? { labels: parseTemplate(set.template).metadata?.labels ?? {}, template: set.template, outgoing }
    : undefined;
}

function portsFor(
  context: DeploymentContext,
  service: ServiceView,
  { template, outgoing, recorded }: Pods,
): readonly ServicePort[] {
  const { ports } = service;
  if (recorded ? sameJson(ports.map(essentials), recorded.ports) : !outgoing) return ports;
  const pods = {
    serving: containerPorts(template),
    asked: outgoing ? containerPorts(context.deployment.template) : undefined,
  };
  const before = ports.map((port) => predecessor(port, ports, recorded?.ports ?? []));
  const moved = before.flatMap((old) => (old && outgoing && !ports.some((port) => samePort(port, old)) ? old : []));
  return [
    ...ports.map((port, i) => portFor(port, before[i], pods)),
    // Callers may be held on their old pods too, and those call the old number.
    ...(mayAddPorts(context, service)
      ? moved.map((old) => ({ ...old, name: `${old.name ?? 'port'}-${old.port}`.slice(-63) }))
      : []),
  ];
}

/** Istio finds the port of a destination that names none only while the Service has one port. */
function mayAddPorts({ routes, target }: ReleaseContext, { name, exposed, ports }: ServiceView): boolean {
  if (name !== target.stableService || exposed || ports.some((port) => port.name === undefined)) return false;
  return ports.length > 1 || routes.every(({ pairs }) => pairs.every(({ stable }) => /^\d/.test(stable.variant)));
}

/** An override takes a Service from every other pod, so it must be this workload's and have no other. */
function mayOverride(context: DeploymentContext, service: ServiceView, { recorded }: Pods): boolean {
  const {
    observed: { release },
    deployment,
    target,
  } = context;
  const selectsNext = selects(service.selector, deployment.podLabels);
  if (release.deleting) return service.override !== undefined;
  if (service.name === target.canaryService) return selectsNext;
  if (!selectsNext && !recorded && !service.override) return false;
  const others = neighboursOf(context, service)?.value;
  if (!others) return service.fencedBy !== undefined;
  // One that no longer selects this Deployment at all has been given to the other, even while that has no pod.
  return selectsNext ? !others.otherPods : !others.shared;
}

/** Whether no applied port misses the Deployment's template where the port that overrides it would not. */
function portsSuit(
  { deployment }: DeploymentContext,
  { ports }: ServiceView,
  overriding: readonly ServicePort[],
): boolean {
  const asked = containerPorts(deployment.template);
  return ports.every(
    (port) => targetIn(asked, port) || !overriding.some((other) => samePort(other, port) && targetIn(asked, other)),
  );
}

function formerSelector(context: DeploymentContext, { name }: ServiceView): Labels {
  const recorded = name === context.target.canaryService ? undefined : recordedService(context, name);
  return recorded?.selector ?? context.deployment.selector.matchLabels ?? {};
}
