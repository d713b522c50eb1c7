import { ApiObject, Chart, Duration, JsonPatch, Lazy, Testing } from 'cdk8s';
import {
  AdoptedRoute,
  Backend,
  Mesh,
  MeshPort,
  MeshRoute,
  MeshService,
  PathMatch,
  PerSourcePolicy,
  RouteRule,
  ServiceReference,
  Source,
  Strategy,
  ValueMatch,
} from '../../src';
import { canary, deployment, find, findings, names, shop, split } from './support/fixtures';

const PORTS = [
  { name: 'http', containerPort: 8080 },
  { name: 'metrics', containerPort: 9100 },
];
const OK = { directResponse: { status: 200 } };
const at = (prefix) => ({ paths: [PathMatch.prefix(prefix)] });

const edge = (scope, rules: RouteRule[] = [], props = {}, id = 'edge') =>
  new MeshRoute(scope, id, {
    metadata: { name: id },
    hosts: ['shop.example.com'],
    gateways: ['ingress/public'],
    rules,
    ...props,
  });
const spec = (chart, name = 'edge') => find(chart, 'VirtualService', name).spec;
const ELSEWHERE = { namespace: 'other', ports: [MeshPort.http(80)] };
const reference = (options = {}) =>
  ServiceReference.toCanaryService('cart', { ...ELSEWHERE, strategy: Strategy.linear(), ...options });

function reviews(chart, weights: number[] = [], props = {}) {
  const versions = ['v1', 'v2'].map((name, i) => ({
    name,
    weight: weights[i],
    deployment: deployment(chart, name, undefined, {}, { app: 'reviews', version: name }),
  }));
  return new MeshService(chart, 'reviews', { serviceName: 'reviews', versions, ...props });
}

function rendered(rule: RouteRule) {
  const { chart, service } = canary();
  edge(chart, [{ ...(rule.redirect || rule.directResponse ? {} : { backends: [service.backend()] }), ...rule }]);
  return spec(chart).http;
}

describe('matches', () => {
  test('alternatives multiply within one rule, and the other conditions hold in each', () => {
    const [rule, ...others] = rendered({
      paths: [PathMatch.exact('/a'), PathMatch.grpc('shop.v1.Cart')],
      methods: ['GET', 'POST'],
      port: 443,
    });
    expect(others).toEqual([]);
    expect(rule.match).toEqual(
      [{ exact: '/a' }, { prefix: '/shop.v1.Cart/' }].flatMap((uri) =>
        ['GET', 'POST'].map((exact) => ({ uri, method: { exact }, port: 443 })),
      ),
    );
  });

  test('presence and absence survive, though they hold no value', () => {
    const [{ match }] = rendered({
      headers: { 'X-A': ValueMatch.present(), 'x-b': ValueMatch.absent() },
      query: { q: ValueMatch.present() },
    });
    expect(match).toEqual([{ headers: { 'x-a': {} }, withoutHeaders: { 'x-b': {} }, queryParams: { q: {} } }]);
  });

  test.each([
    ['a.b=(1); c=2', true],
    ['x=y; c=2; z=z; a.b=(1)', true],
    ['aXb=1; c=2', false],
    ['a.b=(1); abc=2', false],
    ['a.b=(1); c=22', false],
  ])('cookies are text, in any order: %s', (header, matches) => {
    const [
      {
        match: [{ headers }],
      },
    ] = rendered({ cookies: { 'a.b': '(1)', c: '2' } });
    expect(new RegExp(headers.cookie.regex).test(header)).toBe(matches);
  });

  test('a caller is matched without match.gateways', () => {
    expect(rendered({ sources: [Source.withLabels({ app: 'x' }, { namespace: 'batch' })] })[0].match).toEqual([
      { sourceNamespace: 'batch', sourceLabels: { app: 'x' } },
    ]);
  });
});

