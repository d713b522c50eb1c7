export interface Pace {
  /** How many tasks run at once, besides the slow ones. */
  readonly workers: number;
  /** A task that has run for this long gives up its place, so that one that hangs holds up no other. */
  readonly slowMillis: number;
  /** How many run at once, the slow ones included. */
  readonly limit: number;
}

/** Runs a task for each key that is added: never two at once for one key, and again if the key is added meanwhile. */
export class Queue {
  /** Since when each key has waited, or run, on the monotonic clock. */
  private readonly waiting = new Map<string, number>();
  private readonly running = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private patience?: NodeJS.Timeout;
  private open = false;

  /**
   * `task` must not reject. Of the waiting keys, the one with the lowest `rank` runs first, and among equals the
   * oldest.
   */
  constructor(
    private readonly pace: Pace,
    private readonly task: (key: string) => Promise<void>,
    private readonly ran?: (waitMillis: number, runMillis: number) => void,
    private readonly rank: (key: string) => number = () => 0,
  ) {}

  public get depth(): number {
    return this.waiting.size;
  }

  /** Whether a key waits for nothing but a worker. */
  public get crowded(): boolean {
    return this.next() !== undefined;
  }

  /** For how long the oldest of the running tasks has run. */
  public get longestRunMillis(): number {
    const [since] = this.running.values();
    return this.running.size > 0 ? performance.now() - since : 0;
  }

  public start(): void {
    this.open = true;
    this.drain();
  }

  public stop(): void {
    this.open = false;
    for (const timer of this.timers.values()) clearTimeout(timer);
    this.timers.clear();
  }

  public add(key: string): void {
    if (this.waiting.has(key)) return;
    this.waiting.set(key, performance.now());
    // Whoever adds a key may be half-way through updating what the task reads.
    queueMicrotask(() => this.drain());
  }

  /** Replaces the key's earlier appointment. Infinity only cancels it. */
  public addAt(key: string, time: number): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    if (!this.open || time === Infinity) return;
    this.timers.set(
      key,
      setTimeout(() => this.add(key), Math.min(Math.max(1, time - Date.now()), MAX_DELAY_MILLIS)),
    );
  }

  private drain(): void {
    while (this.open && this.waiting.size > 0 && this.hasRoom()) {
      const next = this.next();
      if (!next) return;
      const { key, addedAt } = next;
      this.waiting.delete(key);
      const startedAt = performance.now();
      this.running.set(key, startedAt);
      void this.task(key).finally(() => {
        this.running.delete(key);
        this.ran?.(startedAt - addedAt, performance.now() - startedAt);
        this.drain();
      });
    }
  }

  private hasRoom(): boolean {
    const { workers, slowMillis, limit } = this.pace;
    if (this.running.size >= limit) return false;
    const oldest = [...this.running.values()].at(-workers);
    const left = oldest === undefined ? 0 : oldest + slowMillis - performance.now();
    if (left <= 0) return true;
    this.patience ??= setTimeout(() => {
      this.patience = undefined;
      this.drain();
    }, left).unref();
    return false;
  }

  private next(): { key: string; addedAt: number } | undefined {
    let best: { key: string; addedAt: number; rank: number } | undefined;
    for (const [key, addedAt] of this.waiting) {
      const rank = this.rank(key);
      if (!this.running.has(key) && (!best || rank < best.rank)) best = { key, addedAt, rank };
    }
    return best;
  }
}

/** A longer timeout overflows, and fires at once. */
const MAX_DELAY_MILLIS = 2 ** 31 - 1;
