/** How long a watch may take to deliver what a reply has already shown to have happened. */
const ECHO_MILLIS = 5000;
/** How long a watch may say nothing while a release depends on it. */
const BUSY_SILENCE_MILLIS = 30_000;

export interface Supervised {
  /** When it last opened or delivered something. */
  readonly heardAt: number;
  /** Since when it has been known to be behind, if it is. */
  readonly behindSince?: number;
  /** Opens a new connection, and goes on from the same position. */
  renew(): void;
}

/** Finds watches that are open and dead. It costs no request at rest, and none while events flow. */
export class WatchHealthMonitor {
  private restedAt = 0;

  constructor(
    private readonly watches: readonly Supervised[],
    private readonly busy: () => boolean,
  ) {}

  public look(now: number): void {
    if (this.restedAt === 0 || !this.busy()) this.restedAt = now;
    const { watches } = this;
    // What has killed one connection has most likely killed the others.
    const dead = watches.some(({ heardAt, behindSince = now }) => now - Math.max(heardAt, behindSince) > ECHO_MILLIS);
    for (const watch of watches) {
      const suspect = dead
        ? now - watch.heardAt > ECHO_MILLIS
        : now - Math.max(watch.heardAt, this.restedAt) > BUSY_SILENCE_MILLIS;
      if (suspect) watch.renew();
    }
  }
}
