import { ApiObject, Chart, JsonPatch, Testing } from 'cdk8s';
import {
  AdoptedRoute,
  CanaryService,
  CanaryWorker,
  Findings,
  Mesh,
  MeshMetrics,
  MeshPort,
  MeshRoute,
  ReleaseGroup,
  Tracer,
  TraceProtocol,
} from '../../src';
import { LANES_ANNOTATION } from '../../src/release/api/names';
import { openLanes } from '../../src/release/lane-rows';
import { tracerFor } from '../../src/trace';
import { cli } from '../cli/support';
import { BATCH_LABELS, requestOf } from '../conformance/case';
import { CASES } from '../conformance/cases';
import { appOf, ISTIO } from '../conformance/meshes';
import { randomProbe, randomRules } from '../conformance/random';
import { seeded } from '../support/random';
import { deployment, deploymentManifest, findings, include } from './support/fixtures';
import { BACK_PORTS, busyGroup, editsFor, group, pairsOf, steered, viewOf } from './support/lanes';

const landing = ({ destinations }) =>
  Object.fromEntries(destinations.map(({ host, weight }) => [host.split('.')[0], weight]));
const sourcesOf = (rules) => rules.map(({ match = [{}] }) => match.map(({ sourceLabels }: any) => sourceLabels));
const ids = (scope) => findings(scope).map((text) => text.split(':')[0]);
const OPEN = { 'shop/front': 'f2', 'shop-jobs/mailer': 'm2' };
const [CANARY, STABLE, WEIGHED] = [{ 'back-canary': 100 }, { back: 100 }, { back: 70, 'back-canary': 30 }];

/** Traces through the back end's route as it stands in the cluster. */
function through(objects: any[], route: any) {
  const live = objects.map((one) =>
    one.kind === route.kind && one.metadata.name === route.metadata.name ? route : one,
  );
  const trace = tracerFor(live.map((one) => ({ ...one, place: one.metadata.name, read: () => one })));
  return (namespace: string, labels: any, request = {}) =>
    landing(trace({ host: 'back.shop.svc.cluster.local', port: 8080, namespace, labels, ...request }));
}

describe('the rows', () => {
  test('stand before the rule, two for each other member, and a group without lanes has none', () => {
    const { http } = group().route().spec;
    expect(http.map(({ match: [{ sourceNamespace, sourceLabels }] }) => [sourceNamespace, sourceLabels])).toEqual([
      ['shop-jobs', { app: 'mailer', 'pod-template-hash': 'none' }],
      ['shop-jobs', { app: 'mailer' }],
      ['shop', { app: 'front', 'pod-template-hash': 'none' }],
      ['shop', { app: 'front' }],
      [undefined, undefined],
    ]);
    const plain = group({ lanes: false }).route();
    expect(plain.spec.http).toEqual([http[4]]);
    expect(plain.metadata.annotations).toBeUndefined();
  });

  test('draw no finding beside rules, policies, testers, mirrors and affinity, and need no edit at rest', () => {
    const { app, route } = busyGroup();
    expect(findings(app)).toEqual([]);
    expect(editsFor(route(), { weight: 0 })).toEqual([]);
  });

  test("stay as they are when a commit changes the caller's pod labels", () => {
    const [before, after] = [group(), group()];
    const workload = ApiObject.of(after.chart.node.findChild('front-deployment'));
    workload.addJsonPatch(JsonPatch.add('/spec/template/metadata/labels', { app: 'front', version: 'v2' }));
    expect(after.route()).toEqual(before.route());
  });

  test('are left out of a route that only gateways read', () => {
    const { route } = group({ back: { hosts: ['back.example.com'], gateways: ['ingress/public'] } });
    expect(sourcesOf(route('back.hosts').spec.http)).toEqual([[undefined]]);
  });

  test('name no namespace in an app that states none', () => {
    const chart = new Chart(Testing.app(), 'shop');
    const services = ['front', 'back'].map(
      (name) => new CanaryService(chart, name, { serviceName: name, deployment: deployment(chart, name) }),
    );
    new ReleaseGroup(chart, 'checkout', { services, lanes: true });
    const route = Testing.synth(chart).findLast(({ kind }) => kind === 'VirtualService');
    expect(JSON.stringify(route)).not.toContain('sourceNamespace');
    route.metadata.namespace = 'staging';
    const lanes = { 'staging/front': 'f2' };
    expect(openLanes(pairsOf(steered(route, { weight: 0, lanes })))).toEqual(lanes);
  });
});

