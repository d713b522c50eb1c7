import { SERVICE } from '../../core/kinds';
import { Rule } from '../../routers/common/rule';
import { portsOf } from '../../routers/common/services';

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', 'istio-system'];

export const unstatedProtocol: Rule = {
  id: 'unstated-protocol',
  severity: 'warning',
  check: (manifests) =>
    (manifests.thorough ? manifests.all(SERVICE) : [])
      .filter(({ namespace }) => !SYSTEM_NAMESPACES.includes(namespace))
      // An alias has no pods, and Istio writes a managed gateway's Service itself.
      .filter(
        ({ root, spec }) =>
          spec.at('type').value !== 'ExternalName' &&
          !root.at('metadata', 'labels', 'gateway.istio.io/managed').present,
      )
      .flatMap((service) => portsOf(service))
      .filter(({ treatment }) => treatment === 'sniffed')
      .map(({ at, port }) => ({
        at,
        message: `port ${port} states no protocol, so sidecars guess it and gateways take it for HTTP/1.1`,
        fix: 'set appProtocol, or start its name with http, grpc, tls or tcp',
      })),
};
