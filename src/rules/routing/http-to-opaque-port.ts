import { quote } from '../../core/findings';
import { Field, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { conditionsOf } from '../views/conditions';
import { destinationRulesByHost, policiesOf } from '../views/policies';
import { allRoutes, gatewaysOf, hostsOf, splitOf } from '../views/routes';
import { portsByHost, ServicePort } from '../views/services';

export const httpToOpaquePort: Rule = {
  id: 'http-to-opaque-port',
  severity: 'error',
  *check(manifests) {
    const withOpaque = new Map([...portsByHost(manifests)].filter(([, ports]) => ports.some(isOpaque)));
    if (withOpaque.size === 0) return;
    const opaque = (host: string, number?: number) => {
      const ports = withOpaque.get(host)?.filter(({ port }) => !number || port === number);
      return ports?.every(isOpaque) ? ports[0] : undefined;
    };
    for (const route of allRoutes(manifests).filter(({ layer }) => layer === 'http')) {
      const ends = splitOf(route).flatMap(({ at, host, port }) => {
        const found = opaque(host, port);
        return found && !originatesTls(manifests, host) ? [violation(at, 'ends at', found)] : [];
      });
      yield* ends;
      const { entry } = route.at;
      if (ends.length > 0 || gatewaysOf(entry).some((gateway) => gateway !== 'mesh')) continue;
      for (const { at, scope } of conditionsOf(route)) {
        const ports = hostsOf(entry).map((host) => opaque(host, Number(scope.get('port'))));
        if (ports[0] && ports.every(Boolean)) yield violation(at, 'never applies to', ports[0]);
      }
    }
  },
};

const isOpaque = ({ treatment }: ServicePort) => treatment === 'opaque';

/** Then the proxy speaks HTTP inside a TLS connection of its own. */
function originatesTls(manifests: ManifestSet, host: string): boolean {
  return (destinationRulesByHost(manifests).get(host) ?? [])
    .flatMap((rule) => policiesOf(rule))
    .some((policy) => ['SIMPLE', 'MUTUAL'].includes(policy.at('tls', 'mode').text ?? ''));
}

function violation(at: Field, verb: string, { port, stated }: ServicePort): Violation {
  return {
    at,
    message: `an HTTP rule ${verb} port ${port} of ${quote(stated.entry.name)}, which is opaque to the mesh (${stated.key}: ${quote(stated.value)})`,
    fix: 'declare the port as HTTP or gRPC, or route it with a TCP or TLS rule',
  };
}
