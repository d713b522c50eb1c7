// Mistakes that people have made in public, each without any error from the mesh.
import { check, edge, object, route, service, to } from './cases/manifests';

const found = (manifests) =>
  check(manifests)
    .map(({ id }) => id)
    .sort();

test('a front door that passes by two canaries, with a regex meant as a prefix', () => {
  const canary = (name) => object('flagger.app/v1beta1', 'Canary')({ targetRef: { name } }, name);
  const http = [{ match: [{ uri: { regex: '^/orders/' } }], route: [to('orders')] }, { route: [to('pages')] }];
  expect(found([canary('orders'), canary('pages'), edge({ gateways: ['ingress/public', 'mesh'], http })])).toEqual([
    'canary-bypass',
    'canary-bypass',
    'partial-regex',
  ]);
});

test('a port named grpc that appProtocol makes opaque, behind an HTTP rule', () => {
  expect(found([service([{ name: 'grpc', port: 81, appProtocol: 'TCP' }]), edge({})])).toEqual(['http-to-opaque-port']);
});

test('every host, on a gateway and the mesh', () => {
  expect(found(route({ hosts: ['*'], gateways: ['ingress/public', 'mesh'] }))).toEqual(['wildcard-mesh-host']);
});
