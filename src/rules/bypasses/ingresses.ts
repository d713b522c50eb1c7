// The backends of ingress controllers and load balancers, whose objects no release steps.
import { Entry, Field, Kind, ManifestSet } from '../../core/manifests';

export interface IngressBackend {
  /** The field that names the Service. */
  readonly at: Field;
  readonly namespace: string;
  /** The Service port's number or name. */
  readonly port?: unknown;
  /** Whether the controller is told to call the Service's cluster IP, which a mesh proxy beside it can then split. */
  readonly callsService: boolean;
}

const isOn = (entry: Entry, annotation: string): boolean =>
  entry.root.at('metadata', 'annotations', annotation).value === 'true';

/** Whether a Service's annotations tell Traefik or Kong to call its cluster IP, and not its pods. */
export function asksToBeCalled(service: Entry): boolean {
  return (
    isOn(service, 'traefik.ingress.kubernetes.io/service.nativelb') ||
    isOn(service, 'ingress.kubernetes.io/service-upstream')
  );
}

function backend(at: Field, port: Field | undefined, callsService = false): IngressBackend {
  return { at, namespace: at.entry.namespace, port: port?.value, callsService };
}

/** A reference with `name` and `port`, and perhaps `kind` and `namespace`. */
function reference(at: Field, callsService = false): IngressBackend[] {
  if ((at.at('kind').text ?? 'Service') !== 'Service') return [];
  const namespace = at.at('namespace').text ?? at.entry.namespace;
  return [{ ...backend(at.at('name'), at.at('port'), callsService), namespace }];
}

const within = (list: Field, key: string): Field[] => list.items.flatMap((item) => item.at(key).items);

function ofIngress(entry: Entry): IngressBackend[] {
  const callsService = isOn(entry, 'nginx.ingress.kubernetes.io/service-upstream');
  const paths = entry.spec.at('rules').items.flatMap((rule) => rule.at('http', 'paths').items);
  return [...entry.spec.pick('defaultBackend', 'backend'), ...paths.map((path) => path.at('backend'))].map((at) =>
    at.at('service').present
      ? backend(at.at('service', 'name'), at.at('service', 'port').pick('number', 'name')[0], callsService)
      : backend(at.at('serviceName'), at.at('servicePort'), callsService),
  );
}

const ofTraefik = ({ spec }: Entry): IngressBackend[] =>
  within(spec.at('routes'), 'services').flatMap((at) => reference(at, at.at('nativeLB').value === true));

const ofOpaqueRoute = ({ spec }: Entry): IngressBackend[] =>
  within(spec.at('rules'), 'backendRefs').flatMap((at) => reference(at));

const READERS: Record<Kind, (entry: Entry) => IngressBackend[]> = {
  'networking.k8s.io/Ingress': ofIngress,
  'extensions/Ingress': ofIngress,
  'gateway.networking.k8s.io/TCPRoute': ofOpaqueRoute,
  'gateway.networking.k8s.io/TLSRoute': ofOpaqueRoute,
  'traefik.io/IngressRoute': ofTraefik,
  'traefik.io/IngressRouteTCP': ofTraefik,
  'traefik.containo.us/IngressRoute': ofTraefik,
  'projectcontour.io/HTTPProxy': ({ spec }) =>
    [...within(spec.at('routes'), 'services'), ...spec.at('tcpproxy', 'services').items].flatMap((at) => reference(at)),
  'k8s.nginx.org/VirtualServer': ({ spec }) =>
    spec
      .at('upstreams')
      .items.map((at) => backend(at.at('service'), at.at('port'), at.at('use-cluster-ip').value === true)),
  'route.openshift.io/Route': ({ spec }) =>
    [spec.at('to'), ...spec.at('alternateBackends').items].map((at) =>
      backend(at.at('name'), spec.at('port', 'targetPort')),
    ),
  'elbv2.k8s.aws/TargetGroupBinding': ({ spec }) => reference(spec.at('serviceRef')),
};

export const INGRESS_KINDS = Object.keys(READERS) as Kind[];

export function ingressBackends(manifests: ManifestSet): IngressBackend[] {
  return Object.entries(READERS)
    .flatMap(([kind, read]) => manifests.all(kind as Kind).flatMap((entry) => read(entry)))
    .filter(({ at }) => at.text);
}