describe('actions', () => {
  test('each is written, with % as text and a percentage on every fault', () => {
    expect(
      rendered({
        rewriteHost: 'inner',
        requestHeaders: { set: { 'x-off': '50%' }, remove: ['x-debug'] },
        cors: { allowOrigins: [ValueMatch.present()], maxAge: Duration.minutes(1) },
        fault: { delay: Duration.seconds(1), abortGrpcStatus: 'UNAVAILABLE', abortPercent: 0.5 },
      }),
    ).toMatchObject([
      {
        rewrite: { authority: 'inner' },
        headers: { request: { set: { 'x-off': '50%%' }, remove: ['x-debug'] } },
        corsPolicy: { allowOrigins: [{ regex: '.*' }], maxAge: '60s' },
        fault: {
          delay: { fixedDelay: '1s', percentage: { value: 100 } },
          abort: { grpcStatus: 'UNAVAILABLE', percentage: { value: 0.5 } },
        },
      },
    ]);
    expect(rendered({ redirect: { scheme: 'https', status: 308 } })).toEqual([
      { redirect: { scheme: 'https', redirectCode: 308 } },
    ]);
  });

  test('a rewritten prefix meets the rest of the path with one slash', () => {
    expect(rendered({ ...at('/rest'), rewritePath: '/' })).toMatchObject([
      { match: [{ uri: { prefix: '/rest/' } }, { uri: { prefix: '/rest' } }] },
    ]);
    expect(rendered({ rewritePath: '/v2' })).toMatchObject([{ rewrite: { uri: '/v2/' } }]);
    expect(rendered({ paths: [PathMatch.exact('/a/')], rewritePath: '/b' })).toMatchObject([
      { rewrite: { uri: '/b' } },
    ]);
  });

  test('a mirror reaches only the stable Service of a release', () => {
    const { chart, service } = canary();
    edge(chart, [{ backends: [reviews(chart).backend()], mirrors: [{ backend: service.backend(), percent: 5 }] }]);
    expect(spec(chart).http[0].mirrors).toEqual([
      { destination: { host: 'web.shop.svc.cluster.local', port: { number: 8080 } }, percentage: { value: 5 } },
    ]);
  });

  test('a rule takes the timeout and the retries that it does not set from its service', () => {
    const { chart, service } = canary({ timeout: Duration.seconds(5), retries: { attempts: 3 } });
    edge(chart, [
      { ...at('/slow'), timeout: Duration.minutes(1), backends: [service.backend()] },
      { backends: [service.backend()] },
    ]);
    expect(spec(chart).http).toMatchObject([
      { timeout: '60s', retries: { attempts: 3 } },
      { timeout: '5s', retries: { attempts: 3 } },
    ]);
  });

  test('services that differ in their timeout need one on the rule', () => {
    const { chart, service } = canary({ timeout: Duration.seconds(5) });
    edge(chart, [{ backends: [service.backend({ weight: 50 }), reviews(chart).backend({ weight: 50 })] }]);
    expect(findings(chart)).toEqual([expect.stringContaining('rule 1: "web" and "reviews" differ in timeout')]);
  });
});

describe('backends', () => {
  test('every kind shares one weighted list, and each pair is whole', () => {
    const { chart, service } = canary();
    const backends = [
      service.backend({ weight: 40 }),
      reviews(chart, [90, 10]).backend({ weight: 30 }),
      reference().backend({ weight: 20 }),
      Backend.external('legacy.example.org', { port: 80, weight: 10 }),
    ];
    edge(chart, [{ backends }]);
    expect(split(spec(chart).http[0])).toEqual([
      'web:8080=4000',
      'web-canary:8080=0',
      'reviews/v1:8080=2700',
      'reviews/v2:8080=300',
      'cart:80=2000',
      'cart-canary:80=0',
      'legacy:80=1000',
    ]);
    expect(Testing.synth(chart).find(({ kind }) => kind === 'ServiceEntry').spec).toMatchObject({
      hosts: ['legacy.example.org'],
      ports: [{ number: 80, protocol: 'HTTP' }],
    });
  });

  test('a version in another cluster gets its subset, also as a mirror', () => {
    const chart = shop();
    const service = reviews(chart);
    edge(chart, [
      {
        backends: [service.backend({ version: 'v1' })],
        mirrors: [{ backend: service.backend({ version: 'v2', cluster: 'east' }) }],
      },
    ]);
    const { subset } = spec(chart).http[0].mirrors[0].destination;
    expect(
      find(chart, 'DestinationRule', 'reviews').spec.subsets.find(({ name }) => name === subset).labels,
    ).toMatchObject({ version: 'v2', 'topology.istio.io/cluster': 'east' });
  });

  test('TCP and TLS rules carry the pair', () => {
    const { chart, service } = canary({ checks: [] }, [{ name: 'tls', containerPort: 8443 }]);
    const backends = [service.backend()];
    edge(chart, [], { tcpRules: [{ port: 9000, backends }], tlsRules: [{ backends }] });
    const {
      tcp: [tcp],
      tls: [tls],
    } = spec(chart);
    expect([tcp.match, tls.match]).toEqual([[{ port: 9000 }], [{ sniHosts: ['shop.example.com'] }]]);
    expect([split(tcp), split(tls)]).toEqual(Array(2).fill(['web:8443=100', 'web-canary:8443=0']));
  });

  test("a caller's policy multiplies a route's rule", () => {
    const { chart, service } = canary();
    edge(chart, [{ ...at('/a'), backends: [service.backend()] }]);
    new PerSourcePolicy(chart, 'batch', {
      service,
      sources: [Source.inNamespace('batch')],
      timeout: Duration.seconds(1),
    });
    expect(spec(chart).http.map(({ match, timeout }) => [match, timeout])).toEqual([
      [[{ uri: { prefix: '/a' }, sourceNamespace: 'batch' }], '1s'],
      [[{ uri: { prefix: '/a' } }], undefined],
    ]);
  });
});

