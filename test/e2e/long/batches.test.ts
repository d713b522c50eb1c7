// What can happen to 20 replicas with a surge of 25% between two batches.
import { Duration } from 'cdk8s';
import { type Scenario, waitFor } from '../../cluster';
import { JUDGED, Served } from '../faults/served';
import { Census } from '../support/census';
import { leaderPod } from '../support/controller';
import { PATIENCE } from '../support/deployer';
import { expectLivePods } from '../support/expect';
import { releaseSuite } from '../support/suite';

const scenario = releaseSuite({ nodes: 4 });

const [V1, V2] = ['v1-drains', 'v2-drains'];

/** Returns once the first batch has begun. Each lasts at least `minReady`, which leaves time to strike. */
async function betweenBatches(t: Scenario) {
  const deploymentProps = { minReady: Duration.seconds(8) };
  const release = await Served.install(t, { ...JUDGED, replicas: 20, withinMaxSurge: true, deploymentProps }, V1, 30);
  const census = await Census.from(t, 20);
  await release.apply(V2);
  await waitFor('the first batch', () => census.live(V2) > 5 && census.live(V1) < 20, PATIENCE);
  return { release, census };
}

scenario('a resize to 28 between batches is followed, within the surge of the new size', async (t) => {
  const { release, census } = await betweenBatches(t);

  await t.kubectl.run('scale', 'deployment/web', '--replicas=28');
  expect(census.live(V1)).toBeGreaterThan(0);
  await release.untilStable(V2);

  expect((await release.finish(V2)).failures()).toEqual([]);
  expect(census.ready(V2)).toBe(28);
  expectLivePods(census, 28 + 7);
});

scenario('a resize to 8 between batches is followed', async (t) => {
  const { release, census } = await betweenBatches(t);

  await t.kubectl.run('scale', 'deployment/web', '--replicas=8');
  await release.untilStable(V2);

  expect((await release.finish(V2)).failures()).toEqual([]);
  expect(census.ready(V2)).toBe(8);
  expectLivePods(census, 25);
});

for (const [when, stablePods] of Object.entries({ 'after the first batch': 15, 'once the canary is larger': 10 })) {
  scenario(`an abort ${when} restores the stable pods before it returns their traffic`, async (t) => {
    const { release, census } = await betweenBatches(t);
    await waitFor(`${stablePods} stable pods`, () => census.live(V1) <= stablePods, PATIENCE);

    await release.order('abort');
    await release.until('all traffic to return', ({ weight }) => weight === 0);
    const readyThen = census.ready(V1);
    expect(await release.untilPhase('RolledBack')).toMatchObject({ reason: 'Aborted' });

    expect((await release.finish(V1)).failures()).toEqual([]);
    expect(readyThen).toBeGreaterThanOrEqual(15);
    expect(census.ready(V1)).toBe(20);
    expect(census.fewestReady).toBeGreaterThanOrEqual(15);
    expectLivePods(census, 25);
  });
}

scenario.alone('a controller that is killed between batches goes on with the next, and starts 20 pods', async (t) => {
  const { release, census } = await betweenBatches(t);

  for (const stablePods of [15, 10]) {
    await waitFor(`${stablePods} stable pods`, () => census.live(V1) <= stablePods, PATIENCE);
    t.cluster.node.signal(await leaderPod(t.cluster), 'SIGKILL');
    expect(census.live(V1)).toBe(stablePods);
  }
  await release.untilStable(V2);

  expect((await release.finish(V2)).failures()).toEqual([]);
  expectLivePods(census, 25);
  expect(t.podStarts()).toHaveLength(20 + 20);
});
