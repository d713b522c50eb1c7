// The matches that no request can reach.
import { describeField, quote } from '../../core/findings';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { cached, Field, ManifestSet } from '../../core/manifests';
import { Condition, conditionCovers, conditionsOf } from './conditions';
import { deadApiMatches } from './dead-api-matches';
import { PathIndex } from './path-index';
import { gatewaysOf, hostsOf, LAYERS, Route, routesOf } from './routes';

export interface DeadMatch {
  readonly at: Field;
  readonly cause: string;
}

/** The rules that have any, and whether the whole rule is lost by it. */
export const deadMatches = cached((manifests: ManifestSet) => [
  ...inVirtualServices(manifests),
  ...deadApiMatches(manifests),
]);

const inVirtualServices = (manifests: ManifestSet) =>
  manifests.all(VIRTUAL_SERVICE).flatMap((entry) =>
    LAYERS.flatMap((layer) => {
      const earlier = new PathIndex();
      return routesOf(entry)
        .filter((route) => route.layer === layer && route.at.members.length > 0)
        .flatMap((route) => {
          const dead = conditionsOf(route).flatMap((condition): DeadMatch[] => {
            const cause = contradiction(condition) ?? shadow(condition, earlier.candidates(condition));
            // What a delegate does not match falls through to the later rules.
            if (!cause && !route.at.at('delegate').present) earlier.add(condition);
            return cause ? [{ at: condition.at, cause }] : [];
          });
          if (dead.length === 0) return [];
          return [
            {
              at: route.at,
              dead,
              whole: dead.length === conditionsOf(route).length && !isSpareFallback(route, earlier),
            },
          ];
        });
    }),
  );

/**
 * A plain last rule behind a catch-all with the same destinations, as people leave it while they inject a fault.
 * Nothing is lost.
 */
function isSpareFallback(route: Route, earlier: PathIndex): boolean {
  const [condition] = conditionsOf(route);
  const destinations = ({ at }: Route) => quote(at.at('route').value);
  return (
    route.at.members.every(({ key, present }) => !present || key === 'route' || key === 'name') &&
    earlier
      .candidates(condition)
      .some((other) => conditionCovers(other, condition) && destinations(other.route) === destinations(route))
  );
}

function contradiction({ at, gateways, path, tests }: Condition): string | undefined {
  const bound = gatewaysOf(at.entry);
  if (hostsOf(at.entry).length > 0 && !gateways.some((gateway) => bound.includes(gateway))) {
    return 'the VirtualService is bound to none of its gateways';
  }
  if (path && /^[^/*]/.test(path.text)) return `every path starts with "/", and ${quote(path.text)} does not`;
  if (path?.kind === 'exact' && path.text.includes('?')) return 'a path is matched without its query';
  const absent = [...tests].find(
    ([key, { text }]) => text === '{}' && key.startsWith('without ') && tests.has(key.replace('without', 'header')),
  );
  return absent && `header ${quote(absent[0].slice('without '.length))} must be both present and absent`;
}

/** An exact path beside a wider one of its own rule. The request still gets the rule that was written for it. */
function spellsOut(condition: Condition, wider: Condition): boolean {
  return wider.route === condition.route && condition.path?.kind === 'exact' && wider.path?.kind !== 'exact';
}

function shadow(condition: Condition, candidates: readonly Condition[]): string | undefined {
  const wider = candidates.filter(
    (candidate) => conditionCovers(candidate, condition) && !spellsOut(condition, candidate),
  );
  const everywhere =
    wider.length > 0 && condition.gateways.every((gateway) => wider.some(({ gateways }) => gateways.includes(gateway)));
  return everywhere ? `${describeField(wider[0].at.path)} comes first and takes all that it would` : undefined;
}
