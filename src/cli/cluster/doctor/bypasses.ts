// Live routes whose requests take no part in a canary.
import { isSplitBy, type StableUse, stableUses } from '../../../rules/bypasses/stable-uses';
import { routerOf } from '../../../routers';
import { ROUTE_LABEL } from '../../../release/api/names';
import { reasonGiven } from '../../../routers/common/rule';
import { describeField } from '../../../core/findings';
import { type Field, groupBy, type ManifestSet } from '../../../core/manifests';
import { canaryBypass } from '../../../rules/bypasses/canary-bypass';
import { ingressBypass } from '../../../rules/bypasses/ingress-bypass';
import { type Diagnosis, ok, warning } from './diagnosis';
import { caveatOf, nameOf, type Surroundings } from './surroundings';

export function findBypasses(surroundings: Surroundings): Diagnosis[] {
  const { manifests } = surroundings;
  const uses = stableUses(manifests).filter(({ backend }) => !reasonGiven(backend.at.entry, canaryBypass.id));
  const found = [...unpaired(uses), ...unlabelled(uses), ...fromOutside(manifests)];
  return found.length > 0 ? found : [ok(`No route passes a canary by${caveatOf(surroundings)}.`)];
}

/**
 * A port counts as split if any route splits it. The synth goes by the service's own route, but in a cluster that is
 * the one that another tool is most likely to overwrite.
 */
function unpaired(uses: readonly StableUse[]): Diagnosis[] {
  const paired = uses.filter((use) => use.paired);
  const pairs = groupBy(paired, ({ service }) => service);
  const bypasses = uses.filter((use) => !use.paired && isSplitBy(use, pairs.get(use.service) ?? []));
  const byRoute = groupBy(bypasses, ({ backend, service }) => `${nameOf(backend.at.entry)} ${service}`);
  return [...byRoute.values()].map((group) => {
    const { entry } = group[0].backend.at;
    const fields = group.map(({ backend }) => describeField(backend.at.path)).join(', ');
    return warning(
      `${nameOf(entry)} sends requests to Service ${group[0].service} and none to its canary, in ${fields}.`,
      `${routerOf(entry.kind).adopt ? 'Pass it to an AdoptedRoute. Or list' : 'List'} the canary Service next, ` +
        'with the same port and a weight of 0, give the stable one a weight of 100, ' +
        `and label the route ${ROUTE_LABEL}=true.`,
    );
  });
}

function unlabelled(uses: readonly StableUse[]): Diagnosis[] {
  const routes = new Set(uses.filter(({ paired }) => paired).map(({ backend }) => backend.at.entry));
  return [...routes]
    .filter(({ root }) => root.at('metadata', 'labels', ROUTE_LABEL).value !== 'true')
    .map((route) =>
      warning(
        `${nameOf(route)} names a canary, but the controller does not see it, so its weights never move.`,
        `Label it ${ROUTE_LABEL}=true.`,
      ),
    );
}

function fromOutside(manifests: ManifestSet): Diagnosis[] {
  const place = ({ entry, path }: Field): string => `${nameOf(entry)}, ${describeField(path)}`;
  return [...ingressBypass.check(manifests)]
    .filter(({ at }) => !reasonGiven(at.entry, ingressBypass.id))
    .map(({ at, message, fix }) => warning(`${message} (${place(at)}).`, `${fix[0].toUpperCase()}${fix.slice(1)}.`));
}
