import { quote } from '../../core/findings';
import { groupBy } from '../../core/manifests';
import { Rule } from '../rule';
import { Condition, conditionsOf, takesEveryRequest } from '../views/conditions';
import { allRoutes, hostsOf, isMeshBound, splitOf } from '../views/routes';

export const subsetBypass: Rule = {
  id: 'subset-bypass',
  severity: 'warning',
  *check(manifests) {
    const defaults = groupBy(
      allRoutes(manifests)
        .filter((route) => isMeshBound(route.at.entry) && conditionsOf(route).some(isForEveryone))
        .filter((route) => splitOf(route).every(({ subset }) => subset))
        .flatMap((route) => splitOf(route))
        .filter(({ at, host }) => hostsOf(at.entry).includes(host)),
      ({ host }) => host,
    );
    for (const route of allRoutes(manifests).filter(({ at }) => !isMeshBound(at.entry))) {
      for (const { at, host, port, subset } of splitOf(route)) {
        const own = subset
          ? undefined
          : defaults.get(host)?.find((other) => !other.port || !port || other.port === port);
        if (!own) continue;
        yield {
          at,
          message: `a mesh routes a request only once, so the subsets that ${quote(own.at.entry.name)} chooses do not apply to this rule`,
          fix: 'name the subsets here too',
        };
      }
    }
  },
};

function isForEveryone(condition: Condition): boolean {
  return takesEveryRequest(condition) && [...condition.scope.keys()].every((key) => key === 'port');
}
