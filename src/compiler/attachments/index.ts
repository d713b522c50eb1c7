// A release gives a service further Services, its aliases: the canary's and, on SMI, one for the stable pods. What the
// app says of the service's own Service, or attaches to it, must hold for them too.
import { listOf, Manifest } from '../../core/manifests';
import { Address } from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { ServiceManifest } from '../intent';
import { Copy, pick, renameHost, serviceKeys, Sidecar } from './attached-objects';
import { copyDestinationRules, hasRevisionSubset, withLastingSubsets, Workload } from './destination-rules';
import { copyGrants, copyPolicies } from './policies';
import { coverAliases, mayFindAliases, monitoredMetadata } from './service-monitors';

/** A service under release. */
export interface AliasedService extends Workload {
  readonly owner: string;
  /** Its Service, with all that the user has said of it. */
  readonly root: ServiceManifest;
  /** The canary Service and, on SMI, the one for the stable pods. */
  readonly aliases: readonly ServiceManifest[];
}

/** A change to one of the user's objects. Several services may change one object, each after the other. */
export interface Amendment {
  readonly owner: string;
  readonly original: Manifest;
  /** Whether the change is right only in a cluster that has this service. */
  readonly ownClusterOnly?: boolean;
  apply(manifest: Manifest): Manifest;
}

export interface Attached {
  readonly aliases: readonly ServiceManifest[];
  readonly copies: readonly Copy[];
  readonly amendments: readonly Amendment[];
}

export function attachToAliases(service: AliasedService): Attached {
  const { owner, address, root, aliases, attached } = service;
  const names = aliases.map(({ metadata }) => metadata?.name ?? '');
  const labels = root.metadata?.labels ?? {};
  const monitors = attached.monitors(address, labels);
  const amend = <T extends Manifest>(original: T, apply: (manifest: T) => Manifest): Amendment => ({
    owner,
    original,
    apply,
  });
  return {
    aliases: aliases.map((alias) => inheritFields(alias, root, monitoredMetadata(root, monitors))),
    copies: names.flatMap((alias) => [
      ...copyDestinationRules(service, alias),
      ...copyPolicies(address, alias, attached),
      ...copyGrants(address, alias, attached),
    ]),
    amendments: [
      ...attached
        .destinationRules(address)
        .filter((rule) => hasRevisionSubset(rule, service))
        .map((rule) => ({ ...amend(rule, (current) => withLastingSubsets(current, service)), ownClusterOnly: true })),
      ...monitors.filter((monitor) => mayFindAliases(monitor, labels)).map((monitor) => amend(monitor, coverAliases)),
      ...attached
        .sidecars(address)
        .map((sidecar) => amend(sidecar, (current) => importAliases(current, address, names))),
    ],
  };
}

/** Only one Sidecar applies to a proxy, so it cannot be copied. */
function importAliases(sidecar: Sidecar, service: Address, aliases: readonly string[]): Sidecar {
  const egress = listOf(sidecar.spec?.egress).map((listener) => {
    const hosts = listOf(listener.hosts).flatMap((entry) => {
      const [scope, host = ''] = String(entry).split('/');
      if (!serviceKeys(host, sidecar).includes(serviceKey(service))) return [entry];
      return [entry, ...aliases.map((alias) => `${scope}/${renameHost(host, alias)}`)];
    });
    return { ...listener, hosts: [...new Set(hosts)] };
  });
  return { ...sidecar, spec: { ...sidecar.spec, egress } };
}

/** The starts of the keys of labels and annotations that say how a proxy or a gateway reaches the pods. */
const INHERITED_KEYS = [
  'istio.io/use-waypoint',
  'istio.io/ingress-use-waypoint',
  'istio.io/persistent-session',
  'networking.istio.io/exportTo',
  'networking.istio.io/traffic-distribution',
  'alpha.istio.io/kubernetes-serviceaccounts',
  'alpha.istio.io/canonical-serviceaccounts',
  'service.kubernetes.io/topology-',
  'service.kubernetes.io/service-proxy-name',
  'config.linkerd.io/opaque-ports',
  'balancer.linkerd.io/',
  'retry.linkerd.io/',
  'timeout.linkerd.io/',
  'traefik.ingress.kubernetes.io/service.',
  'projectcontour.io/',
  'konghq.com/',
];

/**
 * `internalTrafficPolicy: Local` is left out because it would drop the canary's share on every node without a canary
 * pod, and `publishNotReadyAddresses` because it would send that share to the pods that each step starts.
 */
const INHERITED_FIELDS = [
  'sessionAffinity',
  'sessionAffinityConfig',
  'trafficDistribution',
  'ipFamilies',
  'ipFamilyPolicy',
];

/** An alias copies only the fields that are listed above, because an unknown one might publish or prune it. */
function inheritFields(alias: ServiceManifest, root: ServiceManifest, further: Manifest['metadata']): ServiceManifest {
  const inherited = (key: string) => INHERITED_KEYS.some((start) => key.startsWith(start));
  const labels = { ...pick(root.metadata?.labels, inherited), ...further?.labels };
  const annotations = { ...pick(root.metadata?.annotations, inherited), ...further?.annotations };
  const fields = Object.fromEntries(Object.entries(root.spec ?? {}).filter(([key]) => INHERITED_FIELDS.includes(key)));
  // A gateway tells WebSocket from HTTP, and HTTPS from TLS, by the exact value.
  const ports = alias.spec?.ports?.map((port) => {
    const appProtocol = root.spec?.ports?.find(({ name }) => name === port.name)?.appProtocol ?? port.appProtocol;
    return { ...port, appProtocol };
  });
  return { ...alias, metadata: { labels, annotations, ...alias.metadata }, spec: { ...fields, ...alias.spec, ports } };
}
