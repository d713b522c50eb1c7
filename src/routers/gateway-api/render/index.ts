import { HttpRoute } from '../../../../imports/gateway.networking.k8s.io';
import { Protocol } from '../../../compiler/protocols';
import { Renderer } from '../../../compiler/renderer';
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

export const gatewayApi: Renderer = {
  name: 'Gateway API',
  features: [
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
  ],
  appProtocol: (protocol) => APP_PROTOCOLS[protocol],
  foresee: ({ tables }) => tables.map((name) => ({ ...HttpRoute.GVK, name })),
  renderService: () => [],
  renderTable: routes,
};
