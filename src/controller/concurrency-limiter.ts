import type { ReleaseStatus } from '../release/api/status';

/**
 * The cap on releases in progress. A release holds a place from the moment that it is called, before its status says
 * so, so decisions that are made at once cannot take the same place. All else is read from the statuses, and outlasts a
 * restart.
 */
export class ConcurrencyLimiter {
  /** Since when each has waited. */
  private readonly waiting = new Map<string, number>();
  private readonly called = new Set<string>();
  private readonly underway = new Set<string>();
  private open = false;

  /** `wake` hears of each release whose turn has come. */
  constructor(
    private readonly cap: number | undefined,
    private readonly wake: (key: string) => void,
  ) {}

  /** Call it once every release has been seen. */
  public start(): void {
    this.open = true;
    this.callNext();
  }

  /** Takes a release's stored status, or none if the release is gone. */
  public see(key: string, { attempt, reason }: Partial<ReleaseStatus> = {}): void {
    if (this.cap === undefined) return;
    // One that is stalled keeps its time, and must not keep a place.
    const queuedAt = reason === 'Queued' ? attempt?.queuedAt : undefined;
    if (queuedAt === undefined) {
      this.waiting.delete(key);
      this.called.delete(key);
    } else if (!this.called.has(key)) this.waiting.set(key, Date.parse(queuedAt));
    if (attempt?.purpose === 'Canary' && attempt.stage !== 'Waiting') this.underway.add(key);
    else this.underway.delete(key);
    // A list is seen one release at a time, and only the whole of it tells who is first.
    if (this.hasRoom()) queueMicrotask(() => this.callNext());
  }

  /** Undefined where there is no cap. */
  public hasTurn(key: string): boolean | undefined {
    return this.cap === undefined ? undefined : this.called.has(key);
  }

  private hasRoom(): boolean {
    return this.open && this.waiting.size > 0 && this.underway.size + this.called.size < (this.cap ?? 0);
  }

  private callNext(): void {
    while (this.hasRoom()) {
      const [key] = [...this.waiting].reduce((a, b) => (b[1] < a[1] || (b[1] === a[1] && b[0] < a[0]) ? b : a));
      this.waiting.delete(key);
      this.called.add(key);
      this.wake(key);
    }
  }
}
