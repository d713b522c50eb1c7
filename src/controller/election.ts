// Leader election over a Lease, so that only one replica of the controller acts.
import type { Logger } from 'pino';
import { describeError } from '../core/errors';
import { hasCode } from '../kube/client';
import type { Lease, LeaseApi } from '../kube/lease';
import { freezesIn, type OrderedFreeze, receiptFor, withReceipt } from '../release/api/freezes';

// These are shares of the Lease's duration. A leader that cannot renew stops acting a third before another replica may
// take over, which leaves time for its last writes to arrive.
const RENEW_AFTER = 1 / 5;
const TRUST_FOR = 2 / 3;
const RETRY_AFTER = 1 / 15;

/**
 * One replica's part in the election: it stands by, leads once, and ends. All times are read from this process's
 * monotonic clock, and those in the Lease are only for people.
 */
export class Election {
  /** Whether it has found the Lease held by another, or has taken it. */
  public joined = false;
  /** Called when a person has changed the freezes, before the Lease gets the receipt for that. */
  public onFreezes?: (freezes: readonly OrderedFreeze[]) => void;
  private readonly durationMillis: number;
  private lease?: Lease;
  /** They outlast a Lease that is deleted, so that a deletion thaws nothing. */
  private annotations: Lease['metadata']['annotations'];
  /** When this replica last saw the Lease change. */
  private changedAt = 0;
  /** The span in which no other replica can have taken over. */
  private trustedFrom = Infinity;
  private trustedUntil = -Infinity;
  private resigned = false;
  private claiming?: Promise<unknown>;
  private readonly waiting: (() => void)[] = [];

  /**
   * @param identity The pod's name. A pod runs one container at a time, so a restarted one need not wait for its own
   * Lease.
   */
  constructor(
    private readonly api: LeaseApi,
    private readonly identity: string,
    private readonly durationSeconds: number,
    private readonly log: Pick<Logger, 'info' | 'warn'>,
  ) {
    this.durationMillis = durationSeconds * 1000;
  }

  /** Whether no other replica can have taken over. */
  public get leading(): boolean {
    return !this.resigned && performance.now() < this.trustedUntil;
  }

  /** For how long it has been leading without a break. */
  public get leadingMillis(): number {
    return this.leading ? performance.now() - this.trustedFrom : 0;
  }

  /**
   * To be awaited immediately before every effect. It holds the effect back while the Lease is in doubt, and for ever
   * once it is lost.
   */
  public readonly whenLeading = async (): Promise<void> => {
    while (!this.leading) await new Promise<void>((resolve) => this.waiting.push(resolve));
  };

  /** Resolves once this replica leads. */
  public async win(): Promise<void> {
    for (;;) {
      try {
        this.record(await this.api.read());
        if (!this.otherHolder() || (await this.waitUntilFree())) return await this.claim();
      } catch (error) {
        this.logFailure(error);
      }
      await this.pause(RETRY_AFTER);
    }
  }

  /** Renews the Lease, through any outage. Resolves with the name of the replica that has taken it. */
  public async hold(): Promise<string> {
    for (let failed = false; ; ) {
      await this.pause(failed ? RETRY_AFTER : RENEW_AFTER);
      try {
        const term = this.lease?.spec?.leaseTransitions;
        if (failed) this.record(await this.api.read());
        // Another replica may have led and resigned in the meantime, which makes all that this one has read stale.
        const termChanged = this.lease && this.lease.spec?.leaseTransitions !== term;
        const successor = this.otherHolder() ?? (termChanged ? 'another replica' : undefined);
        if (successor) {
          this.trustedUntil = -Infinity;
          return successor;
        }
        await this.claim();
        failed = false;
      } catch (error) {
        this.logFailure(error);
        failed = true;
      }
    }
  }

  /** Stops leading at once, and frees the Lease when the writes that were already sent have been answered. */
  public async resign(writesSettled: () => Promise<unknown>): Promise<void> {
    this.resigned = true;
    await Promise.allSettled([this.claiming, writesSettled()]);
    if (this.lease?.spec?.holderIdentity !== this.identity) return;
    await this.api
      .write(this.lease, { ...this.lease.spec, holderIdentity: undefined })
      .catch((error: unknown) => this.logFailure(error));
  }

  private otherHolder(): string | undefined {
    const holder = this.lease?.spec?.holderIdentity;
    return holder && holder !== this.identity ? holder : undefined;
  }

  private record(lease: Lease | undefined): void {
    if (lease?.metadata.resourceVersion !== this.lease?.metadata.resourceVersion) this.changedAt = performance.now();
    this.lease = lease;
    if (!lease) return;
    const { annotations } = lease.metadata;
    if (receiptFor(annotations) !== receiptFor(this.annotations)) this.onFreezes?.(freezesIn(annotations));
    this.annotations = annotations;
  }

  /** Watches until the Lease is freed or runs out. False if the watch ends first. */
  private async waitUntilFree(): Promise<boolean> {
    if (!this.joined) this.log.info({ leader: this.otherHolder() }, 'Standing by');
    this.joined = true;
    const expiry = new AbortController();
    const left = () =>
      this.changedAt + (this.lease?.spec?.leaseDurationSeconds ?? this.durationSeconds) * 1000 - performance.now();
    if (left() <= 0) return true;
    let timer = setTimeout(() => expiry.abort(), left());
    try {
      for await (const lease of this.api.follow(expiry.signal)) {
        this.record(lease);
        if (!this.otherHolder()) return true;
        clearTimeout(timer);
        timer = setTimeout(() => expiry.abort(), left());
      }
    } catch (error) {
      if (!expiry.signal.aborted) throw error;
    } finally {
      clearTimeout(timer);
    }
    return expiry.signal.aborted;
  }

  private async claim(): Promise<void> {
    // After resigning the process is about to exit, and must not take the Lease again.
    if (this.resigned) return new Promise(() => undefined);
    const { spec } = this.lease ?? {};
    const now = new Date().toISOString().replace('Z', '000Z');
    const term =
      spec?.holderIdentity === this.identity
        ? spec
        : { acquireTime: now, leaseTransitions: (spec?.leaseTransitions ?? -1) + 1 };
    // Other replicas count the Lease's duration from when they see the write, which is no earlier than this.
    const sentAt = performance.now();
    const renewed = {
      ...term,
      holderIdentity: this.identity,
      leaseDurationSeconds: this.durationSeconds,
      renewTime: now,
    };
    this.claiming = this.api
      .write(this.lease, renewed, withReceipt(this.annotations))
      .then((lease) => this.record(lease));
    await this.claiming;
    if (!this.leading) this.trustedFrom = performance.now();
    this.trustedUntil = sentAt + this.durationMillis * TRUST_FOR;
    this.joined = true;
    for (const resume of this.waiting.splice(0)) resume();
  }

  private pause(share: number): Promise<void> {
    return new Promise((resolve) => setTimeout(resolve, this.durationMillis * share));
  }

  private logFailure(error: unknown): void {
    if (!hasCode(error, 409)) {
      this.log.warn({ error: describeError(error) }, 'Cannot reach the Lease');
    }
  }
}
