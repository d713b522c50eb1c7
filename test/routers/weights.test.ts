import { routeKindNamed } from '../../src/routers/runtime';
import { pairsIn, reweigh } from '../../src/release/pairs';

const TARGET = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
const to = (host: string, weight: number, more = {}) => ({
  destination: { host, port: { number: 80 }, ...more },
  weight,
});
const full = (name: string) => `${name}.shop.svc.cluster.local`;

function stepped(spec, percent: number, namespace = 'edge', kind = 'VirtualService') {
  const route: any = routeKindNamed(kind).readWeights({ metadata: { namespace }, spec });
  return pairsIn(route, 'shop', TARGET).map((pair) => [
    pair.canary.path,
    ...reweigh(route, [pair], { weight: percent }).map(({ value }) => value),
  ]);
}

test('HTTP, TLS and TCP rules are stepped together', () => {
  const rules = [{ route: [to(full('web'), 100), to(full('web-canary'), 0)] }];
  expect(stepped({ http: [{ redirect: {} }, ...rules], tls: rules, tcp: rules }, 30)).toEqual([
    ['/spec/http/1/route/1', 70, 30],
    ['/spec/tls/0/route/1', 70, 30],
    ['/spec/tcp/0/route/1', 70, 30],
  ]);
});

test('a pair inside a weighted list keeps its share', () => {
  const route = [to(full('old'), 2500), to(full('web'), 7500), to(full('web-canary'), 0)];
  expect(stepped({ http: [{ route }] }, 10)).toEqual([['/spec/http/0/route/2', 6750, 750]]);
});

test.each([
  ['short names in another namespace', [to('web', 100), to('web-canary', 0)]],
  ['names that Istio does not expand', [to('web.shop', 100), to('web-canary.shop', 0)]],
  ['destinations with different subsets', [to(full('web'), 100, { subset: 'a' }), to(full('web-canary'), 0)]],
  ['a canary on its own', [to(full('web-canary'), 100)]],
])('%s are no pair', (_what, route) => {
  expect(stepped({ http: [{ route }] }, 30)).toEqual([]);
});

test("short names are a pair in the service's own namespace", () => {
  expect(stepped({ http: [{ route: [to('web', 100), to('web-canary', 0)] }] }, 30, 'shop')).toHaveLength(1);
});

describe('on Gateway API', () => {
  const ref = (name: string, weight?: number, more = {}) => ({ name, port: 80, weight, ...more });
  const inShop = (...backendRefs) => stepped({ rules: [{}, { backendRefs }] }, 30, 'shop', 'HTTPRoute');

  test('a pair is found with the defaults that the API server fills in, and without', () => {
    const filled = { group: '', kind: 'Service' };
    expect(inShop(ref('web', 100, filled), ref('web-canary', 0))).toEqual([['/spec/rules/1/backendRefs/1', 70, 30]]);
  });

  test('a missing weight is 1', () => {
    expect(inShop(ref('web', 99), ref('web-canary'))).toEqual([['/spec/rules/1/backendRefs/1', 70, 30]]);
  });

  test('a route in another namespace is stepped where it names that of the service', () => {
    const rules = [{}, { namespace: 'shop' }].map((where) => ({
      backendRefs: [ref('web', 100, where), ref('web-canary', 0, where)],
    }));
    expect(stepped({ rules }, 30, 'edge', 'GRPCRoute')).toEqual([['/spec/rules/1/backendRefs/1', 70, 30]]);
  });

  test.each([[{ port: 81 }], [{ group: 'multicluster.x-k8s.io', kind: 'ServiceImport' }]])(
    'a stable backend with %j is in no pair',
    (more) => {
      expect(inShop(ref('web', 100, more), ref('web-canary', 0))).toEqual([]);
    },
  );
});

test("a TrafficSplit is stepped in the service's own namespace alone", () => {
  const spec = {
    service: 'root',
    backends: [
      { service: 'web', weight: 100 },
      { service: 'web-canary', weight: 0 },
    ],
  };
  expect(['shop', 'edge'].map((namespace) => stepped(spec, 30, namespace, 'TrafficSplit'))).toEqual([
    [['/spec/backends/1', 70, 30]],
    [],
  ]);
});
