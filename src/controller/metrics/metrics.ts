import type { Notification } from '../../release/notifications';
import { Counter, expose, type Family, Histogram, type Sample } from './exposition';
import { type Measured, releaseFamilies } from './releases';

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];

/** What only the leader knows. */
export interface Work {
  releases(): readonly Measured[];
  queueDepth(): number;
}

/** All that `/metrics` shows. */
export class Metrics {
  private readonly outcomes = new Counter({ result: 'Promoted' }, { result: 'RolledBack' });
  private readonly errors = new Counter({ cause: 'conflict' }, { cause: 'error' });
  private readonly requests = new Counter();
  private readonly waits = new Histogram(SECONDS);
  private readonly runs = new Histogram(SECONDS);
  /** When each watch was last heard from, by resource and namespace. */
  private readonly watches = new Map<string, Map<string, number>>();

  /** @param controller A label of every series, by which dashboards and alerts find them however they are scraped. */
  constructor(private readonly controller: string) {}

  public told({ final, phase }: Notification): void {
    if (final) this.outcomes.add({ result: phase === 'Succeeded' ? 'Promoted' : 'RolledBack' });
  }

  public failed(cause: 'conflict' | 'error'): void {
    this.errors.add({ cause });
  }

  public ran(waitMillis: number, runMillis: number): void {
    this.waits.add(waitMillis / 1000);
    this.runs.add(runMillis / 1000);
  }

  /** @param code 0 if there was no reply. */
  public called(method: string, path: string, code: number): void {
    const { resource, namespace, name } = partsOf(path);
    this.requests.add({ method, resource, code: `${code}` });
    // Its CRD has gone, and with it the watch.
    if (code === 404 && method === 'GET' && !name) this.watches.get(resource)?.delete(namespace);
  }

  /** A watch has opened, or has sent something. */
  public heard(path: string): void {
    const { resource, namespace } = partsOf(path);
    this.watches.set(
      resource,
      (this.watches.get(resource) ?? new Map<string, number>()).set(namespace, performance.now()),
    );
  }

  /** @param work Unset unless this replica leads. */
  public text(work?: Work): string {
    const { user, system } = process.cpuUsage();
    const silences = [...this.watches]
      .filter(([, times]) => times.size > 0)
      .map(([resource, times]): Sample => [{ resource }, (performance.now() - Math.min(...times.values())) / 1000]);
    const family =
      (type: Family['type']) =>
      (name: string, help: string, samples: Iterable<Sample> | number): Family => ({
        name,
        type,
        help,
        samples: typeof samples === 'number' ? [[{}, samples]] : samples,
      });
    const [gauge, counter, histogram] = [family('gauge'), family('counter'), family('histogram')];
    return expose(
      [
        gauge('cdk8s_mesh_leader', '1 while this replica holds the Lease and has read the cluster.', work ? 1 : 0),
        ...(work ? releaseFamilies(work.releases()) : []),
        counter('cdk8s_mesh_outcomes_total', 'Canaries that have ended.', this.outcomes),
        gauge('cdk8s_mesh_queue_depth', 'Releases that wait for a decision.', work?.queueDepth() ?? 0),
        histogram('cdk8s_mesh_queue_wait_seconds', 'How long releases waited for a decision.', this.waits),
        histogram('cdk8s_mesh_reconcile_seconds', 'How long decisions and their writes took.', this.runs),
        counter(
          'cdk8s_mesh_reconcile_errors_total',
          'Decisions that could not be carried out, and are tried again.',
          this.errors,
        ),
        gauge(
          'cdk8s_mesh_watch_silence_seconds',
          'How long ago the quietest watch of a resource was opened or heard from.',
          silences,
        ),
        counter(
          'cdk8s_mesh_api_requests_total',
          'Requests to the API server. The code is 0 if there was no reply.',
          this.requests,
        ),
        gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
        counter('process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6),
      ],
      { controller: this.controller },
    );
  }
}

function partsOf(path: string): { resource: string; namespace: string; name?: string } {
  const [, namespace = '', resource = 'discovery', name] =
    /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(\/.+)?$/.exec(path) ?? [];
  return { resource, namespace, name };
}
