import { setTimeout as sleep } from 'node:timers/promises';
import type { Notification } from '../../release/notifications';
import { SEVERITIES } from '../../release/api/hooks';
import type { ReleaseEvent } from '../../release/effects';
import { backoff } from '../../core/backoff';
import type { Release } from '../../kube/views';
import { describeError } from '../../core/errors';
import { objectKey } from '../../kube/resources';
import { CallError, type Outbound } from '../outbound/outbound';
import { callHook } from '../sources/hook';
import { ALERT_PAYLOADS } from './alerts';
import { Lanes } from './lanes';

const MAX_WAITING = 100;
const MAX_TRIES = 4;
const ALERT_TIMEOUT_SECONDS = 10;

/** Tells `event` hooks, `post-rollout` hooks and alerts, in the background. Their replies steer nothing. */
export class Notifier {
  private readonly lanes = new Lanes(MAX_WAITING);

  /** @param complain Hears of what could not be delivered. It must not lead back here. */
  constructor(
    private readonly outbound: Outbound,
    private readonly complain: (release: Release, event: ReleaseEvent) => void,
    private readonly firstRetryMillis = 2000,
  ) {}

  public tell(release: Release, news: Notification): void {
    const {
      namespace,
      name,
      spec: { hooks = [], alerts = [] },
    } = release;
    const { type, reason, message, phase, revision, step, weight, severity } = news;
    const about = { name, namespace, phase, revision, step, weight };
    const now = new Date();
    const send = (lane: string, who: string, call: () => Promise<void>) =>
      this.lanes.add(`${objectKey(release)} ${lane}`, {
        run: () => this.persist(call),
        failed: (error) =>
          this.complain(release, {
            type: 'Warning',
            reason: 'NotDelivered',
            message: `${who} was not told of ${reason}: ${describeError(error)}.`,
          }),
      });

    for (const given of hooks.filter((hook) => hook.type === 'event' || (hook.type === 'post-rollout' && news.final))) {
      const event = { eventMessage: message, eventType: type, timestamp: `${now.getTime()}` };
      const hook = given.type === 'event' ? { ...given, metadata: { ...given.metadata, ...event } } : given;
      send(hook.type, `Hook ${hook.name}`, () => callHook(this.outbound, { ...about, hook }));
    }
    for (const { name: alert, format, url = '', secretUrl, severity: least = 'Info' } of alerts) {
      if (!severity || SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(least)) continue;
      const payload = ALERT_PAYLOADS[format]({ ...about, severity, reason, message, time: now.toISOString() });
      const address = secretUrl === undefined ? { namespace, url } : { namespace, secretUrl };
      send(`alert ${alert}`, `Alert ${alert}`, () =>
        this.outbound.post(address, payload, { timeoutSeconds: ALERT_TIMEOUT_SECONDS, quote: true }),
      );
    }
  }

  private async persist(call: () => Promise<void>, tries = 1): Promise<void> {
    try {
      await call();
    } catch (error) {
      const passing =
        error instanceof CallError && (error.code === undefined || error.code === 429 || error.code >= 500);
      if (!passing || tries === MAX_TRIES) throw error;
      await sleep(backoff(tries, this.firstRetryMillis, Infinity));
      await this.persist(call, tries + 1);
    }
  }
}