describe('one VirtualService for a host', () => {
  test('a rule added after a synth counts, and so does a patch', () => {
    const chart = shop();
    const route = edge(chart, [{ name: 'first', ...at('/a'), ...OK }]);
    Testing.synth(chart);
    route.addRule({ name: 'second', ...OK });
    ApiObject.of(route).addJsonPatch(JsonPatch.add('/spec/exportTo', ['*']));
    expect(spec(chart)).toMatchObject({ exportTo: ['*'], http: [{ name: 'first' }, { name: 'second' }] });
  });

  test('routes merge by their order, across charts', () => {
    const chart = shop();
    const other = new Chart(chart.node.root, 'other', { namespace: 'other' });
    edge(other, [{ name: 'last', ...OK }], { order: 2 }, 'late');
    edge(chart, [{ name: 'first', ...at('/a'), ...OK }], { order: 1 });
    expect(spec(chart).http.map(({ name }) => name)).toEqual(['first', 'last']);
    expect(names(other)).toEqual([]);
  });

  test('routes without an order get an error that names both', () => {
    const chart = shop();
    for (const id of ['a', 'b']) edge(chart, [{ ...at(`/${id}`), ...OK }], {}, id);
    expect(() => Testing.synth(chart)).toThrow('unordered-routes: "shop/b" and "shop/a" both route "shop.example.com"');
  });

  test('routes that share only some hosts get an error that names both', () => {
    const chart = shop();
    edge(chart, [OK], {}, 'a');
    edge(chart, [OK], { hosts: ['shop.example.com', 'b.example.com'] }, 'b');
    expect(() => Testing.synth(chart)).toThrow(/\[shop\/b\].*shop\/a/);
  });

  test("rules for a service's own name come before its pair and spare its metrics port", () => {
    const { chart, service } = canary({}, PORTS);
    new MeshRoute(chart, 'rules', { service, rules: [{ ...at('/a'), ...OK }] });
    const { http } = spec(chart, 'web');
    expect(http.map(({ match }) => match)).toEqual([[{ port: 8080, uri: { prefix: '/a' } }], [{ port: 8080 }]]);
    expect(names(chart).filter((name) => name.startsWith('VirtualService'))).toEqual(['VirtualService/web']);
  });

  test('a service that needed no route gains a catch-all behind the rules', () => {
    const chart = shop();
    const service = reviews(chart);
    new MeshRoute(chart, 'rules', {
      service,
      rules: [{ ...at('/a'), backends: [service.backend({ version: 'v2' })] }],
    });
    expect(spec(chart, 'reviews').http.map(split)).toEqual([['reviews/v2:8080=undefined'], ['reviews:8080=undefined']]);
  });
});

