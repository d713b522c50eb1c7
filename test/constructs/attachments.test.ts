import { ApiObject, Chart, JsonPatch, Testing } from 'cdk8s';
import { AdoptedRoute, CanaryService, Findings, Mesh, MeshDefaults } from '../../src';
import {
  canary,
  deployment,
  deploymentManifest,
  find,
  findings,
  include,
  names,
  serviceManifest,
  shop,
  split,
} from './support/fixtures';

let warn;
beforeEach(() => {
  warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
});
afterEach(() => warn.mockRestore());

const ISTIO = 'networking.istio.io/v1';
const object = (apiVersion, kind, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'mine', ...metadata },
  spec,
});
const rule = (spec, metadata = {}) => object(ISTIO, 'DestinationRule', { host: 'web', ...spec }, metadata);
const TARGET = { group: '', kind: 'Service', name: 'web' };
const CANARY = { ...TARGET, name: 'web-canary' };

/** A Deployment whose pods have labels beyond its selector's. */
function workload(name = 'web', selector: object = { app: 'web' }, more: object = { version: 'v1' }) {
  const manifest = deploymentManifest(name, undefined, {}, { ...selector, ...more });
  return { ...manifest, spec: { ...manifest.spec, selector: { matchLabels: selector } } };
}

function app(
  objects,
  { service = serviceManifest() as object, deployment = workload(), chart = shop(), ...props } = {} as any,
) {
  const helm = include(chart, deployment, service, ...objects);
  new CanaryService(chart, 'web', { deployment: helm, deploymentName: 'web', ...props });
  if (objects.some(({ kind }) => kind === 'VirtualService')) new AdoptedRoute(chart, 'adopted', { route: helm });
  return chart;
}

const copy = (chart, kind) => find(chart, kind, 'mine.web-canary');
const copies = (chart) => names(chart).filter((name) => name.endsWith('.web-canary'));

describe("the user's DestinationRule", () => {
  const trafficPolicy = {
    tls: { mode: 'SIMPLE', sni: 'web.shop.svc.cluster.local', subjectAltNames: ['web.shop.svc.cluster.local'] },
    portLevelSettings: [{ port: { number: 80 }, connectionPool: { tcp: { maxConnections: 5 } } }],
  };

  test.each([
    ['web', 'shop', 'web-canary'],
    ['web.shop.svc.cluster.local', 'callers', 'web-canary.shop.svc.cluster.local'],
  ])('for %s in %s is copied there, with the names of the certificate', (host, namespace, expected) => {
    const spec = { trafficPolicy, exportTo: ['.'], workloadSelector: { matchLabels: { app: 'batch' } } };
    const labels = { 'istio.io/rev': 'blue', 'app.kubernetes.io/instance': 'shop' };
    expect(copy(app([rule({ host, ...spec }, { namespace, labels })]), 'DestinationRule')).toMatchObject({
      metadata: { namespace, labels: expect.not.objectContaining({ 'app.kubernetes.io/instance': 'shop' }) },
      spec: { host: expected, ...spec },
    });
  });

  test("gets the canary's name in a server name that picks the Service", () => {
    const chart = app([
      rule({ trafficPolicy: { tls: { mode: 'ISTIO_MUTUAL', sni: 'outbound_.80_._.web.shop.svc.cluster.local' } } }),
    ]);
    expect(copy(chart, 'DestinationRule').spec.trafficPolicy.tls.sni).toBe(
      'outbound_.80_._.web-canary.shop.svc.cluster.local',
    );
  });

  test('is copied where the app states no namespace and the rule says "default"', () => {
    const chart = app([rule({ host: 'web.default.svc.cluster.local', trafficPolicy })], { chart: Testing.chart() });
    expect(copy(chart, 'DestinationRule').spec.host).toBe('web-canary.default.svc.cluster.local');
  });

  test.each([
    ['a namesake in another namespace', [rule({ trafficPolicy }, { namespace: 'other' })]],
    ['a wildcard, which covers the canary', [rule({ host: '*.shop.svc.cluster.local', trafficPolicy })]],
    [
      'a canary that has its own',
      [rule({ trafficPolicy }), rule({ host: 'web-canary', trafficPolicy }, { name: 'second' })],
    ],
  ])('is not copied for %s', (_, rules) => {
    expect(copies(app(rules))).toEqual([]);
  });

  test('passes its acknowledged findings on to the copy', () => {
    const chart = app([rule({ host: 'web.shop.svc.cluster.local', trafficPolicy }, { namespace: 'istio-system' })]);
    Findings.of(chart.node.findChild('helm')).acknowledge('root-namespace-rule', 'every caller needs it');
    expect(copy(chart, 'DestinationRule').metadata.annotations).toEqual({
      'acknowledge.cdk8s-mesh.dev/root-namespace-rule': 'every caller needs it',
    });
  });

  test('is as it was written, and has no copy, once releases are switched off', () => {
    const subsets = [{ name: 'live', labels: { version: 'v1' } }];
    const chart = app([rule({ subsets })]);
    expect(copies(chart)).toEqual(['DestinationRule/mine.web-canary']);
    MeshDefaults.apply(chart, { releases: false });
    expect([copies(chart), find(chart, 'DestinationRule', 'mine').spec.subsets]).toEqual([[], subsets]);
  });
});

