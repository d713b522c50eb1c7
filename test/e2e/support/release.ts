import type { Envoy, Gateway, Load, Samples, Scenario, Sidecar, Target } from '../../cluster';
import { hostOf, waitFor } from '../../cluster';
import { Deployer, PATIENCE, type Versions } from './deployer';

export type { CanaryRelease } from './deployer';

export interface Callers {
  readonly sidecar: Sidecar;
  readonly gateway: Gateway;
  /** Those that follow the weights. */
  readonly split: readonly Target[];
  /** Those that go straight to the stable Service. */
  readonly direct: readonly Target[];
}

/** An app with one `CanaryService`, and the ways to call it. */
export interface TestApp extends Versions {
  /** The name of its stable Service. */
  readonly service: string;
  /** One port of that Service. */
  readonly port: number;
  callers(t: Scenario): Promise<Callers>;
}

/** A time in which every proxy held one weight, in epoch milliseconds. */
export interface Span {
  readonly weight: number;
  readonly from: number;
  readonly until: number;
}

/** A `Deployer` with callers, whose proxies it can look into. */
export class Release extends Deployer {
  /** Installs `v1` and waits until it serves. */
  static async install(t: Scenario, app: TestApp): Promise<Release> {
    const release = await Release.prepare(t, app);
    await release.apply('v1');
    await release.untilStable('v1');
    await t.kubectl.run('rollout', 'status', 'deployment', '--timeout=120s');
    return release;
  }

  /** Starts the callers, and applies nothing yet. */
  static async prepare(t: Scenario, app: TestApp): Promise<Release> {
    return new Release(t, app, await app.callers(t));
  }

  private constructor(
    t: Scenario,
    protected override readonly app: TestApp,
    readonly callers: Callers,
  ) {
    super(t, app);
  }

  /** Steady requests from every caller. */
  load({ rate, also = [] }: { rate?: number; also?: Target[] } = {}): Promise<Load> {
    return this.t.load([...this.callers.split, ...this.callers.direct, ...also], rate);
  }

  /** Waits until the canary has answered one of these requests, so that real traffic depends on it. */
  async untilServing(load: Load, version: string): Promise<void> {
    await waitFor(`${version} to answer`, () => load.samples.versions().includes(version), PATIENCE);
  }

  /** Waits until every proxy knows the canary Service, or has forgotten it. */
  async untilCanaryService(state: 'known' | 'forgotten'): Promise<void> {
    const holds = async (proxy: Envoy) => (await this.addresses(proxy, '-canary')).length > 0 === (state === 'known');
    await waitFor(`the canary Service to be ${state}`, () => this.inEveryProxy(holds));
  }

  /** Waits until every proxy sends `weight` percent to the canary's own pods. */
  async untilSplit(weight: number): Promise<void> {
    await waitFor(
      `the proxies to send ${weight}% to the canary`,
      () => this.inEveryProxy((proxy) => this.splits(proxy, weight)),
      PATIENCE,
    );
  }

  /** Follows the proxies through some weights, and returns when they held each. */
  async spansAt(...weights: number[]): Promise<Span[]> {
    const spans: Span[] = [];
    for (const weight of weights) {
      await this.untilSplit(weight);
      const span = { weight, from: Date.now(), until: Date.now() };
      await waitFor(
        `the step at ${weight}% to end`,
        async () => {
          const now = Date.now();
          const holds = await this.inEveryProxy((proxy) => this.splits(proxy, weight));
          if (holds) span.until = now;
          return !holds;
        },
        { ...PATIENCE, everyMillis: 1000 },
      );
      spans.push(span);
    }
    return spans;
  }

  /**
   * Keeps the load going until the proxies have caught up with the cluster, since that is when a last mistake would
   * show, and a little longer. Returns every request, and apart those sent after the proxies caught up.
   */
  async finish(load: Load): Promise<{ samples: Samples; afterwards: Samples }> {
    await waitFor('the proxies to catch up', async () => {
      const pods = (await this.t.pods())
        .map((pod) => pod.status?.podIP)
        .sort()
        .join();
      return this.inEveryProxy(
        async (proxy) =>
          (await proxy.weights(this.host('-canary'))).length === 0 &&
          (await this.addresses(proxy, '')).sort().join() === pods,
      );
    });
    const caughtUp = Date.now();
    await waitFor('more requests', () =>
      load.targets.every(({ name }) => load.samples.between(caughtUp).to(name).count >= 30),
    );
    const samples = await load.stop();
    return { samples, afterwards: samples.between(caughtUp) };
  }

  private async inEveryProxy(test: (proxy: Envoy) => Promise<boolean>): Promise<boolean> {
    return (await test(this.callers.sidecar.envoy)) && test(this.callers.gateway.envoy);
  }

  private async splits(proxy: Envoy, weight: number): Promise<boolean> {
    const weights = await proxy.weights(this.host('-canary'));
    if (weights.length === 0 || weights.some((other) => other !== weight)) return false;
    const [stable, canary] = await Promise.all([this.addresses(proxy, ''), this.addresses(proxy, '-canary')]);
    return canary.length > 0 && !canary.some((address) => stable.includes(address));
  }

  private async addresses(proxy: Envoy, suffix: string): Promise<string[]> {
    return (await proxy.endpoints(`outbound|${this.app.port}||${this.host(suffix)}`)).map(
      (endpoint) => endpoint.split(':')[0],
    );
  }

  private host(suffix: string): string {
    return hostOf(this.app.service + suffix, this.t.namespace);
  }
}
