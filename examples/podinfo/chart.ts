// An autoscaled HTTP service behind a gateway, released in three steps and judged by success rate and latency.
import { Chart, Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { CanaryService, CanaryServiceProps, Check, Mesh, Strategy } from '../../src';

export interface PodinfoProps {
  readonly namespace?: string;
  readonly mesh?: Mesh;
  /** Set to false to leave the gateway's host out, as SMI demands. */
  readonly public?: boolean;
  /** Overrides for the container, such as another image. */
  readonly container?: Partial<kplus.ContainerProps>;
  /** Overrides for the service, such as shorter steps. */
  readonly service?: Partial<CanaryServiceProps>;
}

export class PodinfoChart extends Chart {
  readonly deployment: kplus.Deployment;

  constructor(scope: Construct, id: string, props: PodinfoProps = {}) {
    const { namespace = 'test', mesh, container, service } = props;
    super(scope, id, { namespace });

    this.deployment = new kplus.Deployment(this, 'deployment', {
      metadata: { name: 'podinfo' },
      containers: [
        {
          image: 'stefanprodan/podinfo:6.7.1',
          ports: [{ name: 'http', number: 9898 }],
          readiness: kplus.Probe.fromHttpGet('/readyz', { port: 9898 }),
          securityContext: { user: 100 },
          ...container,
        },
      ],
    });

    new kplus.HorizontalPodAutoscaler(this, 'autoscaler', {
      metadata: { name: 'podinfo' },
      target: this.deployment,
      minReplicas: 2,
      maxReplicas: 4,
      metrics: [kplus.Metric.resourceCpu(kplus.MetricTarget.averageUtilization(80))],
    });

    new CanaryService(this, 'service', {
      deployment: this.deployment,
      serviceName: 'podinfo',
      mesh,
      ...(props.public === false ? {} : { hosts: ['app.example.com'], gateways: ['istio-system/public-gateway'] }),
      strategy: Strategy.linear({ stepWeight: 10, maxWeight: 30, interval: Duration.seconds(15) }),
      checks: [Check.successRate(99), Check.latency(Duration.millis(500))],
      progressDeadline: Duration.minutes(1),
      ...service,
    });
  }
}
