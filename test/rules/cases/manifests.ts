// Short ways to write the manifests of a case. Each is valid unless a case makes it otherwise.
import { ROUTE_LABEL } from '../../../src/release/api/names';
import { checkManifests } from '../../../src/rules';

/** A case is one manifest, or several. */
export type Cases = Record<string, { faulty: any[]; sound: any[] }>;

export const object =
  (apiVersion, kind) =>
  (spec, name = 'web', namespace = 'shop'): any => ({ apiVersion, kind, metadata: { name, namespace }, spec });
const istio = (kind) => object('networking.istio.io/v1', kind);

export const to = (host = 'web', port?, subset?) => ({
  destination: { host, port: port === undefined ? undefined : { number: port }, subset },
});
export const route = (spec, ...id: string[]) =>
  istio('VirtualService')({ hosts: ['web'], http: [{ route: [to()] }], ...spec }, ...id);
export const edge = (spec) => route({ hosts: ['shop.example.com'], gateways: ['ingress/public'], ...spec }, 'edge');
export const rule = (fields) => edge({ http: [{ route: [to()], ...fields }] });
export const match = (fields) => rule({ match: [fields] });
export const rules = (...matches) => matches.map((fields) => ({ match: fields && [fields].flat(), route: [to()] }));
export const stepped = (manifest) => ({
  ...manifest,
  metadata: { ...manifest.metadata, labels: { [ROUTE_LABEL]: 'true' } },
});
export const destinationRule = (spec, ...id: string[]) => istio('DestinationRule')({ host: 'web', ...spec }, ...id);
export const policy = (trafficPolicy) => destinationRule({ subsets: [{ name: 'v1', trafficPolicy }] });
export const gateway = (...hosts) => istio('Gateway')({ servers: [{ hosts }] }, 'public', 'ingress');
export const external = (spec) =>
  istio('ServiceEntry')({
    hosts: ['api.example.com'],
    resolution: 'DNS',
    ports: [{ name: 'https', number: 443, protocol: 'TLS' }],
    ...spec,
  });
export const service = (ports, name = 'web', selector: object = { app: 'web' }) =>
  object('v1', 'Service')({ selector, ports }, name);
export const release = (name = 'web', stableService = 'web') =>
  object('cdk8s-mesh.dev/v1alpha1', 'CanaryRelease')(
    { target: { deployment: 'web', stableService, canaryService: 'web-canary' } },
    name,
  );
export const deployment = (spec = {}, name = 'web', labels: object = { app: 'web' }) =>
  object('apps/v1', 'Deployment')(
    {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ ports: [{ name: 'main', containerPort: 8080 }] }] } },
      ...spec,
    },
    name,
  );

export function check(manifests, thorough = false) {
  return checkManifests(
    [manifests].flat().map((manifest, i) => ({ ...manifest, place: `file${i}`, read: () => manifest })),
    { thorough },
  );
}
