import { classifyCodes, selector, type Telemetry } from './telemetry';

// `dst_service` is the Service whose endpoint was chosen, so a split's backend. The one that was dialled is in
// `authority`. The newer `outbound_http_route_backend_*` series will not do: a TrafficSplit becomes a ServiceProfile,
// which bypasses those routes.
const callersView = (namespace: string, services: string | readonly string[]) => ({
  direction: 'outbound',
  dst_namespace: namespace,
  dst_service: services,
});

export const linkerd: Telemetry = {
  requests: (namespace, services) => selector('response_total', callersView(namespace, services)),
  latencies: (namespace, service) =>
    selector('response_latency_ms_bucket', callersView(namespace, service), 'status_code!~"[45].."'),
  latencyBounds: [1, 10, 100, 1000, 10_000].flatMap((scale) => [1, 2, 3, 4, 5].map((digit) => digit * scale)),
  outcomeLabels: ['classification', 'status_code', 'grpc_status'],
  // Linkerd calls UNIMPLEMENTED a success, but a revision that has lost a method is a bad one.
  classify({ classification, status_code: http, grpc_status: grpc }) {
    const response = classifyCodes(http, grpc);
    if (classification !== 'failure' || response.outcome === 'error') return response;
    return { outcome: 'error', code: `${response.code}, a failure to Linkerd` };
  },
};
