// Finds a Service that would not reach the new revision's pods, as when a commit changes their labels or ports but not
// the Service.
import type { Cause, ServiceRecord, StableRecord } from '../api/status';
import type { DeploymentContext, StageContext } from '../context';
import type { ServicePort, ServiceView } from '../observed';
import { selects } from '../selectors';
import { containerPorts, counterpart, type PodPorts, predecessor, targetIn } from './ports';

/** Why a promotion would leave one of these Services without pods, if it would. The default is all of them. */
export function serviceMismatch(context: DeploymentContext, names?: readonly string[]): Cause | undefined {
  const { stable } = context.state;
  const { fingerprint } = context.deployment;
  for (const service of context.services.filter(({ name }) => names?.includes(name) ?? true)) {
    const problem = stable && mismatchOf(context, service, stable);
    if (!problem) continue;
    const message = `Service ${service.name} would not reach revision ${fingerprint}: ${problem}.`;
    return { reason: 'ServiceMismatch', message: `${message} Apply a Service that does.` };
  }
  return undefined;
}

/** Why the stable Service could not be moved to a canary that is being promoted. */
export function stableServiceMismatch(context: StageContext): Cause | undefined {
  const { stableService } = context.target;
  return context.attempt.purpose === 'Canary' && stableService ? serviceMismatch(context, [stableService]) : undefined;
}

function mismatchOf(context: DeploymentContext, service: ServiceView, stable: StableRecord): string | undefined {
  const { deployment, target } = context;
  const { name, selector, ports } = service;
  const recorded = stable.services?.find((record) => record.name === name);
  // Any other Service that selects neither revision has been given to another workload.
  if (!selects(selector, stable.podLabels) && !(recorded && name === target.stableService)) return undefined;
  if (!selects(selector, deployment.podLabels)) return 'its selector misses those pods';
  const pods = { serving: containerPorts(stable.template), asked: containerPorts(deployment.template) };
  const lost = ports.find((port) => isLost(port, formerPort(port, service, recorded), pods));
  return lost && `its port ${lost.port} leads to ${lost.targetPort}, which those pods do not declare`;
}

function formerPort(port: ServicePort, { ports }: ServiceView, recorded?: ServiceRecord): ServicePort {
  return predecessor(port, ports, recorded?.ports ?? []) ?? port;
}

/** Pods may go on listening on a number that they have stopped declaring, unless they declare it under another. */
function isLost(port: ServicePort, former: ServicePort, { serving, asked }: Required<PodPorts>): boolean {
  const reached = targetIn(serving, port) ?? targetIn(serving, former);
  if (!reached || targetIn(asked, port)) return false;
  return typeof port.targetPort === 'string' || counterpart(reached, serving, asked) !== undefined;
}
