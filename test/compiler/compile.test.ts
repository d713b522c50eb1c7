import { compile } from '../../src/compiler';
import { ServiceIntent } from '../../src/compiler/intent';
import { renderer as istio } from '../../src/routers/istio/render';
import { RouteTable } from '../../src/routers/traffic/model';

const mesh = { kind: 'istio', clusterDomain: 'cluster.local' } as const;
const web: ServiceIntent = {
  owner: 'shop/web',
  mesh,
  name: 'web',
  namespace: 'shop',
  workload: { selector: { app: 'web' }, versions: [] },
  ports: [{ port: 80, protocol: 'http', role: 'split' }],
  hosts: [],
  gateways: [],
  requestPolicy: { timeout: 1000 },
  connectionPolicy: {},
};

test('the model is plain data, with one table for a host', () => {
  const { model } = compile({ services: [web] });
  expect(JSON.parse(JSON.stringify(model))).toEqual(model);
  expect(model.tables).toMatchObject([
    { hosts: [{ name: 'web', namespace: 'shop' }], rows: [{ layer: 'http', match: { port: 80 } }] },
  ]);
});

test('a feature that the renderer does not declare is an error', () => {
  const { findings } = compile({ services: [{ ...web, mesh: { ...mesh, kind: 'smi' } }] });
  expect(findings).toMatchObject([
    { id: 'unsupported-feature', severity: 'error', place: 'shop/web', value: 'timeout' },
  ]);
});

test('a waypoint refuses a policy for some callers', () => {
  const policy = {
    owner: 'p',
    service: web,
    callers: [{ namespace: 'batch' }],
    requestPolicy: { timeout: 1 },
    connectionPolicy: {},
  };
  const { findings } = compile({
    services: [{ ...web, mesh: { ...mesh, telemetry: 'IstioWaypoint' } }],
    policies: [policy],
  });
  expect(findings).toMatchObject([{ id: 'unsupported-feature', value: 'sources' }]);
});

test('a pair inside a weighted list keeps its share, in hundredths', () => {
  const backends = [
    { service: { name: 'a' }, canary: 'a-canary', port: 80, share: 3 },
    { service: { name: 'b' }, port: 80, share: 1 },
  ];
  const table: RouteTable = {
    owner: '',
    mesh,
    name: 'edge',
    hosts: ['x.com'],
    gateways: [],
    rows: [{ layer: 'http', match: {}, policy: {}, backends }],
  };
  const [{ spec }]: any[] = istio.renderTable(table, {} as any);
  expect(spec.http[0].route.map(({ destination, weight }) => [destination.host, weight])).toEqual([
    ['a', 300],
    ['a-canary', 0],
    ['b', 100],
  ]);
});