describe('adoption', () => {
  const to = (host, more = {}, number = 8080) => ({ destination: { host, port: { number } }, ...more });
  function adopt(
    chart,
    http,
    { hosts = ['shop.example.com'], gateways = ['ingress/public'], name = 'edge', ...props } = {} as any,
  ) {
    const virtualService = new ApiObject(chart, 'mine', {
      apiVersion: 'networking.istio.io/v1beta1',
      kind: 'VirtualService',
      metadata: { name, labels: { team: 'a' } },
      spec: { hosts, gateways, http },
    });
    new AdoptedRoute(chart, 'adopted', { virtualService, ...props });
    return chart;
  }

  test('pairs are written in and all else is kept', () => {
    const { chart } = canary({}, PORTS);
    const headers = { request: { set: { a: 'b' } } };
    const kept = { match: [{ uri: { prefix: '/metrics' } }], route: [to('web', {}, 9100)] };
    const paired = {
      match: [{ uri: { prefix: '/p' } }],
      route: [to('web', { weight: 100 }), to('web-canary', { weight: 0 })],
    };
    adopt(
      chart,
      [
        kept,
        paired,
        { match: [{ uri: { prefix: '/a' } }], timeout: '3s', route: [to('web', { headers })] },
        {
          route: [
            to('web.shop.svc.cluster.local', { weight: 75 }),
            to('cart.other.svc.cluster.local', { weight: 25 }, 80),
          ],
        },
      ],
      { references: [reference()] },
    );
    const {
      metadata,
      spec: { http },
    } = find(chart, 'VirtualService', 'edge');
    expect(metadata.labels).toEqual({
      team: 'a',
      'cdk8s-mesh.dev/stepped': 'true',
      'cdk8s-mesh.dev/shares': expect.any(String),
    });
    expect(http.slice(0, 2)).toEqual([kept, paired]);
    expect(http[2]).toMatchObject({
      timeout: '3s',
      route: [to('web', { headers, weight: 100 }), to('web-canary', { headers, weight: 0 })],
    });
    expect(split(http[3])).toEqual(['web:8080=7500', 'web-canary:8080=0', 'cart:80=2500', 'cart-canary:80=0']);
  });

  test("one for a service's own name takes the place of the generated one, unless that would lose a setting", () => {
    const own = (props) =>
      adopt(canary(props).chart, [{ route: [to('web')] }], { hosts: ['web'], gateways: ['mesh'], name: 'mine' });
    expect(names(own({})).filter((name) => name.startsWith('VirtualService'))).toEqual(['VirtualService/mine']);
    expect(() => Testing.synth(own({ timeout: Duration.seconds(1) }))).toThrow(
      /\[shop\/adopted\].*VirtualService "mine".*shop\/web/,
    );
  });

  test.each([
    ['batch', ['mesh'], true],
    ['ingress', ['ingress/public'], true],
    ['istio-system', ['ingress/public'], true],
    ['batch', ['ingress/public'], false],
  ])('that it passes by a policy for callers in %s, when bound to %j, is a warning: %s', (from, gateways, warns) => {
    const { chart, service } = canary();
    new PerSourcePolicy(chart, 'batch', { service, sources: [Source.inNamespace(from)], timeout: Duration.seconds(1) });
    const found = findings(adopt(chart, [{ route: [to('web')] }], { gateways }));
    expect(found.some((finding) => finding.includes('unapplied-policy: "shop/batch"'))).toBe(warns);
  });

  test('a canary on another port is no pair, so the stable destination gets one of its own', () => {
    const route = [to('web', { weight: 100 }), to('web-canary', { weight: 0 }, 9090)];
    const chart = adopt(canary({ ports: [MeshPort.http(8080), MeshPort.http(9090, { targetPort: 8080 })] }).chart, [
      { route },
    ]);
    const [rule] = find(chart, 'VirtualService', 'edge').spec.http;
    expect(split(rule)).toEqual(['web:8080=10000', 'web-canary:8080=0', 'web-canary:9090=0']);
  });
});

