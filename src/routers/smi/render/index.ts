import { k8s } from 'cdk8s-plus-27';
import { Feature } from '../../traffic/features';
import { Port } from '../../traffic/model';
import { stableName } from '../../traffic/names';
import { Report } from '../../traffic/problems';
import { Protocol } from '../../traffic/protocols';
import { Renderer } from '../../traffic/renderer';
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

export const renderer: Renderer = {
  dialects: [
    { name: 'SMI v1alpha2', version: 'v1alpha2', features: WEIGHTS },
    { name: 'SMI v1alpha3', version: 'v1alpha3', features: [...WEIGHTS, ...MATCHES] },
    { name: 'SMI v1alpha4', version: 'v1alpha4', features: [...WEIGHTS, ...MATCHES] },
  ],
  appProtocol: (protocol) => APP_PROTOCOLS[protocol],
  expectedObjects: ({ service, canary }, mesh) => {
    if (service === undefined) return [];
    const split = { ...splitKinds(mesh).split, name: service };
    return canary ? [{ ...k8s.KubeService.GVK, name: stableName(service) }, split] : [split];
  },
  renderService: () => [],
  renderTable: (table, { find, report }) => {
    const manifests = trafficSplit(table, report);
    if (manifests.length > 0) reportMetricsPorts(find(table)?.ports ?? [], report);
    return manifests;
  },
};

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
