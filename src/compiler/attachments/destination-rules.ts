// The user's own DestinationRules. A rule follows the destination's host, so an alias has neither its policy nor its
// subsets.
import { isDeepStrictEqual } from 'node:util';
import { listOf } from '../../core/manifests';
import { isTopologyLabel } from '../../routers/istio/subsets';
import { Address, Labels } from '../../routers/traffic/model';
import { canaryName } from '../../routers/traffic/names';
import { DeploymentManifest } from '../intent';
import { hasLabels } from '../selectors';
import { matchLabels, selects } from '../workload';
import { AttachedObjects, Copy, copyFor, DestinationRule, pick, renameHost, UserSubset } from './attached-objects';

/** A Deployment under release, behind its Service. */
export interface Workload {
  readonly address: Address;
  readonly deployment: DeploymentManifest;
  /** The Service's, which may also select other workloads. */
  readonly selector: Labels;
  readonly attached: AttachedObjects;
}

/** The subsets that the app defines for the Service or its canary, and whether each holds the Deployment's pods. */
export function subsetsOf({ address, deployment, attached }: Workload, clusterDomain: string): Map<string, boolean> {
  const subsetsIn = (rules: readonly DestinationRule[]) => rules.flatMap(({ spec }) => listOf(spec?.subsets));
  const canary = { name: canaryName(address.name), namespace: address.namespace };
  // A wildcard's subset serves other Services too, so its labels cannot be changed to outlast a revision.
  const ofWildcards = subsetsIn(attached.wildcardDestinationRules(address, clusterDomain)).filter((subset) =>
    isLasting(subset, deployment),
  );
  const ofCanary = subsetsIn(attached.destinationRules(canary)).filter((subset) => holds(subset, deployment));
  const own = new Map<string, boolean>();
  for (const subset of subsetsIn(attached.destinationRules(address))) {
    own.set(subset.name, holds(subset, deployment) && own.get(subset.name) !== false);
  }
  return new Map([...[...ofWildcards, ...ofCanary].map(({ name }) => [name, true] as const), ...own]);
}

/** A copy has the subsets that hold the Deployment's pods. A rule that the user wrote for the alias takes its place. */
export function copyDestinationRules({ address, deployment, attached }: Workload, alias: string): Copy[] {
  const present = attached.destinationRules({ name: alias, namespace: address.namespace }).map(callersOf);
  const missing = attached
    .destinationRules(address)
    .filter((rule) => !present.some((callers) => isDeepStrictEqual(callers, callersOf(rule))));
  return missing.map((rule) => {
    const subsets = listOf(rule.spec?.subsets)
      .filter((subset) => holds(subset, deployment))
      .map((subset) => relabel(subset, deployment));
    const host = renameHost(String(rule.spec?.host), alias);
    const spec = { ...rule.spec, host, subsets: subsets.length > 0 ? subsets : undefined };
    return copyFor(rule, alias, withRoutingSni(spec, address.name, alias));
  });
}

/**
 * Whether a subset selects the pods by a label that a commit can change, and the Deployment's selector can replace it.
 * Behind a Service that is wider than that selector it cannot: the subset may hold pods that the app does not know of.
 * The rule `revision-subset` reports those.
 */
export function hasRevisionSubset(rule: DestinationRule, { deployment, selector }: Workload): boolean {
  return (
    hasLabels(selector, matchLabels(deployment)) &&
    listOf(rule.spec?.subsets).some((subset) => isOfRevision(subset, deployment))
  );
}

/**
 * A commit that changes a pod label and a subset together would leave the subset without the stable pods, which keep
 * the old label. So such a subset is written with the labels of the Deployment's selector, which never change.
 */
export function withLastingSubsets(rule: DestinationRule, { deployment }: Workload): DestinationRule {
  const subsets = listOf(rule.spec?.subsets).map((subset) =>
    isOfRevision(subset, deployment) ? relabel(subset, deployment) : subset,
  );
  return { ...rule, spec: { ...rule.spec, subsets } };
}

function relabel(subset: UserSubset, deployment: DeploymentManifest): UserSubset {
  return { ...subset, labels: { ...pick(subset.labels, isTopologyLabel), ...matchLabels(deployment) } };
}

function podLabelsOf({ labels }: UserSubset): Labels {
  return pick(labels, (key) => !isTopologyLabel(key));
}

function holds(subset: UserSubset, deployment: DeploymentManifest): boolean {
  return selects(podLabelsOf(subset), deployment);
}

/** Whether it holds every revision of the Deployment. */
function isLasting(subset: UserSubset, deployment: DeploymentManifest): boolean {
  return hasLabels(matchLabels(deployment), podLabelsOf(subset));
}

function isOfRevision(subset: UserSubset, deployment: DeploymentManifest): boolean {
  return holds(subset, deployment) && !isLasting(subset, deployment);
}

function callersOf({ metadata, spec }: DestinationRule): unknown[] {
  return [metadata?.namespace, spec?.workloadSelector];
}

/**
 * The canary's pods have the stable pods' certificate, so a server name and `subjectAltNames` stay. The exception is
 * Istio's own form, `outbound_.<port>_.<subset>_.<host>`, by which a gateway between networks picks the Service.
 */
function withRoutingSni(spec: object, name: string, alias: string): unknown {
  return JSON.parse(JSON.stringify(spec), (key, value) => {
    if (key !== 'sni' || !String(value).startsWith('outbound_.')) return value;
    const parts: string[] = value.split('_.');
    return parts.map((part, i) => (i === 3 && part.startsWith(`${name}.`) ? renameHost(part, alias) : part)).join('_.');
  });
}
