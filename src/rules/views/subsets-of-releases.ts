// The subsets of each release's stable Service, and whether they select its Deployment's pods.
import { isTopologyLabel } from '../../routers/istio/topology';
import { DEPLOYMENT } from '../../core/kinds';
import { RELEASE } from '../../routers/shared/releases';
import { cached, Entry, Field, groupBy, ManifestSet } from '../../core/manifests';
import { destinationRulesByHost } from './policies';

/** Kubernetes and Istio give a pod these labels, so its template does not show their values. */
const ADDED_LABEL = /^(pod-template-hash$|service\.istio\.io\/canonical-)/;

export interface SubsetOfRelease {
  /** As "namespace/name". */
  readonly host: string;
  readonly name?: string;
  /** Those that a pod must have. */
  readonly labels: readonly Field[];
  readonly deployment: Entry;
  readonly selectsDeployment: boolean;
}

export const subsetsOfReleases = cached((manifests: ManifestSet) =>
  manifests.all(RELEASE).flatMap((release) => {
    const { namespace, spec } = release;
    const host = `${namespace}/${spec.at('target', 'stableService').text}`;
    const deployment = manifests.find(DEPLOYMENT, namespace, spec.at('target', 'deployment').text ?? '');
    const rules = destinationRulesByHost(manifests).get(host);
    if (!deployment || !rules) return [];
    return rules
      .flatMap((rule) => rule.spec.at('subsets').items)
      .map((subset): SubsetOfRelease => {
        const labels = subset.at('labels').members.filter(({ key }) => !isTopologyLabel(String(key)));
        const selectsDeployment = labels.every((label) => mayHave(deployment, label));
        return { host, name: subset.at('name').text, labels, deployment, selectsDeployment };
      });
  }),
);

const subsetsByHost = cached((manifests: ManifestSet) => groupBy(subsetsOfReleases(manifests), ({ host }) => host));

/** Whether a route's destination names a subset of other pods than the release's, which has no canary to reach. */
export function isForOtherPods(destination: Field, host: string, manifests: ManifestSet): boolean {
  const name = destination.at('subset').text;
  const named = name
    ? (subsetsByHost(manifests)
        .get(host)
        ?.filter((subset) => subset.name === name) ?? [])
    : [];
  return named.length > 0 && !named.some(({ selectsDeployment }) => selectsDeployment);
}

function mayHave({ spec }: Entry, { key, value }: Field): boolean {
  const written = spec.at('template', 'metadata', 'labels', key);
  return written.present ? written.value === value : ADDED_LABEL.test(String(key));
}
