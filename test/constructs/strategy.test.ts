import { ApiObject, Duration, JsonPatch, Testing } from 'cdk8s';
import {
  AdoptedRoute,
  CanaryController,
  CanaryService,
  Check,
  Mesh,
  MeshDefaults,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  PerSourcePolicy,
  ServiceReference,
  Source,
  Step,
  Strategy,
  Tester,
  Tracer,
  ValueMatch,
} from '../../src';
import { routeKindNamed } from '../../src/routers/runtime';
import { pairsIn, reweigh } from '../../src/release/pairs';
import { canary, deployment, find, findings, names, shop, split } from './support/fixtures';
import { withEdits } from '../support/route-edits';

const testers = [Tester.header('X-Tester', ValueMatch.exact('yes'))];
const everything = Strategy.steps([Step.mirror(20), Step.weight(30)], {
  testers: [...testers, Tester.cookie('beta', 'on')],
  affinity: {},
});
const specOf = (props, chart = shop()) => find(canary(props, undefined, chart).chart, 'CanaryRelease').spec;
const edge = { hosts: ['shop.example.com'], gateways: ['ingress/public'] };
const landing = (chart, request) =>
  Tracer.of(chart).trace({
    host: edge.hosts[0],
    gateway: edge.gateways[0],
    port: 80,
    canaryWeights: { 'shop/web': 0 },
    ...request,
  });
const hostsIn = ({ destinations }) => destinations.map(({ host }) => host.split('.')[0]);

describe('steps', () => {
  test('keep the weight of the step before, and an approval keeps its mirror too', () => {
    const strategy = Strategy.steps([
      Step.scale(50),
      Step.mirror(20),
      Step.approval(),
      Step.weight(10),
      Step.approval(),
      Step.scale(100),
    ]);
    expect(specOf({ strategy }).steps).toEqual([
      { weight: 0, scale: 50, durationSeconds: 0 },
      { weight: 0, mirror: 20, durationSeconds: 60 },
      { weight: 0, mirror: 20, approval: true, durationSeconds: 0 },
      { weight: 10, durationSeconds: 60 },
      { weight: 10, approval: true, durationSeconds: 0 },
      { weight: 10, scale: 100, durationSeconds: 0 },
    ]);
  });

  test.each([
    ['from their own step on', [Step.scale(50), Step.testers(), Step.weight(10)], [undefined, true, true]],
    ['in every step, where none is theirs', [Step.scale(50), Step.weight(10)], [true, true]],
  ])('let testers in %s', (_when, steps, expected) => {
    expect(specOf({ strategy: Strategy.steps(steps, { testers }) }).steps.map((step) => step.testers)).toEqual(
      expected,
    );
  });

  test('and the settings beside them come from MeshDefaults, unless the service has its own', () => {
    const chart = shop();
    const strategy = Strategy.blueGreen({ approval: true, bakeTime: Duration.minutes(5) });
    MeshDefaults.apply(chart, { strategy, rollbackWindow: 2, skipAnalysis: true, suspend: true });
    expect(specOf({ suspend: false }, chart)).toMatchObject({
      steps: [{ weight: 0, scale: 100, approval: true }],
      bakeSeconds: 300,
      rollbackWindow: 2,
      skipAnalysis: true,
      suspend: false,
    });
  });
});

test.each([
  [Strategy.steps([Step.testers()]), 'the strategy names none'],
  [Strategy.steps([Step.scale(101)]), 'the scale of step 1 is 101'],
  [Strategy.steps([Step.mirror(0.5)]), 'the mirrored share of step 1 is 0.5'],
  [Strategy.steps([Step.approval()], { affinity: {} }), 'no step has a weight'],
  [Strategy.linear({ testers: [Tester.header('a b', ValueMatch.present())] }), "cannot be a tester's header"],
  [Strategy.linear({ testers: [Tester.header('a', ValueMatch.absent())] }), 'every request without'],
  [Strategy.linear({ testers: [Tester.header('a', ValueMatch.regex('('))] }), 'is invalid'],
  [Strategy.linear({ testers: [Tester.cookie('a', 'b;c')] }), 'no request can hold'],
  [Strategy.linear({ affinity: { cookiePrefix: 'a;b' } }), 'cannot start the name'],
  [Strategy.linear({ affinity: { domain: 'a.com; Secure' } }), "cannot be a cookie's domain"],
  [Strategy.linear({ affinity: { maxAge: Duration.seconds(0) } }), 'maxAge is 0s'],
])('the faulty strategy %# gets one finding', (strategy, message) => {
  expect(findings(canary({ strategy }).chart)).toEqual([expect.stringContaining(message)]);
});

