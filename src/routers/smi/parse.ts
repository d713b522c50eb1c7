// Reads a TrafficSplit into the route model. It is one rule, over every port, among Services of its own namespace.
import { cached, type Entry, type Field } from '../../core/manifests';
import type { Backend, Route, RouteApi } from '../common/route';

export interface TrafficSplit extends Route {
  /** The name of the Service that callers dial. */
  readonly root: string;
  /** Those of its one rule. */
  readonly backends: readonly Backend[];
  /** The names of the HTTPRouteGroups that narrow it. Their conditions are other objects', and not in its rule. */
  readonly routeGroups: readonly string[];
}

export const parseTrafficSplit = cached((entry: Entry): TrafficSplit => {
  const { spec, namespace } = entry;
  // The specification lets the root be written in full.
  const root = spec.at('service').text?.split('.')[0] ?? '';
  const backends = spec.at('backends').items.map(parseBackend);
  return {
    entry,
    hosts: [`${namespace}/${root}`],
    inMesh: true,
    gateways: [],
    rules: [{ at: spec, layer: 'http', matches: [{ at: spec, conditions: [] }], backends, mirrors: [] }],
    root,
    backends,
    routeGroups: spec.at('matches').items.map((group) => group.at('name').text ?? ''),
  };
});

export const api: RouteApi = {
  resources: [
    {
      group: 'split.smi-spec.io',
      kind: 'TrafficSplit',
      plural: 'trafficsplits',
      versions: ['v1alpha4', 'v1alpha3', 'v1alpha2'],
      ownNamespaceOnly: true,
    },
  ],
  parse: parseTrafficSplit,
};

function parseBackend(item: Field): Backend {
  const nameAt = item.at('service');
  const service = `${item.entry.namespace}/${nameAt.text ?? ''}`;
  return { at: item, nameAt, service, item, weight: parseWeight(item.at('weight')), variant: '' };
}

/** The first version wrote weights as quantities, such as "900m". */
function parseWeight({ number, text = '' }: Field): number {
  return number ?? (parseFloat(text) / (text.endsWith('m') ? 1000 : 1) || 0);
}
