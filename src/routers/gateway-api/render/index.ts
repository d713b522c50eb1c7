import { HttpRoute } from '../../../../imports/gateway.networking.k8s.io';
import { Feature } from '../../traffic/features';
import { Protocol } from '../../traffic/protocols';
import { Renderer } from '../../traffic/renderer';
import { routes } from './routes';

/**
 * Values that mean the same to Istio and to Linkerd. gRPC-Web has none, so the one reads the port's name and the other
 * detects it.
 */
const APP_PROTOCOLS: Partial<Record<Protocol, string>> = {
  http: 'http',
  http2: 'kubernetes.io/h2c',
  grpc: 'kubernetes.io/h2c',
  tcp: 'tcp',
  tls: 'tls',
};

const FEATURES: readonly Feature[] = [
  'gateways',
  'unsplit-ports',
  'timeout',
  'source-namespace',
  'route-rules',
  'several-splits',
  'port-match',
  'path-match',
  'path-regex',
  'grpc-match',
  'method-match',
  'header-match',
  'cookie-match',
  'query-match',
  'rewrite',
  'redirect',
  'header-changes',
  'cors',
  'mirror',
  'own-backend',
  'other-ports',
  'other-namespaces',
  'weighted-steps',
  'testers',
  'mirror-steps',
  'affinity',
];

export const renderer: Renderer = {
  dialects: [{ name: 'Gateway API', features: FEATURES }],
  appProtocol: (protocol) => APP_PROTOCOLS[protocol],
  expectedObjects: ({ tables }) => tables.map((name) => ({ ...HttpRoute.GVK, name })),
  renderService: () => [],
  renderTable: routes,
};
