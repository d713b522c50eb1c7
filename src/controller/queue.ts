// The work queue: which release is reconciled next, and how many at once.

export interface QueueOptions {
  /** How many tasks run at once, besides the slow ones. */
  readonly workers: number;
  /** A task that has run for this long frees its worker, so that one that hangs holds up no other. */
  readonly slowMillis: number;
  /** How many tasks run at once, the slow ones included. */
  readonly limit: number;
  /** It must not reject. */
  readonly task: (key: string) => Promise<void>;
  readonly onDone?: (waitMillis: number, runMillis: number) => void;
}

/** A longer timeout overflows, and fires at once. */
const MAX_DELAY_MILLIS = 2 ** 31 - 1;

/** Runs a task for each key that is added: never two at once for one key, and again if the key is added meanwhile. */
export class Queue {
  /** Since when each key has waited, or run, on the monotonic clock. Both are in the order of those times. */
  private readonly waiting = new Map<string, number>();
  private readonly running = new Map<string, number>();
  private readonly ranks = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private slowTimer?: NodeJS.Timeout;
  private pendingDrain?: NodeJS.Immediate;
  private started = false;

  constructor(private readonly options: QueueOptions) {}

  public get depth(): number {
    return this.waiting.size;
  }

  /** Whether a key waits for nothing but a worker. */
  public get saturated(): boolean {
    return this.next() !== undefined;
  }

  /** For how long the oldest of the running tasks has run. */
  public get longestRunMillis(): number {
    const [since] = this.running.values();
    return this.running.size > 0 ? performance.now() - since : 0;
  }

  public start(): void {
    this.started = true;
    this.drainSoon();
  }

  public stop(): void {
    this.started = false;
    for (const timer of this.timers.values()) clearTimeout(timer);
    this.timers.clear();
  }

  /** Keys with a rank run first, the lowest before the others. Keys without one run in the order of their adding. */
  public setRank(key: string, rank: number | undefined): void {
    if (rank === undefined) this.ranks.delete(key);
    else this.ranks.set(key, rank);
  }

  public add(key: string): void {
    if (this.waiting.has(key)) return;
    this.waiting.set(key, performance.now());
    this.drainSoon();
  }

  /** Adds the key at a time in epoch milliseconds, in place of any earlier such call. Infinity only cancels that. */
  public addAt(key: string, time: number): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    if (!this.started || time === Infinity) return;
    const delay = Math.min(Math.max(1, time - Date.now()), MAX_DELAY_MILLIS);
    const timer = setTimeout(() => this.add(key), delay);
    this.timers.set(key, timer);
  }

  /**
   * Lets I/O come first. Events that have arrived together then bring one task, and thousands of tasks that write
   * nothing do not hold up the watches, the probes or the Lease.
   */
  private drainSoon(): void {
    this.pendingDrain ??= setImmediate(() => {
      this.pendingDrain = undefined;
      this.drain();
    });
  }

  private drain(): void {
    while (this.started && this.running.size < this.options.limit) {
      const key = this.next();
      if (key === undefined) return;
      const millis = this.millisUntilWorkerIsFree();
      if (millis > 0) return this.drainAfter(millis);
      void this.run(key);
    }
  }

  private drainAfter(millis: number): void {
    this.slowTimer ??= setTimeout(() => {
      this.slowTimer = undefined;
      this.drain();
    }, millis).unref();
  }

  /** If no task ends before, a worker is free once the oldest of the tasks that hold one counts as slow. */
  private millisUntilWorkerIsFree(): number {
    const { workers, slowMillis } = this.options;
    const startedAt = [...this.running.values()].at(-workers);
    return startedAt === undefined ? 0 : startedAt + slowMillis - performance.now();
  }

  private async run(key: string): Promise<void> {
    const startedAt = performance.now();
    const addedAt = this.waiting.get(key) ?? startedAt;
    this.waiting.delete(key);
    this.running.set(key, startedAt);
    await this.options.task(key);
    this.running.delete(key);
    this.options.onDone?.(startedAt - addedAt, performance.now() - startedAt);
    this.drainSoon();
  }

  /** It looks only at the ranked keys and at the head of the queue, since thousands of others may wait. */
  private next(): string | undefined {
    let best: { key: string; rank: number; addedAt: number } | undefined;
    for (const [key, rank] of this.ranks) {
      const addedAt = this.waiting.get(key);
      if (addedAt === undefined || this.running.has(key)) continue;
      if (!best || rank < best.rank || (rank === best.rank && addedAt < best.addedAt)) best = { key, rank, addedAt };
    }
    if (best) return best.key;
    for (const key of this.waiting.keys()) {
      if (!this.running.has(key)) return key;
    }
    return undefined;
  }
}
