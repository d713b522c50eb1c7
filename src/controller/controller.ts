// Wires the leader's parts together: watches fill a queue, and the reconciler works it off.
import type { Logger } from 'pino';
import { describeError } from '../core/errors';
import { metricsThrough } from '../analysis/providers';
import { Cluster } from '../kube/cluster';
import { objectKey } from '../kube/resources';
import type { Release } from '../kube/views';
import type { Connection } from '../kube/watcher';
import type { OrderedFreeze } from '../release/api/freezes';
import { type ControllerSettings, CREDENTIALS_FOLDER } from '../release/api/settings';
import type { ReleaseStatus } from '../release/api/status';
import { routeKindNamed } from '../routers/runtime';
import { ConcurrencyLimiter } from './concurrency-limiter';
import { EventRecorder } from './events';
import type { LeaderState, Metrics } from './metrics';
import { Notifier } from './notify/notifier';
import { Credentials } from './outbound/credentials';
import { Outbound } from './outbound/outbound';
import { QueryRunner, type Sources } from './query-runner';
import { Queue } from './queue';
import { Reconciler } from './reconciler';
import { SourceTrials } from './source-trials';
import { hookSource } from './sources/hook';
import { jobSources } from './sources/jobs';
import { jsonSource } from './sources/json';
import { podSources } from './sources/pods';

/** More workers only queue at the API server, and hold up Kubernetes' own controllers, which releases wait for. */
const CONCURRENCY = { workers: 3, slowMillis: 250, limit: 32 };
/** Every release is reconciled this often even if nothing changes, a share of them in each round. */
const RESYNC_MILLIS = 5 * 60_000;
const RESYNC_ROUNDS = 60;

export interface ControllerOptions {
  readonly connection: Connection;
  readonly settings: ControllerSettings;
  readonly log: Logger;
  readonly metrics: Metrics;
  /** Awaited immediately before every call of a hook, an alert or a source. */
  readonly whenLeading: () => Promise<void>;
}

export class Controller implements LeaderState {
  public readonly trials: SourceTrials;
  private readonly queue: Queue;
  private readonly limiter: ConcurrencyLimiter;
  private readonly cluster: Cluster;
  private readonly reconciler: Reconciler;

  constructor({ connection, settings, log, metrics, whenLeading }: ControllerOptions) {
    this.queue = new Queue({
      ...CONCURRENCY,
      task: async (key) => this.queue.addAt(key, await this.reconciler.reconcile(key)),
      onDone: (waitMillis, runMillis) => metrics.recordReconcile(waitMillis, runMillis),
    });
    const enqueue = (key: string) => this.queue.add(key);
    this.limiter = new ConcurrencyLimiter(settings.maxConcurrentReleases, enqueue);
    this.cluster = new Cluster(connection, {
      ...settings,
      routeKinds: settings.routeKinds.map(routeKindNamed),
      onChange: (release) => this.onChange(release),
    });

    const credentials = new Credentials(settings.credentials ?? [], CREDENTIALS_FOLDER, (error) =>
      log.warn({ error: describeError(error) }, 'A token could not be refreshed; the old one is used until it expires'),
    );
    const outbound = new Outbound(credentials, settings.allowedUrls, whenLeading, process.env);
    const providers = metricsThrough(outbound, settings);
    this.trials = new SourceTrials(providers, settings);
    const sources: Sources = {
      ...providers,
      ...podSources(this.cluster),
      ...jobSources(this.cluster),
      json: jsonSource(outbound),
      hook: hookSource(outbound),
    };
    const events = new EventRecorder(connection.client, log, () => this.queue.saturated);
    const notifier = new Notifier(outbound, (release, event) => events.record(release, event));
    this.reconciler = new Reconciler({
      cluster: this.cluster,
      queries: new QueryRunner(sources, enqueue),
      limiter: this.limiter,
      log,
      onError: (cause) => metrics.recordError(cause),
      onNotification: (release, notification) => {
        events.record(release, notification);
        notifier.notify(release, notification);
        metrics.recordOutcome(notification);
      },
    });
  }

  public get queueDepth(): number {
    return this.queue.depth;
  }

  public get longestRunMillis(): number {
    return this.queue.longestRunMillis;
  }

  public releases(): Release[] {
    return this.cluster.releases.all();
  }

  /** Takes the freezes that are in force from now on. A release at rest has nothing to decide about them. */
  public heed(freezes: readonly OrderedFreeze[]): void {
    this.reconciler.freezes = freezes;
    for (const release of this.releases()) {
      if (release.status.attempt) this.queue.add(objectKey(release));
    }
  }

  /** Resolves once releases are being reconciled, which goes on until the signal. */
  public async start(signal: AbortSignal): Promise<void> {
    await this.cluster.start(signal);
    this.limiter.start();
    this.queue.start();
    const resync = this.startResync();
    signal.addEventListener('abort', () => {
      clearInterval(resync);
      this.queue.stop();
    });
  }

  /** Works in rounds, since thousands of releases at once would stand in the queue before one that has changed. */
  private startResync(): NodeJS.Timeout {
    let rounds = 0;
    let remaining: string[] = [];
    return setInterval(() => {
      const round = rounds++ % RESYNC_ROUNDS;
      if (round === 0) remaining = this.releases().map(objectKey);
      const share = Math.ceil(remaining.length / (RESYNC_ROUNDS - round));
      for (const key of remaining.splice(0, share)) this.queue.add(key);
    }, RESYNC_MILLIS / RESYNC_ROUNDS);
  }

  private onChange(release: Release): void {
    const key = objectKey(release);
    // The given view may be an earlier one, or that of a release that is gone.
    const status = this.cluster.releases.get(release.namespace, release.name)?.status;
    this.limiter.record(key, status);
    this.queue.setRank(key, rankOf(status));
    this.queue.add(key);
  }
}

/** When many releases wait, rollbacks come first, and what has begun is finished before more is begun. */
function rankOf(status?: ReleaseStatus): number | undefined {
  if (!status?.attempt) return undefined;
  return status.attempt.givenUp ? 0 : Date.parse(status.attempt.startedAt);
}