describe('a subset', () => {
  function route(...subsets: string[]) {
    const route = subsets.map((subset) => ({
      destination: { host: 'web', subset, port: { number: 80 } },
      weight: 100 / subsets.length,
    }));
    return object(ISTIO, 'VirtualService', { hosts: ['web'], http: [{ route }] });
  }
  const labelsOf = ({ spec }) => Object.fromEntries(spec.subsets.map(({ name, labels }) => [name, labels]));
  const live = (labels: object = { version: 'v1' }) => rule({ subsets: [{ name: 'live', labels }] });
  const [A, B] = ['a', 'b'].map((track) => ({ app: 'web', track }));

  test("by a label of one revision is written with the Deployment's selector, on both hosts", () => {
    const zone = { 'topology.kubernetes.io/zone': 'a' };
    const chart = app([live({ version: 'v1', ...zone }), route('live')]);
    for (const name of ['mine', 'mine.web-canary']) {
      expect(labelsOf(find(chart, 'DestinationRule', name))).toEqual({ live: { app: 'web', ...zone } });
    }
    expect(split(find(chart, 'VirtualService', 'mine').spec.http[0])).toEqual([
      'web/live:80=100',
      'web-canary/live:80=0',
    ]);
  });

  test('of another Deployment behind the Service is left as it is, and gets no pair', () => {
    const subsets = [
      { name: 'a', labels: { track: 'a' } },
      { name: 'b', labels: { version: 'v2' } },
    ];
    const others = [workload('other', B, { version: 'v2' }), rule({ subsets }), route('a', 'b')];
    const chart = app(others, { deployment: workload('web', A) });
    expect(split(find(chart, 'VirtualService', 'mine').spec.http[0])).toEqual([
      'web/a:80=5000',
      'web-canary/a:80=0',
      'web/b:80=5000',
    ]);
    expect(labelsOf(find(chart, 'DestinationRule', 'mine'))).toEqual({ a: { track: 'a' }, b: { version: 'v2' } });
    expect(labelsOf(copy(chart, 'DestinationRule'))).toEqual({ a: A });
  });

  test('by a label of one revision stops the synth where the Service may select other pods', () => {
    const chart = app([live(), route('live')], { deployment: workload('web', A) });
    expect(() => Testing.synth(chart)).toThrow(
      /revision-subset: subset "live" .* select them by {"app":"web","track":"a"}/,
    );
    Findings.of(chart).acknowledge('revision-subset', 'the label never changes');
    expect(labelsOf(find(chart, 'DestinationRule', 'mine'))).toEqual({ live: { version: 'v1' } });
  });

  test('by a label of one revision stops the synth where other clusters share the rule', () => {
    const chart = app([]);
    MeshDefaults.apply(chart, { cluster: 'eu' });
    new ApiObject(new Chart(chart.node.root, 'common', { namespace: 'shop' }), 'rule', live());
    expect(() => Testing.synth(chart)).toThrow('[common/rule] revision-subset');
  });

  test("that the app defines for the canary alone is enough, since the stable host's may be defined elsewhere", () => {
    const chart = app([rule({ host: 'web-canary', subsets: [{ name: 'live' }] }), route('live')]);
    expect(split(find(chart, 'VirtualService', 'mine').spec.http[0])).toEqual([
      'web/live:80=100',
      'web-canary/live:80=0',
    ]);
  });

  test('that the app does not define stops the synth', () => {
    expect(() => Testing.synth(app([route('live')]))).toThrow('"web-canary" would lack it and answer 503');
  });

  test('of a wildcard rule serves the canary only if it outlasts a revision', () => {
    const wildcard = (labels) =>
      app([rule({ host: '*.shop.svc.cluster.local', subsets: [{ name: 'live', labels }] }), route('live')]);
    expect(find(wildcard({ app: 'web' }), 'VirtualService', 'mine').spec.http[0].route).toHaveLength(2);
    expect(findings(wildcard({ version: 'v1' }))).toContainEqual(expect.stringContaining('would lack it'));
  });
});

