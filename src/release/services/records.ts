// The record of how Services reach the stable pods, from which they are kept there when a commit changes them.
import type { ServiceRecord, StableRecord } from '../api/status';
import type { ReleaseContext } from '../context';
import type { Labels, ServicePort, ServiceView } from '../observed';
import { sameJson } from '../same-json';
import { selects } from '../selectors';
import { containerPorts, targetIn } from './ports';

/** Helm and Argo CD apply a Service before its Deployment, so an edit may yet turn out to be meant for other pods. */
const COMMIT_MILLIS = 5 * 60_000;

/**
 * The record with the Services as they are, if that changes it. Call it only while the Deployment asks for this
 * revision.
 */
export function withServices(context: ReleaseContext, record: StableRecord): StableRecord | undefined {
  const services = context.services
    .flatMap((service) => {
      const recorded = record.services?.find(({ name }) => name === service.name);
      const current =
        service.name === context.target.canaryService ? undefined : serviceRecordOf(service, record.podLabels);
      if (!recorded || sameJson(recorded, current)) return current ?? [];
      if (current && fits(current, record) && !fits(recorded, record)) return current;
      const lasting = !service.override && context.effects.due((service.lastEdit?.at ?? 0) + COMMIT_MILLIS);
      return lasting ? (current ?? []) : recorded;
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return sameJson(services, record.services ?? []) ? undefined : { ...record, services };
}

/** Whether each port leads to one that the pods declare. A record that was made in mid-apply may not. */
function fits({ ports }: ServiceRecord, { template }: StableRecord): boolean {
  const declared = containerPorts(template);
  return ports.every((port) => targetIn(declared, port));
}

function serviceRecordOf({ name, selector, ports }: ServiceView, podLabels: Labels): ServiceRecord | undefined {
  return selects(selector, podLabels) ? { name, selector, ports: ports.map(essentials) } : undefined;
}

/** A live port also has its node port. */
export function essentials({ port, protocol, targetPort, name, appProtocol }: ServicePort): ServicePort {
  return { port, protocol, targetPort, name, appProtocol };
}

/** The canary Service has the ports of the stable one. */
export function recordedService(
  { state: { stable }, target }: ReleaseContext,
  name: string,
): ServiceRecord | undefined {
  const wanted = name === target.canaryService ? target.stableService : name;
  return stable?.services?.find((service) => service.name === wanted);
}