describe('with no mesh', () => {
  const mesh = Mesh.none();

  test('a release is blue/green, with two Services, no route and only the check on restarts', () => {
    const { chart } = canary({ mesh });
    expect([names(chart).sort(), findings(chart)]).toEqual([
      ['CanaryRelease/web', 'Deployment/web', 'Service/web', 'Service/web-canary'],
      [],
    ]);
    expect(find(chart, 'CanaryRelease').spec).toMatchObject({
      steps: [{ weight: 0, scale: 100 }],
      checks: [{ name: 'container-restarts' }],
    });
  });

  test.each([
    [
      { strategy: Strategy.blueGreen({ testers }) },
      /cannot express testers.*use Istio or Gateway API or .* or Envoy Gateway$/,
    ],
    [{ timeout: Duration.seconds(1) }, /cannot express timeout/],
    [{ checks: [Check.successRate(99)] }, /measured by a mesh/],
  ])('what needs one is refused: %#', (props, message) => {
    expect(findings(canary({ mesh, ...props }).chart)).toEqual([expect.stringMatching(message)]);
  });

  test('the controller may touch no route', () => {
    const chart = shop();
    new CanaryController(chart, 'controller', { meshes: [mesh] });
    expect(
      find(chart, 'ClusterRole', Testing.synth(chart).find(({ kind }) => kind === 'ClusterRole').metadata.name)
        .rules.flatMap(({ apiGroups }) => apiGroups)
        .filter((group) => group.includes('networking')),
    ).toEqual([]);
  });
});

describe('testers', () => {
  test("inherit a rule's rewrite, timeout and retries, and their caller's subset", () => {
    const { chart, service } = canary({
      strategy: Strategy.linear({ testers }),
      timeout: Duration.seconds(3),
      retries: { attempts: 4 },
    });
    new MeshRoute(chart, 'edge', {
      ...edge,
      rules: [{ paths: [PathMatch.prefix('/rest/')], rewritePath: '/', backends: [service.backend()] }],
    });
    new PerSourcePolicy(chart, 'ingress', {
      service,
      sources: [Source.inNamespace('ingress')],
      connectionPool: { maxConnections: 7 },
    });
    const trace = landing(chart, { path: '/rest/a', headers: { 'x-tester': 'yes' } });
    expect([hostsIn(trace), findings(chart)]).toEqual([['web-canary'], []]);
    expect(trace).toMatchObject({
      path: '/a',
      timeoutMillis: 3000,
      retries: { attempts: 4 },
      destinations: [{ trafficPolicy: { connectionPool: { tcp: { maxConnections: 7 } } } }],
    });
  });

  test('cannot be left out of a reference by omission', () => {
    expect(() =>
      ServiceReference.toCanaryService('web', { namespace: 'shop', ports: [MeshPort.http(80)] } as any),
    ).toThrow('the reference to "web" has no strategy');
  });

  test("reach the canary through another app's route", () => {
    const chart = shop({ namespace: 'edge' });
    const web = ServiceReference.toCanaryService('web', {
      namespace: 'shop',
      ports: [MeshPort.http(80)],
      strategy: everything,
    });
    new MeshRoute(chart, 'edge', { ...edge, rules: [{ backends: [web.backend()] }] });
    expect([{ 'x-tester': 'yes' }, {}].map((headers) => hostsIn(landing(chart, { headers })))).toEqual([
      ['web-canary'],
      ['web'],
    ]);
  });

  test('are refused on an adopted route, which would pass them by', () => {
    const { chart } = canary({ strategy: everything });
    const spec = { ...edge, http: [{ route: [{ destination: { host: 'web' } }] }] };
    const virtualService = new ApiObject(chart, 'own', {
      apiVersion: 'networking.istio.io/v1',
      kind: 'VirtualService',
      spec,
    });
    new AdoptedRoute(chart, 'adopted', { virtualService });
    expect(findings(chart)).toEqual([
      expect.stringContaining('an adopted route gets only weights; write the route as a MeshRoute'),
    ]);
  });

  test("are refused where a rule's own condition on their header cannot be joined with theirs", () => {
    const { chart, service } = canary({
      strategy: Strategy.linear({ testers: [Tester.header('user', ValueMatch.regex('.*@shop'))] }),
    });
    new MeshRoute(chart, 'edge', {
      ...edge,
      rules: [{ headers: { user: ValueMatch.prefix('a') }, backends: [service.backend()] }],
    });
    expect(findings(chart)).toEqual([expect.stringContaining('give the testers a header of their own')]);
  });

  test('leave a TCP port alone', () => {
    const { chart } = canary({ strategy: everything }, [
      { name: 'http', containerPort: 80 },
      { name: 'tcp', containerPort: 7000 },
    ]);
    expect(find(chart, 'VirtualService').spec.tcp.map(split)).toEqual([['web:7000=100', 'web-canary:7000=0']]);
  });
});

