import { lands, trace } from './support';

const object = (apiVersion, kind, name, spec, namespace = 'shop') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  spec,
});
const istio = (kind, name, spec, namespace?) => object('networking.istio.io/v1', kind, name, spec, namespace);
const service = (name, ports: any[] = [{ name: 'http', port: 80 }]) => object('v1', 'Service', name, { ports });
const routes = (spec, name = 'web') => istio('VirtualService', name, { hosts: ['web'], ...spec });
const to = (host, more = {}) => ({ route: [{ destination: { host, ...more } }] });
const prefix = (text) => ({ match: [{ uri: { prefix: text } }] });

describe('a sidecar', () => {
  test('says why each earlier rule did not take the request', () => {
    const matches = [
      { uri: { regex: '^/api/' } },
      { port: 81 },
      { sourceNamespace: 'batch' },
      { headers: { 'x-a': {} } },
      { withoutHeaders: { 'x-b': {} } },
    ];
    const http = [...matches.map((match) => ({ match: [match], ...to('other') })), { name: 'rest', ...to('web') }];
    const { rule, skipped } = trace([service('web'), routes({ http })], { path: '/api/a', headers: { 'X-B': '1' } });
    expect(rule).toEqual({ place: 'web', object: 'VirtualService/web', field: ['spec', 'http', 5], name: 'rest' });
    expect(skipped.map(({ reason }) => reason)).toEqual([
      'the path is "/api/a", which is not wholly matched by "^/api/"',
      'it is for port 81, not 80',
      'it is for callers in "batch", not "shop"',
      'the header "x-a" is missing',
      'the header "x-b" is "1", which the rule excludes',
    ]);
  });

  test('keeps the default route when no rule is for the caller, and answers 404 when some are', () => {
    const objects = [
      service('web'),
      routes({ http: [{ match: [{ sourceNamespace: 'batch', uri: { exact: '/a' } }], ...to('other') }] }),
    ];
    expect(lands(objects)).toEqual(['web:80=100']);
    expect(trace(objects, { host: 'web.shop', namespace: 'batch' })).toMatchObject({
      outcome: 'no-route',
      status: 404,
    });
  });

  test('does not expand "web.shop" in a VirtualService', () => {
    expect(lands([service('web'), routes({ hosts: ['web.shop'], http: [to('other')] })])).toEqual(['web:80=100']);
  });

  test('routes a host that is no service on port 80 alone', () => {
    const objects = [routes({ hosts: ['a.test'], http: [to('web')] })];
    expect(lands(objects, { host: 'a.test' })).toEqual(['web:80=100']);
    expect(trace(objects, { host: 'a.test:8080' }).outcome).toBe('passthrough');
  });

  test('names a VirtualService that is not exported to the caller', () => {
    const { skipped } = trace([service('web'), routes({ exportTo: ['.'], http: [to('other')] })], {
      host: 'web.shop',
      namespace: 'batch',
    });
    expect(skipped.map(({ reason }) => reason)).toEqual(['it is not exported to the namespace "batch"']);
  });

  test('lets appProtocol overrule the name of a port, and ignores HTTP rules on a TCP port', () => {
    const objects = [
      service('web', [{ name: 'grpc', appProtocol: 'TCP', port: 9000 }]),
      routes({ http: [to('other')] }),
    ];
    expect(lands(objects)).toEqual(['web:9000=100']);
  });

  test('sends TCP to the only port of the destination', () => {
    const objects = [
      service('web', [{ name: 'tcp', port: 1 }]),
      service('db', [{ port: 2 }]),
      routes({ tcp: [{ match: [{ port: 3 }], ...to('no') }, to('db')] }),
    ];
    expect(lands(objects)).toEqual(['db:2=100']);
  });
});

describe('a gateway', () => {
  const bound = (name, spec) => routes({ hosts: ['*.a.test'], gateways: ['public'], ...spec }, name);
  const request = { host: 'x.a.test', gateway: 'shop/public' };
  const gateway = (server) =>
    istio('Gateway', 'public', { servers: [{ port: { number: 80, protocol: 'HTTP' }, hosts: ['*'], ...server }] });

  test('joins VirtualServices, with catch-alls last', () => {
    const objects = [bound('a', { http: [to('first')] }), bound('b', { http: [{ ...prefix('/b'), ...to('second') }] })];
    expect([lands(objects, { ...request, path: '/b' }), lands(objects, request)]).toEqual([
      ['second:80=100'],
      ['first:80=100'],
    ]);
  });

  test('takes routes only from the namespaces that its server admits', () => {
    expect(trace([gateway({ hosts: ['other/*'] }), bound('a', { http: [to('web')] })], request).status).toBe(404);
  });

  test('redirects to HTTPS where its server says so', () => {
    expect(trace([gateway({ tls: { httpsRedirect: true } })], { ...request, path: '/a?b' }).location).toBe(
      'https://x.a.test/a?b',
    );
  });

  test('passes TLS to the rule with the closest server name', () => {
    const tls = ['*.a.test', 'x.a.test'].map((name, i) => ({ match: [{ sniHosts: [name] }], ...to(`web${i}`) }));
    const objects = [
      gateway({ port: { number: 443, protocol: 'TLS' }, tls: { mode: 'PASSTHROUGH' } }),
      bound('a', { tls }),
    ];
    expect([lands(objects, request), lands(objects, { ...request, host: 'y.a.test' })]).toEqual([
      ['web1:443=100'],
      ['web0:443=100'],
    ]);
  });

  test('names the port that a destination lacks', () => {
    const { destinations } = trace(
      [service('web', [{ port: 1 }, { port: 2 }]), bound('a', { http: [to('web')] })],
      request,
    );
    expect(destinations[0].problem).toBe('web.shop.svc.cluster.local has no port 80');
  });
});

