// What the teams publish of their services. It is all that the three apps share, so in real life it is a small package.
import { Duration } from 'cdk8s';
import { MeshPort, Step, Strategy, Tester, ValueMatch } from '../../src';

export interface Listing {
  readonly name: string;
  readonly namespace: string;
  readonly ports: MeshPort[];
  readonly strategy: Strategy;
  /** Where the front door serves it, if it is public. */
  readonly path?: string;
}

const testers = [Tester.header('x-staff', ValueMatch.exact('yes'))];
const usual = Strategy.linear({ stepWeight: 20, maxWeight: 60 });
const sticky = Strategy.linear({ affinity: { secure: true } });
const careful = Strategy.steps([Step.testers(), Step.weight(5, { duration: Duration.minutes(15) }), Step.approval()], {
  testers,
});
const shadowed = Strategy.steps([Step.mirror(20), Step.weight(25)]);
const allAtOnce = Strategy.blueGreen({ testers, bakeTime: Duration.minutes(30) });

const http = [MeshPort.http(80, { targetPort: 8080 }), MeshPort.metrics(9100)];
const grpc = [MeshPort.grpc(8080), MeshPort.metrics(9100)];

const publicApis = (strategy: Strategy, ...names: string[]) =>
  names.map((name) => ({ name, ports: http, strategy, path: `/api/${name}/` }));
const internal = (strategy: Strategy, ...names: string[]) => names.map((name) => ({ name, ports: grpc, strategy }));

export const SHOP: Listing[] = [
  ...publicApis(usual, 'products', 'cart', 'reviews', 'wishlist', 'offers', 'orders', 'returns', 'accounts', 'stores'),
  ...publicApis(shadowed, 'search', 'suggestions'),
  ...internal(usual, 'stock', 'pricing', 'shipping', 'images', 'ranking', 'sessions', 'mail', 'addresses'),
  { name: 'storefront', ports: http, strategy: sticky, path: '/' },
].map((service) => ({ ...service, namespace: 'shop' }));

export const PAYMENTS: Listing[] = [
  ...publicApis(careful, 'checkout', 'cards', 'wallets', 'refunds'),
  ...publicApis(usual, 'invoices', 'receipts', 'vouchers', 'plans'),
  ...internal(allAtOnce, 'ledger', 'settlement', 'payouts'),
  ...internal(usual, 'fraud', 'rates', 'tax', 'fees', 'limits', 'disputes', 'mandates', 'reports', 'tokens'),
].map((service) => ({ ...service, namespace: 'payments' }));
