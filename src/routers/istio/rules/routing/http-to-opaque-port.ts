import { quote } from '../../../../core/findings';
import type { Field, ManifestSet } from '../../../../core/manifests';
import type { Rule, Violation } from '../../../common/rule';
import type { ServicePort } from '../../../common/services';
import { destinationRulesByHost, policiesOf } from '../../destination-rules';
import { parseVirtualService } from '../../parse';
import { portsByHost } from '../../services';
import { allRules } from '../../virtual-services';

export const httpToOpaquePort: Rule = {
  id: 'http-to-opaque-port',
  severity: 'error',
  *check(manifests) {
    const withOpaque = new Map([...portsByHost(manifests)].filter(([, ports]) => ports.some(isOpaque)));
    if (withOpaque.size === 0) return;
    /** The port of this number if it is opaque. Without a number, all of the host's have to be. */
    const opaquePort = (host: string, number?: number): ServicePort | undefined => {
      const ports = withOpaque.get(host)?.filter(({ port }) => !number || port === number);
      return ports?.every(isOpaque) ? ports[0] : undefined;
    };

    for (const rule of allRules(manifests).filter(({ layer }) => layer === 'http')) {
      const atBackends = rule.backends.flatMap(({ at, service, port }) => {
        const found = opaquePort(service, port);
        return found && !originatesTls(manifests, service) ? [violation(at, 'ends at', found)] : [];
      });
      yield* atBackends;
      const { hosts, gateways } = parseVirtualService(rule.at.entry);
      if (atBackends.length > 0 || gateways.length > 0) continue;
      for (const { at, port } of rule.matches) {
        const dialled = hosts.map((host) => opaquePort(host, port));
        if (dialled[0] && dialled.every(Boolean)) yield violation(at, 'never applies to', dialled[0]);
      }
    }
  },
};

const isOpaque = ({ treatment }: ServicePort): boolean => treatment === 'opaque';

/** A proxy that originates TLS speaks HTTP inside a connection of its own. */
function originatesTls(manifests: ManifestSet, host: string): boolean {
  const policies = (destinationRulesByHost(manifests).get(host) ?? []).flatMap(policiesOf);
  return policies.some((policy) => ['SIMPLE', 'MUTUAL'].includes(policy.at('tls', 'mode').asText));
}

function violation(at: Field, verb: string, { port, stated }: ServicePort): Violation {
  return {
    at,
    message:
      `an HTTP rule ${verb} port ${port} of ${quote(stated.entry.name)}, ` +
      `which is opaque to the mesh (${stated.key}: ${quote(stated.value)})`,
    fix: 'declare the port as HTTP or gRPC, or route it with a TCP or TLS rule',
  };
}
