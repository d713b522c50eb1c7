// The subsets that routes name, beside the pods that the manifests put behind their Services.
import { SERVICE } from '../../core/kinds';
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';
import { destinationRulesByHost } from './policies';
import { releasesByService } from '../../routers/shared/releases';
import { allRoutes, Destination, splitOf } from './routes';
import { podLabels, workloadsBehind } from './workloads';

/** Labels that Kubernetes, Istio or a rollout tool gives a pod or its endpoint, and that no template shows. */
const ADDED_LABEL = new RegExp(
  '^(topology\\.(kubernetes|istio)\\.io/|(service|security)\\.istio\\.io/' +
    '|(statefulset|apps)\\.kubernetes\\.io/|kubernetes\\.io/hostname$' +
    '|controller-revision-hash$|(rollouts-)?pod-template-hash$)',
);

/** Such a subset is for pods in another part of the mesh. */
const REMOTE_LABELS = ['topology.istio.io/cluster', 'topology.istio.io/network'];

export interface EmptySubset {
  readonly labels: Field;
  readonly workloads: readonly Entry[];
  /** A release's pods are all in its own manifests. Those of any other Service may be defined elsewhere. */
  readonly released: boolean;
  /** Whether the host's other subsets select none of the pods either, which suggests that the labels are wrong. */
  readonly allEmpty: boolean;
}

/** The subset of this name, if the Service has pods in these manifests and it selects none of them. */
export function emptySubset(host: string, name: string, manifests: ManifestSet): EmptySubset | undefined {
  const [namespace, serviceName = ''] = host.split('/');
  const service = manifests.find(SERVICE, namespace, serviceName);
  const workloads = service ? workloadsBehind(service, manifests) : [];
  const subsets = (destinationRulesByHost(manifests).get(host) ?? []).flatMap(({ spec }) => spec.at('subsets').items);
  const named = subsets.filter((subset) => subset.at('name').text === name);
  const isFilled = (subset: Field) => workloads.some((workload) => selects(subset.at('labels'), workload));
  const isRemote = (subset: Field) => subset.at('labels').pick(...REMOTE_LABELS).length > 0;
  if (workloads.length === 0 || named.length === 0 || named.some(isFilled) || named.some(isRemote)) return undefined;
  const released = releasesByService(manifests).has(host);
  return { labels: named[0].at('labels'), workloads, released, allEmpty: !subsets.some(isFilled) };
}

function selects(labels: Field, workload: Entry): boolean {
  return labels.members.every(({ key, value }) => {
    const written = podLabels(workload).at(key);
    return written.present ? written.value === value : ADDED_LABEL.test(String(key));
  });
}

/** The destinations that get traffic, now or in a release, and name an empty subset. */
export const emptyDestinations = cached((manifests: ManifestSet): (EmptySubset & { destination: Destination })[] =>
  allRoutes(manifests).flatMap((route) =>
    splitOf(route).flatMap((destination, i) => {
      const { host, subset } = destination;
      if (!subset) return [];
      const isCanary = host.endsWith(`/${releasesByService(manifests).get(host)?.canaryService}`);
      const getsTraffic = isCanary || route.shares.length === 1 || route.shares[i].at('weight').filled;
      const empty = getsTraffic ? emptySubset(host, subset, manifests) : undefined;
      return empty ? [{ destination, ...empty }] : [];
    }),
  ),
);
