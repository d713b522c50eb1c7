// The rules about what Istio accepts and then ignores must be true of real proxies. Each trap stands beside its mended
// twin.
import { call, hostOf, type Scenario, type ServicePort, waitFor } from '../cluster';
import { clusterSuite } from '../cluster/suite';
import { check } from '../rules/cases/manifests';

const scenario = clusterSuite({ slowIstiod: false });

const WEB: ServicePort = { service: 'web', protocol: 'http', port: 8080 };
const toWeb = [{ destination: { host: 'web' } }];
const istio = (kind: string, name: string, spec: object) => ({
  apiVersion: 'networking.istio.io/v1',
  kind,
  metadata: { name },
  spec,
});
const route = (http: object[]) => istio('VirtualService', 'web', { hosts: ['web'], http });
const on = (prefix: string, rule: object) => ({ match: [{ uri: { prefix } }], route: toWeb, ...rule });
const found = (...manifests: object[]) => check(...manifests).map(({ id }) => id);

/** Runs two pods under these objects, and returns a caller that has been told of all of them. */
async function caller(t: Scenario, ...objects: object[]) {
  const labels = { app: 'web' };
  const ports = [{ name: 'http', containerPort: WEB.port }];
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'workload:v1', ports }] } };
  await t.kubectl.apply([
    ...objects,
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web' },
      spec: { selector: labels, ports: [{ name: 'http', port: WEB.port }] },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web' },
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    },
  ]);
  await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=120s');
  const sidecar = await t.sidecar();
  await t.reach(sidecar.target(WEB));
  const errorAt = async (path: string, headers = {}) =>
    (await call(sidecar.target(WEB, { path, headers }))).error?.slice(0, 8);
  return { envoy: sidecar.envoy, errorAt };
}

scenario('a fault without a percentage never fires', async (t) => {
  const manifest = route([
    on('/idle', { fault: { abort: { httpStatus: 418 } } }),
    on('/mended', { fault: { abort: { httpStatus: 418, percentage: { value: 100 } } } }),
    { route: toWeb },
  ]);
  const { errorAt } = await caller(t, manifest);
  expect([await errorAt('/idle'), await errorAt('/mended')]).toEqual([undefined, 'HTTP 418']);
  expect(found(manifest)).toEqual(['idle-fault']);
});

scenario('a rule list without a catch-all answers 404, and a regex must cover the whole path', async (t) => {
  const manifest = route([
    { match: [{ uri: { regex: '^/api/' } }], route: toWeb },
    { match: [{ uri: { exact: '/' } }], route: toWeb },
  ]);
  const { errorAt } = await caller(t, manifest);
  expect([await errorAt('/api/'), await errorAt('/api/users')]).toEqual([undefined, 'HTTP 404']);
  expect(found(manifest).sort()).toEqual(['no-catch-all', 'partial-regex']);
});

scenario('a match that names a gateway ignores its source', async (t) => {
  const deny = (prefix: string, more: object) => ({
    match: [{ uri: { prefix }, sourceNamespace: 'elsewhere', ...more }],
    directResponse: { status: 403 },
  });
  const manifest = route([deny('/ignored', { gateways: ['mesh'] }), deny('/mended', {}), { route: toWeb }]);
  const { errorAt } = await caller(t, manifest);
  expect([await errorAt('/ignored'), await errorAt('/mended')]).toEqual(['HTTP 403', undefined]);
  expect(found(manifest)).toEqual(['ignored-source']);
});

scenario('a redirect with a code that Envoy lacks makes the proxy refuse the whole route table', async (t) => {
  const redirect = (redirectCode: number) =>
    route([on('/old', { route: undefined, redirect: { uri: '/new', redirectCode } }), { route: toWeb }]);
  const { envoy, errorAt } = await caller(t, redirect(302));
  await t.kubectl.apply([redirect(304)]);
  await waitFor('the refusal', async () => {
    const { stats } = await envoy.admin<any>('/stats?format=json&filter=rds.*update_rejected');
    return stats.some(({ value }) => value > 0);
  });
  expect(await errorAt('/old')).toBe('HTTP 302');
  expect(found(redirect(304))).toEqual(['unsupported-redirect-code']);
});

for (const [maxEjectionPercent, ejected] of [
  [undefined, 0],
  [50, 1],
]) {
  scenario(
    `outlier detection with maxEjectionPercent ${maxEjectionPercent} ejects ${ejected} of two failing pods`,
    async (t) => {
      const outlierDetection = { consecutive5xxErrors: 2, baseEjectionTime: '600s', maxEjectionPercent };
      const manifest = istio('DestinationRule', 'web', { host: 'web', trafficPolicy: { outlierDetection } });
      const { envoy, errorAt } = await caller(t, manifest);
      const cluster = `outbound|${WEB.port}||${hostOf('web', t.namespace)}`;
      const hosts = async () =>
        (await envoy.admin<any>('/clusters?format=json')).cluster_statuses.find(({ name }) => name === cluster)
          .host_statuses;
      await waitFor('both pods', async () => (await hosts()).length === 2);

      for (let i = 0; i < 40; i++) await errorAt('/', { 'x-status': '500' });
      expect((await hosts()).filter((host) => host.health_status.failed_outlier_check)).toHaveLength(ejected!);
      expect(found(manifest)).toEqual(ejected ? [] : ['no-ejection']);
    },
  );
}
