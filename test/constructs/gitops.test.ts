import { Testing } from 'cdk8s';
import { parse } from 'yaml';
import {
  ArgoCd,
  CanaryController,
  CanaryService,
  Mesh,
  MeshDefaults,
  MeshPort,
  MeshRoute,
  Step,
  Strategy,
  Tester,
} from '../../src';
import { addAdmissionPolicy } from '../../src/constructs/controller/admission-policy';
import { apply } from '../../src/kube/apply';
import { deploymentView } from '../../src/kube/views';
import { ROUTE_KINDS } from '../../src/routers/runtime';
import { copyName } from '../../src/release/config-maps';
import { pairsIn, reweigh } from '../../src/release/pairs';
import { argoHealth, withoutIgnored } from '../support/gitops';
import { canary, deployment, deploymentManifest, find, findings, shop } from './support/fixtures';

describe('the admission policy', () => {
  test('takes the place of paused in the manifest', () => {
    const { chart } = canary({ admissionPolicy: true });
    const { metadata, spec } = find(chart, 'Deployment');
    expect([metadata.labels, spec.paused]).toEqual([{ 'cdk8s-mesh.dev/paused-by-policy': 'true' }, undefined]);
    expect(find(chart, 'CanaryRelease').spec.pausedBy).toBe('AdmissionPolicy');
    expect(spec.template).toEqual(find(canary().chart, 'Deployment').spec.template);
  });

  test('is cluster-scoped, bound, and limited to the namespaces of its controller', () => {
    const chart = shop();
    new CanaryController(chart, 'controller', { admissionPolicy: true, namespaces: ['a', 'b'], image: 'controller' });
    const [policy, binding] = Testing.synth(chart).filter(({ kind }) => kind.startsWith('Mutating'));
    expect([policy.apiVersion, policy.metadata]).toEqual([
      'admissionregistration.k8s.io/v1',
      { name: binding.spec.policyName },
    ]);
    expect(policy.spec.matchConstraints.namespaceSelector.matchExpressions[0].values).toEqual(['a', 'b']);
  });

  test('can be written for the beta API', () => {
    const chart = shop();
    addAdmissionPolicy(chart, { version: 'v1beta1' });
    expect(Testing.synth(chart).map(({ apiVersion }) => apiVersion)).toEqual(
      Array(2).fill('admissionregistration.k8s.io/v1beta1'),
    );
  });
});

describe('a controller that a service names', () => {
  test('is a label of the release alone', () => {
    const { chart } = canary();
    MeshDefaults.apply(chart, { controllerClass: 'team-a' });
    expect(
      Testing.synth(chart)
        .filter(({ metadata }) => metadata.labels?.['cdk8s-mesh.dev/controller'] === 'team-a')
        .map(({ kind }) => kind),
    ).toEqual(['CanaryRelease']);
  });

  test.each(['', 'team a'])('cannot be %j', (controller) => {
    expect(findings(canary({ controllerClass: controller }).chart)).toEqual([
      expect.stringContaining('cannot name a controller'),
    ]);
  });
});