describe('a policy that targets the Service', () => {
  test.each([
    ['security.istio.io/v1', 'AuthorizationPolicy'],
    ['security.istio.io/v1', 'RequestAuthentication'],
    ['telemetry.istio.io/v1', 'Telemetry'],
    ['gateway.networking.k8s.io/v1', 'BackendTLSPolicy'],
  ])('is copied for the canary alone: %s %s', (apiVersion, kind) => {
    const targetRefs = [
      { ...TARGET, name: 'other' },
      { ...TARGET, sectionName: 'http' },
    ];
    const chart = app([object(apiVersion, kind, { targetRefs, rules: [{}] })]);
    expect(copy(chart, kind).spec).toEqual({ targetRefs: [{ ...CANARY, sectionName: 'http' }], rules: [{}] });
    expect(find(chart, kind, 'mine').spec.targetRefs).toEqual(targetRefs);
  });

  const authorization = (spec, metadata = {}) => object('security.istio.io/v1', 'AuthorizationPolicy', spec, metadata);

  test('by a single targetRef is copied too, and a dry run stays one', () => {
    const annotations = { 'istio.io/dry-run': 'true', 'argocd.argoproj.io/tracking-id': 'shop' };
    const { metadata, spec } = copy(
      app([authorization({ targetRef: TARGET, action: 'DENY' }, { annotations })]),
      'AuthorizationPolicy',
    );
    expect([metadata.annotations, spec]).toEqual([
      { 'istio.io/dry-run': 'true' },
      { targetRef: CANARY, action: 'DENY' },
    ]);
  });

  test.each([
    ['lists the canary', { targetRefs: [TARGET, CANARY] }],
    [
      'is for a Gateway of that name',
      { targetRefs: [{ ...TARGET, group: 'gateway.networking.k8s.io', kind: 'Gateway' }] },
    ],
    ['selects pods', { selector: { matchLabels: { app: 'web' } } }],
  ])('is not copied if it %s', (_, spec) => {
    expect(copies(app([authorization(spec)]))).toEqual([]);
  });
});

test('a ReferenceGrant that names the Service is copied', () => {
  const from = [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace: 'edge' }];
  const chart = app([object('gateway.networking.k8s.io/v1beta1', 'ReferenceGrant', { from, to: [TARGET] })]);
  expect(copy(chart, 'ReferenceGrant').spec).toEqual({ from, to: [CANARY] });
});

