import { Testing } from 'cdk8s';
import { PAYMENTS, SHOP } from '../../examples/two-teams/catalog';
import { ControllerChart, FrontDoorChart } from '../../examples/two-teams/platform';
import { PaymentsChart, ShopChart } from '../../examples/two-teams/teams';
import { Findings, type Trace, Tracer } from '../../src';

const [platform, shop, payments] = [Testing.app(), Testing.app(), Testing.app()];
new ControllerChart(platform);
const frontDoor = new FrontDoorChart(platform);
const teams = [new ShopChart(shop), new PaymentsChart(payments)];
const tracer = Tracer.of(platform, shop, payments);

const visit = (path: string, more = {}) =>
  tracer.trace({ host: 'www.example.com', gateway: 'ingress/public', path, ...more });
const landing = ({ destinations }: Trace) =>
  Object.fromEntries(
    destinations.map(({ host, weight, problem }) => [host.replace('.svc.cluster.local', ''), problem ?? weight]),
  );

test('no app has a finding', () => {
  expect([platform, shop, payments].flatMap((app) => Findings.of(app).list())).toEqual([]);
});

test("the front door follows each public service's release, and no other's", () => {
  const listed = [...SHOP, ...PAYMENTS].filter(({ path }) => path);
  expect(listed).toHaveLength(20);
  for (const { name, namespace, path } of listed) {
    expect(landing(visit(`${path}x`, { canaryWeights: { [name]: 20 } }))).toEqual({
      [`${name}.${namespace}`]: 80,
      [`${name}-canary.${namespace}`]: 20,
    });
    expect(landing(visit(`${path}x`, { canaryWeights: { ledger: 20 } }))).toEqual({ [`${name}.${namespace}`]: 100 });
  }
});

test("a team's testers, affinity and mirror hold at a front door that it does not own", () => {
  const canaryWeights = { checkout: 0, storefront: 10 };
  expect(landing(visit('/api/checkout/', { canaryWeights, headers: { 'x-staff': 'yes' } }))).toEqual({
    'checkout-canary.payments': 100,
  });
  expect(landing(visit('/api/checkout/', { canaryWeights }))).toEqual({ 'checkout.payments': 100 });

  const first = visit('/', { canaryWeights }).destinations.find(({ host }) => host.startsWith('storefront-canary'));
  const [cookie] = first!.responseHeaders!['set-cookie'].split(';');
  expect(landing(visit('/', { canaryWeights, headers: { cookie } }))).toEqual({ 'storefront-canary.shop': 100 });

  // A trace leaves out a mirror that is at rest.
  const [{ spec }] = Testing.synth(frontDoor);
  expect(
    spec.http.flatMap(({ mirrors = [] }) => mirrors.map(({ destination }) => destination.host.split('.')[0])),
  ).toEqual(['search-canary', 'suggestions-canary']);
});

test("one team's limits on the other apply to stable and canary, and to no other caller", () => {
  const from = (namespace: string) =>
    tracer.trace({ host: 'fraud.payments', port: 8080, namespace, canaryWeights: { fraud: 20 } });
  const limited = { trafficPolicy: { connectionPool: { http: { http2MaxRequests: 100 } } } };
  expect(from('shop')).toMatchObject({ timeoutMillis: 200, destinations: [limited, limited] });
  expect(from('payments').timeoutMillis).toBe(5000);
  expect(from('payments').destinations.map(({ trafficPolicy }) => trafficPolicy.connectionPool)).toEqual([
    undefined,
    undefined,
  ]);
});

test('all 40 releases have the shared gate, and the nearest checks and hooks', () => {
  const releases = teams.flatMap((chart) => Testing.synth(chart)).filter(({ kind }) => kind === 'CanaryRelease');
  const named = (service: string, list: string) =>
    releases.find(({ metadata }) => metadata.name === service).spec[list].map(({ name }) => name);
  expect(releases.map(({ spec }) => spec.hooks[0].name)).toEqual(Array(40).fill('freeze'));
  expect(named('ledger', 'hooks')).toEqual(['freeze', 'audit']);
  expect(named('ledger', 'checks')).toEqual(['success-rate', 'latency-p99']);
  expect(named('cart', 'checks')).toContain('errors-against-stable');
});
