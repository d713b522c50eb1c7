import { ApiObject, type Chart } from 'cdk8s';
import { AdoptedRoute, CanaryService, type CanaryServiceProps } from '../../src';
import { type Envoy, hostOf, type Load, type Scenario, waitFor } from '../cluster';
import { fetchJson } from '../cluster/host/http';
import { tools } from '../cluster/tools/catalog';
import { relabelConfigs } from '../support/service-monitors';
import { Deployer, PATIENCE } from './support/deployer';
import { podNames } from './support/expect';
import { Release, type TestApp } from './support/release';
import { releaseSuite } from './support/suite';
import { synth } from './support/synth';
import { CHECKS, ENDLESS, HTTP, SETTLE_DELAY } from './support/web';

const scenario = releaseSuite();

const ISTIO = 'networking.istio.io/v1';

function add(chart: Chart, apiVersion: string, kind: string, spec: object, labels?: Record<string, string>): ApiObject {
  return new ApiObject(chart, kind, { apiVersion, kind, metadata: { name: 'web', labels }, spec });
}

/** A Deployment and its Service as a Helm chart has them: the pods have a `version` label outside the selector. */
function addWeb(chart: Chart, version: string, props: Partial<CanaryServiceProps> = {}): void {
  const container = {
    name: 'main',
    image: `workload:${version}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    readinessProbe: { httpGet: { path: '/ready', port: 8080 } },
  };
  const template = { metadata: { labels: { app: 'web', version } }, spec: { containers: [container] } };
  const deployment = add(chart, 'apps/v1', 'Deployment', {
    replicas: 2,
    selector: { matchLabels: { app: 'web' } },
    template,
  });
  const ports = [{ name: 'http', port: HTTP.port, targetPort: 'http' }];
  const labels = { app: 'web', 'app.kubernetes.io/instance': 'shop' };
  const existingService = add(chart, 'v1', 'Service', { selector: { app: 'web' }, ports }, labels);
  new CanaryService(chart, 'web', {
    deployment,
    existingService,
    strategy: ENDLESS,
    checks: CHECKS,
    settleDelay: SETTLE_DELAY,
    ...props,
  });
}

/** The user's own route names a subset of the user's own DestinationRule, for the mesh and for a gateway. */
function withSubset(labelsAt: (version: string) => object): TestApp {
  return {
    service: 'web',
    port: HTTP.port,
    manifests: (namespace, version) =>
      synth(namespace, (chart) => {
        addWeb(chart, version);
        add(chart, ISTIO, 'DestinationRule', {
          host: 'web',
          trafficPolicy: {
            portLevelSettings: [
              {
                port: { number: HTTP.port },
                connectionPool: { tcp: { maxConnections: 77, connectTimeout: '7s' } },
                outlierDetection: { consecutive5xxErrors: 70, maxEjectionPercent: 50 },
              },
            ],
          },
          subsets: [{ name: 'live', labels: labelsAt(version), trafficPolicy: { loadBalancer: { simple: 'RANDOM' } } }],
        });
        const route = add(chart, ISTIO, 'VirtualService', {
          hosts: ['web', 'web.example.com'],
          gateways: ['mesh', 'public'],
          http: [{ route: [{ destination: { host: 'web', subset: 'live', port: { number: HTTP.port } } }] }],
        });
        new AdoptedRoute(chart, 'route', { route });
      }),
    async callers(t) {
      const [sidecar, gateway] = await Promise.all([t.sidecar(), t.gateway()]);
      return { sidecar, gateway, split: [sidecar.target(HTTP), gateway.target('web.example.com', 'http')], direct: [] };
    },
  };
}

async function untilEachCallerReaches(load: Load, version: string): Promise<void> {
  const answers = (caller: string) => load.samples.to(caller).where((sample) => sample.version === version).count;
  await waitFor(`${version} to answer`, () => load.targets.every(({ name }) => answers(name) >= 50), PATIENCE);
}

const SUBSETS = {
  "the Deployment's selector": () => ({ app: 'web' }),
  'a label that changes with the revision': (version: string) => ({ version }),
};

for (const [what, labelsAt] of Object.entries(SUBSETS)) {
  scenario(`a route to a subset by ${what} loses no request in a rollback or a promotion`, async (t) => {
    const release = await Release.install(t, withSubset(labelsAt));
    const first = await release.load({ rate: 40 });
    await release.apply('v2');
    await untilEachCallerReaches(first, 'v2');
    await release.order('abort');
    await release.untilPhase('RolledBack');
    const rollback = await release.finish(first);

    const second = await release.load({ rate: 40 });
    await release.apply('v3');
    await untilEachCallerReaches(second, 'v3');
    await release.order('promote');
    await release.untilStable('v3');
    const promotion = await release.finish(second);

    expect([...rollback.samples.failures(), ...promotion.samples.failures()]).toEqual([]);
    expect([rollback.afterwards.versions(), promotion.afterwards.versions()]).toEqual([['v1'], ['v3']]);
  });
}

/** The settings of an Envoy cluster that a DestinationRule decides. */
async function policyOf(envoy: Envoy, name: string) {
  const { cluster } = await waitFor(`the cluster ${name}`, async () =>
    (await envoy.configDump<{ cluster: any }>('dynamic_active_clusters')).find((each) => each.cluster.name === name),
  );
  return {
    maxConnections: cluster.circuit_breakers.thresholds[0].max_connections,
    connectTimeout: cluster.connect_timeout,
    consecutiveErrors: cluster.outlier_detection?.consecutive_5xx,
    balancer: cluster.lb_policy,
  };
}

scenario("the user's own DestinationRule reaches the canary's Envoy clusters", async (t) => {
  const {
    callers: { sidecar },
  } = await Release.install(
    t,
    withSubset((version) => ({ version })),
  );
  const ofPort = { maxConnections: 77, connectTimeout: '7s', consecutiveErrors: 70 };

  for (const host of [hostOf('web', t.namespace), hostOf('web-canary', t.namespace)]) {
    expect(await policyOf(sidecar.envoy, `outbound|80|live|${host}`)).toEqual({ ...ofPort, balancer: 'RANDOM' });
    expect(await policyOf(sidecar.envoy, `outbound|80||${host}`)).toEqual({ ...ofPort, balancer: 'LEAST_REQUEST' });
  }
});

/** Starts a Prometheus that discovers the namespace's Endpoints for a ServiceMonitor. */
async function discover({ cluster: { workspace, kubeconfig }, namespace }: Scenario, monitor: any) {
  const address = '127.0.0.1:19092';
  const job = {
    job_name: 'monitor',
    kubernetes_sd_configs: [{ role: 'endpoints', kubeconfig_file: kubeconfig, namespaces: { names: [namespace] } }],
    relabel_configs: relabelConfigs(monitor, monitor.spec.endpoints[0]),
  };
  type Target = { labels: Record<string, string> };
  type Targets = { data: { activeTargets: Target[] } };
  const targets = async () => (await fetchJson<Targets>(`http://${address}/api/v1/targets`)).data.activeTargets;
  const daemon = await workspace.start('monitor', {
    command: tools.prometheus,
    args: [
      `--config.file=${workspace.write('monitor.yaml', { scrape_configs: [job] })}`,
      '--storage.tsdb.path=monitor',
      `--web.listen-address=${address}`,
    ],
    ready: targets,
  });
  return { daemon, targets: async () => (await targets()).map(({ labels }) => labels) };
}

scenario("the user's ServiceMonitor finds each pod once, at rest and in a release", async (t) => {
  const everything = (version: string) =>
    synth(t.namespace, (chart) => {
      addWeb(chart, version, { checks: [] });
      add(chart, 'monitoring.coreos.com/v1', 'ServiceMonitor', {
        selector: { matchLabels: { app: 'web', 'app.kubernetes.io/instance': 'shop' } },
        targetLabels: ['app.kubernetes.io/instance'],
        endpoints: [{ port: 'http' }],
      });
    });
  const isMonitor = ({ kind }: { kind?: string }) => kind === 'ServiceMonitor';
  const release = new Deployer(t, {
    manifests: (_, version) => everything(version).filter((each) => !isMonitor(each)),
  });
  await release.apply('v1');
  await release.untilStable('v1');
  await t.kubectl.run('rollout', 'status', 'deployment', '--timeout=120s');
  const { daemon, targets } = await discover(t, everything('v1').find(isMonitor));
  t.defer(() => daemon.stop());

  const expectEachPodOnce = async (count: number) => {
    const found = await waitFor(`targets for ${count} pods`, async () => {
      const all = await targets();
      return new Set(all.map(({ pod }) => pod)).size === count && all;
    });
    expect(found.map(({ pod }) => pod).sort()).toEqual(await podNames(t));
    for (const labels of found) {
      expect(labels).toMatchObject({ job: 'web', service: 'web', app_kubernetes_io_instance: 'shop' });
    }
  };
  await expectEachPodOnce(2);
  await release.apply('v2');
  await release.until('the first step', ({ weight }) => weight === 30);
  await expectEachPodOnce(3);
});