test('a Sidecar in any chart imports the canary of each service that it imports', () => {
  const chart = app([deploymentManifest('cart')]);
  new CanaryService(chart, 'cart', {
    deployment: chart.node.findChild('helm'),
    deploymentName: 'cart',
    serviceName: 'cart',
  });
  const callers = new Chart(chart.node.root, 'callers', { namespace: 'callers' });
  const hosts = (...services) => services.map((name) => `shop/${name}.shop.svc.cluster.local`);
  new ApiObject(
    callers,
    'sidecar',
    object(ISTIO, 'Sidecar', { egress: [{ hosts: ['istio-system/*', ...hosts('web', 'cart')] }] }),
  );
  expect(find(callers, 'Sidecar', 'mine').spec.egress[0].hosts).toEqual([
    'istio-system/*',
    ...hosts('web', 'web-canary', 'cart', 'cart-canary'),
  ]);
});

test("a shared Sidecar imports each cluster's canaries, and a cluster's own imports a shared service's", () => {
  const root = Testing.app();
  const [common, eu, us] = ['common', 'eu', 'us'].map((id) => new Chart(root, id, { namespace: 'shop' }));
  const sidecar = (name, ...hosts) => object(ISTIO, 'Sidecar', { egress: [{ hosts }] }, { name });
  new ApiObject(common, 'sidecar', sidecar('shared', './eu', './us'));
  canary({}, undefined, common);
  for (const chart of [eu, us]) {
    const cluster = chart.node.id;
    MeshDefaults.apply(chart, { cluster });
    new CanaryService(chart, cluster, { deployment: deployment(chart, cluster), serviceName: cluster });
    new ApiObject(chart, 'sidecar', sidecar('own', './web'));
  }
  const hostsOf = (chart, name) => find(chart, 'Sidecar', name).spec.egress[0].hosts;
  expect(hostsOf(common, 'shared')).toEqual(['./eu', './eu-canary', './us', './us-canary']);
  for (const chart of [eu, us]) expect(hostsOf(chart, 'own')).toEqual(['./web', './web-canary']);
});

describe('the canary Service', () => {
  test('is reached as the stable one is, and is neither published nor claimed by a tool', () => {
    const labels = { 'istio.io/use-waypoint': 'waypoint', 'istio.io/use-waypoint-namespace': 'mesh' };
    const annotations = { 'networking.istio.io/exportTo': '.', 'retry.linkerd.io/http': '5xx' };
    const ports = [{ name: 'http', port: 80, targetPort: 8080, protocol: 'TCP', appProtocol: 'kubernetes.io/ws' }];
    const kept = {
      sessionAffinity: 'ClientIP',
      ipFamilyPolicy: 'PreferDualStack',
      trafficDistribution: 'PreferClose',
      ports,
    };
    const service = serviceManifest(
      'web',
      { ...kept, type: 'LoadBalancer', externalIPs: ['192.0.2.1'], internalTrafficPolicy: 'Local' },
      {
        labels: { ...labels, 'app.kubernetes.io/instance': 'shop', 'mirror.linkerd.io/exported': 'true' },
        annotations: {
          ...annotations,
          'external-dns.alpha.kubernetes.io/hostname': 'shop.example.com',
          'cloud.google.com/neg': '{}',
        },
      },
    );
    const { metadata, spec } = find(app([], { service }), 'Service', 'web-canary');
    expect(metadata).toEqual({ name: 'web-canary', namespace: 'shop', labels, annotations });
    expect(spec).toEqual({ ...kept, type: 'ClusterIP', selector: { app: 'web' } });
  });

  test('follows the labels and patches of a generated stable Service', () => {
    const { chart, service } = canary();
    ApiObject.of(service).metadata.addLabel('istio.io/use-waypoint', 'waypoint');
    ApiObject.of(service).addJsonPatch(JsonPatch.add('/spec/sessionAffinity', 'ClientIP'));
    expect(find(chart, 'Service', 'web-canary')).toMatchObject({
      metadata: { labels: { 'istio.io/use-waypoint': 'waypoint' } },
      spec: { sessionAffinity: 'ClientIP' },
    });
  });
});

