// The ways back from batches that need Kubernetes to behave in a certain way, besides an abort between two of them.
import { type Chart, Duration } from 'cdk8s';
import { DeploymentStrategy } from 'cdk8s-plus-27';
import { Findings } from '../../../src';
import { startCli } from '../../cli/support';
import { type Scenario, waitFor } from '../../cluster';
import { JUDGED, Served } from '../faults/served';
import { Census } from '../support/census';
import { PATIENCE } from '../support/deployer';
import { expectLivePods } from '../support/expect';
import { releaseSuite } from '../support/suite';

const scenario = releaseSuite({ nodes: 4 });

const [V1, V2] = ['v1-drains', 'v2-drains'];

/** Starts a release within maxSurge. Each batch lasts at least `minReady`, which leaves time to strike. */
async function started(t: Scenario, replicas: number, strategy?: DeploymentStrategy) {
  const deploymentProps = { minReady: Duration.seconds(4), strategy };
  const extend =
    strategy && ((chart: Chart) => Findings.of(chart).acknowledge('recreate-strategy', 'it is under test'));
  const release = await Served.install(
    t,
    { ...JUDGED, replicas, withinMaxSurge: true, deploymentProps, extend },
    V1,
    15,
  );
  const census = await Census.from(t, replicas);
  await release.apply(V2);
  return { release, census };
}

scenario('an abort after the promotion brings the revision before back in batches', async (t) => {
  const { release, census } = await started(t, 6);
  await release.untilStable(V2);

  await release.order('abort');
  await release.untilPhase('RolledBack');
  await waitFor('every pod', () => census.ready(V1) === 6, PATIENCE);

  expect((await release.finish(V1)).failures()).toEqual([]);
  expect(census.fewestReady).toBeGreaterThanOrEqual(5);
  expectLivePods(census, 8);
});

scenario('a revert between batches restores the stable pods, also under Recreate', async (t) => {
  const { release, census } = await started(t, 4, DeploymentStrategy.recreate());
  await waitFor('the second batch', () => census.live(V1) === 2, PATIENCE);

  await release.apply(V1);
  const { history } = await release.until('the rollback', (status) => !status.attempt);

  expect(history).toMatchObject([{ result: 'RolledBack', reason: 'Reverted' }]);
  expect((await release.finish(V1)).failures()).toEqual([]);
  expect(census.ready(V1)).toBe(4);
  expectLivePods(census, 5);
});

scenario('leave between batches restores the stable pods, and resumes the Deployment on them', async (t) => {
  const { release, census } = await started(t, 8);
  await waitFor('the second batch', () => census.live(V1) <= 4, PATIENCE);

  const leaving = startCli(['leave', 'web', '-n', t.namespace], { env: { KUBECONFIG: t.cluster.kubeconfig } });
  t.defer(() => leaving.child.kill());
  expect(await leaving.done).toMatchObject({ code: 0 });

  await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=60s');
  expect((await release.load.stop()).failures()).toEqual([]);
  expect([census.ready(V1), census.live(V2)]).toEqual([8, 0]);
  expectLivePods(census, 10);
});
