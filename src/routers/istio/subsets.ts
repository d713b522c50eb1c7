// Which pods a subset selects, as far as the pod templates among the manifests show.
import { DEPLOYMENT, SERVICE } from '../../core/kinds';
import { cached, type Entry, type Field, groupBy, type ManifestSet } from '../../core/manifests';
import { releasesByService, releaseTargets } from '../common/releases';
import type { Backend } from '../common/route';
import { podLabels, workloadsBehind } from '../common/workloads';
import { destinationRulesByHost, subsetsIn } from './destination-rules';

/** Labels that Kubernetes, Istio or a rollout tool gives a pod or its endpoint, and that no template shows. */
const ADDED_LABEL = new RegExp(
  '^(topology\\.(kubernetes|istio)\\.io/|(service|security)\\.istio\\.io/' +
    '|(statefulset|apps)\\.kubernetes\\.io/|kubernetes\\.io/hostname$' +
    '|controller-revision-hash$|(rollouts-)?pod-template-hash$)',
);

/** The added labels whose values can change from one revision of a Deployment to the next. */
const ADDED_REVISION_LABEL = /^(pod-template-hash$|service\.istio\.io\/canonical-)/;

/** A subset with one of these is for pods in another part of the mesh. */
const REMOTE_LABELS = ['topology.istio.io/cluster', 'topology.istio.io/network'];

/** istiod adds these labels to every endpoint, whatever its pod has. */
export function isTopologyLabel(key: string): boolean {
  return /^(topology\.(istio|kubernetes)\.io\/|kubernetes\.io\/hostname$)/.test(key);
}

/** Whether a workload's pods can have these labels, given those that are added to them. */
function mayHave(workload: Entry, labels: readonly Field[], added: RegExp): boolean {
  return labels.every(({ key, value }) => {
    const written = podLabels(workload).at(key);
    return written.present ? written.value === value : added.test(String(key));
  });
}

export interface EmptySubset {
  readonly labels: Field;
  readonly workloads: readonly Entry[];
  /** A release's pods are all in its own manifests. Those of any other Service may be defined elsewhere. */
  readonly released: boolean;
  /** Whether the host's other subsets select none of the pods either, which suggests that the labels are wrong. */
  readonly allEmpty: boolean;
}

/** The subset of this name, if the Service has pods in these manifests and it selects none of them. */
export function findEmptySubset(host: string, name: string, manifests: ManifestSet): EmptySubset | undefined {
  const [namespace, serviceName = ''] = host.split('/');
  const service = manifests.find(SERVICE, namespace, serviceName);
  const workloads = service ? workloadsBehind(service, manifests) : [];
  const subsets = subsetsIn(destinationRulesByHost(manifests).get(host));
  const named = subsets.filter((subset) => subset.at('name').text === name);
  const hasPods = (subset: Field): boolean =>
    workloads.some((workload) => mayHave(workload, subset.at('labels').members, ADDED_LABEL));
  const isRemote = (subset: Field): boolean => subset.at('labels').pick(...REMOTE_LABELS).length > 0;
  if (workloads.length === 0 || named.length === 0 || named.some(hasPods) || named.some(isRemote)) return undefined;
  const released = releasesByService(manifests).has(host);
  return { labels: named[0].at('labels'), workloads, released, allEmpty: !subsets.some(hasPods) };
}

/** A subset of a release's stable Service. */
export interface StableSubset {
  /** As "namespace/name". */
  readonly service: string;
  readonly name?: string;
  /** Those that a pod must have. */
  readonly labels: readonly Field[];
  readonly deployment: Entry;
  readonly selectsDeployment: boolean;
}

export const stableSubsets = cached((manifests: ManifestSet): StableSubset[] =>
  releaseTargets(manifests).flatMap((release) => {
    const { namespace } = release.entry;
    const service = `${namespace}/${release.stableService}`;
    const deployment = manifests.find(DEPLOYMENT, namespace, release.deployment);
    if (!deployment) return [];
    return subsetsIn(destinationRulesByHost(manifests).get(service)).map((subset) => {
      const labels = subset.at('labels').members.filter(({ key }) => !isTopologyLabel(String(key)));
      const selectsDeployment = mayHave(deployment, labels, ADDED_REVISION_LABEL);
      return { service, name: subset.at('name').text, labels, deployment, selectsDeployment };
    });
  }),
);

const stableSubsetsByName = cached((manifests: ManifestSet) =>
  groupBy(stableSubsets(manifests), ({ service, name }) => `${service} ${name}`),
);

/** Whether a backend names a subset of other pods than the release's, which has no canary to reach. */
export function reachesOtherPods({ service, subset }: Backend, manifests: ManifestSet): boolean {
  const named = subset === undefined ? undefined : stableSubsetsByName(manifests).get(`${service} ${subset}`);
  return named !== undefined && !named.some(({ selectsDeployment }) => selectsDeployment);
}
