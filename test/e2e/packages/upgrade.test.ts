// Run by `npm run compat`, which builds an earlier commit in CDK8S_MESH_BEFORE.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { CONTROLLER_NAMESPACE, leaderPod } from '../support/controller';
import { Deployer } from '../support/deployer';
import { releaseSuite } from '../support/suite';

const scenario = releaseSuite({ setUp: undefined, slowIstiod: false });

/** One program, on the library that is built in a folder. */
function programOn(root) {
  const load = createRequire(join(root, 'package.json'));
  const [{ Chart, Duration, Testing }, kplus, mesh] = ['cdk8s', 'cdk8s-plus-27', './lib/src'].map((name) => load(name));
  const synth = (namespace, build) => {
    const chart = new Chart(Testing.app(), 'test', { namespace });
    build(chart);
    return Testing.synth(chart);
  };
  return {
    controller: (prometheusUrl) =>
      synth(
        CONTROLLER_NAMESPACE,
        (chart) => new mesh.CanaryController(chart, 'controller', { prometheusUrl, replicas: 1 }),
      ),

    service: (name) => ({
      manifests: (namespace, version) =>
        synth(
          namespace,
          (chart) =>
            new mesh.CanaryService(chart, name, {
              deployment: new kplus.Deployment(chart, `${name}-deployment`, {
                metadata: { name },
                replicas: 1,
                containers: [{ image: `workload:${version}`, ports: [{ name: 'http', number: 8080 }] }],
              }),
              serviceName: name,
              strategy: mesh.Strategy.linear({ stepWeight: 25, maxWeight: 50, interval: Duration.seconds(4) }),
              checks: [mesh.Check.successRate(99), mesh.Check.latency(Duration.seconds(5))],
              settleDelay: Duration.seconds(2),
            }),
        ),
    }),
  };
}

scenario("this tree's controller picks up the earlier one's releases, at rest and in mid-release", async (t) => {
  const [before, after] = [process.env.CDK8S_MESH_BEFORE, join(__dirname, '../../..')].map(programOn);
  const platform = t.cluster.kubectl.in(CONTROLLER_NAMESPACE);
  const rolledOut = () => platform.run('rollout', 'status', 'deployment', '--timeout=180s');
  await t.addNamespace(CONTROLLER_NAMESPACE);
  await t.cluster.kubectl.apply(before.controller(t.cluster.prometheus.url));
  await rolledOut();

  const [resting, moving] = await Promise.all(
    ['resting', 'moving'].map(async (name) => {
      const release = new Deployer(t, before.service(name), name);
      await release.apply('v1');
      await release.untilStable('v1');
      return release;
    }),
  );
  // Nobody calls it yet, so it stays at this step for want of evidence.
  await moving.apply('v2');
  const held = await moving.until('the first step', ({ weight, attempt }) => weight === 25 && attempt.clock.running);
  const { stable } = resting.status;
  const stored = await t.list('CanaryRelease');
  const starts = [...t.podStarts()];

  const former = await leaderPod(t.cluster);
  await t.cluster.kubectl.apply(after.controller(t.cluster.prometheus.url));
  // Where the controller has not changed, the apply starts no new one.
  await platform.run('rollout', 'restart', 'deployment');
  await rolledOut();
  await leaderPod(t.cluster, former);

  // The API server drops, without a word, a stored field that the new schema lacks. A strict dry run names it.
  const copies = stored.map(({ metadata, ...object }) => ({
    ...object,
    metadata: { name: `copy-of-${metadata.name}` },
  }));
  await t.kubectl.apply(copies, '--dry-run=server', '--validate=strict');

  await resting.apply('v1', after.service('resting'));
  await moving.apply('v2', after.service('moving'));
  const sidecar = await t.sidecar();
  const targets = ['moving', 'resting'].map((service) => sidecar.target({ service, protocol: 'http', port: 8080 }));
  await t.load(targets, 40);

  expect(await moving.untilStable('v2')).toMatchObject({
    phase: 'Promoted',
    stable: { revision: held.attempt.revision },
  });
  expect(moving.weights()).toEqual([0, 25, 50, 100, 0]);
  expect(new Set(moving.history.filter(({ weight }) => weight > 0).map(({ attempt }) => attempt.id))).toEqual(
    new Set([held.attempt.id]),
  );
  expect(resting.weights()).toEqual([0]);
  expect(t.podStarts()).toEqual(starts);

  await resting.apply('v2', after.service('resting'));
  expect((await resting.until('its next release', ({ weight }) => weight === 25)).stable).toMatchObject(stable);
});