describe("the controller's edits", () => {
  const built = busyGroup();
  const [objects, atRest] = [built.objects(), built.route()];
  const REQUESTS = [
    ...Object.values(BACK_PORTS).map((port) => ({ port })),
    { path: '/v1/orders' },
    { headers: { 'x-tester': 'yes' } },
    ...['stable', 'canary'].flatMap((side) =>
      ['0123abcdef', '0000000000'].map((stamp) => ({
        headers: {
          cookie: `${/"([^"=]+)=mesh-stable/.exec(JSON.stringify(atRest.spec.http.at(-1)))![1]}=mesh-${side}-${stamp}`,
        },
      })),
    ),
  ];

  test.each([0, 30, 100])('keep both revisions of a caller in their lanes at the weight %d', (weight) => {
    const call = through(objects, steered(atRest, { weight, testers: true, mirror: 20, lanes: OPEN }));
    for (const request of REQUESTS) {
      expect(call('shop', { app: 'front', 'pod-template-hash': 'f2' }, request)).toEqual(CANARY);
      expect(call('shop', { app: 'front', 'pod-template-hash': 'f1' }, request)).toEqual(STABLE);
      expect(call('shop-jobs', { app: 'mailer', 'pod-template-hash': 'm2' }, request)).toEqual(CANARY);
      expect(call('shop-jobs', { app: 'mailer', 'pod-template-hash': 'f2' }, request)).toEqual(STABLE);
    }
  });

  test('let a member without a canary, and a namesake elsewhere, follow the weight', () => {
    const call = through(objects, steered(atRest, { weight: 30, lanes: { 'shop/front': 'f2' } }));
    expect(call('shop-jobs', { app: 'mailer', 'pod-template-hash': 'm1' })).toEqual(WEIGHED);
    expect(call('other', { app: 'front', 'pod-template-hash': 'f2' })).toEqual(WEIGHED);
  });

  test('are followed by a trace of the live route as a canary caller', () => {
    const call = through(objects, steered(atRest, { weight: 30, lanes: OPEN }));
    expect(call('shop', {}, { fromCanary: 'front' })).toEqual(CANARY);
  });

  test('mirror no request of an open lane', () => {
    const { mirrors } = viewOf(steered(atRest, { weight: 0, mirror: 20, lanes: { 'shop/front': 'f2' } }));
    expect(Object.fromEntries(mirrors.map(({ lane = 'others', percent }) => [`${lane} ${percent}`, true]))).toEqual({
      'shop/front 0': true,
      'shop-jobs/mailer 20': true,
      'others 20': true,
    });
  });

  test('show which lanes are open, and leave the route as it was applied', () => {
    const open = steered(atRest, { weight: 30, lanes: OPEN });
    expect(openLanes(pairsOf(open))).toEqual(OPEN);
    expect(editsFor(open, { weight: 30, lanes: OPEN })).toEqual([]);
    expect(openLanes(pairsOf(steered(open, { weight: 100 })))).toEqual({});
    expect(steered(open, { weight: 0 })).toEqual(atRest);

    open.spec.tcp = atRest.spec.tcp;
    expect(openLanes(pairsOf(open))).toEqual({});
  });

  test('of two members in one rule do not undo each other', () => {
    const { chart, front, back } = group();
    const backends = [front.backend({ weight: 50 }), back.backend({ weight: 50 })];
    new MeshRoute(chart, 'both', { hosts: ['both.internal'], gateways: ['mesh'], rules: [{ backends }] });
    const shared = Testing.synth(chart).find(({ spec }) => spec?.hosts?.includes('both.internal'));
    const lanes = { 'shop-jobs/mailer': 'm2' };
    const one = steered(shared, { weight: 0, lanes });
    expect(editsFor(one, { weight: 0 }, 'front')).toEqual([]);

    const left = steered(steered(one, { weight: 0, lanes }, 'front'), { weight: 0 });
    expect(openLanes(pairsOf(left, 'front'))).toEqual(lanes);
    expect(steered(left, { weight: 0 }, 'front')).toEqual(shared);
  });

  test.each(['', '{', 'null', '[null]', '[{"labels":{}}]', '"text"'])(
    'see no lane behind the annotation %j',
    (text) => {
      const route = { ...atRest, metadata: { ...atRest.metadata, annotations: { [LANES_ANNOTATION]: text } } };
      expect(pairsOf(route).filter(({ canary }) => canary.lane)).toEqual([]);
    },
  );
});

