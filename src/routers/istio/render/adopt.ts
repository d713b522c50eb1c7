// Writes canary pairs into a VirtualService that the user wrote, and keeps all else.
import { quote } from '../../../core/findings';
import { Manifest } from '../../../core/manifests';
import { Address, Callee } from '../../traffic/model';
import { steppedLabels } from '../../traffic/pairs';
import { Report } from '../../traffic/problems';
import { Adoption, FindCallee } from '../../traffic/renderer';

interface Destination {
  readonly destination?: {
    readonly host?: string;
    readonly subset?: string;
    readonly port?: { readonly number?: number };
  };
  readonly weight?: number;
}

interface Rule {
  readonly match?: readonly { readonly port?: number }[];
  readonly route?: readonly Destination[];
}

type Layer = 'http' | 'tls' | 'tcp';
type Spec = { readonly hosts?: readonly string[]; readonly gateways?: readonly string[] } & Partial<
  Record<Layer, readonly Rule[]>
>;

const LAYERS: readonly Layer[] = ['http', 'tls', 'tcp'];

export function adoptVirtualService(original: Manifest, find: FindCallee, report: Report): Adoption {
  const spec = (original.spec ?? {}) as Spec;
  const { gateways = [], hosts = [] } = spec;
  const addressOf = (host = '') => serviceAt(host, original.metadata?.namespace);
  const inMesh = gateways.length === 0 || gateways.includes('mesh');
  const reached: Address[] = [];
  const paired: Callee[] = [];
  const pairedForHttp: Callee[] = [];
  const shares: unknown[][] = [];

  /** The canary's host, written as the stable one is, unless there is no canary or it follows already. */
  const missingCanary = ({ destination }: Destination, rule: Rule, next?: Destination): string | undefined => {
    const { match = [] } = rule;
    const address = addressOf(destination?.host);
    const service = address && find(address);
    if (!service) return undefined;
    reached.push(service);
    // Without a port of its own, a destination gets the one that the caller dialled.
    const numbers = destination?.port ? [destination.port.number] : match.map(({ port }) => port);
    const unsplit = (number?: number) => service.ports.some(({ port, role }) => port === number && role !== 'split');
    if (!service.canary || (numbers.length > 0 && numbers.every(unsplit))) return undefined;
    const host = service.canary + destination?.host?.slice(address.name.length);
    const followed = JSON.stringify(addressOf(next?.destination?.host)) === JSON.stringify(addressOf(host));
    if (!followed && !canaryHas(destination?.subset, service, report)) return undefined;
    paired.push(service);
    if (Array.isArray(spec.http) && spec.http.includes(rule)) pairedForHttp.push(service);
    return followed ? undefined : host;
  };

  const withPairs = (rule: Rule): Rule => {
    const { route = [] } = rule;
    const canaries = route.map((stable, i) => missingCanary(stable, rule, route[i + 1]));
    shares.push(route.map(({ weight }) => weight));
    if (!canaries.some(Boolean)) return rule;
    // In hundredths each percent of a pair is whole. A lone destination takes everything, whatever its weight says.
    const weightOf = ({ weight = 0 }: Destination) => (route.length === 1 ? 100 : weight * 100);
    return {
      ...rule,
      route: route.flatMap((stable, i) => {
        const canary = structuredClone({
          ...stable,
          destination: { ...stable.destination, host: canaries[i] },
          weight: 0,
        });
        return [{ ...stable, weight: weightOf(stable) }, ...(canaries[i] ? [canary] : [])];
      }),
    };
  };

  const rules = Object.fromEntries(
    LAYERS.flatMap((layer) => (Array.isArray(spec[layer]) ? [[layer, spec[layer].map(withPairs)]] : [])),
  );
  const metadata = { ...original.metadata, labels: { ...original.metadata?.labels, ...steppedLabels(shares) } };
  return {
    manifest: paired.length > 0 ? { ...original, metadata, spec: { ...spec, ...rules } } : original,
    claimed: inMesh ? hosts.flatMap((host) => addressOf(host) ?? []).map((service) => ({ service })) : [],
    reached,
    paired,
    pairedForHttp,
  };
}

/** A subset of another Deployment's pods is no way to this canary. */
function canaryHas(subset: string | undefined, { name, canary, userSubsets }: Callee, report: Report): boolean {
  if (!subset || !userSubsets) return true;
  if (!userSubsets.has(subset)) {
    report(
      'invalid-backend',
      subset,
      `the route names the subset ${quote(subset)} of ${quote(name)}, which no DestinationRule of this app defines ` +
        `for that host, so ${quote(canary)} would lack it and answer 503`,
      `move that DestinationRule into the app, add one for ${quote(canary)} with that subset, ` +
        'or drop the subset from the route',
    );
  }
  return userSubsets.get(subset) === true;
}

/** Istio expands a host only if it has no dot. Any other names a Service only in full. */
function serviceAt(host: string, routeNamespace: string | undefined): Address | undefined {
  const [name, namespace, svc, ...domain] = String(host).split('.');
  if (namespace === undefined) return { name, namespace: routeNamespace };
  return svc === 'svc' && domain.length > 0 ? { name, namespace } : undefined;
}
