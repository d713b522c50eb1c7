import { Duration } from 'cdk8s';

/**
 * How the Prometheus Operator scrapes the pods of a service or a worker. Every series gets the label `revision`: the
 * pod's `pod-template-hash`.
 */
export interface PodMonitorOptions {
  /**
   * The port of the service whose target is scraped, or the container port of a worker.
   *
   * @default - its metrics ports
   */
  readonly port?: number;

  /**
   * The path of the metrics.
   *
   * @default "/metrics"
   */
  readonly path?: string;

  /**
   * The time between scrapes.
   *
   * @default - that of the Prometheus
   */
  readonly interval?: Duration;

  /**
   * Further labels of the PodMonitor, such as those by which a Prometheus selects it.
   *
   * @default - only the service's labels
   */
  readonly labels?: Record<string, string>;
}
