import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, Mesh, MeshDefaults, MeshPort, MeshRoute, Strategy } from '../../../src';
import type { TestApp } from './release';
import { synth } from './synth';
import { CHECKS, GRPC, HTTP, SETTLE_DELAY } from './web';

/**
 * HTTP and gRPC, each through a sidecar, a Gateway and a route outside the split. It is applied server-side, and has
 * one step of 30%.
 */
export const webOnGatewayApi: TestApp = {
  service: 'web',
  port: HTTP.port,
  serverSide: true,

  manifests: (namespace, version) =>
    synth(namespace, (chart) => {
      MeshDefaults.apply(chart, { mesh: Mesh.gatewayApi() });
      const gateways = [`${namespace}/public`];
      const deployment = new kplus.Deployment(chart, 'deployment', { metadata: { name: 'web' } });
      deployment.addContainer({
        image: `workload:${version}`,
        ports: [
          { name: 'http', number: 8080 },
          { name: 'grpc', number: GRPC.port },
        ],
        readiness: kplus.Probe.fromHttpGet('/ready', { port: 8080 }),
      });
      const service = new CanaryService(chart, 'web', {
        deployment,
        serviceName: 'web',
        ports: [MeshPort.http(HTTP.port, { targetPort: 'http' })],
        hosts: ['web.example.com'],
        gateways,
        gatewayPort: HTTP.port,
        strategy: Strategy.linear({ stepWeight: 30, maxWeight: 30, interval: Duration.seconds(15) }),
        checks: CHECKS,
        // A step that waits for this many requests can be measured however slow the machine is.
        minRequests: 600,
        settleDelay: SETTLE_DELAY,
      });
      new MeshRoute(chart, 'grpc', {
        hosts: ['grpc.example.com'],
        gateways,
        rules: [{ backends: [service.backend({ port: GRPC.port })] }],
      });
    }),

  async callers(t) {
    const [sidecar, gateway] = await Promise.all([t.sidecar(), t.gateway({ gatewayApi: true })]);
    return {
      sidecar,
      gateway,
      split: [
        sidecar.target(HTTP),
        sidecar.target(GRPC),
        gateway.target('web.example.com', 'http'),
        gateway.target('grpc.example.com', 'grpc'),
      ],
      direct: [await gateway.directTarget(HTTP), await gateway.directTarget(GRPC)],
    };
  },
};
