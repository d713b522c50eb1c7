// Checks a service's intent, and works out its part of the traffic model.
import { quote } from '../core/findings';
import { Labels, Service } from '../routers/traffic/model';
import { isServiceName } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';
import { subsetsOf, Workload } from './attachments/destination-rules';
import { checkExistingService } from './existing-service';
import { ServiceIntent } from './intent';
import { podPortsOf } from './pod-ports';
import { resolvePorts } from './ports';
import { resolveRelease } from './service-release';
import { audienceOf } from './strategy';
import { checkNamespaces, deploymentsOf, resolveSelector, resolveVersions } from './workload';

export function resolveService(intent: ServiceIntent, report: Report): Service {
  const { owner, mesh, name, namespace, workload, existingService } = intent;
  checkAddress(intent, report);
  if (existingService) checkExistingService(existingService, mesh, report);
  const ports = resolvePorts(intent, podPortsOf(deploymentsOf(workload)), report);
  const selector = resolveSelector(intent, report);
  const versions = resolveVersions(workload.versions, report);
  const release = resolveRelease(intent, ports, report);
  const audience = intent.release && audienceOf(intent.release.strategy, report);
  const released = release && workloadOf(intent, selector);
  return {
    owner,
    mesh,
    name,
    namespace,
    existing: existingService !== undefined,
    selector,
    ports,
    versions,
    requestPolicy: intent.requestPolicy,
    policy: intent.connectionPolicy,
    release,
    canary: mesh.kind === 'none' ? undefined : release?.target.canaryService,
    audience: release && audience,
    userSubsets: released && subsetsOf(released, mesh.clusterDomain),
  };
}

/** `selector` is that of a generated Service. */
export function workloadOf(intent: ServiceIntent, selector: Labels): Workload | undefined {
  const { name, namespace, existingService, attached } = intent;
  const { deployment } = intent.workload;
  if (!deployment || !attached) return undefined;
  return { address: { name, namespace }, deployment, attached, selector: existingService?.spec?.selector ?? selector };
}

function checkAddress({ name, namespace, workload, existingService }: ServiceIntent, report: Report): void {
  if (!isServiceName(name)) {
    report(
      'invalid-name',
      name,
      `${quote(name)} cannot name a Service`,
      'use at most 63 lower-case letters, digits and inner hyphens, starting with a letter',
    );
  }
  const objects = [...deploymentsOf(workload), ...(existingService ? [existingService] : [])];
  checkNamespaces(objects, namespace, 'service', report);
}
