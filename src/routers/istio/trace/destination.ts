// The cluster that a destination names, and the policy that a proxy gives it.
import { quote } from '../../../core/findings';
import { resolveHost } from '../../../core/hosts';
import { Entry, Field } from '../../../core/manifests';
import { emptySubset } from '../../../rules/views/subsets';
import { members, textMap } from '../../../trace/fields';
import { closest, fit } from '../../../trace/hosts';
import { Arrival, Destination } from '../../../trace/model';
import { DOMAIN, namespaceOf } from '../../../trace/services';
import { fullHost, ROOT_NAMESPACE, scopeFor } from './names';
import { idOf, Registry } from './registry';

export const hostIn = (holder: Field): string => fullHost(holder.at('host').text ?? '', holder.entry);

export function destinationOf(field: Field, weight: number, call: Arrival, registry: Registry): Destination {
  const host = hostIn(field);
  const ports = registry.service(host)?.ports ?? [];
  // For HTTP, a sidecar looks only among the Services that have the port that was dialled.
  const onlyPort = ports.length === 1 && (call.gateway || call.protocol !== 'http') ? ports[0].number : undefined;
  const port = field.at('port', 'number').number ?? onlyPort ?? call.port;
  return { ...clusterOf(host, port, field.at('subset').text, call, registry), weight };
}

export function clusterOf(
  host: string,
  port: number,
  subset: string | undefined,
  call: Arrival,
  registry: Registry,
): Destination {
  const service = registry.service(host);
  const rules = rulesFor(
    host,
    service?.namespace ?? (host.endsWith(DOMAIN) ? host.split('.')[1] : undefined),
    call,
    registry,
  );
  const holder = rules.find(({ spec }) => spec.at('trafficPolicy').present);
  const chosen = rules
    .flatMap(({ spec }) => spec.at('subsets').items)
    .find((item) => subset && item.at('name').text === subset);
  const source = chosen?.entry ?? holder;

  let problem: string | undefined;
  if (service && !service.ports.some(({ number }) => number === port)) problem = `${host} has no port ${port}`;
  else if (subset && !chosen && (service || rules.length > 0)) {
    problem = `no DestinationRule that this proxy uses has the subset ${quote(subset)}`;
  } else if (subset && isEmpty(host, subset, registry)) problem = `no known pod is in the subset ${quote(subset)}`;
  return {
    host,
    port,
    subset,
    weight: 100,
    labels: chosen && textMap(chosen.at('labels')),
    trafficPolicy: policyOf(holder?.spec.at('trafficPolicy'), chosen?.at('trafficPolicy'), port),
    policyFrom: source && idOf(source),
    problem,
  };
}

function isEmpty(host: string, subset: string, { manifests }: Registry): boolean {
  const resolved = resolveHost(host, '');
  // The rules keep apart what the tracer joins: the namespace "default" and none.
  return [resolved, resolved.replace(/^default\//, '/')]
    .map((each) => emptySubset(each, subset, manifests))
    .some((empty) => empty?.released || empty?.allEmpty);
}

/** The first namespace that has a rule for the host ends the search, even if that rule selects other pods. */
function rulesFor(host: string, home: string | undefined, call: Arrival, { destinationRules }: Registry): Entry[] {
  const selector = ({ spec }: Entry) => spec.at('workloadSelector', 'matchLabels');
  const isOwn = (rule: Entry) =>
    namespaceOf(rule) === call.namespace &&
    (call.namespace !== ROOT_NAMESPACE || scopeFor(rule, ROOT_NAMESPACE) === 'private');
  const exportedFrom = (namespace?: string) => (rule: Entry) =>
    namespaceOf(rule) === namespace && !selector(rule).present && scopeFor(rule, call.namespace) !== undefined;

  const found =
    [isOwn, exportedFrom(home), exportedFrom(ROOT_NAMESPACE)]
      .map((isHere) => closest(destinationRules.filter(isHere), ({ spec }) => fit([hostIn(spec)], host)))
      .find((rules) => rules.length > 0) ?? [];
  const selecting = found.find(
    (rule) =>
      selector(rule).present &&
      Object.entries(textMap(selector(rule))).every(([key, value]) => call.labels[key] === value),
  );
  return selecting ? [selecting] : found.filter((rule) => !selector(rule).present);
}

const PORT_BLOCKS = ['connectionPool', 'outlierDetection', 'loadBalancer', 'tls'];

/** A subset replaces whole blocks, and an entry for a port inherits none of those that it could have set. */
function policyOf(top: Field | undefined, subset: Field | undefined, port: number): Record<string, unknown> {
  const forPort = (policy?: Field) =>
    policy?.at('portLevelSettings').items.find((entry) => entry.at('port', 'number').value === port);
  const blocks = (policy?: Field) =>
    (policy ? members(forPort(policy) ?? policy) : []).filter(
      ([name, block]) => block.present && name !== 'port' && name !== 'portLevelSettings',
    );
  const inherited = blocks(top).filter(([name]) => !(forPort(subset) && PORT_BLOCKS.includes(name)));
  return Object.fromEntries([...inherited, ...blocks(subset)].map(([name, { value }]) => [name, value]));
}
