import { groupBy } from '../../../core/manifests';
import { noCatchAllRule } from '../../common/common-rules';
import { parseRoute, type Reference } from '../parse';
import { isCatchAll } from '../precedence';
import { apiRoutes, serviceParents } from '../routes';

export const noCatchAll = noCatchAllRule((manifests) => {
  const parents = apiRoutes(manifests).flatMap(serviceParents);
  // The routes of one namespace on one Service are merged, so any of them may hold the catch-all.
  const merged = groupBy(parents, ({ at, service }) => `${at.entry.namespace} ${service}`);
  const routes = new Set([...merged.values()].flatMap(withoutCatchAll).map(({ at }) => at.entry));
  return [...routes].map(({ spec }) => spec.at('rules'));
}, 'add a rule that has no match');

function withoutCatchAll(parents: readonly Reference[]): Reference[] {
  const caught = parents.filter(({ at }) => parseRoute(at.entry).rules.some(({ matches }) => matches.some(isCatchAll)));
  return parents.filter(({ port }) => !caught.some((other) => other.port === undefined || other.port === port));
}
