// Two teams run one server. One's gateway routes gRPC calls to it; the other's passes TLS through to the pod.
// Each states its protocol once.
import { Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { MeshPort, MeshRoute, MeshService, PathMatch } from '../../src';

export interface ProtocolProps {
  readonly namespace?: string;
  /** Where TLS ends. */
  readonly tlsEndsAt: 'gateway' | 'pod';
  /** Overrides for the container, such as another image. */
  readonly container?: Partial<kplus.ContainerProps>;
  readonly gateway?: string;
}

export class ProtocolChart extends Chart {
  constructor(
    scope: Construct,
    id: string,
    { namespace = 'workflows', tlsEndsAt, container, gateway = 'ingress/public' }: ProtocolProps,
  ) {
    super(scope, id, { namespace });
    const protocol = tlsEndsAt === 'pod' ? 'tls' : 'grpc';

    const deployment = new kplus.Deployment(this, 'deployment', {
      metadata: { name: 'admin' },
      containers: [
        {
          image: 'example.com/admin:1.0.0',
          ports: [
            { name: 'http', number: 8088 },
            { name: protocol, number: 8089 },
          ],
          ...container,
        },
      ],
    });
    const admin = new MeshService(this, 'service', {
      deployment,
      serviceName: 'admin',
      ports: [MeshPort.http(80, { targetPort: 8088 }), MeshPort[protocol](81, { targetPort: 8089 })],
    });

    const route = new MeshRoute(this, 'route', {
      metadata: { name: 'workflows' },
      hosts: ['workflows.example.com'],
      gateways: [gateway],
    });
    const backends = [admin.backend({ port: 81 })];
    // The HTTP rule would stop the synth if port 81 were the opaque one.
    if (tlsEndsAt === 'pod') route.addTlsRule({ backends });
    else route.addRule({ paths: [PathMatch.prefix('/admin.v1.')], backends });
  }
}
