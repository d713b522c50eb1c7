// Live routes whose requests take no part in a canary.
import { ROUTE_LABEL } from '../../../release/api/names';
import { reasonGiven } from '../../../rules/acknowledgement';
import { describeField } from '../../../core/findings';
import { type Field, groupBy, type ManifestSet } from '../../../core/manifests';
import { canaryBypass } from '../../../rules/routing/canary-bypass';
import { ingressBypass } from '../../../rules/routing/ingress-bypass';
import { type StableUse, stableUses } from '../../../rules/views/pairs';
import { type Diagnosis, ok, warning } from './diagnosis';
import { caveatOf, nameOf, type Surroundings } from './surroundings';

export function findBypasses(surroundings: Surroundings): Diagnosis[] {
  const { manifests } = surroundings;
  const uses = stableUses(manifests).filter(({ at }) => !reasonGiven(at.entry, canaryBypass.id));
  const found = [...unpaired(uses), ...unlabelled(uses), ...fromOutside(manifests)];
  return found.length > 0 ? found : [ok(`No route passes a canary by${caveatOf(surroundings)}.`)];
}

/**
 * A port counts as split if any route splits it. The synth goes by the service's own route, but in a cluster that is
 * the one that another tool is most likely to overwrite.
 */
function unpaired(uses: readonly StableUse[]): Diagnosis[] {
  const pairs = groupBy(
    uses.filter(({ canary }) => canary),
    ({ host }) => host,
  );
  const isSplit = ({ host, port }: StableUse): boolean =>
    (pairs.get(host) ?? []).some((pair) => port === undefined || pair.port === undefined || pair.port === port);
  const bypasses = uses.filter((use) => !use.canary && isSplit(use));
  return [...groupBy(bypasses, ({ at, host }) => `${nameOf(at.entry)} ${host}`).values()].map((group) => {
    const { host } = group[0];
    const { entry } = group[0].at;
    const fields = group.map(({ at }) => describeField(at.path)).join(', ');
    return warning(
      `${nameOf(entry)} sends requests to Service ${host} and none to its canary, in ${fields}.`,
      `${entry.kind === 'TrafficSplit' ? 'List' : 'Pass it to an AdoptedRoute. Or list'} the canary Service next, ` +
        'with the same port and a weight of 0, give the stable one a weight of 100, ' +
        `and label the route ${ROUTE_LABEL}=true.`,
    );
  });
}

function unlabelled(uses: readonly StableUse[]): Diagnosis[] {
  const routes = new Set(uses.filter(({ canary }) => canary).map(({ at }) => at.entry));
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
