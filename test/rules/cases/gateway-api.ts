// Cases of Gateway API and SMI: for the rules of their own, and for those that they share with Istio.
import { type Cases, object, release, service, stepped } from './manifests';

const api = (kind) => object('gateway.networking.k8s.io/v1', kind);
export const onService = (more = {}) => ({ group: '', kind: 'Service', name: 'web', port: 80, ...more });
export const backend = (name = 'web', more = {}) => ({ name, port: 80, ...more });
export const httpRoute = (spec, ...id: string[]) =>
  api('HTTPRoute')({ parentRefs: [onService()], rules: [{ backendRefs: [backend()] }], ...spec }, ...id);
export const grpcRoute = (spec, ...id: string[]) => ({ ...httpRoute(spec, ...id), kind: 'GRPCRoute' });
export const grant = (to = {}, namespace = 'edge') =>
  api('ReferenceGrant')({
    from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace }],
    to: [{ group: '', kind: 'Service', ...to }],
  });
export const split = (backends: Record<string, number>, more = {}, version = 'v1alpha2', name = 'web') =>
  object(`split.smi-spec.io/${version}`, 'TrafficSplit')(
    { service: 'web', backends: Object.entries(backends).map(([to, weight]) => ({ service: to, weight })), ...more },
    name,
  );
export const routeGroup = (...matches) => object('specs.smi-spec.io/v1alpha4', 'HTTPRouteGroup')({ matches });
export const path = (value, type = 'PathPrefix') => ({ path: { type, value } });
export const filter = (type, settings) => ({
  type,
  [type.replace(/^(URL|CORS|Re)/, (start) => start.toLowerCase())]: settings,
});

const rule = (fields) => httpRoute({ rules: [{ backendRefs: [backend()], ...fields }] });
const match = (fields) => rule({ matches: [fields] });
const filtered = (type, settings) => httpRoute({ rules: [{ filters: [filter(type, settings)] }] });
const ranked = (...matches) =>
  httpRoute({ rules: matches.map((each) => ({ matches: each && [each].flat(), backendRefs: [backend()] })) });
const grpc = (method) => grpcRoute({ rules: [{ matches: [{ method }] }] });
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const paths = (length, start = '') => times(length, (i) => path(`/${start}${i}`));
const web = service([{ name: 'http', port: 80 }]);
const edge = (more = {}) =>
  httpRoute(
    { parentRefs: [{ name: 'public' }], rules: [{ backendRefs: [backend('web', { namespace: 'shop' })] }], ...more },
    'edge',
    'edge',
  );
const pair = (canary: object = { weight: 0 }) =>
  stepped(rule({ backendRefs: [backend('web', { weight: 100 }), backend('web-canary', canary)] }));
export const smiRelease = release('web', 'web-stable');
const smiPair = stepped(split({ 'web-stable': 100, 'web-canary': 0 }));
const consumer = edge({ parentRefs: [onService({ namespace: 'shop' })] });
const strip = filter('URLRewrite', { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } });
const header = (name, value = 'a', type = 'Exact') => ({ name, value, type });

/** The CRDs refuse these. The end-to-end suite puts each to a real API server. */
export const REFUSED_BY_CRDS: Cases = {
  'conflicting-filters': {
    faulty: [
      rule({ filters: [filter('RequestRedirect', { scheme: 'https' })] }),
      httpRoute({ rules: [{ filters: [filter('RequestRedirect', { scheme: 'https' }), strip] }] }),
      rule({ filters: [strip, strip] }),
      rule({ matches: paths(2), filters: [strip] }),
      rule({ matches: [path('/a', 'Exact')], filters: [strip] }),
    ],
    sound: [
      rule({ filters: [strip] }),
      rule({
        matches: paths(1),
        filters: [strip, ...times(2, () => filter('RequestMirror', { backendRef: backend() }))],
      }),
    ],
  },
  'invalid-route-value': {
    faulty: [
      ...['*', 'Shop.example.com'].map((host) => httpRoute({ hostnames: [host] })),
      ...['a', '/a//b', '/a/..', '/./a', '/a%2Fb', '/a#b', '/a?b', '/a b', `/${'a'.repeat(1024)}`].map((value) =>
        match(path(value)),
      ),
      ...[{ port: undefined }, { port: 0 }, { weight: -1 }, { weight: 1_000_001 }].map((more) =>
        rule({ backendRefs: [backend('web', more)] }),
      ),
      ...[{ request: '1.5s' }, { request: '100000ms' }, { request: '1s', backendRequest: '2s' }].map((timeouts) =>
        rule({ timeouts }),
      ),
      ...[[header(':path')], [header('a', '')], [header('a'), header('a', 'b')]].map((headers) => match({ headers })),
      ...[{ statusCode: 304 }, { scheme: 'ftp' }, { hostname: 'a.com:80' }].map((settings) =>
        filtered('RequestRedirect', settings),
      ),
      ...[{ allowOrigins: ['a.com'] }, { allowOrigins: ['*', 'https://a.com'] }, { maxAge: 0 }].map((settings) =>
        filtered('CORS', settings),
      ),
      ...[{ percent: 0.5 }, { fraction: { numerator: 101 } }].map((more) =>
        filtered('RequestMirror', { backendRef: backend(), ...more }),
      ),
      filtered('RequestHeaderModifier', { set: [{ name: 'a', value: '' }] }),
      match({ method: 'get' }),
      rule({ name: 'My rule' }),
      grpc({}),
      grpc({ service: 'shop/Orders' }),
    ],
    sound: [
      httpRoute({ hostnames: ['*.example.com'] }),
      match({ ...path('/a/.b/%20'), method: 'GET', headers: [header('X-A')] }),
      match(path('.*//', 'RegularExpression')),
      rule({ name: 'a.b', timeouts: { request: '0s', backendRequest: '1m30s' } }),
      filtered('CORS', { allowOrigins: ['https://*.a.com:8443'], allowMethods: ['*'] }),
      grpc({ service: 'shop.v1.Orders', method: 'Create' }),
    ],
  },
  'repeated-parent': {
    faulty: [httpRoute({ parentRefs: [onService(), onService({ port: 81 })] })],
    sound: [
      httpRoute({ parentRefs: ['a', 'b'].map((sectionName) => ({ name: 'public', sectionName })) }),
      httpRoute({ parentRefs: [onService(), { name: 'web' }] }),
    ],
  },
  'route-over-limit': {
    faulty: [
      httpRoute({ hostnames: times(17, (i) => `h${i}.com`) }),
      rule({ backendRefs: times(17, () => backend()) }),
      match({ headers: times(17, (i) => header(`h${i}`)) }),
      ranked(...paths(17)),
      ranked(paths(65)),
      ranked(paths(64), paths(64, 'b'), undefined),
    ],
    sound: [ranked(...paths(16)), ranked(paths(64), paths(64, 'b'))],
  },
};

