// The Services whose ports lead to pod ports that a release splits.
import { DEPLOYMENT, SERVICE } from '../../core/kinds';
import { cached, Entry, Field, groupBy, ManifestSet } from '../../core/manifests';
import { releasesByService, ReleaseTarget, serviceReleases } from '../../routers/common/releases';
import { calledServices, proxiedPorts, ServicePort } from '../../routers/common/services';
import { podPortOf, workloadsBehind } from '../../routers/common/workloads';
import { stableUses } from './stable-uses';

/** A release whose traffic some route splits. */
export interface SplitService {
  readonly release: ReleaseTarget;
  /** The Service that callers dial: the stable one or, on SMI, the root of its split. */
  readonly name: string;
  /** Whether a route splits what is sent to that name, and not only what comes through a gateway. */
  readonly routed: boolean;
  splits(port: number): boolean;
}

/** By "namespace/name" of the Service that callers dial. */
export const splitServices = cached((manifests: ManifestSet): ReadonlyMap<string, SplitService> => {
  const paired = stableUses(manifests).filter((use) => use.paired);
  const pairsByService = groupBy(paired, ({ service }) => service);
  const services = new Map<string, SplitService>();
  for (const release of serviceReleases(manifests)) {
    const stable = `${release.entry.namespace}/${release.stableService}`;
    const pairs = pairsByService.get(stable);
    if (!pairs) continue;
    const routed = pairs.find(({ ownRouteOf }) => ownRouteOf)?.ownRouteOf;
    const dialled = routed ?? stable;
    const splits = (port: number): boolean => pairs.some(({ backend }) => (backend.port ?? port) === port);
    services.set(dialled, { release, name: dialled.split('/')[1], routed: routed !== undefined, splits });
  }
  return services;
});

export interface SplitPorts {
  readonly split: SplitService;
  readonly ports: readonly ServicePort[];
}

/** The Services that belong to no release and lead to such pod ports, each with the ports that do. */
export const sideServices = cached((manifests: ManifestSet): ReadonlyMap<Entry, SplitPorts> => {
  const byHost = splitServices(manifests);
  const isOfRelease = (host: string) => byHost.has(host) || releasesByService(manifests).has(host);
  const others = calledServices(manifests).filter(({ namespace, name }) => !isOfRelease(`${namespace}/${name}`));
  const found = new Map<Entry, SplitPorts>();
  if (others.length === 0) return found;

  const byDeployment = new Map(
    [...byHost.values()].map((split) => [
      manifests.find(DEPLOYMENT, split.release.entry.namespace, split.release.deployment),
      split,
    ]),
  );
  for (const service of byHost.size > 0 ? others : []) {
    for (const deployment of workloadsBehind(service, manifests)) {
      const split = byDeployment.get(deployment);
      const dialled = split && manifests.find(SERVICE, service.namespace, split.name);
      if (!split || !dialled) continue;
      const targets = proxiedPorts(dialled)
        .filter(({ port }) => split.splits(port))
        .map((port) => podPortOf(port, deployment));
      const ports = proxiedPorts(service).filter((port) => targets.includes(podPortOf(port, deployment)));
      if (ports.length > 0) found.set(service, { split, ports });
    }
  }
  return found;
});

/** Many programs serve metrics on their main port, and a scraper is meant to reach each pod. */
export function isForMetrics({ at }: ServicePort): boolean {
  return (
    /(^|-)(metrics|prometheus|monitoring)(-|$)/.test(at.at('name').text ?? '') || at.entry.name.endsWith('-metrics')
  );
}

/** The field by which a Service is reached from outside the cluster, if it is. */
export function exposureOf({ spec }: Entry): Field | undefined {
  const type = spec.at('type');
  if (type.value === 'LoadBalancer' || type.value === 'NodePort') return type;
  return spec.pick('externalIPs').find(({ filled }) => filled);
}
