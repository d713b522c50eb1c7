// One pod with gRPC, REST and metrics. The first two shift together, also behind one public host;
// Prometheus reaches the third on both revisions.
import { Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { CanaryService, CanaryServiceProps, MeshPort, MeshRoute, PathMatch } from '../../src';

export interface MetricsPortProps {
  readonly namespace?: string;
  /** Overrides for the container, such as another image. */
  readonly container?: Partial<kplus.ContainerProps>;
  /** Overrides for the service, such as shorter steps. */
  readonly service?: Partial<CanaryServiceProps>;
}

export class MetricsPortChart extends Chart {
  readonly deployment: kplus.Deployment;

  constructor(scope: Construct, id: string, { namespace = 'prod', container, service }: MetricsPortProps = {}) {
    super(scope, id, { namespace });

    this.deployment = new kplus.Deployment(this, 'deployment', {
      metadata: { name: 'orders' },
      containers: [
        {
          image: 'example.com/orders:1.0.0',
          ports: [
            { name: 'grpc', number: 9000 },
            { name: 'rest', number: 9090 },
            { name: 'metrics', number: 3001 },
          ],
          ...container,
        },
      ],
    });

    const orders = new CanaryService(this, 'service', {
      deployment: this.deployment,
      serviceName: 'orders',
      ports: [MeshPort.grpc(9000), MeshPort.http(9090), MeshPort.metrics(3001)],
      ...service,
    });

    new MeshRoute(this, 'route', {
      metadata: { name: 'orders-public' },
      hosts: ['orders.example.com'],
      gateways: ['public-gateway'],
      rules: [
        { paths: [PathMatch.prefix('/rest/')], rewritePath: '/', backends: [orders.backend({ port: 9090 })] },
        { paths: [PathMatch.prefix('/orders.v1.')], backends: [orders.backend({ port: 9000 })] },
      ],
    });
  }
}
