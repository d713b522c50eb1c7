// Delivers notifications to `event` hooks, `post-rollout` hooks and alerts. Their replies steer nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../../core/backoff';
import { describeError } from '../../core/errors';
import { objectKey } from '../../kube/resources';
import type { Release } from '../../kube/views';
import { SEVERITIES } from '../../release/api/hooks';
import type { ReleaseEvent } from '../../release/effects';
import type { Notification } from '../../release/notifications';
import { CallError, type Outbound } from '../outbound/outbound';
import { callHook } from '../sources/hook';
import { ALERT_PAYLOADS } from './alerts';

/** How many deliveries may wait in one queue. Beyond that the oldest is dropped, since the latest matter most. */
const MAX_WAITING = 100;
const MAX_TRIES = 4;
const ALERT_TIMEOUT_SECONDS = 10;

/** One notification on its way to one hook or alert. */
interface Delivery {
  readonly release: Release;
  readonly reason: string;
  /** As a message names it. */
  readonly recipient: string;
  readonly send: () => Promise<void>;
}

/** A release has a queue for each type of hook and for each alert. Each is in order, and none waits for another. */
export class Notifier {
  private readonly queues = new Map<string, Delivery[]>();

  /** @param onUndelivered Called with a warning for each delivery that is given up. It must not call `notify`. */
  constructor(
    private readonly outbound: Outbound,
    private readonly onUndelivered: (release: Release, event: ReleaseEvent) => void,
    private readonly firstRetryMillis = 2000,
  ) {}

  public notify(release: Release, notification: Notification): void {
    this.notifyHooks(release, notification);
    this.notifyAlerts(release, notification);
  }

  private notifyHooks(release: Release, notification: Notification): void {
    const { type, reason, message, final } = notification;
    const event = { eventMessage: message, eventType: type, timestamp: `${Date.now()}` };
    for (const given of release.spec.hooks ?? []) {
      if (given.type !== 'event' && !(given.type === 'post-rollout' && final)) continue;
      const hook = given.type === 'event' ? { ...given, metadata: { ...given.metadata, ...event } } : given;
      const send = () => callHook(this.outbound, { ...progressOf(release, notification), hook });
      this.enqueue(hook.type, { release, reason, recipient: `Hook ${hook.name}`, send });
    }
  }

  private notifyAlerts(release: Release, notification: Notification): void {
    const { namespace } = release;
    const { reason, message, severity } = notification;
    if (!severity) return;
    const content = { ...progressOf(release, notification), severity, reason, message, time: new Date().toISOString() };
    for (const { name, format, url = '', secretUrl, severity: least = 'Info' } of release.spec.alerts ?? []) {
      if (SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(least)) continue;
      const address = secretUrl === undefined ? { namespace, url } : { namespace, secretUrl };
      const options = { timeoutSeconds: ALERT_TIMEOUT_SECONDS, quote: true };
      const send = () => this.outbound.post(address, ALERT_PAYLOADS[format](content), options);
      this.enqueue(`alert ${name}`, { release, reason, recipient: `Alert ${name}`, send });
    }
  }

  private enqueue(queueName: string, delivery: Delivery): void {
    const key = `${objectKey(delivery.release)} ${queueName}`;
    const queue = this.queues.get(key);
    if (!queue) return void this.drain(key, [delivery]);
    queue.push(delivery);
    const dropped = queue.length > MAX_WAITING ? queue.shift() : undefined;
    if (dropped) this.giveUp(dropped, `more than ${MAX_WAITING} calls were waiting`);
  }

  private async drain(key: string, queue: Delivery[]): Promise<void> {
    this.queues.set(key, queue);
    for (let delivery = queue.shift(); delivery; delivery = queue.shift()) await this.deliver(delivery);
    this.queues.delete(key);
  }

  private async deliver(delivery: Delivery): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await delivery.send();
      } catch (error) {
        if (!isTransient(error) || tries === MAX_TRIES) return this.giveUp(delivery, describeError(error));
        await sleep(backoff(tries, this.firstRetryMillis, Infinity));
      }
    }
  }

  private giveUp({ release, reason, recipient }: Delivery, cause: string): void {
    const message = `${recipient} was not told of ${reason}: ${cause}.`;
    this.onUndelivered(release, { type: 'Warning', reason: 'NotDelivered', message });
  }
}

/** What every hook and alert is told of where a release stands. */
function progressOf({ name, namespace }: Release, { phase, revision, step, weight }: Notification) {
  return { name, namespace, phase, revision, step, weight };
}

function isTransient(error: unknown): boolean {
  return error instanceof CallError && (error.code === undefined || error.code === 429 || error.code >= 500);
}
