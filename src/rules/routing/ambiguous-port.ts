import { quote } from '../../core/findings';
import { Rule } from '../rule';
import { Condition, conditionsOf } from '../views/conditions';
import { allDestinations, hostsOf } from '../views/routes';
import { portNumbers, portsByHost } from '../views/services';

export const ambiguousPort: Rule = {
  id: 'ambiguous-port',
  severity: 'error',
  *check(manifests) {
    for (const { at, host, route } of allDestinations(manifests).filter(({ port }) => port === undefined)) {
      const ports = portNumbers(portsByHost(manifests).get(host));
      if (ports.length < 2) continue;
      // Istio keeps the port that the request came to, which is right wherever the destination has it.
      const dialled = hostsOf(at.entry).map((own) => portNumbers(portsByHost(manifests).get(own)));
      const shared =
        dialled.length > 0 && dialled.every((own) => own.length > 0 && own.every((port) => ports.includes(port)));
      const settled = ({ scope, gateways }: Condition) =>
        ports.includes(Number(scope.get('port'))) || (shared && gateways.every((name) => name === 'mesh'));
      if (conditionsOf(route).every(settled)) continue;
      yield {
        at,
        message: `${quote(at.at('host').value)} has several ports, and the rule chooses none`,
        fix: `set port.number to one of ${ports.join(', ')}`,
      };
    }
  },
};
