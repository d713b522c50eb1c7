// A worker that drains a queue in Valkey, and that KEDA scales from zero. It is judged by its own count of jobs.
import { ApiObject, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { CanaryWorker, CanaryWorkerProps, Check } from '../../src';

export interface WorkerProps {
  readonly namespace?: string;
  /** Overrides for the container, such as another image. */
  readonly container?: Partial<kplus.ContainerProps>;
  /** Overrides for the worker, such as shorter steps. */
  readonly worker?: Partial<CanaryWorkerProps>;
}

export class WorkerChart extends Chart {
  constructor(scope: Construct, id: string, { namespace = 'prod', container, worker }: WorkerProps = {}) {
    super(scope, id, { namespace });

    const deployment = new kplus.Deployment(this, 'deployment', {
      metadata: { name: 'mailer' },
      containers: [{ image: 'example.com/mailer:1.0.0', ports: [{ name: 'metrics', number: 9090 }], ...container }],
    });
    // This keeps the replicas out of the manifest, so that an apply does not undo KEDA's.
    deployment.markHasAutoscaler();

    new ApiObject(this, 'autoscaler', {
      apiVersion: 'keda.sh/v1alpha1',
      kind: 'ScaledObject',
      metadata: { name: 'mailer' },
      spec: {
        scaleTargetRef: { name: deployment.name },
        maxReplicaCount: 20,
        triggers: [{ type: 'redis', metadata: { address: 'valkey.queues:6379', listName: 'mail', listLength: '100' } }],
      },
    });

    new CanaryWorker(this, 'mailer', {
      deployment,
      podMonitor: {},
      checks: [
        Check.counters('jobs', {
          good: { metric: 'jobs_total', labels: { result: 'done' } },
          bad: { metric: 'jobs_total', labels: { result: 'failed' } },
        }),
      ],
      ...worker,
    });
  }
}
