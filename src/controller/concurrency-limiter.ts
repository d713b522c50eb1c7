// The cap on releases in progress, `maxConcurrentReleases`.
import type { ReleaseStatus } from '../release/api/status';

/**
 * A release holds a slot from the moment that it is admitted, before its status says so, so two decisions that run at
 * once cannot take the same slot. Everything else is read from the statuses, and so outlasts a restart.
 */
export class ConcurrencyLimiter {
  /** When each waiting release was queued, in epoch milliseconds. */
  private readonly waiting = new Map<string, number>();
  private readonly admitted = new Set<string>();
  private readonly underway = new Set<string>();
  private started = false;

  /** @param onAdmit Called for each release whose turn has come. */
  constructor(
    private readonly cap: number | undefined,
    private readonly onAdmit: (key: string) => void,
  ) {}

  /** Call it once every release's status has been recorded. */
  public start(): void {
    this.started = true;
    this.admit();
  }

  /** Takes a release's stored status, or none if the release is gone. */
  public record(key: string, { attempt, reason }: Partial<ReleaseStatus> = {}): void {
    if (this.cap === undefined) return;
    // A stalled release keeps its queue timestamp but frees its slot.
    const queuedAt = reason === 'Queued' ? attempt?.queuedAt : undefined;
    if (queuedAt === undefined) {
      this.waiting.delete(key);
      this.admitted.delete(key);
    } else if (!this.admitted.has(key)) {
      this.waiting.set(key, Date.parse(queuedAt));
    }
    if (attempt?.purpose === 'Canary' && attempt.stage !== 'Waiting') this.underway.add(key);
    else this.underway.delete(key);
    // Admission is deferred, so that a whole list of releases is recorded before the oldest is picked.
    if (this.canAdmit()) queueMicrotask(() => this.admit());
  }

  /** Undefined where there is no cap. */
  public isAdmitted(key: string): boolean | undefined {
    return this.cap === undefined ? undefined : this.admitted.has(key);
  }

  private canAdmit(): boolean {
    return this.started && this.waiting.size > 0 && this.underway.size + this.admitted.size < (this.cap ?? 0);
  }

  private admit(): void {
    if (!this.canAdmit()) return;
    const oldestFirst = [...this.waiting].sort(([keyA, atA], [keyB, atB]) => atA - atB || (keyA < keyB ? -1 : 1));
    for (const [key] of oldestFirst) {
      if (!this.canAdmit()) return;
      this.waiting.delete(key);
      this.admitted.add(key);
      this.onAdmit(key);
    }
  }
}