describe('an adopted route', () => {
  const to = (port: number) => [{ destination: { host: 'back', port: { number: port } } }];
  const virtualService = (name: string, spec: object) => ({
    apiVersion: 'networking.istio.io/v1',
    kind: 'VirtualService',
    metadata: { name, annotations: { team: 'a' } },
    spec,
  });
  function adopt(manifest: object, ...others: object[]) {
    const built = group({ back: { ports: [MeshPort.http(8080), MeshPort.tcp(7000)] }, declared: ['http', 'tcp'] });
    new AdoptedRoute(built.chart, 'adopted', { route: include(built.chart, manifest) });
    others.forEach((other, i) => new ApiObject(built.chart, `other-${i}`, other as any));
    return built;
  }

  test('gets lanes for the sidecars, and none that a gateway could take', () => {
    const { app, route } = adopt(
      virtualService('own', {
        hosts: ['back'],
        gateways: ['mesh', 'ingress/public'],
        http: [
          { match: [{ gateways: ['ingress/public'] }], route: to(8080) },
          { match: [{ gateways: ['mesh'] }], route: to(8080) },
        ],
        tcp: [{ route: to(7000) }],
      }),
    );
    const { metadata, spec } = route('own');
    expect(findings(app)).toEqual([]);
    expect(Object.keys(metadata.annotations).sort()).toEqual([LANES_ANNOTATION, 'team']);
    const gatewaysOf = (rules) => rules.map(({ match }) => match?.[0].gateways?.join());
    expect(gatewaysOf(spec.http)).toEqual(['ingress/public', ...Array(4).fill(undefined), 'mesh']);
    expect(gatewaysOf(spec.tcp)).toEqual([...Array(4).fill('mesh'), undefined]);
  });

  test("keeps a member's own rule ahead of the lanes of later rules", () => {
    const own = { sourceNamespace: 'shop', sourceLabels: { app: 'front' } };
    const http = [
      { match: [own, { sourceLabels: { app: 'cron' } }], timeout: '1s', route: to(8080) },
      { route: to(8080) },
    ];
    const { app, route } = adopt(virtualService('own', { hosts: ['back'], http, tcp: [{ route: to(7000) }] }));
    const stamped = (name: string) => [[{ app: name, 'pod-template-hash': 'none' }], [{ app: name }]];
    expect(findings(app)).toEqual([]);
    expect(sourcesOf(route('own').spec.http)).toEqual([
      ...stamped('front'),
      [{ app: 'cron' }],
      ...stamped('mailer'),
      [undefined],
    ]);
  });

  test.each([
    [['ingress/public'], []],
    [['mesh'], ['lane-bypass']],
  ])('that is a delegate for the gateways %j draws %j', (gateways, expected) => {
    const root = virtualService('root', { hosts: ['a.example.com'], gateways, http: [{ delegate: { name: 'own' } }] });
    const { app } = adopt(virtualService('own', { http: [{ route: to(8080) }] }), root);
    expect(ids(app)).toEqual(expected);
  });

  test('may not leave out a port of the member whose route it replaces', () => {
    const { app } = adopt(virtualService('own', { hosts: ['back'], http: [{ route: to(8080) }] }));
    expect(findings(app)).toEqual([expect.stringMatching(/^unsplit-lane-port: no rule leads to port 7000 of "back"/)]);
  });

  test('may not select callers by the label that lanes set', () => {
    const http = [{ match: [{ sourceLabels: { 'pod-template-hash': 'abc' } }], route: to(8080) }, { route: to(8080) }];
    expect(ids(adopt(virtualService('own', { hosts: ['back'], http })).app)).toContain('invalid-source');
  });

  test('of Gateway API is refused inside the mesh', () => {
    const { app } = adopt({
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'HTTPRoute',
      metadata: { name: 'own' },
      spec: {
        parentRefs: [{ group: '', kind: 'Service', name: 'back', port: 8080 }],
        rules: [{ backendRefs: [{ name: 'back', port: 8080 }] }],
      },
    });
    expect(findings(app)).toContainEqual(expect.stringMatching(/"back" is in a group with lanes, which a HTTPRoute/));
  });
});

