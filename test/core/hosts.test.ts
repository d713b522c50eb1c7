import { expandHost, resolveHost } from '../../src/core/hosts';

test.each([
  ['web', 'shop/web', 'web.shop.svc.corp.example'],
  ['web.cart.svc.cluster.local', 'cart/web', 'web.cart.svc.cluster.local'],
  ['Web.Cart.svc.corp.example', 'cart/web', 'Web.Cart.svc.corp.example'],
  ['web.cart', 'web.cart', 'web.cart'],
  ['web.cart.svc', 'web.cart.svc', 'web.cart.svc'],
  ['*.cart.svc.cluster.local', '*.cart.svc.cluster.local', '*.cart.svc.cluster.local'],
  ['*', '*', '*'],
])('in the namespace shop, %s means %s and expands to %s', (host, meaning, expanded) => {
  expect([resolveHost(host, 'shop'), expandHost(host, 'shop', 'corp.example')]).toEqual([meaning, expanded]);
});
