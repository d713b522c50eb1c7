// Two public apps under canaries, as their user would write it. test/packages/public_charts.py is the same in Python.
import { type Chart, Include } from 'cdk8s';
import { AdoptedRoute, CanaryService } from '../../src';

/** All but the load generator, which has no Service, and Redis, whose pods each hold their own data. */
export const BOUTIQUE_SERVICES = [
  'adservice',
  'cartservice',
  'checkoutservice',
  'currencyservice',
  'emailservice',
  'frontend',
  'paymentservice',
  'productcatalogservice',
  'recommendationservice',
  'shippingservice',
];

export function boutique(chart: Chart, folder: string): void {
  const app = new Include(chart, 'app', { url: `${folder}/kubernetes-manifests.yaml` });
  const routes = new Include(chart, 'routes', { url: `${folder}/istio-manifests.yaml` });
  for (const name of BOUTIQUE_SERVICES) new CanaryService(chart, name, { deployment: app, deploymentName: name });
  new AdoptedRoute(chart, 'inside', { route: routes, routeName: 'frontend' });
  new AdoptedRoute(chart, 'edge', { route: routes, routeName: 'frontend-route' });
}

export function podinfo(chart: Chart, folder: string): void {
  new CanaryService(chart, 'podinfo', { deployment: new Include(chart, 'app', { url: `${folder}/rendered.yaml` }) });
}