test.each<[RouteRule, string]>([
  [{}, 'it leads nowhere'],
  [{ ...OK, redirect: { path: '/' } }, 'it has redirect and directResponse'],
  [{ ...OK, timeout: Duration.seconds(1) }, 'timeout has no effect beside directResponse'],
  [{ ...OK, paths: [] }, 'paths is empty'],
  [{ ...OK, ...at('api') }, 'no path can match "api"'],
  [{ ...OK, paths: [PathMatch.grpc('a/B')] }, 'cannot name a gRPC service'],
  [{ ...OK, methods: ['get'] }, '"get" is no HTTP method'],
  [{ ...OK, query: { q: ValueMatch.absent() } }, 'absence of query parameter "q"'],
  [{ ...OK, cookies: { a: '1; b=2' } }, 'no request can hold the cookie'],
  [{ ...OK, cookies: { a: '1' }, headers: { Cookie: ValueMatch.present() } }, 'both cookies and headers'],
  [{ backends: [Backend.external('web.shop.svc.cluster.local', { port: 80 })] }, 'names a Service'],
  [{ backends: [Backend.external('https://a.com', { port: 80 })] }, 'is no DNS name'],
  [{ backends: [reference().backend({ port: 81 })] }, 'has no TCP port 81'],
  [{ backends: [reference({ ports: [MeshPort.tcp(80)] }).backend()] }, 'an HTTP rule ends at port 80'],
  [
    { backends: [ServiceReference.toMeshService('cart', ELSEWHERE).backend({ cluster: 'east' })] },
    'belongs to another app',
  ],
])('a mistaken rule is named, with its mistake: %#', (rule, message) => {
  const chart = shop();
  edge(chart, [{ name: 'bad', ...rule }]);
  expect(findings(chart).filter((finding) => finding.includes('rule "bad": '))).toEqual([
    expect.stringContaining(message),
  ]);
});

test('the rules judge a lazy value by what it resolves to', () => {
  const chart = shop();
  edge(chart, [{ directResponse: { status: Lazy.any({ produce: () => 200 }) } }]);
  expect(findings(chart)).toEqual([]);
});

test("a route's feature that the mesh lacks is an error", () => {
  const chart = shop();
  edge(chart, [{ headers: { 'x-beta': ValueMatch.absent() }, ...OK }], { mesh: Mesh.gatewayApi() });
  expect(findings(chart)).toEqual([
    expect.stringMatching(/^unsupported-feature: Gateway API cannot express header-absence/),
    expect.stringMatching(/^unsupported-feature: Gateway API cannot express direct-response/),
  ]);
});

describe('findObject', () => {
  test("gives the route's objects for a patch, also those that only a compilation shows", () => {
    const chart = shop();
    const route = edge(chart, [{ backends: [Backend.external('legacy.example.org', { port: 80 })] }]);
    const entry = Testing.synth(chart).find(({ kind }) => kind === 'ServiceEntry').metadata.name;
    route.findObject('VirtualService').addJsonPatch(JsonPatch.add('/spec/exportTo', ['ingress']));
    route.findObject('ServiceEntry', entry).metadata.addLabel('team', 'shop');
    expect(spec(chart).exportTo).toEqual(['ingress']);
    expect(find(chart, 'ServiceEntry', entry).metadata.labels).toEqual({ team: 'shop' });
    expect(route.findObject('VirtualService')).toBe(ApiObject.of(route));
  });

  test('finds a GRPCRoute before any synth', () => {
    const { chart, service } = canary({ mesh: Mesh.gatewayApi() }, [{ name: 'grpc', containerPort: 9000 }]);
    const rules = [{ paths: [PathMatch.grpc('shop.v1.Orders')], backends: [service.backend()] }];
    const route = edge(chart, rules, { mesh: Mesh.gatewayApi() });
    expect(route.findObject('GRPCRoute').toJson().spec.hostnames).toEqual(['shop.example.com']);
  });

  test('lists what the route has', () => {
    expect(() => edge(shop(), [OK]).findObject('Gateway')).toThrow(
      '[shop/edge] the route has no "Gateway" named "edge"; ask for one of VirtualService "edge"',
    );
  });
});

test("the rules judge a value by what the app's own resolver makes of it", () => {
  const resolve = (context) => context.value === 'shop.example.com' && context.replaceValue('not a host');
  const chart = new Chart(Testing.app({ resolvers: [{ resolve }] }), 'shop');
  edge(chart, [OK]);
  expect(findings(chart)).toEqual([expect.stringContaining('invalid-host')]);
});
