import { pathOf, type V1Pod } from '../cluster';
import { CONTROLLER_NAMESPACE } from './support/controller';
import { podNames } from './support/expect';
import { Release } from './support/release';
import { releaseSuite } from './support/suite';
import { web } from './support/web';

const scenario = releaseSuite();

scenario(
  "the controller's pod is admitted at the restricted Pod Security level, and may not read Secrets",
  async ({ cluster }) => {
    const kubectl = cluster.kubectl.in(CONTROLLER_NAMESPACE);
    const [pod] = (await cluster.api.get<{ items: V1Pod[] }>(pathOf('Pod', CONTROLLER_NAMESPACE))).items;
    expect(pod.status?.containerStatuses).toMatchObject([{ ready: true, restartCount: 0 }]);
    await expect(kubectl.run('run', 'plain', '--image=workload:v1')).rejects.toThrow(
      'violates PodSecurity "restricted',
    );

    const account = `--as=system:serviceaccount:${CONTROLLER_NAMESPACE}:${pod.spec?.serviceAccountName}`;
    const may = async (verb: string, resource: string) =>
      (await kubectl.attempt('auth', 'can-i', verb, resource, account)).stdout.trim();
    expect([await may('list', 'replicasets'), await may('list', 'secrets'), await may('get', 'secrets')]).toEqual([
      'yes',
      'no',
      'no',
    ]);
  },
);

scenario('a first install starts its pods at once, with no step', async (t) => {
  const release = await Release.install(t, web({ replicas: 3 }));

  const { afterwards } = await release.finish(await release.load());
  expect(release.status).toMatchObject({ phase: 'Stable', reason: 'Installed' });
  expect(release.weights()).toEqual([0]);
  expect(t.podStarts()).toHaveLength(3);
  expect(afterwards.pods()).toEqual(await podNames(t));
  expect(await t.kubectl.diff(release.manifests('v1'))).toBe('');
});

scenario('a first install that never became ready is replaced with no step', async (t) => {
  const release = await Release.prepare(t, web());
  await release.apply('v1-unready');
  await release.until('the pods to be awaited', ({ reason }) => reason === 'WaitingForPods');

  await release.apply('v2');
  await release.untilStable('v2');

  expect((await release.finish(await release.load())).afterwards.versions()).toEqual(['v2']);
  expect(release.weights()).toEqual([0]);
});

scenario(
  'adopting a running Deployment, and leaving again at rest, fails no request and restarts no pod',
  async (t) => {
    const plain = web({ releases: false });
    const release = await Release.prepare(t, web());
    await release.apply('v1', plain);
    await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=120s');
    const load = await release.load();

    await release.apply('v1');
    expect(await release.untilStable('v1')).toMatchObject({ reason: 'Adopted' });
    await release.untilCanaryService('known');

    await release.apply('v1', plain);
    await t.kubectl.run('delete', 'canaryrelease/web', 'service/web-canary', 'virtualservice/web');
    await release.untilCanaryService('forgotten');

    const { samples } = await release.finish(load);
    expect(samples.failures()).toEqual([]);
    expect(t.podStarts().sort()).toEqual(await podNames(t));
    expect(t.podStarts()).toHaveLength(2);
    expect(await t.kubectl.diff(plain.manifests(t.namespace, 'v1'))).toBe('');
  },
);

scenario("after a release, leaving restarts no pod, and Kubernetes' own rollouts work again", async (t) => {
  const plain = web({ releases: false });
  const release = await Release.install(t, web());
  const load = await release.load();
  await release.apply('v2');
  await release.untilStable('v2');

  await release.apply('v2', plain);
  await t.kubectl.run('delete', 'canaryrelease/web', 'service/web-canary', 'virtualservice/web');
  await release.untilCanaryService('forgotten');
  expect((await release.finish(load)).samples.failures()).toEqual([]);
  expect(t.podStarts()).toHaveLength(2 + 2);

  await release.apply('v3', plain);
  await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=120s');
  expect(await podNames(t, 'v3')).toHaveLength(2);
});
