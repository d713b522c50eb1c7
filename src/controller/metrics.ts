// All that `/metrics` shows.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Release } from '../kube/views';
import { PHASES } from '../release/api/status';
import type { Notification } from '../release/notifications';

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];
/** The label `namespace` is taken: Prometheus gives it the namespace of the pod that it scrapes. */
const RELEASE_LABELS = ['release_namespace', 'release'];

type MeasuredRelease = Pick<Release, 'namespace' | 'name' | 'status'>;

/** What only the leader knows. */
export interface LeaderState {
  readonly queueDepth: number;
  releases(): readonly MeasuredRelease[];
}

export class Metrics {
  private readonly registry = new Registry();
  private readonly outcomes = counter(this.registry, 'cdk8s_mesh_outcomes_total', 'Canaries that have ended.', [
    'result',
  ]);
  private readonly errors = counter(
    this.registry,
    'cdk8s_mesh_reconcile_errors_total',
    'Decisions that could not be carried out, and are tried again.',
    ['cause'],
  );
  private readonly requests = counter(
    this.registry,
    'cdk8s_mesh_api_requests_total',
    'Requests to the API server. The code is 0 if there was no reply.',
    ['method', 'resource', 'code'],
  );
  private readonly waits = histogram(
    this.registry,
    'cdk8s_mesh_queue_wait_seconds',
    'How long releases waited for a decision.',
  );
  private readonly runs = histogram(
    this.registry,
    'cdk8s_mesh_reconcile_seconds',
    'How long decisions and their writes took.',
  );
  /** When each watch was last active on the monotonic clock, by resource and then by namespace. */
  private readonly watches = new Map<string, Map<string, number>>();

  /** @param controller A label of every series, by which dashboards and alerts find them however they are scraped. */
  constructor(private readonly controller: string) {
    // Prometheus sees no increase in the first sample of a series, so these start at zero.
    for (const result of ['Promoted', 'RolledBack']) this.outcomes.inc({ result }, 0);
    for (const cause of ['conflict', 'error']) this.errors.inc({ cause }, 0);
  }

  public recordOutcome({ final, phase }: Notification): void {
    if (final) this.outcomes.inc({ result: phase === 'Succeeded' ? 'Promoted' : 'RolledBack' });
  }

  public recordError(cause: 'conflict' | 'error'): void {
    this.errors.inc({ cause });
  }

  public recordReconcile(waitMillis: number, runMillis: number): void {
    this.waits.observe(waitMillis / 1000);
    this.runs.observe(runMillis / 1000);
  }

  /** @param code 0 if there was no reply. */
  public recordRequest(method: string, path: string, code: number): void {
    const { resource, namespace, name } = parsePath(path);
    this.requests.inc({ method, resource, code });
    // A list that is not found means that the CRD has gone, and the watch with it.
    if (code === 404 && method === 'GET' && !name) this.watches.get(resource)?.delete(namespace);
  }

  /** Notes that a watch has opened, or has delivered something. */
  public recordWatchActivity(path: string): void {
    const { resource, namespace } = parsePath(path);
    const times = this.watches.get(resource) ?? new Map<string, number>();
    this.watches.set(resource, times.set(namespace, performance.now()));
  }

  /** @param leader Unset unless this replica leads. */
  public text(leader?: LeaderState): Promise<string> {
    // What is read off the present state gets a registry for this scrape alone, so no series outlives its subject.
    const page = Registry.merge([this.registry]);
    page.setDefaultLabels({ controller: this.controller });
    gauge(page, 'cdk8s_mesh_leader', '1 while this replica holds the Lease and has read the cluster.').set(
      leader ? 1 : 0,
    );
    gauge(page, 'cdk8s_mesh_queue_depth', 'Releases that wait for a decision.').set(leader?.queueDepth ?? 0);
    if (leader) addReleases(page, leader.releases());
    this.addWatches(page);
    addProcess(page);
    return page.metrics();
  }

  private addWatches(page: Registry): void {
    const help = 'How long ago the quietest watch of a resource was opened or heard from.';
    const silence = gauge(page, 'cdk8s_mesh_watch_silence_seconds', help, ['resource']);
    for (const [resource, times] of this.watches) {
      if (times.size > 0) silence.set({ resource }, (performance.now() - Math.min(...times.values())) / 1000);
    }
  }
}

/** A healthy release at rest has no series of its own, so a thousand services cost Prometheus no more than ten. */
function addReleases(page: Registry, releases: readonly MeasuredRelease[]): void {
  const phases = gauge(page, 'cdk8s_mesh_releases', 'Releases in each phase.', ['phase']);
  const queued = gauge(page, 'cdk8s_mesh_releases_queued', 'Releases that wait because of the cap.');
  const statuses = gauge(
    page,
    'cdk8s_mesh_release_status',
    '1 for the phase and reason of each release that is neither Stable nor Promoted.',
    [...RELEASE_LABELS, 'phase', 'reason'],
  );
  const weights = gauge(
    page,
    'cdk8s_mesh_release_weight_percent',
    "The canary's share of the traffic, for each release in progress.",
    RELEASE_LABELS,
  );
  const verdicts = gauge(
    page,
    'cdk8s_mesh_release_check',
    '1 for the verdict of each check of a release in progress.',
    [...RELEASE_LABELS, 'check', 'verdict', 'advisory'],
  );

  for (const phase of PHASES) {
    phases.set({ phase }, releases.filter(({ status }) => (status.phase ?? 'Pending') === phase).length);
  }
  queued.set(releases.filter(({ status }) => status.reason === 'Queued').length);
  for (const { namespace, name, status } of releases) {
    const { phase, reason = '', attempt, weight = 0, checks = [] } = status;
    if (!phase || phase === 'Stable' || phase === 'Promoted') continue;
    const labels = { release_namespace: namespace, release: name };
    statuses.set({ ...labels, phase, reason }, 1);
    if (!attempt) continue;
    weights.set(labels, weight);
    for (const { name: check, verdict, advisory = false } of checks) {
      verdicts.set({ ...labels, check, verdict, advisory: `${advisory}` }, 1);
    }
  }
}

function addProcess(page: Registry): void {
  const { user, system } = process.cpuUsage();
  gauge(page, 'process_resident_memory_bytes', 'Resident memory.').set(process.memoryUsage.rss());
  counter(page, 'process_cpu_seconds_total', 'User and system CPU time.').inc((user + system) / 1e6);
}

function gauge(registry: Registry, name: string, help: string, labelNames: string[] = []): Gauge {
  return new Gauge({ name, help, labelNames, registers: [registry] });
}

function counter(registry: Registry, name: string, help: string, labelNames: string[] = []): Counter {
  return new Counter({ name, help, labelNames, registers: [registry] });
}

function histogram(registry: Registry, name: string, help: string): Histogram {
  return new Histogram({ name, help, buckets: BUCKET_SECONDS, registers: [registry] });
}

function parsePath(path: string): { resource: string; namespace: string; name?: string } {
  const [, namespace = '', resource = 'discovery', name] =
    /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(\/.+)?$/.exec(path) ?? [];
  return { resource, namespace, name };
}
