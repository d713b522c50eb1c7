import { expect } from '@jest/globals';
import { Duration } from 'cdk8s';
import { Check, Strategy } from '../../../src';
import { hostOf, type Load, type Samples, type Scenario, type Sidecar, waitFor } from '../../cluster';
import { type CanaryRelease, Deployer, PATIENCE, type Versions } from '../support/deployer';
import { ENDLESS, HTTP, web, type WebOptions } from '../support/web';

/** One short step, and a check that light load can satisfy. */
export const JUDGED: WebOptions = {
  strategy: Strategy.linear({ stepWeight: 50, maxWeight: 50, interval: Duration.seconds(3) }),
  checks: [Check.successRate(80)],
};

export const servedApp = (options: WebOptions): Versions =>
  web({ replicas: 1, grpcRoute: false, strategy: ENDLESS, checks: [], ...options });

/**
 * A release with one caller, so that a cluster can hold a dozen. By default its one step lasts until the order to
 * promote.
 */
export class Served extends Deployer {
  /** Installs a version and starts the load. */
  static async install(t: Scenario, options: WebOptions = {}, version = 'v1', rate?: number): Promise<Served> {
    const served = new Served(t, servedApp(options), 'web');
    [served.sidecar] = await Promise.all([t.sidecar(), served.apply(version)]);
    await served.untilStable(version);
    served.load = await t.load([served.sidecar.target(HTTP)], rate);
    return served;
  }

  /** Goes on until `v2` has answered. */
  static async inMidRelease(t: Scenario, options?: WebOptions): Promise<Served> {
    const served = await Served.install(t, options);
    await served.apply('v2');
    await served.untilAnswer('v2');
    return served;
  }

  load!: Load;
  sidecar!: Sidecar;

  async untilAnswer(version: string, since = 0): Promise<void> {
    await waitFor(
      `${version} to answer`,
      () => this.load.samples.between(since).versions().includes(version),
      PATIENCE,
    );
  }

  async promote(version: string): Promise<void> {
    await this.order('promote');
    await this.untilStable(version);
  }

  /**
   * Expects that one version serves and nothing of a release is left. Returns every request, to a while after the proxy
   * caught up.
   */
  async finish(version: string): Promise<Samples> {
    const {
      t,
      load,
      sidecar: { envoy },
    } = this;
    await waitFor(
      'the proxy to catch up',
      async () => {
        const pods = (await t.pods()).map((pod) => `${pod.status?.podIP}:8080`);
        const known = await envoy.endpoints(`outbound|${HTTP.port}||${hostOf('web', t.namespace)}`);
        return (
          `${known.sort()}` === `${pods.sort()}` &&
          (await envoy.weights(hostOf('web-canary', t.namespace))).length === 0
        );
      },
      { everyMillis: 1000 },
    );
    const caughtUp = Date.now();
    await waitFor('more requests', () => load.samples.between(caughtUp).count >= 15);
    const samples = await load.stop();

    expect(samples.between(caughtUp).failures()).toEqual([]);
    expect(samples.between(caughtUp).versions()).toEqual([version]);
    expect(await t.pods(version)).toHaveLength((await t.pods()).length);
    expect(JSON.stringify([await t.list('Service'), await t.list('VirtualService')])).not.toMatch(
      /pod-template-hash|"manager":"cdk8s-mesh/,
    );
    await waitFor(
      'the finalizer to go',
      async () => !(await t.get<CanaryRelease>('CanaryRelease', 'web')).metadata.finalizers,
    );
    return samples;
  }
}

/** Prints a figure of docs/faults.md. None is asserted, since they vary with the machine. */
export function report(fault: string, figure: string): void {
  process.stdout.write(`  ${fault}: ${figure}\n`);
}

export const secondsSince = (from: number, until = Date.now()) => `${((until - from) / 1000).toFixed(1)} s`;

/** `from` is when the fault struck or, where only a person can mend it, when they did. */
export function reportLoss(fault: string, samples: Samples, from: number): void {
  const failed = samples.all.filter(({ error }) => error).map(({ at }) => at);
  report(
    fault,
    `${failed.length} of ${samples.count} requests lost${failed.length > 0 ? `, the last after ${secondsSince(from, Math.max(...failed))}` : ''}`,
  );
}
