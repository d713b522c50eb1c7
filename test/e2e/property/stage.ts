// The proxies and pods that all route sets share.
import { type Envoy, type Scenario, waitFor } from '../../cluster';
import { serviceOf } from './handwritten';
import { CLUSTER_HEADER, type Proxy, send } from './requests';
import { istio } from './route-set';
import { deploymentOf, PORTS, type World } from './words';

const header = { key: CLUSTER_HEADER, value: '%UPSTREAM_CLUSTER_RAW%' };
const configPatches = [
  { applyTo: 'ROUTE_CONFIGURATION', patch: { operation: 'MERGE', value: { response_headers_to_add: [{ header }] } } },
];

/** Makes every proxy say which cluster it chose. */
export const NAME_THE_CLUSTER = {
  ...istio('EnvoyFilter', 'name-the-cluster', 'istio-system', { configPatches }),
  apiVersion: 'networking.istio.io/v1alpha3',
};

export function worldIn(namespace: string): World {
  const callers = [
    { namespace, labels: { team: 'a' } },
    { namespace: `${namespace}-batch`, labels: { team: 'a' } },
    { namespace: `${namespace}-batch`, labels: { team: 'b' } },
    { namespace: `${namespace}-other`, labels: { team: 'c' } },
  ];
  return { namespace, gateway: `${namespace}-ingress/public`, callers };
}

export async function startProxies(t: Scenario, { callers, gateway }: World): Promise<Proxy[]> {
  const ingress = gateway.split('/')[0];
  const others = new Set(
    [ingress, ...callers.map(({ namespace }) => namespace)].filter((name) => name !== t.namespace),
  );
  await Promise.all([...others].map((name) => t.addNamespace(name)));
  await t.kubectl.apply((['web', 'v1', 'v2'] as const).map(deploymentOf));
  await t.cluster.kubectl.apply([NAME_THE_CLUSTER]);
  return Promise.all([
    t.gateway({ namespace: ingress }).then(({ envoy }) => ({ envoy, who: { gateway } })),
    ...callers.map(async (who, i) => ({
      envoy: (await t.sidecar({ ...who, name: `caller-${i}`, registryOnly: true })).envoy,
      who,
    })),
  ]);
}

/** Creates the objects, and returns them as the API server holds them. */
export async function create(t: Scenario, objects: any[]): Promise<any[]> {
  const created: any[] = [];
  for (let i = 0; i < objects.length; i += 10) {
    created.push(
      ...(await Promise.all(objects.slice(i, i + 10).map((object) => t.cluster.api.create(object.kind, object)))),
    );
  }
  return created;
}

/**
 * Waits until a proxy has all that was created, and returns its clusters. Each kind reaches istiod in order, so one
 * last object of each kind shows that the others are there.
 */
export async function settle(t: Scenario, world: World, proxies: Proxy[]): Promise<Map<string, any>[]> {
  const host = `last.${world.namespace}.svc.cluster.local`;
  await create(t, [
    serviceOf('last', world.namespace, 'web'),
    istio('DestinationRule', 'last', world.namespace, { host, subsets: [{ name: 'last' }] }),
    istio('VirtualService', 'last', world.namespace, {
      hosts: [host],
      gateways: ['mesh', world.gateway],
      http: [{ route: [{ destination: { host, subset: 'last' } }] }],
    }),
  ]);
  return Promise.all(
    proxies.map(async ({ envoy, who }) => {
      for (const port of who.gateway ? [80] : PORTS) {
        await waitFor(`the last route at ${envoy.identity.name}`, async () => {
          const { status, cluster } = await send(envoy, { host, port, path: '/' });
          return (status === 200 && cluster === `outbound|${port}|last|${host}`) || hasRefused(envoy);
        });
      }
      if (await hasRefused(envoy)) {
        throw new Error(`${envoy.identity.name} refused what istiod sent it; its log says why`);
      }
      await waitFor(
        `all endpoints at ${envoy.identity.name}`,
        async () => {
          const { cluster_statuses: all } = await envoy.admin<any>('/clusters?format=json');
          const pods = (name: string) => (/\|\|api-/.test(name) ? 2 : 1);
          const late = all.find(
            ({ name, host_statuses: hosts = [] }) => name.includes(`.${world.namespace}.`) && hosts.length < pods(name),
          );
          if (late) throw new Error(`${late.name} lacks some`);
          return true;
        },
        { everyMillis: 1000, seconds: 60 },
      );
      return new Map(
        (await envoy.configDump<any>('dynamic_active_clusters')).map(({ cluster }) => [cluster.name, cluster]),
      );
    }),
  );
}

async function hasRefused(envoy: Envoy): Promise<boolean> {
  const { stats } = await envoy.admin<any>('/stats?format=json&filter=update_rejected');
  return stats.some(({ value }) => value > 0);
}
