import { quote } from '../../../../core/findings';
import type { ManifestSet } from '../../../../core/manifests';
import type { Rule } from '../../../common/rule';
import { portNumbers } from '../../../common/services';
import { type IstioMatch, MESH, parseVirtualService } from '../../parse';
import { portsByHost } from '../../services';
import { allRules, destinationsOf } from '../../virtual-services';
import { gatewaysOf } from './coverage';

export const ambiguousPort: Rule = {
  id: 'ambiguous-port',
  severity: 'error',
  *check(manifests) {
    for (const rule of allRules(manifests)) {
      for (const { at, nameAt, service, port } of destinationsOf(rule)) {
        if (port !== undefined) continue;
        const ports = portNumbers(portsByHost(manifests).get(service));
        if (ports.length < 2 || rule.matches.every((match) => arrivesOn(ports, match, manifests))) continue;
        yield {
          at,
          message: `${quote(nameAt.value)} has several ports, and the rule chooses none`,
          fix: `set port.number to one of ${ports.join(', ')}`,
        };
      }
    }
  },
};

/** Whether every request of a match comes to one of these ports. Istio then keeps the port that it came to. */
function arrivesOn(ports: readonly number[], match: IstioMatch, manifests: ManifestSet): boolean {
  if (match.port && ports.includes(match.port)) return true;
  if (gatewaysOf(match).some((gateway) => gateway !== MESH)) return false;
  const dialled = parseVirtualService(match.at.entry).hosts.map((host) =>
    portNumbers(portsByHost(manifests).get(host)),
  );
  return dialled.length > 0 && dialled.every((own) => own.length > 0 && own.every((port) => ports.includes(port)));
}
