import { missingPortRule } from '../../../common/common-rules';
import { lacksPort, portNumbers } from '../../../common/services';
import { portsByHost } from '../../services';
import { allDestinations } from '../../virtual-services';

/** Only a Service's ports are known in full: any namespace may add a ServiceEntry with more for another host. */
export const missingPort = missingPortRule(function* (manifests) {
  for (const target of allDestinations(manifests)) {
    const { at, service, port } = target;
    if (!port || !lacksPort(service, port, manifests)) continue;
    const ports = portNumbers(portsByHost(manifests).get(service));
    if (ports.includes(port)) continue;
    yield { at: at.at('port', 'number'), target, port, ports, outcome: 'requests get a 503' };
  }
});
