// Reconciles one release: reads its objects from memory, calls `decide()`, and carries the decision out.
import type { Logger } from 'pino';
import { backoff } from '../core/backoff';
import { describeError } from '../core/errors';
import { apply, storeStatus } from '../kube/apply';
import { ApiError, hasCode, orNothing } from '../kube/client';
import type { Cluster } from '../kube/cluster';
import { objectKey } from '../kube/resources';
import type { Release } from '../kube/views';
import type { OrderedFreeze } from '../release/api/freezes';
import type { ReleaseStatus } from '../release/api/status';
import type { Change } from '../release/change';
import { decide, type Decision, undecided } from '../release/decide';
import type { Answers } from '../release/effects';
import type { Notification } from '../release/notifications';
import type { ConcurrencyLimiter } from './concurrency-limiter';
import type { QueryRunner } from './query-runner';
import { RevertTracker } from './revert-tracker';
import { StrayHolds } from './stray-holds';

/** A change that fails once or twice was most likely decided on a stale read. */
const FAILURES_BEFORE_REPORT = 3;
/** A change normally triggers the next decision. The recheck catches one that the API server accepted and ignored. */
const RECHECK_MILLIS = 2000;
/** A kept pod or a Job that cannot be cleaned up is tried again at leisure. */
const CLEAN_UPS: readonly Change['op'][] = ['deletePod', 'deleteJob', 'keepJob'];
const CLEAN_UP_RECHECK_MILLIS = 30_000;

export interface ReconcilerOptions {
  readonly cluster: Cluster;
  readonly queries: QueryRunner;
  readonly limiter: ConcurrencyLimiter;
  readonly log: Logger;
  readonly onError: (cause: 'conflict' | 'error') => void;
  /** Called for each event of a decision, once its status is stored. */
  readonly onNotification: (release: Release, notification: Notification) => void;
}

/** A release's failures in a row. */
interface Failures {
  readonly count: number;
  /** Why the API server keeps refusing a change. The next decision puts it into the status. */
  readonly refusal?: string;
}

export class Reconciler {
  /** Those that people have ordered. */
  public freezes: readonly OrderedFreeze[] = [];
  private readonly failures = new Map<string, Failures>();
  private readonly reverts = new RevertTracker();
  private readonly strayHolds = new StrayHolds();

  constructor(private readonly options: ReconcilerOptions) {}

  /** Never rejects. Returns when to reconcile again if nothing changes before, in epoch milliseconds. */
  public async reconcile(key: string): Promise<number> {
    const refusal = this.failures.get(key)?.refusal;
    try {
      const next = await this.converge(key, refusal);
      this.failures.delete(key);
      // The status still shows the refusal, which another decision clears.
      return refusal ? Date.now() : next;
    } catch (error) {
      return Date.now() + backoff(this.recordFailure(key, error), 50, 10_000);
    }
  }

  /** Returns how many times in a row the release has failed. */
  private recordFailure(key: string, error: unknown): number {
    const { log, onError } = this.options;
    const before = this.failures.get(key);
    const count = (before?.count ?? 0) + 1;
    const isConflict = error instanceof ApiError && error.reason === 'Conflict';
    const isLasting = !isConflict && count >= FAILURES_BEFORE_REPORT;
    const isRefusal = isLasting && error instanceof ApiError && error.code < 500 && error.code !== 429;
    this.failures.set(key, { count, refusal: isRefusal ? describeError(error) : before?.refusal });
    onError(isConflict ? 'conflict' : 'error');
    log[isLasting ? 'error' : 'debug'](
      { release: key, failures: count, error: describeError(error) },
      'Cannot reconcile',
    );
    return count;
  }

  private async converge(key: string, refusal?: string): Promise<number> {
    const { cluster, queries, onNotification } = this.options;
    const [namespace, name] = key.split('/');
    const found = cluster.releases.get(namespace, name);
    this.reverts.setAttempt(key, found?.status.attempt?.id);
    if (!found) return queries.schedule(key, [], new Map());
    await this.refreshDeployment(found);

    const answers = queries.answersFor(key);
    const decision = this.decide(found, answers, refusal);
    const release = await this.store(found, decision.status);
    for (const event of decision.events) onNotification(release, event);
    const nextQuery = queries.schedule(key, decision.queries, answers);
    await this.applyAll(release, decision.changes);
    await this.strayHolds.sweep(cluster, key, cluster.routesOf(release));
    const rechecks = decision.changes.map(({ op }) =>
      CLEAN_UPS.includes(op) ? CLEAN_UP_RECHECK_MILLIS : RECHECK_MILLIS,
    );
    return Math.min(decision.wakeAt ?? Infinity, nextQuery, Date.now() + Math.min(...rechecks));
  }

  /** A decision that throws stalls its own release, and no other. */
  private decide(release: Release, answers: Answers, refusal?: string): Decision {
    const { cluster, limiter, log } = this.options;
    const { spec, status, generation } = release;
    const key = objectKey(release);
    try {
      const remembered = {
        answers,
        refusal,
        freezes: this.freezes,
        revertLoop: this.reverts.loopOf(key),
        isSelfHealed: this.reverts.isSelfHealed(key),
        isAdmitted: limiter.isAdmitted(key),
      };
      return decide(spec, status, { ...cluster.observe(release), ...remembered }, Date.now());
    } catch (error) {
      log.error({ release: key, stack: (error as Error).stack }, 'Cannot decide');
      return undecided(status, generation, describeError(error), Date.now());
    }
  }

  /**
   * The watch of releases can outrun that of Deployments, and a new spec must not be reported ready on the old
   * template. So where a release at rest has a new spec and its Deployment shows no change, the Deployment is read
   * afresh.
   */
  private async refreshDeployment({ namespace, generation, spec, status }: Release): Promise<void> {
    if (status.observedGeneration < 0 || status.observedGeneration === generation || status.attempt) return;
    const { deployments } = this.options.cluster;
    const known = deployments.get(namespace, spec.target.deployment);
    const hasNewTemplate = known && status.stable && !status.rejected && known.template !== status.stable.template;
    if (!hasNewTemplate) await deployments.refresh(namespace, spec.target.deployment).catch(orNothing(404));
  }

  private async store(release: Release, status: ReleaseStatus): Promise<Release> {
    const stored = await storeStatus(this.options.cluster, release, status);
    if (stored === release) return release;
    const { phase, revision, weight, reason, message } = status;
    const fields = { release: objectKey(release), phase, stage: status.attempt?.stage, revision, weight, reason };
    this.options.log.debug(fields, message);
    return stored;
  }

  /** One change that fails does not keep the others from being made. */
  private async applyAll(release: Release, changes: readonly Change[]): Promise<void> {
    const results = await Promise.allSettled(changes.map((change) => this.applyOne(release, change)));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }

  private async applyOne(release: Release, change: Change): Promise<void> {
    const { cluster, log } = this.options;
    const key = objectKey(release);
    try {
      await apply(cluster, release, change);
      this.reverts.record(key, change, Date.now());
      log.debug({ release: key, change: change.op }, 'Changed');
    } catch (error) {
      // Backing off would delay the checks and the rollback of the next canary, for a pod that serves nothing.
      if (!CLEAN_UPS.includes(change.op)) throw error;
      const level = hasCode(error, 404, 409) ? 'debug' : 'warn';
      log[level]({ release: key, change: change.op, error: describeError(error) }, 'Cannot clean up');
    }
  }
}
