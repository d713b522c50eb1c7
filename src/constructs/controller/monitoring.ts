// The Prometheus alerts and the Grafana dashboard for one controller and its releases.
import { fingerprint } from '../../core/fingerprint';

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
        'ReleaseHeld',
        'info',
        '24h',
        byRelease(series('release_status', 'reason=~"Frozen|HeldByQuery"'), 'reason'),
        `${release} has been held for a day: {{ $labels.reason }}.`,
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

type Panel = readonly [title: string, unit: string, expr: string, legend: string];

const RELEASE = '{{release_namespace}}/{{release}}';
const COLUMNS = 3;
const [WIDTH, HEIGHT] = [24 / COLUMNS, 8];

function panelsOf(controller: string): Panel[] {
  const series = seriesOf(controller);
  const rate = (name: string, by: string) => `sum by (${by}) (rate(${series(name)}[5m]))`;
  const p99 = (name: string) => `histogram_quantile(0.99, ${rate(`${name}_bucket`, 'le')})`;
  const byRelease = (name: string, ...more: string[]) =>
    `max by (${['release_namespace', 'release', ...more].join(', ')}) (${series(name)})`;
  return [
    ['Releases by phase', 'short', `max by (phase) (${series('releases')})`, '{{phase}}'],
    ['Canary weight', 'percent', byRelease('release_weight_percent'), RELEASE],
    ['Outcomes in the last hour', 'short', `sum by (result) (increase(${series('outcomes_total')}[1h]))`, '{{result}}'],
    [
      'Releases in progress or in trouble',
      'short',
      byRelease('release_status', 'phase', 'reason'),
      `${RELEASE}: {{phase}}, {{reason}}`,
    ],
    [
      'Checks',
      'short',
      byRelease('release_check', 'check', 'verdict', 'advisory'),
      `${RELEASE} {{check}}: {{verdict}}, advisory={{advisory}}`,
    ],
    ['Releases queued by the cap', 'short', `max(${series('releases_queued')})`, 'queued'],
    ['Decisions due', 'short', `max(${series('queue_depth')})`, 'due'],
    ['Wait for a decision, 99th percentile', 's', p99('queue_wait_seconds'), 'wait'],
    ['Time for a decision, 99th percentile', 's', p99('reconcile_seconds'), 'decision'],
    ['Silence of watches', 's', `max by (resource) (${series('watch_silence_seconds')})`, '{{resource}}'],
    ['API requests', 'reqps', rate('api_requests_total', 'method, resource, code'), '{{method}} {{resource}} {{code}}'],
    ['Failed decisions', 'ops', rate('reconcile_errors_total', 'cause'), '{{cause}}'],
    ['Leader', 'short', series('leader'), '{{instance}}'],
    ['Memory', 'bytes', series('process_resident_memory_bytes'), '{{instance}}'],
    ['CPU cores', 'short', rate('process_cpu_seconds_total', 'instance'), '{{instance}}'],
  ];
}

/** A Grafana dashboard of one controller and its releases. */
export function dashboard(controller: string): object {
  // In braces, Flux would take the variable for one of its own.
  const datasource = { type: 'prometheus', uid: '$datasource' };
  return {
    uid: `cdk8s-mesh-${fingerprint(controller)}`,
    title: `Canary releases (${controller})`,
    tags: ['cdk8s-mesh'],
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-3h', to: 'now' },
    templating: { list: [{ name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' }] },
    panels: panelsOf(controller).map(([title, unit, expr, legendFormat], index) => ({
      id: index + 1,
      type: 'timeseries',
      title,
      datasource,
      gridPos: { x: (index % COLUMNS) * WIDTH, y: Math.floor(index / COLUMNS) * HEIGHT, w: WIDTH, h: HEIGHT },
      fieldConfig: { defaults: { unit, min: 0 }, overrides: [] },
      targets: [{ refId: 'A', datasource, expr, legendFormat }],
    })),
  };
}

/** Writes PromQL selectors for the series of one controller, which is named `<namespace>/<name>`. */
function seriesOf(controller: string): (name: string, ...matchers: string[]) => string {
  return (name, ...matchers) => {
    const prefix = name.startsWith('process_') ? '' : 'cdk8s_mesh_';
    const labels = [`controller=${JSON.stringify(controller)}`, ...matchers];
    return `${prefix}${name}{${labels.join(', ')}}`;
  };
}
