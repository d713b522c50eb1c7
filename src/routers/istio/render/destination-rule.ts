// A service's connection policy and subsets as DestinationRules.
import {
  DestinationRule,
  DestinationRuleSpecSubsetsTrafficPolicy as SubsetPolicy,
  DestinationRuleSpecTrafficPolicy as TrafficPolicy,
  DestinationRuleSpecTrafficPolicyLoadBalancer as LoadBalancer,
  DestinationRuleSpecTrafficPolicyLoadBalancerSimple as Simple,
  DestinationRuleSpecTrafficPolicyTlsMode as TlsMode,
} from '../../../../imports/networking.istio.io';
import { Manifest } from '../../../core/manifests';
import { Balancing, ConnectionPolicy, Service, Subset } from '../../traffic/model';
import { duration, hostOf, unlessUnset } from './values';

const TLS_MODES = { DISABLE: TlsMode.DISABLE, SIMPLE: TlsMode.SIMPLE, ISTIO_MUTUAL: TlsMode.ISTIO_UNDERSCORE_MUTUAL };

/** istiod puts it on every endpoint. */
const CLUSTER_LABEL = 'topology.istio.io/cluster';

/** Istio's own default, 10%, ejects nothing from fewer than ten pods. */
const MAX_EJECTION_PERCENT = 100;

/**
 * A rule follows the destination's host, so the canary needs its own. An empty one is left out: it would hide the
 * mesh-wide rule.
 */
export function destinationRules(
  { name, namespace, mesh, policy, release }: Service,
  used: readonly Subset[],
): Manifest[] {
  const trafficPolicy = unlessUnset(trafficPolicyOf(policy));
  const subsets = unlessUnset(
    used.map((subset) => ({
      name: subset.name,
      labels: unlessUnset(subset.cluster ? { ...subset.labels, [CLUSTER_LABEL]: subset.cluster } : subset.labels),
      // The bindings repeat the same schema under other names.
      trafficPolicy: subset.policy && (trafficPolicyOf(subset.policy) as SubsetPolicy),
    })),
  );
  if (!trafficPolicy && !subsets) return [];
  return (release?.target.canaryService ? [name, release.target.canaryService] : [name]).map((service) =>
    DestinationRule.manifest({
      metadata: { name: service },
      spec: { host: hostOf({ name: service, namespace }, mesh), trafficPolicy, subsets },
    }),
  );
}

function trafficPolicyOf(policy: ConnectionPolicy): TrafficPolicy {
  const { tlsMode, connectionPool: pool = {}, outlierDetection: outliers, loadBalancer } = policy;
  return {
    tls: tlsMode && { mode: TLS_MODES[tlsMode] },
    connectionPool: unlessUnset({
      tcp: unlessUnset({ maxConnections: pool.maxConnections, connectTimeout: duration(pool.connectTimeout) }),
      http: unlessUnset({
        http1MaxPendingRequests: pool.maxPendingRequests,
        http2MaxRequests: pool.maxRequests,
        maxRequestsPerConnection: pool.maxRequestsPerConnection,
        maxRetries: pool.maxRetries,
        idleTimeout: duration(pool.idleTimeout),
      }),
    }),
    outlierDetection: outliers && {
      consecutive5XxErrors: outliers.consecutiveErrors,
      consecutiveGatewayErrors: outliers.consecutiveGatewayErrors,
      interval: duration(outliers.interval),
      baseEjectionTime: duration(outliers.baseEjectionTime),
      maxEjectionPercent: outliers.maxEjectionPercent ?? MAX_EJECTION_PERCENT,
      minHealthPercent: outliers.minHealthPercent,
    },
    loadBalancer: loadBalancer && loadBalancerOf(loadBalancer),
  };
}

function loadBalancerOf(balancing: Balancing): LoadBalancer {
  switch (balancing.kind) {
    case 'least-request':
      return { simple: Simple.LEAST_UNDERSCORE_REQUEST };
    case 'round-robin':
      return { simple: Simple.ROUND_UNDERSCORE_ROBIN };
    case 'random':
      return { simple: Simple.RANDOM };
    case 'source-ip':
      return { consistentHash: { useSourceIp: true } };
    case 'header':
      return { consistentHash: { httpHeaderName: balancing.name } };
    case 'query-parameter':
      return { consistentHash: { httpQueryParameterName: balancing.name } };
    // Without a ttl Envoy never sets the cookie; with zero it sets one for the browser's session.
    case 'cookie':
      return {
        consistentHash: {
          httpCookie: { name: balancing.name, path: balancing.path, ttl: duration(balancing.ttl ?? 0) },
        },
      };
  }
}
