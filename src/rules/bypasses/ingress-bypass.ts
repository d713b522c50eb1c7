import { quote } from '../../core/findings';
import { SERVICE } from '../../core/kinds';
import { Entry, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../../routers/common/rule';
import { proxiedPorts, ServicePort } from '../../routers/common/services';
import { asksToBeCalled, IngressBackend, ingressBackends } from './ingresses';
import { exposureOf, isForMetrics, sideServices, SplitService, splitServices } from './split-pods';

const THROUGH_GATEWAY =
  'route them through a gateway of the mesh, with hosts and gateways on the CanaryService or on a MeshRoute';
const BY_PODS = 'with Mesh.none(), weights are shares of the pods, which every way in follows';

export const ingressBypass: Rule = {
  id: 'ingress-bypass',
  severity: 'warning',
  check: (manifests) =>
    splitServices(manifests).size > 0 ? [...ofServices(manifests), ...ofIngresses(manifests)] : [],
};

function* ofServices(manifests: ManifestSet): Iterable<Violation> {
  for (const service of manifests.all(SERVICE)) {
    const at = exposureOf(service);
    if (!at) continue;
    const own = splitServices(manifests).get(`${service.namespace}/${service.name}`);
    const side = sideServices(manifests).get(service);
    const split = own ?? (side?.ports.some((port) => !isForMetrics(port)) ? side.split : undefined);
    if (!split) continue;
    yield {
      at,
      message: `Service ${quote(service.name)} takes requests from outside the cluster ${passingBy(split)}`,
      fix: `${THROUGH_GATEWAY}, and expose that gateway in its place; ${BY_PODS}`,
    };
  }
}

function* ofIngresses(manifests: ManifestSet): Iterable<Violation> {
  const reported = new Set<string>();
  for (const backend of ingressBackends(manifests)) {
    const { at, namespace } = backend;
    const { place, kind, name } = at.entry;
    const split = bypassed(backend, manifests);
    // One Ingress often names a Service on many paths.
    const key = `${place} ${kind} ${at.entry.namespace}/${name} ${namespace}/${at.text}`;
    if (!split || reported.has(key)) continue;
    reported.add(key);
    const otherwise = `put its controller in the mesh and have it call ${quote(split.name)} by its name and cluster IP`;
    yield {
      at,
      message: `${kind} ${quote(name)} sends requests through Service ${quote(at.value)} ${passingBy(split)}`,
      fix: `${split.routed ? `${THROUGH_GATEWAY}, or ${otherwise}` : THROUGH_GATEWAY}; ${BY_PODS}`,
    };
  }
}

function bypassed(backend: IngressBackend, manifests: ManifestSet): SplitService | undefined {
  const { at, namespace, port, callsService } = backend;
  const service = manifests.find(SERVICE, namespace, at.text ?? '');
  const named = service && portNamed(service, port);
  const own = splitServices(manifests).get(`${namespace}/${at.text}`);
  if (!own) {
    const side = service && sideServices(manifests).get(service);
    return side?.ports.some((each) => each === (named ?? each) && !isForMetrics(each)) ? side.split : undefined;
  }
  if (own.routed && (callsService || (service && asksToBeCalled(service)))) return undefined;
  const number = named?.port ?? (service ? undefined : port);
  return typeof number !== 'number' || own.splits(number) ? own : undefined;
}

/** OpenShift names a port by its target. */
function portNamed(service: Entry, port: unknown): ServicePort | undefined {
  const ports = port === undefined ? [] : proxiedPorts(service);
  return ['port', 'name', 'targetPort'].flatMap((key) => ports.filter(({ at }) => at.at(key).value === port))[0];
}

function passingBy({ release }: SplitService): string {
  return `straight to the pods of Deployment ${quote(release.deployment)}, so they do not follow the canary's weight`;
}
