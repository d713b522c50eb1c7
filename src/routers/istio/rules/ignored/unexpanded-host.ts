import { quote } from '../../../../core/findings';
import { serviceHost } from '../../../../core/hosts';
import { SERVICE } from '../../../../core/kinds';
import type { Rule } from '../../../common/rule';
import { DESTINATION_RULE } from '../../kinds';
import { parseVirtualService } from '../../parse';
import { portsByHost } from '../../services';
import { allDestinations, meshHosts } from '../../virtual-services';

/** The names that a pod's DNS completes and Istio does not: `name.namespace` and `name.namespace.svc`. */
const PARTIAL_NAME = /^([^.*]+)\.([^.]+)(\.svc)?$/;

export const unexpandedHost: Rule = {
  id: 'unexpanded-host',
  severity: 'error',
  *check(manifests) {
    const hosts = [
      ...meshHosts(manifests),
      ...manifests.all(DESTINATION_RULE).map(({ spec }) => spec.at('host')),
      ...allDestinations(manifests).map(({ nameAt }) => nameAt),
    ];
    for (const at of hosts) {
      const [host, name, namespace, svc] = PARTIAL_NAME.exec(at.text ?? '') ?? [];
      if (!host || portsByHost(manifests).has(host)) continue;
      // Without ".svc" it could as well be a domain, so it takes a Service of that name to tell.
      if (!svc && !manifests.find(SERVICE, namespace, name)) continue;
      // In a list of hosts it does no harm beside a name that does reach the Service.
      if (at.key !== 'host' && parseVirtualService(at.entry).hosts.includes(`${namespace}/${name}`)) continue;
      yield {
        at,
        message: `Istio completes no name with a dot, so ${quote(host)} names no Service`,
        fix: `write ${quote(serviceHost(name, namespace))}`,
      };
    }
  },
};
