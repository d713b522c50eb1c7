// One commit changes the API between a front end and a back end. Every pod has an injected sidecar. The good
// release of the same app is in stack/mutual-tls.test.ts.
import type { Attempt } from '../../../src/release/api/status';
import { startMeshedPrometheus } from '../stack/mutual-tls/pods';
import { Shop } from '../stack/mutual-tls/shop';
import { installController, leaderPod } from '../support/controller';
import type { Deployer } from '../support/deployer';
import { releaseSuite } from '../support/suite';

const scenario = releaseSuite({
  mutualTls: true,
  async setUp(cluster) {
    await installController(cluster, undefined, { prometheusUrl: await startMeshedPrometheus(cluster) });
  },
});

scenario('with lanes, a bad back end rolls both back and no call crosses revisions', async (t) => {
  const shop = await Shop.install(t, { lanes: true });

  await shop.apply('v2', { brokenBack: true });

  expect(await shop.untilEnded()).toEqual(['RolledBack', 'RolledBack']);
  const samples = await shop.load.stop();
  expect(shop.crossings()).toEqual([]);
  expect(samples.where(({ version }) => version !== 'v2').failures()).toEqual([]);
  expect(shop.timerCalls()).toEqual(['v1 got 200', 'v2 got 500']);
});

scenario('without lanes, the same commit fails requests in both directions', async (t) => {
  const shop = await Shop.install(t, { lanes: false });

  await shop.apply('v2');

  await shop.untilEnded();
  const samples = await shop.load.stop();
  expect(shop.crossings()).toEqual(['v1 called v2', 'v2 called v1']);
  expect(samples.where(({ error }) => error === 'HTTP 502').versions()).toEqual(['v1', 'v2']);
});

scenario.alone('with lanes, a worker keeps to its lane too, and the controller is killed three times', async (t) => {
  const shop = await Shop.install(t, { lanes: true, worker: true });
  const crashWhen = async (member: Deployer, what: string, test: (attempt: Attempt) => unknown) => {
    await member.until(what, ({ attempt }) => attempt && test(attempt));
    t.cluster.node.signal(await leaderPod(t.cluster), 'SIGKILL');
  };

  await shop.apply('v2');
  await crashWhen(shop.back, 'its first pod', ({ lane }) => lane?.stage === 'Starting');
  await crashWhen(shop.front, 'the switch', ({ stage }) => stage === 'Switching');
  await crashWhen(shop.front, 'the handover', ({ stage }) => stage === 'Retiring');

  expect(await shop.untilEnded()).toEqual(['Promoted', 'Promoted', 'Promoted']);
  const samples = await shop.load.stop();
  expect([shop.crossings(), samples.failures()]).toEqual([[], []]);
  expect(shop.timerCalls()).toEqual(['v1 got 200', 'v2 got 200']);
});