export const OTHER_APIS: Cases = {
  'missing-reference-grant': {
    faulty: [
      [web, edge()],
      [web, edge(), grant({ name: 'other' })],
      [web, edge(), grant({}, 'other')],
    ],
    sound: [edge(), [web, consumer], [web, edge(), grant()], [web, edge(), grant({ name: 'web' })]],
  },
  'ungrouped-service-parent': {
    faulty: [httpRoute({ parentRefs: [onService({ group: undefined })] })],
    sound: [httpRoute({}), edge()],
  },
  'unweighted-pair': { faulty: [[release(), pair({})]], sound: [[release(), pair()], pair({})] },
  'root-as-backend': {
    faulty: [split({ web: 1 }), split({ web: 1 }, { service: 'web.shop.svc.cluster.local' })],
    sound: [smiPair],
  },
  'opaque-to-linkerd': {
    faulty: [
      [smiPair, service([{ port: 80, appProtocol: 'grpc' }])],
      [smiPair, service([{ port: 80, appProtocol: 'HTTP' }], 'web-canary')],
    ],
    sound: [
      service([{ port: 80, appProtocol: 'grpc' }]),
      [
        smiPair,
        service([
          { port: 80, appProtocol: 'kubernetes.io/h2c' },
          { port: 81, appProtocol: 'tcp' },
          { port: 82, name: 'grpc' },
        ]),
      ],
    ],
  },
};

export const SHARED: Cases = {
  'canary-bypass': {
    faulty: [
      [release(), pair(), edge()],
      [release(), pair(), consumer],
      [smiRelease, smiPair, split({ web: 1 }, { service: 'old' }, 'v1alpha2', 'old')],
      [smiRelease, split({ 'web-stable': 100, 'web-canary': 0 })],
    ],
    sound: [
      [release(), pair()],
      [smiRelease, smiPair],
      [release(), pair(), edge({ rules: [{ backendRefs: [backend('web', { namespace: 'shop', port: 81 })] }] })],
    ],
  },
  'duplicate-object': {
    faulty: [
      [httpRoute({}), httpRoute({})],
      [smiPair, smiPair],
    ],
    sound: [[httpRoute({}), grpcRoute({})]],
  },
  'invalid-regex': {
    faulty: [
      match(path('/(?!a)', 'RegularExpression')),
      match({ headers: [header('a', '(', 'RegularExpression')] }),
      routeGroup({ headers: [{ a: '(' }] }),
    ],
    sound: [match({ headers: [header('a', '(')] }), routeGroup({ pathRegex: '/a.*', headers: { a: 'b' } })],
  },
  'missing-port': {
    faulty: [
      [web, rule({ backendRefs: [backend('web', { port: 81 })] })],
      [web, httpRoute({ parentRefs: [onService({ port: 81 })] })],
      [web, smiPair, service([{ port: 81 }], 'web-canary')],
    ],
    sound: [rule({ backendRefs: [backend('web', { port: 81 })] }), [web, httpRoute({})], [web, smiPair]],
  },
  'no-catch-all': {
    faulty: [match(path('/a')), [match(path('/a')), httpRoute({ parentRefs: [onService({ port: 81 })] }, 'other')]],
    sound: [
      ranked(path('/a'), undefined),
      match(path('.*', 'RegularExpression')),
      [match(path('/a')), httpRoute({}, 'other')],
      edge({ rules: [{ matches: paths(1) }] }),
    ],
  },
  'partial-regex': {
    faulty: [match(path('/api/*', 'RegularExpression'))],
    sound: [match(path('/api/.*', 'RegularExpression'))],
  },
  'unreachable-match': {
    faulty: [ranked(path('/a.*', 'RegularExpression'), undefined), ranked(path('/a'), [path('/a/'), path('/b')])],
    sound: [ranked(path('/a.*', 'RegularExpression'), path('/a'))],
  },
  'unreachable-rule': {
    faulty: [ranked(path('/a'), path('/a/')), ranked(undefined, path('/'))],
    sound: [
      ranked(undefined, path('/a')),
      ranked(path('/a'), { ...path('/a'), method: 'GET' }),
      ranked(path('/a.*', 'RegularExpression'), undefined),
    ],
  },
};
