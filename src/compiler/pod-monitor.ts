// The PodMonitor of a service or a worker.
import { PodMonitor, PodMonitorSpecSelector } from '../../imports/monitoring.coreos.com';
import { formatDuration } from '../core/durations';
import { quote } from '../core/findings';
import { Manifest } from '../core/manifests';
import { REVISION_LABEL } from '../release/api/names';
import { Service } from '../routers/traffic/model';
import { isWhole, Report } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { PodMonitorIntent, ServiceIntent, WorkerIntent } from './intent';
import { inferRole, podPortsOf } from './pod-ports';
import { deploymentsOf } from './workload';

export const POD_MONITOR = PodMonitor.GVK;

export function podMonitors({ podMonitor, workload }: ServiceIntent, service: Service, report: Report): Manifest[] {
  if (!podMonitor) return [];
  const { name, selector, ports } = service;
  const { port: wanted } = podMonitor;
  const http = ports.filter(({ protocol }) => layerOf(protocol) === 'http');
  const chosen = http.filter(({ port, role }) => (wanted === undefined ? role === 'metrics' : port === wanted));
  const targets = [...new Set(chosen.map(({ targetPort }) => targetPort))];
  const deployments = deploymentsOf(workload);

  if (targets.length === 0) {
    report(
      'invalid-port',
      wanted,
      `podMonitor finds no ${wanted === undefined ? 'metrics port' : `HTTP port ${quote(wanted)}`} to scrape`,
      'list one with MeshPort.metrics, or set its port to an HTTP port of the service',
    );
  } else if (deployments.length > 0 && podPortsOf(deployments).length === 0) {
    report(
      'invalid-port',
      targets,
      'podMonitor would scrape nothing, because Prometheus finds only ports that a container declares',
      'declare it there',
    );
  }
  return [podMonitorOf(name, { matchLabels: selector }, targets, podMonitor, report)];
}

export function workerPodMonitors({ name, deployment, podMonitor }: WorkerIntent, report: Report): Manifest[] {
  if (!podMonitor) return [];
  const { port: wanted } = podMonitor;
  const targets = podPortsOf([deployment])
    .filter(({ transport }) => transport === 'TCP')
    .filter((port) => (wanted === undefined ? inferRole('http', port.name) === 'metrics' : port.number === wanted))
    .map(({ target }) => target);
  if (targets.length === 0) {
    report(
      'invalid-port',
      wanted,
      `podMonitor finds no container port ${wanted === undefined ? 'for metrics' : quote(wanted)} to scrape`,
      'declare one named "metrics" on a container, or set its port to one that a container declares',
    );
  }
  return [podMonitorOf(name, deployment.spec?.selector ?? {}, [...new Set(targets)], podMonitor, report)];
}

/**
 * It selects pods, which a ServiceMonitor would find once for each Service. It reads no owner: a canary's ReplicaSet
 * has none.
 */
function podMonitorOf(
  name: string,
  selector: PodMonitorSpecSelector,
  targets: readonly (number | string)[],
  { path, interval, labels }: PodMonitorIntent,
  report: Report,
): Manifest {
  if (path !== undefined && !/^\/[^?#\s]*$/.test(path)) {
    report(
      'invalid-policy',
      path,
      `podMonitor cannot scrape the path ${quote(path)}`,
      'start it with a slash, and leave out any query',
    );
  }
  if (interval !== undefined && !isWhole(interval, 1, Number.MAX_SAFE_INTEGER)) {
    report(
      'invalid-policy',
      interval,
      `the interval of podMonitor is ${quote(interval)} ms`,
      'use a positive number of whole milliseconds',
    );
  }
  return PodMonitor.manifest({
    metadata: { name, labels },
    spec: {
      selector,
      podMetricsEndpoints: targets.map((target) => ({
        ...(typeof target === 'string' ? { port: target } : { portNumber: target }),
        path,
        interval: interval === undefined ? undefined : formatDuration(interval),
        relabelings: [
          {
            sourceLabels: [`__meta_kubernetes_pod_label_${REVISION_LABEL.replaceAll('-', '_')}`],
            targetLabel: 'revision',
          },
        ],
      })),
    },
  });
}
