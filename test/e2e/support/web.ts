import { ApiObject, type Chart, Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, type CanaryServiceProps, Check, MeshDefaults, MeshPort, Strategy } from '../../../src';
import { ROUTE_LABEL } from '../../../src/release/api/names';
import type { ServicePort } from '../../cluster';
import type { TestApp } from './release';
import { synth } from './synth';

/** Longer than the slowed istiod's four seconds, with room for a busy machine. */
export const SETTLE_DELAY = Duration.seconds(8);

/** A generous latency, so that a busy machine does not fail a good revision. */
export const CHECKS = [Check.successRate(99), Check.latency(Duration.seconds(5))];

export const HTTP: ServicePort = { service: 'web', protocol: 'http', port: 80 };
export const GRPC: ServicePort = { service: 'web', protocol: 'grpc', port: 9000 };
export const OPAQUE: ServicePort[] = [
  { service: 'web', protocol: 'tcp', port: 7000 },
  { service: 'web', protocol: 'tls', port: 8443 },
];

/** Steps of 10, 20 and 30 percent. */
export const stepsOf = (seconds: number) =>
  Strategy.linear({ stepWeight: 10, maxWeight: 30, interval: Duration.seconds(seconds) });

/** A first step that outlasts any test. */
export const ENDLESS = Strategy.linear({ stepWeight: 30, maxWeight: 30, interval: Duration.hours(1) });

export interface WebOptions extends Partial<CanaryServiceProps> {
  /** @default - two, or as an autoscaler says */
  readonly replicas?: number;
  readonly deploymentProps?: kplus.DeploymentProps;
  readonly resources?: kplus.ContainerResources;
  /** Also calls the TCP and TLS ports. */
  readonly opaque?: boolean;
  /** @default true */
  readonly releases?: boolean;
  /** Whether gRPC enters the gateway by a VirtualService. @default true */
  readonly grpcRoute?: boolean;
  /** Adds more to the chart. */
  extend?(chart: Chart, deployment: kplus.Deployment): unknown;
}

/**
 * The app that most scenarios release. It is called over HTTP and gRPC through a sidecar, a gateway and a route outside
 * the split.
 */
export function web({
  replicas,
  deploymentProps,
  resources,
  opaque,
  releases = true,
  grpcRoute = true,
  extend,
  ...props
}: WebOptions = {}): TestApp {
  return {
    service: 'web',
    port: HTTP.port,

    manifests: (namespace, version) =>
      synth(namespace, (chart) => {
        MeshDefaults.apply(chart, { releases });
        const deployment = new kplus.Deployment(chart, 'deployment', {
          metadata: { name: 'web' },
          replicas,
          ...deploymentProps,
        });
        deployment.addContainer({
          image: `workload:${version}`,
          ports: [
            { name: 'http', number: 8080 },
            ...[GRPC, ...OPAQUE].map(({ protocol, port }) => ({ name: protocol, number: port })),
          ],
          resources,
          readiness: kplus.Probe.fromHttpGet('/ready', { port: 8080 }),
        });
        new CanaryService(chart, 'web', {
          deployment,
          serviceName: 'web',
          ports: [MeshPort.http(HTTP.port, { targetPort: 'http' })],
          hosts: ['web.example.com'],
          gateways: [`${namespace}/public`],
          gatewayPort: HTTP.port,
          strategy: stepsOf(4),
          checks: CHECKS,
          settleDelay: SETTLE_DELAY,
          ...props,
        });
        if (grpcRoute) addGrpcRoute(chart, releases);
        extend?.(chart, deployment);
      }),

    async callers(t) {
      const opaquePorts = opaque ? OPAQUE : [];
      const [sidecar, gateway] = await Promise.all([t.sidecar({ opaquePorts }), t.gateway()]);
      const inside = [HTTP, GRPC, ...opaquePorts].map((port) => sidecar.target(port));
      return {
        sidecar,
        gateway,
        split: [...inside, gateway.target('web.example.com', 'http'), gateway.target('grpc.example.com', 'grpc')],
        direct: [await gateway.directTarget(HTTP), await gateway.directTarget(GRPC)],
      };
    },
  };
}

/** `hosts` lead to one port, so gRPC enters by a route written by hand, which the controller finds by its label. */
function addGrpcRoute(chart: Chart, releases: boolean): void {
  const to = (host: string, weight: number) => ({ destination: { host, port: { number: GRPC.port } }, weight });
  new ApiObject(chart, 'grpc-route', {
    apiVersion: 'networking.istio.io/v1',
    kind: 'VirtualService',
    metadata: { name: 'grpc', labels: { [ROUTE_LABEL]: 'true' } },
    spec: {
      hosts: ['grpc.example.com'],
      gateways: ['public'],
      http: [{ route: [to('web', 100), ...(releases ? [to('web-canary', 0)] : [])] }],
    },
  });
}
