import { groupBy } from '../core/manifests';
import { destinationsOf, RouteTable, Service, Subset } from '../routers/traffic/model';
import { keyOf, subsetName } from '../routers/traffic/names';

/**
 * A service has a subset for each of its versions, and for each mix of version, cluster and caller that some row uses.
 */
export function subsetsIn(tables: readonly RouteTable[]): (service: Service) => Subset[] {
  const special = tables
    .flatMap(({ rows }) => rows.flatMap(destinationsOf))
    .filter(({ cluster, override }) => cluster ?? override);
  const byService = groupBy(special, ({ service }) => keyOf(service));
  return (service) => {
    const subsets = new Map<string, Subset>(service.versions.map(({ name, labels }) => [name, { name, labels }]));
    for (const backend of byService.get(keyOf(service)) ?? []) {
      const name = subsetName(backend) ?? '';
      const labels = service.versions.find((version) => version.name === backend.version)?.labels ?? {};
      subsets.set(name, { name, labels, cluster: backend.cluster, policy: backend.override?.policy });
    }
    return [...subsets.values()];
  };
}
