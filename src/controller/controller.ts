import { routeKindNamed } from '../routers/runtime';
import { prometheus } from '../analysis/providers/prometheus';
import { PrometheusApi } from '../analysis/providers/prometheus-api';
import { type ControllerSettings, CREDENTIALS_FOLDER } from '../release/api/settings';
import { Cluster } from '../kube/cluster';
import { Events } from './events';
import { QueryRunner } from './query-runner';
import type { Connection } from '../kube/collection';
import { objectKey } from '../kube/resources';
import { ConcurrencyLimiter } from './concurrency-limiter';
import type { Metrics, Work } from './metrics/metrics';
import { Notifier } from './notify/notifier';
import { Credentials } from './outbound/credentials';
import { Outbound } from './outbound/outbound';
import { Queue } from './queue';
import { Reconciler } from './reconciler';
import { hooksThrough } from './sources/hook';
import { jsonThrough } from './sources/json';
import { podsIn } from './sources/pods';

/**
 * More workers only queue at the API server, where they hold up the controllers of Kubernetes that the releases wait
 * for.
 */
const PACE = { workers: 3, slowMillis: 250, limit: 32 };
const RESYNC_MILLIS = 5 * 60_000;

export interface Shell {
  /** Awaited immediately before every call of a hook, an alert or a source. */
  readonly permit: () => Promise<void>;
  readonly metrics: Metrics;
  readonly signal: AbortSignal;
}

export interface Running extends Work {
  longestRunMillis(): number;
}

/** Wires the parts together. Resolves once releases are being reconciled, which goes on until the signal. */
export async function runController(
  connection: Connection,
  settings: ControllerSettings,
  shell: Shell,
): Promise<Running> {
  const { permit, metrics, signal } = shell;
  // In a rush, a rollback comes first, and what has begun is finished before more is begun.
  const ranks = new Map<string, number>();
  const reconcile = async (key: string) => queue.addAt(key, await reconciler.reconcile(key));
  const queue: Queue = new Queue(
    PACE,
    reconcile,
    (wait, run) => metrics.ran(wait, run),
    (key) => ranks.get(key) ?? Infinity,
  );
  const line = new ConcurrencyLimiter(settings.maxConcurrentReleases, (key) => queue.add(key));
  const scope = { ...settings, routeKinds: settings.routeKinds.map(routeKindNamed) };
  const cluster: Cluster = new Cluster(connection, scope, (release) => {
    const [key, status] = [objectKey(release), cluster.releases.get(release.namespace, release.name)?.status];
    if (status?.attempt) ranks.set(key, status.attempt.givenUp ? 0 : Date.parse(status.attempt.startedAt));
    else ranks.delete(key);
    line.see(key, status);
    queue.add(key);
  });
  const outbound = new Outbound(
    new Credentials(settings.credentials ?? [], CREDENTIALS_FOLDER),
    settings.allowedUrls,
    permit,
  );
  const inquiries = new QueryRunner(
    {
      ...prometheus(new PrometheusApi(outbound, settings.prometheusUrl, settings.prometheusHeaders)),
      json: jsonThrough(outbound),
      hook: hooksThrough(outbound),
      ...podsIn(cluster, connection.client),
    },
    (key) => queue.add(key),
  );
  const events = new Events(connection, () => queue.crowded);
  const notifier = new Notifier(outbound, (release, event) => events.announce(release, event));
  const reconciler = new Reconciler(connection, cluster, inquiries, {
    hasTurn: (key) => line.hasTurn(key),
    failed: (cause) => metrics.failed(cause),
    tell: (release, news) => {
      events.announce(release, news);
      notifier.tell(release, news);
      metrics.told(news);
    },
  });

  await cluster.start(signal);
  line.start();
  queue.start();
  const resync = setInterval(
    () => cluster.releases.all().forEach((release) => queue.add(objectKey(release))),
    RESYNC_MILLIS,
  );
  signal.addEventListener('abort', () => {
    clearInterval(resync);
    queue.stop();
  });
  return {
    releases: () => cluster.releases.all(),
    queueDepth: () => queue.depth,
    longestRunMillis: () => queue.longestRunMillis,
  };
}
