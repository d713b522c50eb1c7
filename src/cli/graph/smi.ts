import { TRAFFIC_SPLIT } from '../../routers/smi/kinds';
import { ManifestSet } from '../../core/manifests';
import { rootOf, splitBackends } from '../../rules/views/splits';
import { namespaceOf } from '../../trace/services';
import { inPercent, podsIn, Route } from './model';

export function smiRoutes(manifests: ManifestSet): Route[] {
  return manifests.all(TRAFFIC_SPLIT).map((split) => {
    const namespace = namespaceOf(split);
    const groups = split.spec.at('matches').items.map((group) => [`route group ${group.at('name').text ?? ''}`]);
    const backends = splitBackends(split).map((backend) => {
      const { number, text = '' } = backend.at('weight');
      // The first version wrote weights as quantities, such as "900m".
      const weight = number ?? (parseFloat(text) / (text.endsWith('m') ? 1000 : 1) || 0);
      return { host: `${backend.at('service').text ?? ''}.${namespace}`, weight };
    });
    return {
      kind: split.kind,
      namespace,
      name: split.name,
      callers: [podsIn()],
      hosts: [`${rootOf(split)}.${namespace}`],
      rules: [{ matches: groups.length > 0 ? groups : [[]], effects: [], backends: inPercent(backends) }],
    };
  });
}
