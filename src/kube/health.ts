// Notices two failures that no single request reports: a watch that is open but dead, and an outage of the API server.

/** How long a watch may take to deliver a change that the reply to a request has already shown. */
const MAX_LAG_MILLIS = 5000;
/** How long a watch may say nothing while a release depends on it. */
const MAX_BUSY_SILENCE_MILLIS = 30_000;
const CHECK_MILLIS = 1000;

export interface MonitoredWatch {
  /** When it last opened or delivered something, in epoch milliseconds. */
  readonly lastActivityAt: number;
  /** Since when it has been known to be behind, if it is. */
  readonly behindSince?: number;
  /** Opens a new connection, and goes on from the same resource version. */
  reconnect(): void;
}

/** Reconnects watches that are open but dead. It costs no request at rest, and none while events flow. */
export class WatchHealthMonitor {
  private lastIdleAt = 0;

  /** @param isBusy Whether a release is under way, which makes a long silence suspect. */
  constructor(
    private readonly watches: readonly MonitoredWatch[],
    private readonly isBusy: () => boolean,
  ) {}

  /** Checks every second until the signal, without keeping the process alive. */
  public start(signal?: AbortSignal): void {
    const timer = setInterval(() => this.check(Date.now()), CHECK_MILLIS).unref();
    signal?.addEventListener('abort', () => clearInterval(timer));
  }

  public check(now: number): void {
    if (this.lastIdleAt === 0 || !this.isBusy()) this.lastIdleAt = now;
    const anyDead = this.watches.some(
      ({ lastActivityAt, behindSince = now }) => now - Math.max(lastActivityAt, behindSince) > MAX_LAG_MILLIS,
    );
    for (const watch of this.watches) {
      // Whatever has killed one connection has most likely killed the other silent ones too.
      const isSuspect = anyDead
        ? now - watch.lastActivityAt > MAX_LAG_MILLIS
        : now - Math.max(watch.lastActivityAt, this.lastIdleAt) > MAX_BUSY_SILENCE_MILLIS;
      if (isSuspect) watch.reconnect();
    }
  }
}

/** A shorter failure is one broken connection. */
const MIN_OUTAGE_MILLIS = 1000;
/** client-go's watches back off for up to 30 s, and its jitter can double that. */
const MAX_MESH_BACKOFF_MILLIS = 60_000;

/** Notices that the API server was unreachable. The mesh has then lost its watches too, and may come back later. */
export class OutageDetector {
  /** Until when the mesh's watches may still be backing off, in epoch milliseconds. */
  public meshStaleUntil = 0;
  private failing?: { readonly since: number; readonly isOutage: boolean };

  /** Takes the status code of a reply, or 0 if there was none. */
  public record(code: number, now: number): void {
    const failed = [0, 502, 503].includes(code);
    const since = this.failing?.since ?? now;
    const isOutage = failed ? now - since >= MIN_OUTAGE_MILLIS : (this.failing?.isOutage ?? false);
    if (isOutage) {
      // A backoff that doubles waits about as long again as it has failed, and the jitter comes on top.
      const backoffMillis = Math.min(MAX_MESH_BACKOFF_MILLIS, 2 * (now - since));
      this.meshStaleUntil = Math.max(this.meshStaleUntil, now + backoffMillis);
    }
    this.failing = failed ? { since, isOutage } : undefined;
  }
}