test.each([
  [prefix('/rest/'), '/', '/rest/a?b', '/a?b'],
  [prefix('/rest'), '/', '/rest/a', '//a'],
  [{}, '/v2', '/a', '/v2a'],
  [{ match: [{ uri: { regex: '/a.*' } }] }, '/b', '/x/../a/c', '/b'],
])('after %j a rewrite to %s turns %s into %s', (match, uri, path, expected) => {
  expect(trace([service('web'), routes({ http: [{ ...match, rewrite: { uri }, ...to('web') }] })], { path }).path).toBe(
    expected,
  );
});

test("a delegate's rule inherits from its root, and is dropped if it does not fit inside it", () => {
  const delegate = istio('VirtualService', 'part', {
    http: [{ match: [{ uri: { regex: '/a.*' } }], ...to('no') }, to('yes')],
  });
  const result = trace(
    [service('web'), delegate, routes({ http: [{ ...prefix('/a'), timeout: '1m1.5s', delegate: { name: 'part' } }] })],
    { path: '/a' },
  );
  expect(result).toMatchObject({
    rule: { object: 'VirtualService/part' },
    timeoutMillis: 61_500,
    skipped: [{ reason: expect.stringMatching(/does not fit/) }],
  });
});

test("a subset replaces whole blocks, and a rule in the caller's namespace hides the owner's", () => {
  const trafficPolicy = { connectionPool: { tcp: { maxConnections: 1 } }, tls: { mode: 'ISTIO_MUTUAL' } };
  const subsets = [{ name: 'v1', trafficPolicy: { connectionPool: { http: { maxRetries: 2 } } } }];
  const objects = [
    service('web'),
    routes({ http: [to('web', { subset: 'v1' })] }),
    istio('DestinationRule', 'web', { host: 'web', trafficPolicy, subsets }),
    istio('DestinationRule', 'all', { host: '*.local' }, 'batch'),
  ];
  expect(trace(objects).destinations[0].trafficPolicy).toEqual({ ...trafficPolicy, ...subsets[0].trafficPolicy });
  expect(trace(objects, { host: 'web.shop', namespace: 'batch' }).destinations[0].problem).toMatch(
    /has the subset "v1"/,
  );
});

test.each([
  ['no subset has a pod', {}, 'no known pod is in the subset "v2"'],
  ['the subset has a pod', { version: 'v2' }, undefined],
  ['only another subset has a pod, so that another app may run this one', { version: 'v1' }, undefined],
])('a subset is said to be empty or not where %s', (_, labels, problem) => {
  const subsets = ['v1', 'v2'].map((name) => ({ name, labels: { version: name } }));
  const objects = [
    object('v1', 'Service', 'web', { selector: { app: 'web' }, ports: [{ name: 'http', port: 80 }] }),
    object('apps/v1', 'Deployment', 'web', { template: { metadata: { labels: { app: 'web', ...labels } } } }),
    routes({ http: [to('web', { subset: 'v2' })] }),
    istio('DestinationRule', 'web', { host: 'web', subsets }),
  ];
  expect(trace(objects).destinations[0].problem).toBe(problem);
});

test.each([
  [{ host: 'http://web/' }, /host "http:\/\/web\/"; give a name/],
  [{ path: 'a' }, /start it with "\/"/],
  [{ port: 0 }, /from 1 to 65535/],
  [{ gateway: 'public' }, /"namespace\/name"/],
  [{ headers: { Host: 'a' } }, /options of their own/],
  [{ canaryWeights: { wbe: 10 } }, /name a service that releases/],
  [{ canaryWeights: { 'shop/wbe': 10 } }, /name a service that releases/],
  [{ canaryWeights: { 'shop/web': 101 } }, /from 0 to 100/],
  [{}, /say which of its ports is meant: 1, 2/],
])('the request %j is refused with the cause', (request, message) => {
  expect(() => trace([service('web', [{ port: 1 }, { port: 2 }])], request)).toThrow(message);
});

test('a manifest of the wrong shape is read as far as it goes', () => {
  expect(
    lands([service('web'), routes({ http: [{ match: 'a', headers: 7, ...to('other') }], tcp: 'x', exportTo: {} })]),
  ).toEqual(['other:80=100']);
});
