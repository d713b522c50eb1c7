// Reads the HTTPRouteGroups by which a TrafficSplit takes only some requests.
import type { Entry, Field } from '../../core/manifests';

export interface GroupMatch {
  /** Empty for every method. */
  readonly methods: readonly string[];
  readonly pathRegex?: Field;
  /** Each holds a regex, and has the header's name as its key. */
  readonly headers: readonly Field[];
}

export function parseRouteGroup({ spec }: Entry): GroupMatch[] {
  return spec.at('matches').items.map((match) => {
    const methods = match.at('methods').texts;
    const headers = match.at('headers');
    return {
      methods: methods.includes('*') ? [] : methods,
      pathRegex: match.pick('pathRegex')[0],
      // The specification writes them as a map, and its CRD as a list of maps.
      headers: [headers, ...headers.items].flatMap(({ members }) => members),
    };
  });
}
