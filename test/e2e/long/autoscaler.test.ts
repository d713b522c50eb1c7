// The real autoscaler counts the canary's pods as the Deployment's, and the canary is sized from the replicas that the
// autoscaler sets. The two must not feed on each other.
import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Step, Strategy } from '../../../src';
import { type Scenario, type V1Deployment, waitFor } from '../../cluster';
import { JUDGED, report, Served } from '../faults/served';
import { PATIENCE } from '../support/deployer';
import { releaseSuite } from '../support/suite';
import { HTTP, type WebOptions } from '../support/web';

const scenario = releaseSuite({ metricsApi: true });

const [V1, V2] = ['v1-works-drains', 'v2-works-drains'];
const MAX_REPLICAS = 30;

/** At 5 ms of CPU a request, this rate needs 50 millicores and a little more, which is two pods at 30 each. */
const RATE = 10;

const autoscaled: WebOptions = {
  ...JUDGED,
  replicas: undefined,
  strategy: Strategy.steps([Step.weight(50, { duration: Duration.hours(1) })]),
  resources: { cpu: { request: kplus.Cpu.millis(60) } },
  extend: (chart, target) =>
    new kplus.HorizontalPodAutoscaler(chart, 'autoscaler', {
      metadata: { name: 'web' },
      target,
      minReplicas: 1,
      maxReplicas: MAX_REPLICAS,
      metrics: [kplus.Metric.resourceCpu(kplus.MetricTarget.averageUtilization(50))],
      scaleUp: { policies: [{ replicas: kplus.Replicas.absolute(MAX_REPLICAS), duration: Duration.seconds(1) }] },
      scaleDown: {
        stabilizationWindow: Duration.seconds(15),
        policies: [{ replicas: kplus.Replicas.absolute(MAX_REPLICAS), duration: Duration.seconds(1) }],
      },
    }),
};

/** The replicas that the Deployment has asked for, in order. */
function followReplicas(t: Scenario): number[] {
  const sizes: number[] = [];
  t.follow<V1Deployment>('Deployment', ([deployment]) => {
    const replicas = deployment?.spec?.replicas;
    if (replicas && replicas !== sizes.at(-1)) sizes.push(replicas);
  });
  return sizes;
}

for (const withinMaxSurge of [false, true]) {
  const how = withinMaxSurge ? 'in batches' : 'at full size';

  scenario(`an autoscaler follows the load through a release that is promoted ${how}`, async (t) => {
    const sizes = followReplicas(t);
    const untilReplicas = (what: string, test: (replicas: number) => boolean) =>
      waitFor(what, () => test(sizes.at(-1)!), PATIENCE);
    const release = await Served.install(t, { ...autoscaled, withinMaxSurge }, V1, RATE);
    await untilReplicas('the replicas to rise with the first load', (replicas) => replicas >= 2);

    await release.apply(V2);
    await release.untilAnswer(V2);
    const rush = await t.load([release.sidecar.target(HTTP)], 2 * RATE);
    await untilReplicas('the replicas to rise with three times the load', (replicas) => replicas >= 5);
    // A runaway needs time, so the step goes on for ten rounds of the autoscaler.
    const sent = rush.samples.count;
    await waitFor('more requests', () => rush.samples.count >= sent + 20 * 2 * RATE, PATIENCE);
    await release.promote(V2);
    expect(sizes.at(-1)).toBeGreaterThanOrEqual(4);

    expect((await rush.stop()).failures()).toEqual([]);
    await untilReplicas('the replicas to fall with the load', (replicas) => replicas <= 3);
    expect((await release.finish(V2)).failures()).toEqual([]);
    report(`replicas, promoted ${how}`, sizes.join(', '));
    // The whole load needs six or seven pods.
    expect(Math.max(...sizes)).toBeLessThanOrEqual(10);
  });
}
