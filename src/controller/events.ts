import type { ReleaseEvent } from '../release/effects';
import { CONTROLLER_NAME } from '../release/api/settings';
import type { Release } from '../kube/views';
import { describeError } from '../core/errors';
import type { Connection } from '../kube/collection';
import { EVENTS, objectKey, pathOf, RELEASES } from '../kube/resources';

const MAX_BACKLOG = 2000;
/** For how long an event gives way to decisions, and how often it looks whether any still waits. */
const PATIENCE_MILLIS = 10_000;
const LOOK_MILLIS = 200;

/**
 * Logs events, and records them for `kubectl describe`. They go out one at a time, and one that cannot be recorded
 * holds nothing up.
 */
export class Events {
  private backlog = 0;
  private sent = Promise.resolve();
  private lastName = 0;

  /** `busy` says whether releases wait for a decision. */
  constructor(
    private readonly connection: Pick<Connection, 'client' | 'log'>,
    private readonly busy: () => boolean,
  ) {}

  public announce(release: Release, { type, reason, message }: ReleaseEvent): void {
    const { client, log } = this.connection;
    const { namespace, name, uid, status } = release;
    const fields = { release: objectKey(release), revision: status.revision, reason };
    log[type === 'Warning' ? 'warn' : 'info'](fields, message);
    if (this.backlog >= MAX_BACKLOG) return;

    const now = Date.now();
    const time = new Date(now).toISOString();
    // Timestamps of events have whole seconds, so their names keep them in order.
    this.lastName = Math.max(this.lastName + 1, now * 1000);
    const body = {
      metadata: { name: `${name.slice(0, 230).replace(/[-.]+$/, '')}.${this.lastName.toString(16)}` },
      involvedObject: { apiVersion: RELEASES.apiVersion, kind: RELEASES.kind, namespace, name, uid },
      type,
      reason,
      message,
      source: { component: CONTROLLER_NAME },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    this.backlog++;
    this.sent = this.sent
      .then(async () => {
        while (this.busy() && Date.now() < now + PATIENCE_MILLIS) {
          await new Promise((wake) => setTimeout(wake, LOOK_MILLIS));
        }
        await client.call(pathOf(EVENTS, namespace), { method: 'POST', body });
      })
      .catch((error: unknown) => log.debug({ ...fields, error: describeError(error) }, 'Cannot record the event'))
      .finally(() => this.backlog--);
  }
}
