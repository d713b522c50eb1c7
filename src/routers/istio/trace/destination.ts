// The Envoy cluster that a destination names, and the traffic policy that a proxy gives it.
import { quote } from '../../../core/findings';
import { bestFitting, hostFit } from '../../../core/hosts';
import type { Entry, Field } from '../../../core/manifests';
import type { Backend, Target } from '../../common/route';
import { requireValidWeights, sharesOf, stepped } from '../../common/trace/call';
import type { Arrival, Destination } from '../../common/trace/model';
import { subsetsIn } from '../destination-rules';
import type { IstioRule } from '../parse';
import { findEmptySubset } from '../subsets';
import { withEffectiveWeights } from '../virtual-services';
import { isVisibleIn, ROOT_NAMESPACE, scopeFor } from '../visibility';
import type { Registry } from './registry';

/** The blocks of a traffic policy that an entry for a port can set. */
const PORT_BLOCKS: unknown[] = ['connectionPool', 'outlierDetection', 'loadBalancer', 'tls'];

/** The backends that get some of the rule's traffic, each with its percentage as its weight. */
export function ruleShares({ backends, lane }: IstioRule, call: Arrival): Backend[] {
  requireValidWeights(backends);
  return sharesOf(stepped(withEffectiveWeights(backends), call, lane));
}

export function destinationOf(target: Target, weight: number, call: Arrival, registry: Registry): Destination {
  const host = registry.fullHost(target.nameAt);
  const ports = registry.find(host)?.ports ?? [];
  // For HTTP, a sidecar looks only among the Services that have the port that was dialled.
  const onlyPort = ports.length === 1 && (call.gateway || call.protocol !== 'http') ? ports[0].number : undefined;
  return { ...clusterOf(host, target.port ?? onlyPort ?? call.port, target.subset, call, registry), weight };
}

export function clusterOf(
  host: string,
  port: number,
  subset: string | undefined,
  call: Arrival,
  registry: Registry,
): Destination {
  const known = registry.find(host);
  const destinationRules = destinationRulesFor(host, call, registry);
  const withPolicy = destinationRules.find(({ spec }) => spec.at('trafficPolicy').present);
  const chosen = subsetsIn(destinationRules).find((each) => subset && each.at('name').text === subset);
  const source = chosen?.entry ?? withPolicy;

  const problemOf = (): string | undefined => {
    if (known && !known.ports.some(({ number }) => number === port)) return `${host} has no port ${port}`;
    if (!subset) return undefined;
    if (!chosen && (known || destinationRules.length > 0)) {
      return `no DestinationRule that this proxy uses has the subset ${quote(subset)}`;
    }
    const empty = findEmptySubset(registry.directory.serviceAt(host) ?? host, subset, registry.manifests);
    return empty?.released || empty?.allEmpty ? `no known pod is in the subset ${quote(subset)}` : undefined;
  };
  return {
    host,
    port,
    subset,
    weight: 100,
    labels: chosen?.at('labels').textMap,
    trafficPolicy: policyOf(withPolicy?.spec.at('trafficPolicy'), chosen?.at('trafficPolicy'), port),
    policyFrom: source && `${source.namespace}/${source.name}`,
    problem: problemOf(),
  };
}

/**
 * Istio looks in the caller's namespace, then the host's, then the root namespace. The first that has a DestinationRule
 * for the host ends the search, even if that one selects other pods.
 */
function destinationRulesFor(host: string, call: Arrival, registry: Registry): Entry[] {
  const home = registry.find(host)?.namespace ?? registry.directory.serviceAt(host)?.split('/')[0];
  const selectorOf = ({ spec }: Entry): Field => spec.at('workloadSelector', 'matchLabels');
  const isCallersOwn = (entry: Entry): boolean =>
    entry.namespace === call.namespace &&
    (call.namespace !== ROOT_NAMESPACE || scopeFor(entry, ROOT_NAMESPACE) === 'private');
  const isExportedFrom = (namespace?: string) => (entry: Entry) =>
    entry.namespace === namespace && !selectorOf(entry).present && isVisibleIn(entry, call.namespace);
  const fitOf = ({ spec }: Entry): number => hostFit([registry.fullHost(spec.at('host'))], host);

  const found =
    [isCallersOwn, isExportedFrom(home), isExportedFrom(ROOT_NAMESPACE)]
      .map((isCandidate) => bestFitting(registry.destinationRules.filter(isCandidate), fitOf))
      .find((entries) => entries.length > 0) ?? [];
  const selectsCaller = (selector: Field): boolean =>
    selector.present && selector.members.every(({ key, asText }) => call.labels[key] === asText);
  const selecting = found.find((entry) => selectsCaller(selectorOf(entry)));
  return selecting ? [selecting] : found.filter((entry) => !selectorOf(entry).present);
}

/** A subset replaces whole blocks, and an entry for a port inherits none of those that it could have set. */
function policyOf(ofHost: Field | undefined, ofSubset: Field | undefined, port: number): Record<string, unknown> {
  const forPort = (policy?: Field): Field | undefined =>
    policy?.at('portLevelSettings').items.find((entry) => entry.at('port', 'number').value === port);
  const blocksOf = (policy?: Field): Field[] =>
    ((forPort(policy) ?? policy)?.members ?? []).filter(
      ({ key, present }) => present && key !== 'port' && key !== 'portLevelSettings',
    );
  const inherited = blocksOf(ofHost).filter(({ key }) => !(forPort(ofSubset) && PORT_BLOCKS.includes(key)));
  return Object.fromEntries([...inherited, ...blocksOf(ofSubset)].map(({ key, value }) => [key, value]));
}
