// The parts of SMI's TrafficSplits and HTTPRouteGroups.
import { ROUTE_GROUP } from '../../routers/smi/kinds';
import { Entry, Field, ManifestSet } from '../../core/manifests';

/** The Service that callers dial. The specification lets it be written in full. */
export const rootOf = ({ spec }: Entry): string => spec.at('service').text?.split('.')[0] ?? '';

export const splitBackends = ({ spec }: Entry): Field[] => spec.at('backends').items;

/** The specification writes them as a map, and its CRD as a list of maps. */
export const headerTests = (match: Field): Field[] =>
  [match.at('headers'), ...match.at('headers').items].flatMap((map) => map.members);

export function groupRegexes(manifests: ManifestSet): Field[] {
  return manifests
    .all(ROUTE_GROUP)
    .flatMap(({ spec }) => spec.at('matches').items)
    .flatMap((match) => [...match.pick('pathRegex'), ...headerTests(match)]);
}

/** The Service that stands for a release's stable pods in a split, whose root cannot be a backend. */
export const stableBackendOf = (root: string): string => `${root}-stable`;
