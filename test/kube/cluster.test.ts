import { Cluster } from '../../src/kube/cluster';

const metadata = (name: string, more: object = {}) => ({ namespace: 'shop', name, resourceVersion: '1', ...more });
const service = (name: string, selector: object) => ({ metadata: metadata(name), spec: { selector } });

/** The objects of one service. All services have the label `tier` in common. */
function objectsOf(app: string): Record<string, object[]> {
  const labels = { app, tier: 'backend', zone: 'a' };
  const template = { metadata: { labels } };
  const target = { deployment: app, stableService: app, canaryService: `${app}-canary` };
  const stable = { revision: '1', template: '{}', podLabels: { ...labels, chart: 'former' } };
  const ownerReferences = [{ name: app, controller: true }];
  return {
    canaryreleases: [{ metadata: metadata(app), spec: { target }, status: { stable } }],
    deployments: [{ metadata: metadata(app), spec: { template } }],
    replicasets: [{ metadata: metadata(`${app}-1`, { ownerReferences }), spec: { template } }],
    services: [app, `${app}-canary`].map((name) => service(name, { app, tier: 'backend' })),
  };
}

/** What the release `web` observes in a cluster that also holds `api` and these Services. */
async function observed(...services: object[]) {
  const lists: Record<string, object[]>[] = [objectsOf('web'), objectsOf('api'), { services }];
  const client = {
    outage: {},
    call: async (path: string) => ({
      metadata: { resourceVersion: '1' },
      items: lists.flatMap((objects) => objects[path.split('/').at(-1)!] ?? []),
    }),
    async *stream() {},
  };
  const connection: any = { client, discovery: { checkSoon() {} }, namespaces: [] };
  const cluster = new Cluster(connection, { routeKinds: [], onChange() {} } as any);
  const shutdown = new AbortController();
  await cluster.start(shutdown.signal);
  shutdown.abort();
  return cluster.observe(cluster.releases.get('shop', 'web')!);
}

const names = (views: readonly { name: string }[]) => views.map(({ name }) => name).sort();

test("a decision gets none of another service's objects, though their selectors share a label", async () => {
  const { services, replicaSets } = await observed();
  expect([names(services), names(replicaSets)]).toEqual([['web', 'web-canary'], ['web-1']]);
});

test('a decision gets every Service that selects its pods, by whichever labels', async () => {
  const { services } = await observed(
    service('by-tier', { tier: 'backend' }),
    service('by-all', { zone: 'a', tier: 'backend', app: 'web' }),
    service('other-zone', { app: 'web', zone: 'b' }),
    service('other-label', { app: 'web', track: 'beta' }),
    service('no-selector', {}),
  );
  expect(names(services)).toEqual(['by-all', 'by-tier', 'web', 'web-canary']);
});

test('a decision gets a Service that selects only the stable pods, by a label that the template has dropped', async () => {
  const { services } = await observed(service('former', { chart: 'former' }));
  expect(names(services)).toEqual(['former', 'web', 'web-canary']);
});