describe('the synth stops', () => {
  test.each([
    ['Gateway API', { mesh: Mesh.gatewayApi() }, /Gateway API cannot express lanes.*use Istio/],
    ['a service without a mesh', { mesh: Mesh.none() }, /Mesh.none\(\) cannot express lanes/],
    ['waypoints', { mesh: Mesh.istio({ metrics: MeshMetrics.ISTIO_WAYPOINT }) }, /which a waypoint does not/],
    ['batches', { withinMaxSurge: true }, /invalid-group: withinMaxSurge replaces the pods in batches/],
  ])('for %s, and only with lanes', (_what, back, message) => {
    expect(() => group({ back }).objects()).toThrow(message);
    expect(() => group({ back, lanes: false }).objects()).not.toThrow();
  });

  test('for an unsplit port, unless that is acknowledged', () => {
    const { back, objects } = group({
      back: { ports: [MeshPort.http(8080), MeshPort.grpc(9000, { split: false })] },
      declared: ['http', 'grpc'],
    });
    expect(objects).toThrow(/unsplit-lane-port: port 9000/);
    Findings.of(back).acknowledge('unsplit-lane-port', 'only operators call it');
    expect(objects).not.toThrow();
  });

  test.each([
    ['/spec/template/metadata/annotations', { 'sidecar.istio.io/inject': 'false' }, /without a sidecar/],
    ['/spec/selector', { matchExpressions: [{ key: 'app', operator: 'Exists' }] }, /lanes know a member's pods by/],
  ])('for a worker with this %s', (path, value, message) => {
    const { jobs, objects } = group();
    ApiObject.of(jobs.node.findChild('mailer-deployment')).addJsonPatch(JsonPatch.add(path, value));
    expect(objects).toThrow(message);
  });

  test("for a workload whose pods have a member's labels", () => {
    const { jobs, objects } = group();
    const { template } = deploymentManifest('mailer').spec;
    new ApiObject(jobs, 'job', { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec: { template } });
    expect(objects).toThrow(/ambiguous-lane: .* Job "once"/);
  });
});

describe('a trace', () => {
  const { app, objects } = busyGroup();
  const tracer = Tracer.of(app);
  const ask = (request: object) =>
    tracer.trace({ host: 'back.shop', port: 8080, canaryWeights: { back: 30 }, ...request });

  test.each([
    [{ fromCanary: 'front' }, CANARY],
    [{ fromCanary: 'shop-jobs/mailer', port: 7000, protocol: TraceProtocol.TCP }, CANARY],
    [{ fromStable: 'front' }, STABLE],
    [{ fromCanary: 'front', canaryWeights: {} }, STABLE],
    [{ fromCanary: 'back' }, WEIGHED],
    [{ namespace: 'shop', labels: { app: 'front' } }, WEIGHED],
    [{ namespace: 'shop', labels: { app: 'front' }, canaryWeights: { front: 30, back: 30 } }, STABLE],
  ])('of %j lands on %j', (request, expected) => {
    expect(landing(ask(request))).toEqual(expected);
  });

  test("in a lane has the rule's rewrite and the caller's policy", () => {
    expect(ask({ fromCanary: 'mailer', path: '/v1/a' })).toMatchObject({ path: '/a', timeoutMillis: 7000 });
  });

  test.each([
    [{ fromCanary: 'nobody' }, /caller "nobody"; name a service or worker .*shop\/front/],
    [{ fromCanary: 'front', fromStable: 'front' }, /name only one/],
    [{ fromCanary: 'front', gateway: 'ingress/public' }, /name only one/],
    [{ fromCanary: 'front', namespace: 'other' }, /since the caller is shop\/front/],
  ])('refuses %j', (request, message) => {
    expect(() => ask(request)).toThrow(message);
  });

  test('is asked for on the command line with --from-canary', async () => {
    const stdin = objects()
      .map((one) => JSON.stringify(one))
      .join('\n---\n');
    const args = ['explain', '--url', 'http://back:8080/', '--from-canary', 'front', '--canary', 'back=30'];
    const { stdout } = await cli(args, { stdin });
    expect(stdout).toContain('from a canary pod of front');
    expect(stdout).toMatch(/100% +back-canary\.shop/);
  });
});

describe('lanes change nothing but the revision', () => {
  const site = { namespace: 'shop', suffix: '' };
  const random = Array.from({ length: 40 }, (_, seed) => {
    const source = seeded(seed);
    const probes = Array.from({ length: 15 }, () => randomProbe(source, false));
    return { name: `random rules ${seed}`, build: randomRules(seed, false), probes };
  });
  const isReleased = ({ build }) => appOf(ISTIO, build, site).chart.node.tryFindChild('web') instanceof CanaryService;
  const cases = [...CASES.filter(({ needs }) => !needs.includes('lanes')), ...random].filter(isReleased);

  function grouped(build, lanes: boolean) {
    const { chart } = appOf(ISTIO, build, site);
    const batch = new Chart(chart.node.root, 'batch', { namespace: 'shop-batch' });
    const caller = new CanaryWorker(batch, 'caller', { deployment: deployment(batch, 'caller', [], {}, BATCH_LABELS) });
    const web = chart.node.findChild('web') as CanaryService;
    new ReleaseGroup(chart, 'group', { services: [caller, web], lanes });
    if (ids(chart).includes('unsplit-lane-port')) Findings.of(web).acknowledge('unsplit-lane-port', 'it is not called');
    return chart.node.root;
  }

  test.each(cases)('in $name', ({ build, probes }) => {
    const [plain, laned] = [grouped(build, false), grouped(build, true)];
    const kinds = (app) => new Set(ids(app).filter((id) => id !== 'unsplit-lane-port'));
    expect(kinds(laned)).toEqual(kinds(plain));
    const [without, within] = [plain, laned].map((app) => {
      // Random rules may shadow each other.
      for (const id of kinds(app)) Findings.of(app).acknowledge(id, 'both apps have it');
      return Tracer.of(app);
    });
    const answer = (tracer: Tracer, request, web?: number) => {
      const { outcome, path, timeoutMillis, retries, destinations } = tracer.trace({
        ...request,
        canaryWeights: web ? { web } : {},
      });
      const to = destinations.map(({ host, port, subset, weight }) => ({ host, port, subset, weight }));
      return { outcome, path, timeoutMillis, retries, to };
    };
    for (const probe of probes) {
      const request = requestOf(probe, site);
      expect(answer(within, request, 30)).toEqual(answer(without, request, 30));
      if (request.gateway) continue;
      const member = requestOf({ ...probe, from: 'batch' }, site);
      expect(answer(within, { ...member, fromCanary: 'caller' }, 30)).toEqual(answer(without, member, 100));
      expect(answer(within, { ...member, fromStable: 'caller' }, 30)).toEqual(answer(without, member));
    }
  });
});
