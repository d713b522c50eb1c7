import { Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { CanaryService, Mesh, MeshDefaults, MeshPort, PerSourcePolicy, ServiceReference, Source } from '../../src';
import { call, hostOf, waitFor } from '../cluster';
import { installController } from './support/controller';
import { Deployer } from './support/deployer';
import { expectSplit } from './support/expect';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { ENDLESS, HTTP, SETTLE_DELAY } from './support/web';

const MESHES = { Istio: Mesh.istio(), 'Gateway API': Mesh.gatewayApi() };
const scenario = releaseSuite({
  gatewayApi: true,
  setUp: (cluster) => installController(cluster, Object.values(MESHES)),
});
const ports = [MeshPort.http(HTTP.port, { targetPort: 'http' })];

const owner = (mesh: Mesh) => ({
  manifests: (namespace: string, version: string) =>
    synth(namespace, (chart) => {
      const containers = [{ image: `workload:${version}`, ports: [{ name: 'http', number: 8080 }] }];
      const deployment = new kplus.Deployment(chart, 'deployment', {
        metadata: { name: 'web' },
        replicas: 1,
        containers,
      });
      const release = { strategy: ENDLESS, checks: [], settleDelay: SETTLE_DELAY };
      new CanaryService(chart, 'web', { deployment, serviceName: 'web', ports, mesh, ...release });
    }),
});

for (const [name, mesh] of Object.entries(MESHES)) {
  scenario(
    `on ${name}, a policy on another app's service holds for its own callers, and follows the canary`,
    async (t) => {
      const namespace = `${t.namespace}-batch`;
      await t.addNamespace(namespace);
      const callers = await Promise.all([t.sidecar({ name: 'batch', namespace }), t.sidecar({ name: 'other' })]);
      const release = new Deployer(t, owner(mesh), 'web');
      await release.apply('v1');
      await release.untilStable('v1');
      await t.cluster.kubectl.in(namespace).apply(
        synth(namespace, (chart) => {
          MeshDefaults.apply(chart, { mesh });
          const service = ServiceReference.toCanaryService('web', { namespace: t.namespace, ports, strategy: ENDLESS });
          const sources = [Source.inNamespace(namespace)];
          new PerSourcePolicy(chart, 'web', { service, sources, timeout: Duration.seconds(2) });
        }),
      );
      await release.apply('v2');

      const [stable, canary] = ['web', 'web-canary'].map((service) => hostOf(service, t.namespace));
      for (const { envoy } of callers) {
        await waitFor(
          "30% for the canary's own pod",
          async () => {
            const pods = await Promise.all([stable, canary].map((host) => envoy.endpoints(`outbound|80||${host}`)));
            const apart = pods.every(({ length }) => length === 1) && pods[0][0] !== pods[1][0];
            return apart && `${[...new Set(await envoy.weights(canary))]}` === '30';
          },
          { seconds: 240 },
        );
      }
      const slow = callers.map((caller) => call(caller.target(HTTP, { headers: { 'x-delay-ms': '4000' } })));
      expect((await Promise.all(slow)).map(({ error }) => error)).toEqual([expect.stringContaining('504'), undefined]);

      const targets = callers.map((caller) => caller.target(HTTP));
      const load = await t.load(targets, 30);
      await waitFor('enough requests', () => load.samples.count >= 600, { seconds: 120 });
      expectSplit(await load.stop(), targets, 'v2', [{ weight: 30, from: 0, until: Infinity }]);
    },
  );
}
