// Logs a release's events, and records them in the cluster for `kubectl describe`.
import type { Logger } from 'pino';
import { describeError } from '../core/errors';
import type { Client } from '../kube/client';
import { EVENTS, objectKey, pathOf, RELEASES } from '../kube/resources';
import type { Release } from '../kube/views';
import { CONTROLLER_NAME } from '../release/api/settings';
import type { ReleaseEvent } from '../release/effects';

const MAX_BACKLOG = 2000;
/** For how long an event gives way to decisions, and how often it checks whether any is still waiting. */
const MAX_DELAY_MILLIS = 10_000;
const POLL_MILLIS = 200;

/** Events go out one at a time, in the background. One that cannot be recorded holds nothing up. */
export class EventRecorder {
  private backlog = 0;
  private lastSent = Promise.resolve();
  private lastSerial = 0;

  /** @param isBusy Whether releases are waiting for a decision. */
  constructor(
    private readonly client: Client,
    private readonly log: Logger,
    private readonly isBusy: () => boolean,
  ) {}

  public record(release: Release, event: ReleaseEvent): void {
    const fields = { release: objectKey(release), revision: release.status.revision, reason: event.reason };
    this.log[event.type === 'Warning' ? 'warn' : 'info'](fields, event.message);
    if (this.backlog >= MAX_BACKLOG) return;

    const now = Date.now();
    const path = pathOf(EVENTS, release.namespace);
    const body = this.eventObject(release, event, now);
    this.backlog++;
    this.lastSent = this.lastSent
      .then(() => this.send(path, body, now + MAX_DELAY_MILLIS))
      .catch((error: unknown) => this.log.debug({ ...fields, error: describeError(error) }, 'Cannot record the event'))
      .finally(() => this.backlog--);
  }

  private async send(path: string, body: object, latest: number): Promise<void> {
    while (this.isBusy() && Date.now() < latest) await new Promise((wake) => setTimeout(wake, POLL_MILLIS));
    await this.client.call(path, { method: 'POST', body });
  }

  private eventObject({ namespace, name, uid }: Release, { type, reason, message }: ReleaseEvent, now: number): object {
    const time = new Date(now).toISOString();
    // The API server keeps whole seconds of an event's timestamps, so a serial number in the name keeps the order.
    this.lastSerial = Math.max(this.lastSerial + 1, now * 1000);
    return {
      metadata: { name: `${name.slice(0, 230).replace(/[-.]+$/, '')}.${this.lastSerial.toString(16)}` },
      involvedObject: { apiVersion: RELEASES.apiVersion, kind: RELEASES.kind, namespace, name, uid },
      type,
      reason,
      message,
      source: { component: CONTROLLER_NAME },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
  }
}
