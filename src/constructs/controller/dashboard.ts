import { fingerprint } from '../../core/fingerprint';
import { seriesOf } from './series';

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
  const datasource = { type: 'prometheus', uid: '${datasource}' };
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
