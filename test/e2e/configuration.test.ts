import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, type CanaryServiceProps, Strategy } from '../../src';
import { type Scenario, waitFor } from '../cluster';
import { installController } from './support/controller';
import { Deployer, PATIENCE, type Versions } from './support/deployer';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { ENDLESS } from './support/web';

const scenario = releaseSuite({
  slowIstiod: false,
  setUp: (cluster) => installController(cluster, undefined, { releaseConfigMaps: true }),
});
const QUICK = Strategy.linear({ stepWeight: 50, interval: Duration.seconds(1) });

/** The image never changes. The version is the ConfigMap's content. */
const configured = (props: Partial<CanaryServiceProps> = {}): Versions => ({
  manifests: (namespace, version) =>
    synth(namespace, (chart) => {
      const settings = new kplus.ConfigMap(chart, 'settings', {
        metadata: { name: 'settings' },
        data: { version },
        binaryData: { logo: 'AAEC' },
      });
      const deployment = new kplus.Deployment(chart, 'deployment', { metadata: { name: 'web' }, replicas: 2 });
      deployment
        .addContainer({ image: 'workload:v1', ports: [{ name: 'http', number: 8080 }] })
        .mount('/etc/web', kplus.Volume.fromConfigMap(chart, 'volume', settings, { name: 'settings' }));
      const defaults = { releaseConfigMaps: true, strategy: QUICK, checks: [], settleDelay: Duration.seconds(0) };
      new CanaryService(chart, 'web', { deployment, serviceName: 'web', ...defaults, ...props });
    }),
});

async function untilPodsRead(t: Scenario, ...versions: string[]): Promise<void> {
  await waitFor(
    `pods that read ${versions}`,
    async () =>
      `${(await t.pods()).map((pod) => t.cluster.node.mounted(pod, 'settings', 'version')).sort()}` === `${versions}`,
    PATIENCE,
  );
}

async function release(t: Scenario, deployer: Deployer, version: string, app?: Versions): Promise<void> {
  await deployer.apply(version, app);
  await deployer.until(`${version} to be stable`, ({ phase }) => phase === 'Stable' || phase === 'Promoted');
  await untilPodsRead(t, version, version);
}

const copies = async (t: Scenario) =>
  (await t.kubectl.run('get', 'configmaps', '-o', 'name')).split('\n').filter((name) => name.includes('/settings-'));

scenario(
  'stable pods keep the old content until the promotion, also new ones, and even with the ConfigMap pruned',
  async (t) => {
    const deployer = new Deployer(t, configured());
    await release(t, deployer, 'a');
    const old = (await t.pods()).map(({ metadata }) => metadata!.name!);

    await deployer.apply('b', configured({ strategy: ENDLESS }));
    await deployer.until('the first step', ({ weight }) => weight === 30);
    await t.kubectl.run('delete', 'configmap', 'settings');
    await t.kubectl.run('delete', 'pod', ...old);
    await untilPodsRead(t, 'a', 'a', 'b');

    await release(t, deployer, 'b');
  },
);

scenario('opting in starts one release, and copies do not pile up', async (t) => {
  const deployer = new Deployer(t, configured());
  await release(t, deployer, 'a', configured({ releaseConfigMaps: false }));
  for (const version of ['a', 'a', 'b', 'c', 'd']) await release(t, deployer, version);

  expect(deployer.status!.history!.map(({ result }) => result)).toEqual(Array(4).fill('Promoted'));
  await waitFor('only the copies of the stable and the previous revision', async () => (await copies(t)).length === 2);
  await t.kubectl.run('delete', 'deployment', 'web');
  await waitFor('the copies to go with the Deployment', async () => (await copies(t)).length === 0, PATIENCE);
});

scenario('a ConfigMap that was changed on its way is not copied, and the release says so', async (t) => {
  const deployer = new Deployer(t, configured());
  await release(t, deployer, 'a');
  await t.kubectl.apply(
    deployer
      .manifests('b')
      .map((object) => (object.kind === 'ConfigMap' ? { ...object, data: { version: 'edited' } } : object)),
  );
  const status = await deployer.untilPhase('Stalled');
  expect(status).toMatchObject({
    reason: 'ConfigMapNotCopied',
    message: expect.stringContaining('apply the two together'),
  });

  await release(t, deployer, 'b');
});
