// What an alias takes from the Service itself. Only what is listed is copied, because anything unknown might publish or
// prune the alias.
import { Manifest } from '../../core/manifests';
import { ServiceManifest } from '../intent';
import { pick } from './attached-objects';

/** The starts of the keys of labels and annotations that say how a proxy or a gateway reaches the pods. */
const KEYS = [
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
const FIELDS = ['sessionAffinity', 'sessionAffinityConfig', 'trafficDistribution', 'ipFamilies', 'ipFamilyPolicy'];

export function inheritFields(
  alias: ServiceManifest,
  root: ServiceManifest,
  further: Manifest['metadata'],
): ServiceManifest {
  const inherited = (key: string) => KEYS.some((start) => key.startsWith(start));
  const labels = { ...pick(root.metadata?.labels, inherited), ...further?.labels };
  const annotations = { ...pick(root.metadata?.annotations, inherited), ...further?.annotations };
  const fields = Object.fromEntries(Object.entries(root.spec ?? {}).filter(([key]) => FIELDS.includes(key)));
  // A gateway tells WebSocket from HTTP, and HTTPS from TLS, by the exact value.
  const ports = alias.spec?.ports?.map((port) => {
    const appProtocol = root.spec?.ports?.find(({ name }) => name === port.name)?.appProtocol ?? port.appProtocol;
    return { ...port, appProtocol };
  });
  return { ...alias, metadata: { labels, annotations, ...alias.metadata }, spec: { ...fields, ...alias.spec, ports } };
}
