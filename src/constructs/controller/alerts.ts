import { seriesOf } from './series';

/** A group of Prometheus rules about one controller and its releases. */
export function alertGroup(controller: string): { name: string; rules: object[] } {
  const series = seriesOf(controller);
  const release = 'Release {{ $labels.release_namespace }}/{{ $labels.release }}';
  // Without the pod's labels, an alert goes on through a change of leader.
  const byRelease = (vector: string, more: string) => `max by (release_namespace, release, ${more}) (${vector})`;
  const rule = (name: string, severity: string, duration: string, expr: string, summary: string) => ({
    alert: `Canary${name}`,
    expr,
    for: duration,
    labels: { severity, controller },
    annotations: { summary },
  });
  return {
    name: `cdk8s-mesh ${controller}`,
    rules: [
      rule(
        'ControllerHasNoLeader',
        'critical',
        '2m',
        `absent(${series('leader')} == 1)`,
        'No replica leads, or none is scraped. Releases keep their weights, and a bad one is not rolled back.',
      ),
      rule(
        'ControllerWatchIsStale',
        'warning',
        '2m',
        `max by (resource) (${series('watch_silence_seconds')}) > 300`,
        'The controller has heard nothing of {{ $labels.resource }} for five minutes.',
      ),
      rule(
        'ControllerKeepsFailing',
        'warning',
        '15m',
        `sum(rate(${series('reconcile_errors_total', 'cause="error"')}[5m])) > 0`,
        'The controller cannot carry out its decisions. Its log names the release and the error.',
      ),
      rule(
        'ControllerIsBehind',
        'warning',
        '10m',
        `histogram_quantile(0.99, sum by (le) (rate(${series('queue_wait_seconds_bucket')}[5m]))) > 5`,
        'Releases wait more than five seconds for a decision.',
      ),
      rule(
        'ReleaseStalled',
        'warning',
        '5m',
        byRelease(series('release_status', 'phase="Stalled"'), 'reason'),
        `${release} is stalled: {{ $labels.reason }}.`,
      ),
      rule(
        'ReleaseRolledBack',
        'info',
        '1m',
        byRelease(series('release_status', 'phase="RolledBack"'), 'reason'),
        `${release} was rolled back: {{ $labels.reason }}. Its Deployment still asks for the rejected revision.`,
      ),
      rule(
        'CheckCannotMeasure',
        'warning',
        '5m',
        byRelease(series('release_check', 'verdict="SourceError",advisory!="true"'), 'check'),
        `${release} holds, because check {{ $labels.check }} cannot measure.`,
      ),
    ],
  };
}
