import { SERVICE } from '../../core/kinds';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { groupBy, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { isCatchAll, matchesOf } from '../views/api-matches';
import { apiRoutes, parentsOf } from '../views/api-routes';
import { Condition, conditionsOf, scopeCovers, takesEveryRequest } from '../views/conditions';
import { hostsOf, isMeshBound, routesOf } from '../views/routes';
import { portNumbers, portsByHost } from '../views/services';

const MESSAGE = 'a request from the mesh that matches no rule gets a 404';

export const noCatchAll: Rule = {
  id: 'no-catch-all',
  severity: 'warning',
  *check(manifests) {
    for (const entry of manifests
      .all(VIRTUAL_SERVICE)
      .filter((candidate) => isMeshBound(candidate) && hostsOf(candidate).length > 0)) {
      const conditions = routesOf(entry)
        .filter(({ layer }) => layer === 'http')
        .flatMap((route) => conditionsOf(route))
        .filter(({ gateways }) => gateways.includes('mesh'));
      const catchAlls = conditions.filter(takesEveryRequest);
      if (catchAlls.length === conditions.length) continue;
      const caught = (scope: Condition['scope']) => catchAlls.some((catchAll) => scopeCovers(catchAll.scope, scope));
      const ports = portNumbers(
        hostsOf(entry)
          .flatMap((host) => portsByHost(manifests).get(host) ?? [])
          .filter(({ treatment }) => treatment !== 'opaque'),
      );
      // A port or a caller that has no rule at all keeps the default route, so only those with some rule need a last
      // one.
      const open = conditions.some(
        ({ scope }) =>
          !caught(scope) &&
          (scope.has('port') ||
            ports.length === 0 ||
            !ports.every((port) => caught(new Map([...scope, ['port', port]])))),
      );
      if (!open) continue;
      yield { at: entry.spec.at('http'), message: MESSAGE, fix: 'end with a rule that has no match' };
    }
    yield* onServiceParents(manifests);
  },
};

/** The routes of one namespace on one Service are merged, so any of them may hold the catch-all. */
function onServiceParents(manifests: ManifestSet): Violation[] {
  const parents = apiRoutes(manifests)
    .flatMap((route) => parentsOf(route))
    .filter(({ kind }) => kind === SERVICE);
  const open = [...groupBy(parents, ({ at, id }) => `${at.entry.namespace} ${id}`).values()].flatMap((merged) => {
    const caught = merged.filter(({ at }) => matchesOf(at.entry).some(isCatchAll));
    return merged.filter(({ port }) => !caught.some((other) => other.port === undefined || other.port === port));
  });
  return [...new Set(open.map(({ at }) => at.entry))].map(({ spec }) => ({
    at: spec.at('rules'),
    message: MESSAGE,
    fix: 'add a rule that has no match',
  }));
}
