import { parseAllDocuments } from 'yaml';
import { UserApp } from '../../packages/apps';
import { CONTROLLER_NAMESPACE } from '../support/controller';
import { Deployer } from '../support/deployer';
import { releaseSuite } from '../support/suite';

const scenario = releaseSuite({ setUp: undefined, slowIstiod: false });

scenario('the controller from the installed tarball promotes a release of the app that installed it', async (t) => {
  const app = new UserApp('tarball-cdk8s-plus-27');
  const synth = (version) =>
    app.synth({ IMAGE: `workload:${version}`, NAMESPACE: t.namespace, PROMETHEUS_URL: t.cluster.prometheus.url });
  const files = { v1: await synth('v1'), v2: await synth('v2') };
  const objects = (version, chart) =>
    parseAllDocuments(files[version][`${chart}.k8s.yaml`]).map((document) => document.toJS());

  await t.addNamespace(CONTROLLER_NAMESPACE);
  await t.cluster.kubectl.apply(objects('v1', 'platform'));
  await t.cluster.kubectl.in(CONTROLLER_NAMESPACE).run('rollout', 'status', 'deployment', '--timeout=120s');

  const release = new Deployer(t, { manifests: (_, version) => objects(version, 'shop') });
  await release.apply('v1');
  await release.untilStable('v1');
  const load = await t.load([(await t.sidecar()).target({ service: 'api', protocol: 'http', port: 80 })], 40);

  await release.apply('v2');
  expect(await release.untilStable('v2')).toMatchObject({ phase: 'Promoted' });
  expect(release.weights()).toEqual([0, 25, 50, 100, 0]);
  expect((await load.stop()).versions()).toEqual(['v1', 'v2']);
});
