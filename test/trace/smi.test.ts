import { routeGroup, smiRelease, split } from '../rules/cases/gateway-api';
import { service } from '../rules/cases/manifests';
import { lands, trace } from './support';

const web = service([
  { name: 'http', port: 80 },
  { name: 'tcp', port: 81 },
]);

test('a split covers every port, and leaves out a backend that lacks one', () => {
  const objects = [web, service([{ port: 80 }], 'b'), split({ a: 3, b: 1 })];
  expect([80, 81].map((port) => lands(objects, { port }))).toEqual([['a:80=75', 'b:80=25'], ['a:81=100']]);
});

test('its pair follows the release', () => {
  expect(
    lands([web, smiRelease, split({ 'web-stable': 100, 'web-canary': 0 })], { canaryWeights: { web: 20 } }),
  ).toEqual(['web-stable:80=80', 'web-canary:80=20']);
});

test.each([
  [{ path: '/api/a' }, 'a:80=100'],
  [{ path: '/v1/api' }, 'web:80=100'],
  [{ path: '/api', method: 'POST' }, 'web:80=100'],
  [{ headers: { 'x-a': 'beta-1' } }, 'a:80=100'],
  [{ path: '/api', port: 81 }, 'web:81=100'],
])('with matches, %j lands on %s', (request, landing) => {
  const group = routeGroup(
    { name: 'api', pathRegex: '/api', methods: ['GET'] },
    { name: 'beta', headers: [{ 'X-A': 'beta.*' }] },
  );
  expect(
    lands([web, group, split({ a: 1 }, { matches: [{ kind: 'HTTPRouteGroup', name: 'web' }] }, 'v1alpha4')], request),
  ).toEqual([landing]);
});

test('a split without a weight routes nothing', () => {
  expect(trace([web, split({ a: 0 })]).outcome).toBe('no-route');
});