describe.each([
  ['VirtualService', Mesh.istio()],
  ['HTTPRoute', Mesh.gatewayApi()],
] as const)('in a %s', (kind, mesh) => {
  function routed(rule, props = {}) {
    const chart = shop();
    MeshDefaults.apply(chart, { mesh });
    const { service } = canary({ strategy: everything }, undefined, chart);
    const other = new MeshService(chart, 'other', {
      serviceName: 'other',
      selector: { app: 'other' },
      ports: [MeshPort.http(80)],
    });
    const first = { ...rule, backends: [(props['toOther'] ? other : service).backend()] };
    new MeshRoute(chart, 'edge', { ...edge, rules: [first, { backends: [service.backend()] }] });
    return chart;
  }

  test.each([
    { headers: { 'x-tester': ValueMatch.exact('yes') } },
    { headers: { 'x-tester': ValueMatch.exact('no') } },
    { headers: { 'x-tester': ValueMatch.present() } },
    { headers: { other: ValueMatch.exact('1') } },
    { cookies: { beta: 'on' } },
    { cookies: { other: '1' } },
    { query: { a: ValueMatch.exact('1') } },
    { methods: ['GET', 'PUT'] },
    { paths: [PathMatch.prefix('/a/'), PathMatch.exact('/b')] },
  ])('the rows of a strategy draw no finding beside the rule %j', (rule) => {
    expect([findings(routed(rule)), findings(routed(rule, { toOther: true }))]).toEqual([[], []]);
  });

  test('an earlier rule for another service keeps its requests, also those of testers', () => {
    const chart = routed({ query: { a: ValueMatch.exact('1') } }, { toOther: true });
    expect(['/?a=1', '/'].map((path) => hostsIn(landing(chart, { path, headers: { 'x-tester': 'yes' } })))).toEqual([
      ['other'],
      ['web-canary'],
    ]);
  });

  test('two services with affinity cannot share a rule', () => {
    const { chart, service } = canary({ mesh, strategy: everything });
    const api = new CanaryService(chart, 'api', {
      mesh,
      serviceName: 'api',
      deployment: deployment(chart, 'api'),
      strategy: everything,
    });
    new MeshRoute(chart, 'edge', {
      ...edge,
      mesh,
      rules: [{ backends: [service.backend({ weight: 50 }), api.backend({ weight: 50 })] }],
    });
    expect(findings(chart)).toContainEqual(expect.stringContaining('which each have affinity'));
  });

  describe("the controller's edits", () => {
    const atRest = find(canary({ mesh, strategy: everything }).chart, kind);
    function stepped(object, share, stamp?: string) {
      const route = routeKindNamed(kind).readWeights(object) as any;
      const edits = reweigh(
        route,
        pairsIn(route, 'shop', { deployment: 'web', stableService: 'web', canaryService: 'web-canary' }),
        share,
        stamp,
      );
      return withEdits(structuredClone(object), edits);
    }
    const trace = (object, cookie = 'a=b') => {
      const { chart } = canary({ mesh, strategy: everything });
      chart.node
        .findAll()
        .filter((each) => ApiObject.isApiObject(each) && each.kind === kind)
        .forEach((each) => (each as ApiObject).addJsonPatch(JsonPatch.replace('/spec', object.spec)));
      return Tracer.of(chart).trace({ host: 'web.shop', namespace: 'shop', headers: { cookie } });
    };
    const cookiesIn = ({ destinations }) => destinations.map(({ responseHeaders }) => responseHeaders['set-cookie']);

    test('hand out cookies only while there is a weight, and honour only those of this release', () => {
      const [first, second] = ['aaaaaaaaaa', 'bbbbbbbbbb'].map((stamp) => stepped(atRest, { weight: 30 }, stamp));
      const cookies = cookiesIn(trace(first));
      expect(cookies).toEqual(
        ['stable', 'canary'].map((side) => `release.web.shop=mesh-${side}-aaaaaaaaaa; Max-Age=86400; Path=/; HttpOnly`),
      );
      const landings = (route) => cookies.map((cookie) => hostsIn(trace(route, cookie.split(';')[0])));
      expect(landings(first)).toEqual([['web'], ['web-canary']]);
      expect(landings(second)).toEqual(Array(2).fill(['web', 'web-canary']));
      expect(cookiesIn(trace(atRest))).toEqual([undefined]);
    });

    test('set the mirror', () => {
      expect(trace(stepped(atRest, { weight: 0, mirror: 20 })).mirrors).toMatchObject([
        { host: 'web-canary.shop.svc.cluster.local', weight: 20 },
      ]);
    });

    test('are all undone at rest', () => {
      expect(
        stepped(stepped(atRest, { weight: 30, mirror: 20, testers: true }, 'aaaaaaaaaa'), { weight: 0 }, 'aaaaaaaaaa'),
      ).toEqual(atRest);
    });
  });
});
