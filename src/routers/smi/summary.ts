// TrafficSplits in words, for a graph.
import type { ServiceDirectory } from '../common/directory';
import { inPercent } from '../common/route';
import { podsIn, type RouteSummary } from '../common/summary';
import { TRAFFIC_SPLIT } from './kinds';
import { parseTrafficSplit } from './parse';

export function summarize({ manifests }: ServiceDirectory): RouteSummary[] {
  return manifests.all(TRAFFIC_SPLIT).map((entry) => {
    const { kind, namespace, name } = entry;
    const split = parseTrafficSplit(entry);
    const groups = split.routeGroups.map((group) => [`route group ${group}`]);
    const backends = inPercent(split.backends).map(({ nameAt, weight }) => ({
      host: `${nameAt.asText}.${namespace}`,
      weight,
    }));
    const rule = { matches: groups.length > 0 ? groups : [[]], effects: [], backends };
    return { kind, namespace, name, callers: [podsIn()], hosts: [`${split.root}.${namespace}`], rules: [rule] };
  });
}
