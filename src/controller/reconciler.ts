import type { Change } from '../release/change';
import { decide, type Decision } from '../release/decide';
import type { Notification } from '../release/notifications';
import type { Answers } from '../release/queries';
import type { ReleaseStatus } from '../release/api/status';
import { undecided } from '../release/undecided';
import { backoff } from '../core/backoff';
import { apply, storeStatus } from '../kube/apply';
import type { Cluster } from '../kube/cluster';
import type { Release } from '../kube/views';
import { RevertTracker } from './revert-tracker';
import { describeError } from '../core/errors';
import type { QueryRunner } from './query-runner';
import { ApiError } from '../kube/client';
import type { Connection } from '../kube/collection';
import { objectKey } from '../kube/resources';

/** A change that fails once or twice is most likely one that was decided on a stale read. */
const FAILURES_BEFORE_REPORT = 3;
/**
 * A change normally brings the next decision itself. This catches one that the API server accepted and did not make.
 */
const RECHECK_MILLIS = 2000;
/** A kept pod that cannot be deleted is tried again at leisure. */
const POD_RECHECK_MILLIS = 30_000;

/** What spans all releases: the cap, the counts, and whoever hears of events. */
export interface Overview {
  hasTurn(key: string): boolean | undefined;
  failed(cause: 'conflict' | 'error'): void;
  tell(release: Release, news: Notification): void;
}

/** Carries out `decide()` for one release at a time. */
export class Reconciler {
  private readonly troubles = new Map<string, { readonly failures: number; readonly refusal?: string }>();
  private readonly contests = new RevertTracker();

  constructor(
    private readonly connection: Connection,
    private readonly cluster: Cluster,
    private readonly inquiries: QueryRunner,
    private readonly overview: Overview,
  ) {}

  /** Never rejects. Returns when to reconcile again if nothing changes before. */
  public async reconcile(key: string): Promise<number> {
    const before = this.troubles.get(key);
    try {
      const next = await this.converge(key, before?.refusal);
      this.troubles.delete(key);
      return before?.refusal ? Date.now() : next;
    } catch (error) {
      const failures = (before?.failures ?? 0) + 1;
      const stale = error instanceof ApiError && error.reason === 'Conflict';
      this.overview.failed(stale ? 'conflict' : 'error');
      const report = !stale && failures >= FAILURES_BEFORE_REPORT;
      const refused = report && error instanceof ApiError && error.code < 500 && error.code !== 429;
      this.troubles.set(key, { failures, refusal: refused ? describeError(error) : before?.refusal });
      this.connection.log[report ? 'error' : 'debug'](
        { release: key, failures, error: describeError(error) },
        'Cannot reconcile',
      );
      return Date.now() + backoff(failures, 50, 10_000);
    }
  }

  private async converge(key: string, refusal?: string): Promise<number> {
    const [namespace, name] = key.split('/');
    const found = this.cluster.releases.get(namespace, name);
    this.contests.follow(key, found?.status.attempt?.id);
    if (!found) return this.inquiries.pursue(key, [], new Map());
    await this.catchUp(found);

    const answers = this.inquiries.answersFor(key);
    const decision = this.decide(found, answers, refusal);
    const release = await this.store(found, decision.status);
    for (const event of decision.events) this.overview.tell(release, event);
    const nextQuestion = this.inquiries.pursue(key, decision.queries, answers);
    await this.applyAll(release, decision.changes);
    const rechecks = decision.changes.map(({ op }) => (op === 'deletePod' ? POD_RECHECK_MILLIS : RECHECK_MILLIS));
    return Math.min(decision.wakeAt ?? Infinity, nextQuestion, Date.now() + Math.min(...rechecks));
  }

  private decide(release: Release, answers: Answers, refusal?: string): Decision {
    const { spec, status, generation } = release;
    const key = objectKey(release);
    try {
      const remembered = { answers, refusal, revertLoop: this.contests.of(key), hasTurn: this.overview.hasTurn(key) };
      return decide(spec, status, { ...this.cluster.observe(release), ...remembered }, Date.now());
    } catch (error) {
      this.connection.log.error({ release: key, stack: (error as Error).stack }, 'Cannot decide');
      return undecided(status, generation, describeError(error), Date.now());
    }
  }

  /**
   * A release's watch can outrun its Deployment's, and the new generation must not be called ready on the old template.
   */
  private async catchUp({ namespace, generation, spec, status }: Release): Promise<void> {
    if (status.observedGeneration < 0 || status.observedGeneration === generation || status.attempt) return;
    const known = this.cluster.deployments.get(namespace, spec.target.deployment);
    const isNew = known && status.stable && !status.rejected && known.template !== status.stable.template;
    if (isNew) return;
    await this.cluster.deployments.refresh(namespace, spec.target.deployment).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.code === 404)) throw error;
    });
  }

  private async store(release: Release, status: ReleaseStatus): Promise<Release> {
    const stored = await storeStatus(this.cluster, release, status);
    if (stored === release) return release;
    const { phase, revision, weight, reason, message } = status;
    this.connection.log.debug(
      { release: objectKey(release), phase, stage: status.attempt?.stage, revision, weight, reason },
      message,
    );
    return stored;
  }

  /** One change that fails does not keep the others from being made. */
  private async applyAll(release: Release, changes: readonly Change[]): Promise<void> {
    const results = await Promise.allSettled(
      changes.map(async (change) => {
        await apply(this.cluster, release, change);
        this.contests.made(objectKey(release), change, Date.now());
        this.connection.log.debug({ release: objectKey(release), change: change.op }, 'Changed');
      }),
    );
    for (const [i, result] of results.entries()) {
      if (result.status === 'fulfilled') continue;
      // Backing off would delay the checks and the rollback of the next canary, for a pod that serves nothing.
      if (changes[i].op !== 'deletePod') throw result.reason;
      this.connection.log.warn(
        { release: objectKey(release), error: describeError(result.reason) },
        'Cannot delete a kept pod',
      );
    }
  }
}