describe("Argo CD's health of a Deployment", () => {
  const HELD = { paused: true, progressDeadlineSeconds: 2 ** 31 - 1 };
  const counts = (replicas, updatedReplicas, availableReplicas) => ({
    observedGeneration: 2,
    replicas,
    updatedReplicas,
    availableReplicas,
  });
  const overdue = { ...counts(3, 1, 2), conditions: [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded' }] };

  test.each([
    ['held, at rest', HELD, counts(2, 2, 2), 'Healthy'],
    ['held, with a template that has not passed', HELD, counts(2, undefined, 2), 'Healthy'],
    ['held, short of pods', HELD, counts(2, 2, 1), 'Progressing'],
    ['held, just created', HELD, undefined, 'Progressing'],
    ['paused by a person', { paused: true }, counts(2, 2, 2), 'Suspended'],
    ['rolled out', {}, counts(2, 2, 2), 'Healthy'],
    ['scaled to zero', { replicas: 0 }, { observedGeneration: 2 }, 'Healthy'],
    ['not yet observed', {}, { ...overdue, observedGeneration: 1 }, 'Progressing'],
    ['short of new pods', {}, counts(2, 1, 2), 'Progressing'],
    ['with old pods left', {}, counts(3, 2, 3), 'Progressing'],
    ['with unavailable pods', {}, counts(2, 2, 1), 'Progressing'],
    ['past its deadline', {}, overdue, 'Degraded'],
  ])('%s', (_what, spec, status, health) => {
    expect(
      argoHealth({ ...deploymentManifest('web', [], { replicas: 2, ...spec }), metadata: { generation: 2 }, status })
        .status,
    ).toBe(health);
  });
});

describe("Argo CD's ignore rules", () => {
  const TARGET = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
  const strategy = Strategy.steps([Step.mirror(20), Step.testers(), Step.weight(30)], {
    testers: [Tester.cookie('beta', 'on')],
    affinity: {},
  });
  const PORTS = [
    { name: 'http', containerPort: 8080 },
    { name: 'grpc', containerPort: 9000 },
  ];
  const ports = [MeshPort.http(8080), MeshPort.grpc(9000)];
  const route = (kind, props, containerPorts = PORTS) =>
    Testing.synth(canary({ ports, ...props }, containerPorts).chart).find((object) => object.kind === kind);

  const leaves = (value, path = ''): string[] =>
    typeof value === 'object'
      ? Object.entries(value).flatMap(([key, member]) => leaves(member, `${path}/${key}`))
      : [path];
  function set(object, path: string, value) {
    const keys = path.split('/').slice(1);
    keys.slice(0, -1).reduce((parent, key) => parent[key], object)[keys.at(-1)!] = value;
  }

  /** What the controller writes to a route at some time in a release. */
  function editsOf(manifest, target) {
    const api = ROUTE_KINDS.find(({ kind }) => kind === manifest.kind);
    const view: any = api.readWeights(manifest);
    return [30, 100].flatMap((weight) =>
      reweigh(view, pairsIn(view, 'shop', target), { weight, testers: true, mirror: 20 }, '0123abcdef'),
    );
  }

  const opaque = [
    { name: 'tcp', containerPort: 7000 },
    { name: 'tls', containerPort: 8443 },
  ];
  test.each([
    ['VirtualService', () => route('VirtualService', { strategy }), TARGET],
    [
      'VirtualService for TCP and TLS',
      () => route('VirtualService', { ports: [MeshPort.tcp(7000), MeshPort.tls(8443)], checks: [] }, opaque),
      TARGET,
    ],
    ['HTTPRoute', () => route('HTTPRoute', { strategy, mesh: Mesh.gatewayApi() }), TARGET],
    ['GRPCRoute', () => route('GRPCRoute', { strategy, mesh: Mesh.gatewayApi() }), TARGET],
    ['TrafficSplit', () => route('TrafficSplit', { mesh: Mesh.smi() }), { ...TARGET, stableService: 'web-stable' }],
  ])('hide of a %s exactly the fields that the controller edits', async (_kind, make, target) => {
    const manifest = make();
    const live = structuredClone(manifest);
    const edits = editsOf(manifest, target);
    for (const { path, value } of edits) set(live, path, value);
    expect(live).not.toEqual(manifest);

    const compared = await withoutIgnored(manifest);
    expect(await withoutIgnored(live)).toEqual(compared);
    const edited = new Set(edits.map(({ path }) => path));
    expect(leaves(compared)).toEqual(leaves(manifest).filter((path) => !edited.has(path)));
  });

  test('leave the weights of other backends, and routes that are not stepped', async () => {
    const to = (host, weight) => ({ destination: { host }, weight });
    const spec = {
      http: [
        { redirect: { uri: '/' } },
        { route: [to('old', 20), to('web', 70), to('web-canary', 0), to('canary', 10)] },
      ],
    };
    const stepped = { ...route('VirtualService', {}), spec };
    expect((await withoutIgnored(stepped)).spec.http[1].route.map(({ weight }) => weight)).toEqual([
      20,
      undefined,
      undefined,
      10,
    ]);
    expect((await withoutIgnored({ ...stepped, metadata: { name: 'web' } })).spec).toEqual(spec);
  });

  test('do not hide an edit of the shares between two canary services', async () => {
    const edge = (weight: number) => {
      const { chart, service } = canary();
      const other = new CanaryService(chart, 'api', { deployment: deployment(chart, 'api'), serviceName: 'api' });
      const rules = [{ backends: [service.backend({ weight }), other.backend({ weight: 100 - weight })] }];
      new MeshRoute(chart, 'edge', { hosts: ['shop.example.com'], gateways: ['ingress/public'], rules });
      return withoutIgnored(Testing.synth(chart).find(({ spec }) => spec?.hosts?.includes('shop.example.com')));
    };
    const [before, after] = [await edge(80), await edge(70)];
    expect(after.spec).toEqual(before.spec);
    expect(after.metadata.labels).not.toEqual(before.metadata.labels);
  });

  test("leave a revision label and a Flux annotation that are not the controller's", async () => {
    const metadata = { annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } };
    const service = { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: { 'pod-template-hash': 'abc' } } };
    expect(await withoutIgnored(service)).toEqual(service);
  });

  test('are the same in argocd-cm', () => {
    const data = ArgoCd.configMapData();
    const keys = Object.keys(data).filter((key) => key.startsWith('resource.customizations.ignoreDifferences.'));
    expect(keys.map((key) => key.split('ignoreDifferences.')[1])).toEqual([
      'Service',
      'networking.istio.io_VirtualService',
      'gateway.networking.k8s.io_HTTPRoute',
      'gateway.networking.k8s.io_GRPCRoute',
      'split.smi-spec.io_TrafficSplit',
    ]);
    expect(keys.map((key) => parse(data[key]).jqPathExpressions)).toEqual(
      ArgoCd.ignoreDifferences().map((rule) => rule.jqPathExpressions),
    );
  });
});

