import { backend, filter, grant, grpcRoute, httpRoute, onService, path } from '../rules/cases/gateway-api';
import { object, release, service } from '../rules/cases/manifests';
import { lands, trace } from './support';

const to = (name, ...matches) => ({ matches, backendRefs: [backend(name)] });
const web = service([
  { name: 'http', port: 80 },
  { name: 'http-admin', port: 81 },
]);

describe('a Service parent', () => {
  test.each([
    [{ path: '/a/b' }, 'exact'],
    [{ path: '/a/b/c' }, 'long'],
    [{ path: '/a/bc', method: 'POST', headers: { 'x-a': '1' } }, 'method'],
    [{ path: '/a?q=1', headers: { 'x-a': '1' } }, 'header'],
    [{ path: '/a?q=1' }, 'query'],
    [{ path: '/a' }, 'short'],
    [{ path: '/ab' }, 'regex'],
  ])('ranks rules by specificity, so %j lands on %s', (request, name) => {
    const rules = [
      to('regex', path('/a.*', 'RegularExpression')),
      to('short', path('/a/')),
      to('query', { ...path('/a'), queryParams: [{ name: 'q', value: '1' }] }),
      to('header', { ...path('/a'), headers: [{ name: 'X-A', value: '1' }] }),
      to('method', { ...path('/a'), method: 'POST' }),
      to('long', path('/a/b')),
      to('exact', path('/a/b', 'Exact')),
    ];
    expect(lands([httpRoute({ rules })], request)).toEqual([`${name}:80=100`]);
  });

  test('gives a tie to the older route, then to the first by name', () => {
    const [a, b] = ['a', 'b'].map((name) => httpRoute({ rules: [to(name)] }, name));
    expect(lands([b, a])).toEqual(['a:80=100']);
    expect(lands([a, { ...b, metadata: { ...b.metadata, creationTimestamp: '2024-01-01T00:00:00Z' } }])).toEqual([
      'b:80=100',
    ]);
  });

  test("lets a consumer route replace the producer's, for its namespace and port alone", () => {
    const consumer = httpRoute(
      { parentRefs: [onService({ namespace: 'shop' })], rules: [to('own', path('/a'))] },
      'web',
      'batch',
    );
    const objects = [web, consumer, httpRoute({ parentRefs: [onService({ port: undefined })], rules: [to('all')] })];
    const batch = { host: 'web.shop', namespace: 'batch' };
    expect(
      [{ ...batch, path: '/a' }, { ...batch, port: 81 }, { path: '/a' }].flatMap((request) => lands(objects, request)),
    ).toEqual(['own:80=100', 'all:80=100', 'all:80=100']);
    expect(trace(objects, batch)).toMatchObject({
      status: 404,
      skipped: [{ reason: 'the path is "/", which is not at or under "/a"' }],
    });
  });

  test('is not attached without its group', () => {
    expect(lands([web, httpRoute({ parentRefs: [onService({ group: undefined })], rules: [to('other')] })])).toEqual([
      'web:80=100',
    ]);
  });

  test('matches gRPC by service and method', () => {
    const rules = [
      to('rest'),
      to('service', { method: { service: 'a.B' } }),
      to('method', { method: { service: 'a.B', method: 'C' } }),
    ];
    expect(['/a.B/C', '/a.B/D', '/a.Bc/C'].flatMap((call) => lands([grpcRoute({ rules })], { path: call }))).toEqual([
      'method:80=100',
      'service:80=100',
      'rest:80=100',
    ]);
  });
});

describe('backends', () => {
  const routed = (backendRefs, more = {}) => [web, release(), httpRoute({ rules: [{ backendRefs, ...more }] })];

  test('weigh 1 by default, and a pair follows its release', () => {
    expect(lands(routed([backend('a'), backend('b', { weight: 3 })]))).toEqual(['a:80=25', 'b:80=75']);
    expect(
      lands(routed([backend('web', { weight: 100 }), backend('web-canary', { weight: 0 })]), {
        canaryWeights: { web: 20 },
      }),
    ).toEqual(['web:80=80', 'web-canary:80=20']);
  });

  test('that are invalid keep their share, and with no weight at all the answer is 500', () => {
    expect(trace(routed([backend('web', { port: 82 }), backend('a', { kind: 'Bucket' })])).destinations).toMatchObject([
      { weight: 50, problem: 'web.shop.svc.cluster.local has no port 82' },
      { weight: 50, problem: expect.stringContaining('Bucket') },
    ]);
    expect(trace(routed([backend('web', { weight: 0 })])).status).toBe(500);
  });

  test('get the timeout and mirrors of their rule', () => {
    const filters = [
      filter('RequestMirror', { backendRef: backend('copy'), fraction: { numerator: 5, denominator: 1000 } }),
    ];
    expect(trace(routed([backend()], { filters, timeouts: { request: '1m30s' } }))).toMatchObject({
      timeoutMillis: 90_000,
      mirrors: [{ weight: 0.5 }],
    });
  });
});

describe('a Gateway parent', () => {
  const gateway = (listener = {}) =>
    object('gateway.networking.k8s.io/v1', 'Gateway')(
      {
        listeners: [
          { name: 'http', port: 80, protocol: 'HTTP', allowedRoutes: { namespaces: { from: 'All' } }, ...listener },
        ],
      },
      'public',
      'ingress',
    );
  const edge = (name, hostnames, parent = {}) =>
    httpRoute(
      {
        parentRefs: [{ name: 'public', namespace: 'ingress', ...parent }],
        hostnames,
        rules: [{ backendRefs: [backend(name, { namespace: 'shop' })] }],
      },
      name,
      'edge',
    );
  const request = { gateway: 'ingress/public', host: 'a.example.com' };

  test('prefers the closest hostname', () => {
    const objects = [edge('any', []), edge('wild', ['*.example.com']), edge('exact', ['a.example.com'])];
    expect(
      ['a.example.com', 'b.c.example.com', 'example.com'].flatMap((host) => lands(objects, { ...request, host })),
    ).toEqual(['exact:80=100', 'wild:80=100', 'any:80=100']);
  });

  test.each([
    [{ allowedRoutes: undefined }, {}, 'only routes of its own namespace'],
    [{}, { sectionName: 'https' }, 'for the listener "https"'],
    [{}, { port: 443 }, 'for port 443'],
    [{ hostname: 'b.example.com' }, {}, 'serves no "a.example.com"'],
  ])('with the listener %j and the reference %j answers 404', (listener, parent, why) => {
    const { status, reason, skipped } = trace([gateway(listener), edge('web', [], parent)], request);
    expect([status, skipped[0]?.reason ?? reason]).toEqual([404, expect.stringContaining(why)]);
  });

  test('reaches another namespace only with a ReferenceGrant', () => {
    const problem = (...more) => trace([gateway(), web, edge('web', []), ...more], request).destinations[0].problem;
    expect([problem(), problem(grant())]).toEqual(['no ReferenceGrant in "shop" admits the route', undefined]);
  });
});
