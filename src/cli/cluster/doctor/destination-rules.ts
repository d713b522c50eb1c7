// A DestinationRule follows the destination's host, so one for the stable Service does not hold for the canary's.
import { hostCovers, serviceHost } from '../../../core/hosts';
import { objectKey } from '../../../kube/resources';
import { sameJson } from '../../../release/same-json';
import { DEPLOYMENT } from '../../../core/kinds';
import { DESTINATION_RULE } from '../../../routers/istio/kinds';
import { cached, type Entry, type Field, groupBy, type ManifestSet } from '../../../core/manifests';
import { destinationRulesByHost } from '../../../routers/istio/destination-rules';
import { allDestinations } from '../../../routers/istio/virtual-services';
import { type Diagnosis, error, warning } from './diagnosis';
import { nameOf } from './surroundings';

/** Istio gives an endpoint these labels, so no pod template has them. */
const ADDED_LABEL = /^(topology\.(istio|kubernetes)|(service|security)\.istio)\.io\/|^kubernetes\.io\/hostname$/;

interface Comparison {
  readonly stable: Entry;
  readonly canary: Entry;
  /** Whether a route names this subset of the canary Service. */
  isRouted(subset: string): boolean;
  /** The labels of a subset that a canary pod lacks. */
  unmet(subset: Field): Field[];
}

const hostOf = ({ spec }: Entry): string => spec.at('host').text ?? '';
const isWildcard = (rule: Entry): boolean => hostOf(rule).startsWith('*');
const fullName = ({ name, namespace }: Entry): string => serviceHost(name, namespace);
const createdAt = ({ root }: Entry): string => root.at('metadata', 'creationTimestamp').text ?? '';
const pairOf = ({ key, value }: Field): string => `${key}=${value}`;

/** A rule is for the callers of its namespace that it selects, and rules for different callers never merge. */
const callersOf = ({ namespace, spec }: Entry): string =>
  `${namespace} ${spec.at('workloadSelector', 'matchLabels').members.map(pairOf).sort()}`;

const wildcardRules = cached((manifests: ManifestSet) => manifests.all(DESTINATION_RULE).filter(isWildcard));

const routedSubsets = cached(
  (manifests: ManifestSet) => new Set(allDestinations(manifests).map(({ service, subset }) => `${service} ${subset}`)),
);

export function compareDestinationRules(
  stable: Entry,
  canary: Entry,
  deployment: string,
  manifests: ManifestSet,
): Diagnosis[] {
  const labels = manifests.find(DEPLOYMENT, canary.namespace, deployment)?.spec.at('template', 'metadata', 'labels');
  const comparison: Comparison = {
    stable,
    canary,
    isRouted: (subset) => routedSubsets(manifests).has(`${objectKey(canary)} ${subset}`),
    unmet: (subset) =>
      subset
        .at('labels')
        .members.filter(({ key, value }) => labels && !ADDED_LABEL.test(`${key}`) && labels.at(key).value !== value),
  };
  const [forStable, forCanary] = [stable, canary].map((service) => rulesByCallers(service, manifests));
  return [
    ...[...forStable].flatMap(([callers, rules]) => compare(rules, forCanary.get(callers) ?? [], comparison)),
    ...[...forCanary.values()].flatMap((rules) => emptySubsets(rules, comparison)),
  ];
}

/** The rules that count for each group of callers, oldest first: those for the most specific host. */
function rulesByCallers(service: Entry, manifests: ManifestSet): Map<string, Entry[]> {
  const wildcards = wildcardRules(manifests).filter((rule) => hostCovers(hostOf(rule), fullName(service)));
  const rank = (rule: Entry): number => (isWildcard(rule) ? hostOf(rule).length : Infinity);
  const candidates = [...(destinationRulesByHost(manifests).get(objectKey(service)) ?? []), ...wildcards].sort((a, b) =>
    createdAt(a).localeCompare(createdAt(b)),
  );
  return new Map(
    [...groupBy(candidates, callersOf)].map(([callers, rules]) => {
      const best = Math.max(...rules.map(rank));
      return [callers, rules.filter((rule) => rank(rule) === best)];
    }),
  );
}

