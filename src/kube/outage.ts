/** Anything shorter is one broken connection. */
const MIN_MILLIS = 1000;
/** client-go's watches back off for up to 30 s, and its jitter can double that. */
const MAX_BACKOFF_MILLIS = 60_000;

/** Notices that the API server has been away. The mesh has then lost its watches too, and may come back later. */
export class Outage {
  /** Until when they may still be backing off, in epoch milliseconds. */
  public reconnectingUntil = 0;
  private failing?: { readonly since: number; readonly lasted: boolean };

  /** Takes the status of a reply, or 0 if there was none. */
  public see(code: number, now: number): void {
    const failed = [0, 502, 503].includes(code);
    const since = this.failing?.since ?? now;
    const lasted = failed ? now - since >= MIN_MILLIS : (this.failing?.lasted ?? false);
    // A backoff that doubles waits about as long again as it has failed, and the jitter comes on top.
    if (lasted) {
      this.reconnectingUntil = Math.max(this.reconnectingUntil, now + Math.min(MAX_BACKOFF_MILLIS, 2 * (now - since)));
    }
    this.failing = failed ? { since, lasted } : undefined;
  }
}
