import { CanaryController } from '../../src';
import { withDefaults } from '../../src/routers/gateway-api/render/defaults';
import { type Cluster, installUpstreamCrds, pathOf, type Scenario, waitFor } from '../cluster';
import { clusterSuite } from '../cluster/suite';
import { BATCH_LABELS, placesOf } from '../conformance/case';
import { GATEWAY_API, ISTIO, type MeshUnderTest, SMI } from '../conformance/meshes';
import { REFUSED_BY_CRDS } from '../rules/cases/gateway-api';
import { BARE_ROUTES } from './conformance/bare-routes';
import { expectLanes } from './conformance/lanes';
import { expectAnswer, expectShares } from './conformance/probe';
import { inMidRelease, PODS, stage } from './conformance/stage';
import { NAME_THE_CLUSTER } from './property/stage';
import { synth } from './support/synth';

const scenario = clusterSuite({
  slowIstiod: false,
  gatewayApi: true,
  upstreamCrds: ['linkerd-smi', 'prometheus-operator'],
  async setUp({ kubectl }) {
    const crds = synth('default', (chart) => new CanaryController(chart, 'controller')).filter(
      ({ kind }) => kind === 'CustomResourceDefinition',
    );
    await kubectl.apply([...crds, NAME_THE_CLUSTER]);
    await kubectl.run('wait', '--for=condition=Established', 'crd', ...crds.map(({ metadata }) => metadata!.name!));
  },
});

/** What the API server has against an object, under strict field validation. Nothing is stored. */
async function objection({ api }: Cluster, object: any): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = object;
  const plural = kind.toLowerCase().replace(/y$/, 'ie') + 's';
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${metadata.namespace}/${plural}?dryRun=All&fieldValidation=Strict`;
  return api.post(path, object).then(
    () => undefined,
    (error) => `${kind}/${metadata.name}: ${error.message}`,
  );
}

async function expectAccepted(
  t: Scenario,
  mesh: MeshUnderTest,
  wanted: (kind: string) => boolean,
  kinds: string[],
): Promise<void> {
  const objects = stage(mesh, { namespace: t.namespace })
    .flatMap((one) => one.objects)
    .filter(({ kind }) => wanted(kind));
  const objections: unknown[] = [];
  for (const object of objects) objections.push(await objection(t.cluster, object));
  expect(objections.filter(Boolean)).toEqual([]);
  for (const kind of kinds) {
    const sample = objects.find((object) => object.kind === kind);
    expect(await objection(t.cluster, { ...sample, spec: { ...sample.spec, stray: 1 } })).toContain('unknown field');
  }
}

for (const [mesh, kinds] of [
  [ISTIO, ['VirtualService', 'DestinationRule', 'ServiceEntry']],
  [GATEWAY_API, ['HTTPRoute', 'GRPCRoute', 'ReferenceGrant']],
] as const) {
  scenario(`on ${mesh.name} the API server accepts every object, and Envoy lands the requests as stated`, async (t) => {
    const places = placesOf({ namespace: t.namespace, suffix: '' });
    const [ingress] = places.gateway.split('/');
    await Promise.all([places.batch, ingress].map((name) => t.addNamespace(name)));
    await expectAccepted(t, mesh, (kind) => kind !== 'PodMonitor', [...kinds]);

    const cases = stage(mesh, { namespace: t.namespace }).filter(({ tracedOnly }) => !tracedOnly);
    await t.kubectl.apply(PODS);
    await t.cluster.kubectl.apply(cases.flatMap(inMidRelease), '--server-side');
    const [own, batch, gateway] = await Promise.all([
      t.sidecar({ registryOnly: true }),
      t.sidecar({ name: 'batch', namespace: places.batch, labels: BATCH_LABELS, registryOnly: true }),
      t.gateway({ namespace: ingress, gatewayApi: mesh === GATEWAY_API }),
    ]);
    const doors = { own, batch, gateway: { envoy: gateway.envoy, port: gateway.target('', 'http').port } };
    const failures = async (check: typeof expectAnswer) =>
      (
        await Promise.all(
          cases.map(async ({ name, site, probes }) => {
            const found: string[] = [];
            for (const probe of probes) {
              await check(probe, site, doors[probe.from ?? 'own']).catch((error) =>
                found.push(`${name}, ${JSON.stringify(probe)}: ${error.message}`),
              );
            }
            return found;
          }),
        )
      ).flat();

    // All must hold in one round, so none passes only because its route has yet to arrive.
    await waitFor(
      'every request to land as stated',
      async () => {
        const found = await failures(expectAnswer);
        if (found.length > 0) throw new Error(found.join('\n\n'));
        return true;
      },
      { seconds: 60, everyMillis: 2000 },
    );
    expect([...(await failures(expectAnswer)), ...(await failures(expectShares))]).toEqual([]);
  });
}

scenario('Envoy keeps the old and new pods of callers in their lanes, for every protocol', expectLanes);

scenario.withUpstreamCrds('the API server accepts every object of each SMI version, and the PodMonitors', async (t) => {
  const [linkerd, ...later] = SMI;
  for (const mesh of [ISTIO, GATEWAY_API]) {
    await expectAccepted(t, mesh, (kind) => kind === 'PodMonitor', ['PodMonitor']);
  }
  await expectAccepted(t, linkerd, () => true, ['TrafficSplit', 'PodMonitor']);
  // Both projects define the same kind.
  await t.kubectl.run('delete', 'crd', 'trafficsplits.split.smi-spec.io');
  await installUpstreamCrds(t.cluster, 'smi-sdk-go');
  for (const mesh of later) await expectAccepted(t, mesh, () => true, ['TrafficSplit', 'HTTPRouteGroup']);
});

scenario("Gateway API's CRDs refuse what the rules say that they refuse, and nothing else", async (t) => {
  const disagreements: string[] = [];
  for (const [id, cases] of Object.entries(REFUSED_BY_CRDS)) {
    for (const [verdict, routes] of Object.entries(cases)) {
      for (const [i, route] of routes.entries()) {
        const refusal = await objection(t.cluster, { ...route, metadata: { name: 'web', namespace: t.namespace } });
        if (verdict === 'faulty' ? !refusal?.includes('is invalid') : refusal) {
          disagreements.push(`${id}, ${verdict} case ${i}: ${refusal ?? 'accepted'}`);
        }
      }
    }
  }
  expect(disagreements).toEqual([]);
});

scenario(
  'the API server fills nothing into a generated route, and into a bare one what the library does',
  async (t) => {
    const generated = stage(GATEWAY_API, { namespace: t.namespace })
      .flatMap(({ objects }) => objects)
      .filter(({ kind }) => kind.endsWith('Route'));
    const stored = async (route: any) => {
      const path = `${pathOf(route.kind, t.namespace)}?dryRun=All`;
      return (await t.cluster.api.post<any>(path, { ...route, metadata: { name: 'web' } })).spec;
    };
    expect(new Set(generated.map(({ kind }) => kind))).toEqual(new Set(['HTTPRoute', 'GRPCRoute']));
    for (const route of generated) expect(await stored(route)).toEqual(route.spec);
    for (const route of BARE_ROUTES) expect(withDefaults(route).spec).toEqual(await stored(route));
  },
);
