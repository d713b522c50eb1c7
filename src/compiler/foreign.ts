// Backends that the app does not define: another app's service, and a host outside the mesh.
import { quote } from '../core/findings';
import { Backend, Callee } from '../routers/traffic/model';
import { canaryName } from '../routers/traffic/names';
import { isWhole, Report } from '../routers/traffic/problems';
import { BackendIntent } from './intent';
import { audienceOf } from './strategy';

/** A service as a reference states it. */
export function referenced({ service, reference }: BackendIntent): Callee | undefined {
  return (
    reference && {
      ...service,
      ports: reference.ports.map(({ port, protocol, role, name = protocol }) => ({
        port,
        protocol,
        role,
        name,
        targetPort: port,
      })),
      versions: reference.versions.map((name) => ({ name, labels: {} })),
      canary: reference.strategy && canaryName(service.name),
      // The app that owns the strategy hears of its mistakes.
      audience: reference.strategy && audienceOf(reference.strategy, () => undefined),
    }
  );
}

export function externalBackend({ service, port, external }: BackendIntent, report: Report): Backend[] {
  const host = service.name;
  if (/^[^.]+$|^[^.]+\.[^.]+\.svc(\.|$)/i.test(host)) {
    report(
      'invalid-backend',
      host,
      `${quote(host)} names a Service, not an external host`,
      "use the service's backend(), or a ServiceReference",
    );
  } else if (!/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)+[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/i.test(host)) {
    report(
      'invalid-backend',
      host,
      `${quote(host)} is no DNS name`,
      'give the name alone, without scheme, port or wildcard',
    );
  } else if (port === undefined || !isWhole(port, 1, 65535)) {
    report('invalid-backend', port, `${quote(port)} is no port number`, 'use a whole number from 1 to 65535');
  } else {
    return [{ service, port, external, share: 1 }];
  }
  return [];
}
