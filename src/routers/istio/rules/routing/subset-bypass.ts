import { quote } from '../../../../core/findings';
import { groupBy } from '../../../../core/manifests';
import type { Backend } from '../../../common/route';
import type { Rule } from '../../../common/rule';
import type { VirtualService } from '../../parse';
import { virtualServices } from '../../virtual-services';
import { type NormalMatch, normalMatches, takesEveryRequest } from './coverage';

/** A gateway's rule names no subset of a Service whose own route sends every caller to subsets. */
export const subsetBypass: Rule = {
  id: 'subset-bypass',
  severity: 'warning',
  *check(manifests) {
    const routes = virtualServices(manifests);
    const defaults = groupBy(routes.flatMap(defaultSubsets), ({ service }) => service);
    const atGateways = routes.flatMap(({ inMesh, rules }) => (inMesh ? [] : rules));
    for (const { at, service, port, subset } of atGateways.flatMap(({ backends }) => backends)) {
      const own = defaults.get(service)?.find((other) => !other.port || !port || other.port === port);
      if (subset || !own) continue;
      yield {
        at,
        message:
          'a mesh routes a request only once, ' +
          `so the subsets that ${quote(own.at.entry.name)} chooses do not apply to this rule`,
        fix: 'name the subsets here too',
      };
    }
  },
};

/** The subsets of its own hosts that a route sends callers in the mesh to when nothing else matches. */
function defaultSubsets({ inMesh, hosts, rules }: VirtualService): Backend[] {
  if (!inMesh) return [];
  return rules
    .filter((rule) => rule.backends.every(({ subset }) => subset) && normalMatches(rule).some(isForEveryone))
    .flatMap(({ backends }) => backends)
    .filter(({ service }) => hosts.includes(service));
}

function isForEveryone(match: NormalMatch): boolean {
  return takesEveryRequest(match) && [...match.scope.keys()].every((key) => key === 'port');
}
