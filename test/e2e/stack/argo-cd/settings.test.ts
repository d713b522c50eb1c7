// Has Argo CD's own command line run the health checks and the ignore rules, on objects that no cluster holds.
import { Testing } from 'cdk8s';
import {
  ArgoCd,
  CanaryService,
  GatewayImplementation,
  Mesh,
  MeshPort,
  MeshRoute,
  Step,
  Strategy,
  Tester,
} from '../../../../src';
import { missingHealthChecks } from '../../../../src/cli/files/argo-cd';
import { API_VERSION, KIND } from '../../../../src/release/api/names';
import { PHASES } from '../../../../src/release/api/status';
import { pairsIn, reweigh } from '../../../../src/release/pairs';
import { ROUTE_KINDS } from '../../../../src/routers/runtime';
import { Evaluator, type Settings } from '../../../cluster/delivery/argo-cd';
import { Workspace } from '../../../cluster/host/workspace';
import { canary, deployment, deploymentManifest } from '../../../constructs/support/fixtures';
import { busyGroup } from '../../../constructs/support/lanes';
import { withEdits } from '../../../support/route-edits';

let workspace: Workspace;
let evaluator: Evaluator;
beforeAll(async () => {
  workspace = await Workspace.create();
  evaluator = new Evaluator(workspace, ArgoCd.configMapData());
});
afterAll(() => workspace.remove());

const withoutIgnored = (object): Promise<any> => evaluator.withoutIgnored(object);

describe("Argo CD's health of a Deployment", () => {
  const HELD = { paused: true, progressDeadlineSeconds: 2 ** 31 - 1 };
  const counts = (replicas, updatedReplicas, availableReplicas) => ({
    observedGeneration: 2,
    replicas,
    updatedReplicas,
    availableReplicas,
  });
  const overdue = { ...counts(3, 1, 2), conditions: [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded' }] };
  const live = (spec, status) => ({
    ...deploymentManifest('web', [], { replicas: 2, ...spec }),
    metadata: { name: 'web', generation: 2 },
    status,
  });

  // Where no release holds it, the script must agree with the check that is built into Argo CD.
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
  ])('%s', async (_what, spec, status, health) => {
    const object = live(spec, status);
    const ours = await evaluator.health(object);
    expect(ours.status).toBe(health);
    if (spec !== HELD) expect((await new Evaluator(workspace, {}).health(object)).status).toBe(health);
  });

  test("is left to a script of the user's, unless a release holds it", async () => {
    const own = { 'resource.customizations.health.apps_Deployment': 'return { status = "Degraded" }' };
    const extended = new Evaluator(workspace, missingHealthChecks(own) as Settings);
    expect((await extended.health(live(HELD, counts(2, 2, 2)))).status).toBe('Healthy');
    expect((await extended.health(live({}, counts(2, 2, 2)))).status).toBe('Degraded');
  });
});

describe("Argo CD's health of a CanaryRelease", () => {
  const HEALTH = {
    Pending: 'Progressing',
    Stable: 'Healthy',
    Progressing: 'Progressing',
    Paused: 'Suspended',
    Promoting: 'Progressing',
    Promoted: 'Healthy',
    RollingBack: 'Progressing',
    RolledBack: 'Degraded',
    Stalled: 'Degraded',
  };
  const healthOf = (status?: object) =>
    evaluator.health({ apiVersion: API_VERSION, kind: KIND, metadata: { name: 'web', generation: 2 }, status });

  test.each([...PHASES])('follows the phase %s', async (phase) => {
    const health = await healthOf({ observedGeneration: 2, phase, message: 'Why.' });
    expect(health).toEqual({ status: HEALTH[phase], message: 'Why.' });
  });

  test.each([
    ['of an earlier spec that passed', { observedGeneration: 1, phase: 'Promoted' }],
    ['of an earlier spec that failed', { observedGeneration: 1, phase: 'RolledBack' }],
    ['that no controller has written', { observedGeneration: -1 }],
    ['that is absent', undefined],
  ])('is Progressing with a status %s', async (_what, status) => {
    expect((await healthOf(status)).status).toBe('Progressing');
  });
});

describe("Argo CD's ignore rules", () => {
  const TARGET = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
  const strategy = Strategy.steps([Step.mirror(20), Step.testers(), Step.weight(30)], {
    testers: [Tester.cookie('beta', 'on')],
    affinity: {},
  });
  const ON_ISTIO = Mesh.gatewayApi({ implementation: GatewayImplementation.ISTIO });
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

  /** What the controller writes to a route at some times in a release. */
  function editsOf(manifest, target) {
    const view: any = ROUTE_KINDS.find(({ kind }) => kind === manifest.kind)!.readWeights(manifest);
    const lanes = { 'shop/front': 'f2', 'shop-jobs/mailer': 'm2' };
    return [{ weight: 30 }, { weight: 100 }, { weight: 30, lanes }].map((share) =>
      reweigh(view, pairsIn(view, 'shop', target), { ...share, testers: true, mirror: 20 }, '0123abcdef'),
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
    [
      'VirtualService with lanes',
      () => busyGroup().route(),
      { deployment: 'back', stableService: 'back', canaryService: 'back-canary' },
    ],
    ['HTTPRoute', () => route('HTTPRoute', { strategy, mesh: Mesh.gatewayApi() }), TARGET],
    ['HTTPRoute that holds its mirror', () => route('HTTPRoute', { strategy, mesh: ON_ISTIO }), TARGET],
    ['GRPCRoute', () => route('GRPCRoute', { strategy, mesh: Mesh.gatewayApi() }), TARGET],
    ['TrafficSplit', () => route('TrafficSplit', { mesh: Mesh.smi() }), { ...TARGET, stableService: 'web-stable' }],
  ])('hide of a %s exactly the fields that the controller edits', async (_kind, make, target) => {
    const manifest = make();
    const compared = await withoutIgnored(manifest);
    const steps = editsOf(manifest, target);
    for (const edits of steps) {
      const live = withEdits(structuredClone(manifest), edits);
      expect(live).not.toEqual(manifest);
      expect(await withoutIgnored(live)).toEqual(compared);
    }
    const edited = new Set(steps.flat().map(({ path }) => path));
    expect(new Set(leaves(compared))).toEqual(new Set(leaves(manifest).filter((path) => !edited.has(path))));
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
    const metadata = { name: 'web', annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } };
    const service = { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: { 'pod-template-hash': 'abc' } } };
    expect(await withoutIgnored(service)).toEqual(service);
  });
});