describe("the controller's own objects", () => {
  const tracked = {
    labels: { 'app.kubernetes.io/instance': 'tracked', 'kustomize.toolkit.fluxcd.io/name': 'tracked' },
    annotations: { 'argocd.argoproj.io/tracking-id': 'tracked' },
  };

  async function created(op: string, podLabels: object, more = {}) {
    const manifest = deploymentManifest('web', [], {}, podLabels);
    const deployment = deploymentView({ ...manifest, metadata: { name: 'web', ...tracked } } as any);
    const collection = { create: (_namespace, object) => object };
    const client = { call: () => ({ metadata: tracked, data: {} }) };
    const cluster: any = { replicaSets: collection, configCopies: collection, connection: { client } };
    return (await apply(
      cluster,
      { name: 'web' } as any,
      { op, deployment, revision: 'abc', template: manifest.spec.template, ...more } as any,
    )) as any;
  }

  test.each([
    ['a canary', 'create', {}],
    ['a restored ReplicaSet', 'create', { handedOver: true }],
    ['a copy of a ConfigMap', 'copyConfig', { source: 'settings', name: copyName('web', 'settings', {}) }],
  ])('copy no tracking label or annotation to %s', async (_what, op, more) => {
    expect(JSON.stringify(await created(op, { app: 'web' }, more))).not.toContain('tracked');
  });

  test("carry the pods' instance label only together with an owner, so that it is not pruned", async () => {
    const labels = { 'app.kubernetes.io/instance': 'shop' };
    expect((await created('create', labels)).metadata.labels).toEqual({ 'cdk8s-mesh.dev/canary': 'true' });
    expect((await created('create', labels, { handedOver: true })).metadata).toMatchObject({
      labels,
      ownerReferences: [{ kind: 'Deployment' }],
    });
  });

  test('name the Deployment as the owner of a canary, for injectors, but not as its controller', async () => {
    expect((await created('create', { app: 'web' }, { handedOver: false })).metadata.ownerReferences).toEqual([
      expect.objectContaining({ kind: 'Deployment', name: 'web', controller: false }),
    ]);
  });
});