describe('a ServiceMonitor', () => {
  const labels = { app: 'web', 'app.kubernetes.io/instance': 'shop', team: 'a' };
  const monitor = (spec, metadata = {}) =>
    object(
      'monitoring.coreos.com/v1',
      'ServiceMonitor',
      { selector: { matchLabels: { app: 'web' } }, endpoints: [{ port: 'http' }], ...spec },
      metadata,
    );
  const monitored = (...args: Parameters<typeof monitor>) =>
    app([monitor(...args)], { service: serviceManifest('web', {}, { labels }) });

  test.each([
    [{}, {}],
    [{ selector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['web', 'cart'] }] } }, {}],
    [{ namespaceSelector: { matchNames: ['shop'] } }, { namespace: 'monitoring' }],
    [{ namespaceSelector: { any: true } }, { namespace: 'monitoring' }],
  ])("selects the canary Service, and gives its targets the stable one's name (%#)", (spec, metadata) => {
    const chart = monitored(spec, metadata);
    expect(find(chart, 'Service', 'web-canary').metadata).toEqual({
      name: 'web-canary',
      namespace: 'shop',
      labels: { app: 'web' },
      annotations: { 'stable.cdk8s-mesh.dev/name': 'web' },
    });
    const { relabelings } = find(chart, 'ServiceMonitor', 'mine').spec.endpoints[0];
    expect(relabelings.flatMap(({ targetLabel }) => targetLabel ?? [])).toEqual(['service', 'job']);
  });

  test('that selects by the label of a release tool filters by it instead', () => {
    const chart = monitored({ selector: { matchLabels: { app: 'web', 'app.kubernetes.io/instance': 'shop' } } });
    const { metadata } = find(chart, 'Service', 'web-canary');
    expect([metadata.labels, metadata.annotations['stable.cdk8s-mesh.dev/label_app_kubernetes_io_instance']]).toEqual([
      { app: 'web' },
      'shop',
    ]);
    const { selector, endpoints } = find(chart, 'ServiceMonitor', 'mine').spec;
    expect(selector).toEqual({ matchLabels: { app: 'web' } });
    expect(endpoints[0].relabelings).toContainEqual({
      action: 'keep',
      sourceLabels: ['__meta_kubernetes_service_label_app_kubernetes_io_instance'],
      regex: 'shop',
    });
  });

  test('that rules the stable Service out by a label rules the canary Service out too', () => {
    const spec = { selector: { matchExpressions: [{ key: 'team', operator: 'NotIn', values: ['a'] }] } };
    const chart = monitored(spec);
    expect(find(chart, 'Service', 'web-canary').metadata).toEqual({
      name: 'web-canary',
      namespace: 'shop',
      labels: { team: 'a' },
    });
    expect(find(chart, 'ServiceMonitor', 'mine').spec).toEqual(monitor(spec).spec);
  });

  test.each([
    [{ selector: { matchLabels: { app: 'cart' } } }, {}],
    [{}, { namespace: 'monitoring' }],
  ])('for other Services is left alone (%#)', (spec, metadata) => {
    const chart = monitored(spec, metadata);
    expect(find(chart, 'ServiceMonitor', 'mine').spec).toEqual(monitor(spec).spec);
    expect(find(chart, 'Service', 'web-canary').metadata.labels).toBeUndefined();
  });
});

test('on SMI, another Deployment behind the root Service is behind the stable backend too', () => {
  const selector = { app: 'web', track: 'a' };
  const chart = app([workload('other', { app: 'web', track: 'b' })], {
    deployment: workload('web', selector),
    mesh: Mesh.smi(),
  });
  expect(['web-stable', 'web-canary'].map((name) => find(chart, 'Service', name).spec.selector)).toEqual([
    { app: 'web' },
    selector,
  ]);
});

test("on SMI, the stable backend does not follow a root Service's selector to a label of one revision", () => {
  const service = serviceManifest('web', { selector: { app: 'web', version: 'v1' } });
  expect(find(app([], { service, mesh: Mesh.smi() }), 'Service', 'web-stable').spec.selector).toEqual({ app: 'web' });
});
