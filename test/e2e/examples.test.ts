import { hostOf, waitFor } from '../cluster';
import { metricsPort, podinfo } from './support/examples';
import { expectSplit, podNames } from './support/expect';
import { Release } from './support/release';
import { releaseSuite } from './support/suite';
import { CHECKS, ENDLESS, stepsOf } from './support/web';

const scenario = releaseSuite();

scenario('podinfo steps through 10, 20 and 30 percent under its autoscaler, and no request fails', async (t) => {
  const release = await Release.install(t, podinfo({ checks: CHECKS, minRequests: 250 }));
  await waitFor("the autoscaler's minimum", () => t.podStarts().length === 2);
  const load = await release.load({ rate: 40 });

  await release.apply('v2');
  const spans = await release.spansAt(10, 20, 30);
  await release.untilStable('v2');

  const { samples, afterwards } = await release.finish(load);
  expect(samples.failures()).toEqual([]);
  expect(release.weights()).toEqual([0, 10, 20, 30, 100, 0]);
  expectSplit(samples, release.callers.split, 'v2', spans);
  expect(afterwards.pods()).toEqual(t.podStarts().slice(2).sort());
  expect(afterwards.pods()).toEqual(await podNames(t, 'v2'));
  expect(await t.kubectl.diff(release.manifests('v2'))).toBe('');
});

scenario(
  "metrics-port's gRPC and REST shift together, each to its own port, and metrics answer throughout",
  async (t) => {
    const release = await Release.install(t, metricsPort({ checks: CHECKS, strategy: stepsOf(15), minRequests: 400 }));
    const scrapeOf = (service: string) =>
      release.callers.sidecar.target({ service, protocol: 'http', port: 3001 }, { path: '/metrics' });
    const scraping = await t.load([scrapeOf('orders'), scrapeOf('orders-canary')], 2);
    const load = await release.load({ rate: 40 });

    await release.apply('v2');
    const spans = await release.spansAt(10, 20, 30);
    await release.untilStable('v2');

    const { samples } = await release.finish(load);
    expect(samples.failures()).toEqual([]);
    expectSplit(samples, release.callers.split, 'v2', spans);
    expect(samples.where(({ target, port }) => port !== (target.includes('grpc') ? 9000 : 9090)).all).toEqual([]);

    const scrapes = await scraping.stop();
    const whileStepping = scrapes.between(spans[0].from).endedBy(release.switchedAt());
    expect(scrapes.failures()).toEqual([]);
    expect(whileStepping.to('orders:3001').versions()).toEqual(['v1']);
    expect(whileStepping.to('orders-canary:3001').versions()).toEqual(['v2']);
  },
);

scenario('in mid-release istiod delivers the metrics port of both Services, unsplit', async (t) => {
  const release = await Release.install(t, metricsPort({ checks: CHECKS, strategy: ENDLESS }));
  await release.load({ rate: 2 });
  await release.apply('v2');
  await release.untilSplit(30);

  const { envoy } = release.callers.sidecar;
  expect((await envoy.routes(hostOf('orders', t.namespace), 9090))[0].route?.weighted_clusters?.clusters).toHaveLength(
    2,
  );
  for (const [service, version] of [
    ['orders', 'v1'],
    ['orders-canary', 'v2'],
  ]) {
    const cluster = `outbound|3001||${hostOf(service, t.namespace)}`;
    const pods = (await t.pods(version)).map((pod) => `${pod.status?.podIP}:3001`).sort();
    expect((await envoy.routes(hostOf(service, t.namespace), 3001)).map(({ route }) => route?.cluster)).toEqual([
      cluster,
    ]);
    expect(await envoy.endpoints(cluster)).toEqual(pods);
    expect(pods).not.toEqual([]);
  }
});