/** In a merge, the oldest subset of a name wins. */
function subsetsOf(rules: readonly Entry[]): Map<string, Field> {
  const subsets = rules.flatMap(({ spec }) => spec.at('subsets').items);
  const byName = groupBy(subsets, (subset) => subset.at('name').text ?? '');
  return new Map([...byName].map(([name, [oldest]]) => [name, oldest]));
}

/** In a merge, the oldest traffic policy wins whole. */
function policyOf(rules: readonly Entry[]): Field {
  return (rules.find(({ spec }) => spec.at('trafficPolicy').present) ?? rules[0]).spec.at('trafficPolicy');
}

function compare(wanted: readonly Entry[], actual: readonly Entry[], comparison: Comparison): Diagnosis[] {
  const { stable, canary, isRouted, unmet } = comparison;
  const subsets = subsetsOf(actual);
  // The canary has no use for a subset of another workload's pods.
  const needed = [...subsetsOf(wanted)].filter(([name, subset]) => isRouted(name) || unmet(subset).length === 0);
  const broken = needed.map(([name]) => name).filter((name) => isRouted(name) && !subsets.has(name));
  const report = (message: string, fix: string): Diagnosis =>
    broken.length > 0
      ? error(`${message} A route names its subset ${broken.join(', ')}, so the canary's share gets a 503.`, fix)
      : warning(message, fix);

  if (actual.every(isWildcard)) {
    return wanted
      .filter((rule) => !actual.includes(rule))
      .map((rule) => {
        const host = isWildcard(rule) ? fullName(canary) : canary.name + hostOf(rule).slice(stable.name.length);
        const labels = rule.spec.at('subsets').filled ? ', and no subset label that changes with the revision' : '';
        return report(
          `${nameOf(rule)} applies to Service ${objectKey(stable)} and not to ${canary.name}.`,
          `Add a copy of it in namespace ${rule.namespace}, with spec.host ${host}${labels}.`,
        );
      });
  }

  const [wantedScope, actualScope] = [wanted, actual].map(([{ spec }]) => spec.at('exportTo').texts.sort());
  const differing = [
    ...differences(policyOf(wanted), policyOf(actual)).map((block) => `spec.trafficPolicy.${block}`),
    ...needed.flatMap(([name, subset]) => {
      const other = subsets.get(name);
      if (!other) return `the subset ${name}`;
      return differences(subset.at('trafficPolicy'), other.at('trafficPolicy')).map(
        (block) => `trafficPolicy.${block} of the subset ${name}`,
      );
    }),
    ...(sameJson(wantedScope, actualScope) ? [] : ['spec.exportTo']),
  ];
  if (differing.length === 0) return [];
  const [from, to] = [wanted.map(nameOf).join(' and '), actual.map(nameOf).join(' or ')];
  return [
    report(
      `Service ${objectKey(canary)} does not have the traffic policy of ${stable.name}.`,
      `In ${to}, make these as in ${from}: ${differing.join(', ')}.`,
    ),
  ];
}

/** The names of the blocks, such as `tls` and `portLevelSettings`, in which two traffic policies differ. */
function differences(a: Field, b: Field): (string | number)[] {
  const blocks = new Set([...a.members, ...b.members].map(({ key }) => key));
  return [...blocks].filter((block) => !sameJson(withoutRoutingSni(a.at(block)), withoutRoutingSni(b.at(block))));
}

/** A server name of the form `outbound_.<port>_.<subset>_.<host>` holds the Service's name, so it has to differ. */
function withoutRoutingSni({ value }: Field): unknown {
  const text = JSON.stringify(value ?? null, (key, inner: unknown) =>
    key === 'sni' ? String(inner).replace(/^(outbound_\..*_\.)[^.]+/, '$1') : inner,
  );
  return JSON.parse(text);
}

/** Routed subsets that no canary pod is in. A copied subset gets so once a label such as `version` changes. */
function emptySubsets(rules: readonly Entry[], { isRouted, unmet }: Comparison): Diagnosis[] {
  return [...subsetsOf(rules)]
    .filter(([name, subset]) => isRouted(name) && unmet(subset).length > 0)
    .map(([name, subset]) =>
      error(
        `The subset ${name} of ${nameOf(subset.entry)} needs ${unmet(subset).map(pairOf).join(', ')}, ` +
          "which a canary pod does not have, so the canary's share gets a 503.",
        `Remove ${unmet(subset)
          .map(({ key }) => key)
          .join(', ')} from that subset's labels.`,
      ),
    );
}
