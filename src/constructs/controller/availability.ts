import type { Duration } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import type { Construct } from 'constructs';

const DEFAULT_LEASE_SECONDS = 15;

export const leaseSeconds = (duration?: Duration): number =>
  duration?.toSeconds({ integral: false }) ?? DEFAULT_LEASE_SECONDS;

/**
 * The Deployment's spec. An update starts a standby before it stops a pod, and a cluster of one node still runs every
 * replica.
 */
export function replicated(replicas: number, labels: Record<string, string>, pod: k8s.PodSpec): k8s.DeploymentSpec {
  const selector = { matchLabels: labels };
  const topologySpreadConstraints = [
    { topologyKey: 'kubernetes.io/hostname', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector },
  ];
  const rollingUpdate = { maxSurge: k8s.IntOrString.fromNumber(1), maxUnavailable: k8s.IntOrString.fromNumber(0) };
  return {
    replicas,
    strategy: { type: 'RollingUpdate', rollingUpdate },
    selector,
    template: { metadata: { labels }, spec: { ...pod, topologySpreadConstraints } },
  };
}

export function addDisruptionBudget(
  scope: Construct,
  metadata: k8s.ObjectMeta,
  matchLabels: Record<string, string>,
): void {
  const spec = { maxUnavailable: k8s.IntOrString.fromNumber(1), selector: { matchLabels } };
  new k8s.KubePodDisruptionBudget(scope, 'DisruptionBudget', { metadata, spec });
}
