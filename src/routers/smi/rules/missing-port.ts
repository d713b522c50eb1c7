import { missingPortRule } from '../../common/common-rules';
import { lacksPort, portNumbers, portsByService } from '../../common/services';
import { TRAFFIC_SPLIT } from '../kinds';
import { parseTrafficSplit } from '../parse';

/** A split covers every port of its root, so each backend needs them all. */
export const missingPort = missingPortRule(function* (manifests) {
  const portsOf = (service: string): number[] => portNumbers(portsByService(manifests).get(service));
  for (const { hosts, backends } of manifests.all(TRAFFIC_SPLIT).map(parseTrafficSplit)) {
    for (const target of backends) {
      for (const port of portsOf(hosts[0])) {
        if (!port || !lacksPort(target.service, port, manifests)) continue;
        yield {
          at: target.nameAt,
          target,
          port,
          ports: portsOf(target.service),
          outcome: 'the split leaves it out there',
          fix: 'give it every port of the root Service',
        };
      }
    }
  }
});
