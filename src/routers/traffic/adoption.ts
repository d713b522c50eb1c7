// Writes canary pairs into a route that the user wrote, and keeps all else. Each router says how its API spells a pair.
import { Entry, Manifest } from '../../core/manifests';
import { pairsAmong } from '../../release/pairs';
import { Backend, Route, RouteRule } from '../common/route';
import { Address, Callee } from './model';
import { steppedLabels } from './pairs';
import { Adoption, FindCallee, PortClaim } from './renderer';

/** What adoption must know of a route API. */
export interface AdoptionApi<R extends Route> {
  parse(entry: Entry): R;
  /** The field of a rule that lists its backends. */
  readonly backendsField: string;
  /** The Services whose own names the route takes inside the mesh. */
  claims(route: R): PortClaim[];
  /** The ports of its Service that a backend reaches. An unset one stands for any. */
  portsOf(backend: Backend, rule: R['rules'][number]): (number | undefined)[];
  /** Whether the service's canary can be reached in the way that this backend reaches the stable pods. */
  canaryServes?(backend: Backend, service: Callee): boolean;
  /** The weights of a rule's backends, as the label of shares records them. */
  sharesOf(rule: RouteRule): unknown[];
  /** Those weights, on a scale on which each percent of a pair is whole. */
  scaledWeights(rule: RouteRule): number[];
  /** A backend's list item, with the canary Service in place of its own. */
  forCanary(backend: Backend, canary: string): object;
}

export function adoptWith<R extends Route>(api: AdoptionApi<R>, original: Manifest, find: FindCallee): Adoption {
  const copy = structuredClone(original);
  const route = api.parse(new Entry('', copy.kind, copy));
  const reached: Callee[] = [];
  const paired: Callee[] = [];
  const pairedForHttp: Callee[] = [];

  /** The canary Service that has to be inserted after a backend, if any. */
  const missingCanary = (rule: RouteRule, backend: Backend): string | undefined => {
    const address = addressOf(backend.service);
    const service = address && find(address);
    if (!address || !service) return undefined;
    reached.push(service);
    const isUnsplit = (number?: number) => service.ports.some(({ port, role }) => port === number && role !== 'split');
    if (!service.canary || api.portsOf(backend, rule).every(isUnsplit)) return undefined;
    const pairs = pairsAmong(rule.backends, backend.service, `${address.namespace ?? ''}/${service.canary}`);
    const hasPair = pairs.some(({ stable, idle }) => backend === stable || backend === idle);
    if (!hasPair && api.canaryServes?.(backend, service) === false) return undefined;
    paired.push(service);
    if (rule.layer === 'http') pairedForHttp.push(service);
    return hasPair ? undefined : service.canary;
  };

  const shares = route.rules.map(api.sharesOf);
  for (const rule of route.rules) {
    const canaries = rule.backends.map((backend) => missingCanary(rule, backend));
    if (!canaries.some(Boolean)) continue;
    const weights = api.scaledWeights(rule);
    const items = rule.backends.flatMap((backend, i) => {
      const stable = { ...(backend.item.value as object), weight: weights[i] };
      const canary = canaries[i];
      return canary ? [stable, { ...structuredClone(api.forCanary(backend, canary)), weight: 0 }] : [stable];
    });
    Object.assign(rule.at.value as object, { [api.backendsField]: items });
  }
  const metadata = { ...copy.metadata, labels: { ...copy.metadata?.labels, ...steppedLabels(shares) } };
  const manifest = paired.length > 0 ? { ...copy, metadata } : original;
  return { manifest, route, claimed: api.claims(route), reached, paired, pairedForHttp };
}

/** The Service that a parsed route calls `namespace/name`. Any other text, such as an external host, names none. */
export function addressOf(service: string): Address | undefined {
  const [namespace, name, ...rest] = service.split('/');
  return name === undefined || rest.length > 0 ? undefined : { name, namespace: namespace || undefined };
}
