import { Feature } from '../../../compiler/features';
import { SERVICE } from '../../../compiler/kubernetes';
import { Port, SmiVersionName } from '../../../compiler/model';
import { stableName } from '../../../compiler/names';
import { Report } from '../../../compiler/problems';
import { Protocol } from '../../../compiler/protocols';
import { Renderer } from '../../../compiler/renderer';
import { splitKinds, trafficSplit } from './traffic-split';

/**
 * Linkerd takes any value that it does not know, `grpc` included, for opaque TCP. Without one it detects either version
 * of HTTP.
 */
const APP_PROTOCOLS: Partial<Record<Protocol, string>> = {
  http: 'http',
  http2: 'kubernetes.io/h2c',
  grpc: 'kubernetes.io/h2c',
  tcp: 'linkerd.io/opaque',
  tls: 'linkerd.io/opaque',
};

const WEIGHTS: readonly Feature[] = ['weighted-steps', 'opaque-split'];
const MATCHES: readonly Feature[] = [
  'route-rules',
  'path-match',
  'path-regex',
  'grpc-match',
  'method-match',
  'header-match',
  'cookie-match',
];

export function smi(version: SmiVersionName): Renderer {
  return {
    name: `SMI ${version}`,
    features: version === 'v1alpha2' ? WEIGHTS : [...WEIGHTS, ...MATCHES],
    appProtocol: (protocol) => APP_PROTOCOLS[protocol],
    foresee: ({ service, canary }) =>
      service === undefined
        ? []
        : [
            ...(canary ? [{ ...SERVICE, name: stableName(service) }] : []),
            { ...splitKinds(version).split, name: service },
          ],
    renderService: () => [],
    renderTable: (table, { find, report }) => {
      const manifests = trafficSplit(table, version, report);
      if (manifests.length > 0) reportMetricsPorts(find(table)?.ports ?? [], report);
      return manifests;
    },
  };
}

function reportMetricsPorts(ports: readonly Port[], report: Report): void {
  for (const { port } of ports.filter(({ role }) => role === 'metrics')) {
    report(
      'split-metrics-port',
      port,
      `calls to the metrics port ${port} through the Service follow the weights, because a TrafficSplit covers every port`,
      'scrape the pods, as podMonitor does, and acknowledge this; or use Istio or Gateway API',
    );
  }
}
