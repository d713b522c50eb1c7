// Finds the object that a prop means in the construct that was passed, which may be a whole Helm chart.
import { ApiObject, Include } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { hasClusterIp } from '../../compiler/existing-service';
import { DeploymentManifest, ServiceManifest } from '../../compiler/intent';
import { inferRole } from '../../compiler/pod-ports';
import { SelectorIndex } from '../../compiler/selectors';
import { quote } from '../../core/findings';
import { cached, groupBy } from '../../core/manifests';
import { ALL_ROUTERS, routeKindsOf } from '../../routers';
import { ProblemId } from '../../routers/traffic/problems';
import { asGenerated } from './generated-object';
import { apiObjectsIn, refuse } from './tree';
import { UserObject } from './user-object';

const OTHER_WORKLOADS = ['StatefulSet', 'DaemonSet', 'ReplicaSet', 'Job', 'CronJob', 'Pod', 'Rollout'];

const ROUTE_KINDS = ALL_ROUTERS.filter(({ adopt }) => adopt).flatMap(routeKindsOf);

/** The objects in a construct. Kinds are written with their API group. */
class Contents {
  readonly objects: readonly ApiObject[];
  private readonly byKind: Map<string, ApiObject[]>;
  private readonly byName: Map<string, ApiObject[]>;
  private selectors?: SelectorIndex<ApiObject>;

  constructor(holder: IConstruct) {
    this.objects = apiObjectsIn(holder);
    this.byKind = groupBy(this.objects, ({ apiGroup, kind }) => `${apiGroup}/${kind}`);
    this.byName = groupBy(this.objects, ({ apiGroup, kind, name }) => `${apiGroup}/${kind}/${name}`);
  }

  find(kind: string, name?: string): ApiObject[] {
    return (name === undefined ? this.byKind.get(kind) : this.byName.get(`${kind}/${name}`))?.filter(isInTree) ?? [];
  }

  /** The user's Services that callers can reach a Deployment's pods by, through a mesh. */
  servicesOf(deployment: ApiObject): ApiObject[] {
    // A Deployment of cdk8s-plus cannot be read before it has a container, so it is read only where that is needed.
    if (!this.byKind.has('core/Service')) return [];
    this.selectors ??= this.indexSelectors();
    const podLabels = UserObject.readNow<DeploymentManifest>(deployment).spec?.template?.metadata?.labels ?? {};
    return this.selectors
      .selecting(podLabels)
      .filter((service) => isInTree(service) && service.metadata.namespace === deployment.metadata.namespace);
  }

  private indexSelectors(): SelectorIndex<ApiObject> {
    const index = new SelectorIndex<ApiObject>();
    for (const service of this.find('core/Service').filter(isWrittenByUser)) {
      const manifest = UserObject.readNow<ServiceManifest>(service);
      const selector = manifest.spec?.selector ?? {};
      if (hasClusterIp(manifest) && Object.keys(selector).length > 0) index.add(selector, service);
    }
    return index;
  }
}

/** An `Include` or a `Helm` chart gains no objects, so it is indexed once for all the services that look into it. */
const includedContents = cached((include: Include) => new Contents(include));

function contentsOf(owner: Construct, holder: IConstruct, id: ProblemId, prop: string): Contents {
  if (!Construct.isConstruct(holder)) {
    refuse(owner, id, `${prop} is not a construct`, 'pass the construct itself, not its name or manifest');
  }
  if (holder.node.root !== owner.node.root) {
    refuse(owner, id, `${prop} belongs to another app`, 'define both in one app');
  }
  return holder instanceof Include ? includedContents(holder) : new Contents(holder);
}

export function findDeployment(owner: Construct, holder: IConstruct, name: string | undefined): ApiObject {
  const contents = contentsOf(owner, holder, 'invalid-workload', 'deployment');
  const found = contents.find('apps/Deployment', name);
  if (found.length === 1) return found[0];

  const stop = (what: string, fix: string) =>
    refuse(owner, 'invalid-workload', `${holder.node.path} holds ${what}`, fix);
  if (found.length > 1) {
    return name === undefined
      ? stop(`${found.length} Deployments: ${names(found)}`, 'set deploymentName to the one that is meant')
      : stop(`${found.length} Deployments named ${quote(name)}`, 'pass the one that is meant from its apiObjects');
  }
  const other = contents.objects.find(
    (object) => OTHER_WORKLOADS.includes(object.kind) && object.name === (name ?? object.name),
  );
  if (other) {
    return stop(
      `a ${other.kind}${named(name)}, not a Deployment`,
      'pass a Deployment; a MeshService with a selector routes to any other workload, without releases',
    );
  }
  const all = contents.find('apps/Deployment');
  return stop(
    `no Deployment${named(name)}`,
    all.length > 0 ? `set deploymentName to one of ${names(all)}` : 'pass a construct that holds one',
  );
}

/** The Service in `existingService`: the one with the name, or the only one, or the one for the Deployment's pods. */
export function findService(owner: Construct, holder: IConstruct, name?: string, deployment?: ApiObject): ApiObject {
  const contents = contentsOf(owner, holder, 'invalid-existing-service', 'existingService');
  const selecting = name === undefined && deployment ? contents.servicesOf(deployment) : [];
  if (deployment && selecting.length > 0) return chooseService(owner, selecting, deployment);
  const found = contents.find('core/Service', name);
  if (found.length === 1) return found[0];

  const all = contents.find('core/Service');
  const stop = (what: string, fix: string) =>
    refuse(owner, 'invalid-existing-service', `${holder.node.path} holds ${what}`, fix);
  return all.length === 0
    ? stop('no Service', 'pass a construct that holds one, or leave existingService out')
    : stop(`no single Service${named(name)}`, `set serviceName to one of ${names(all)}`);
}

/** The Service that came with a Deployment, if there is one. A name that none of them has asks for a new Service. */
export function findOwnService(
  owner: Construct,
  holder: IConstruct,
  name: string | undefined,
  deployment: ApiObject,
): ApiObject | undefined {
  const contents = contentsOf(owner, holder, 'invalid-workload', 'deployment');
  if (name !== undefined) {
    return contents
      .find('core/Service', name)
      .find((service) => isWrittenByUser(service) && service.metadata.namespace === deployment.metadata.namespace);
  }
  const selecting = contents.servicesOf(deployment);
  return selecting.length > 0 ? chooseService(owner, selecting, deployment) : undefined;
}

/** Among several, a Service that only exposes metrics gives way, and then the one with the Deployment's name wins. */
function chooseService(owner: Construct, candidates: readonly ApiObject[], deployment: ApiObject): ApiObject {
  if (candidates.length === 1) return candidates[0];
  const serving = candidates.filter((service) =>
    UserObject.readNow<ServiceManifest>(service).spec?.ports?.some(({ name }) => inferRole('http', name) !== 'metrics'),
  );
  const chosen = serving.length === 1 ? serving[0] : serving.find(({ name }) => name === deployment.name);
  return (
    chosen ??
    refuse(
      owner,
      'invalid-existing-service',
      `${candidates.length} Services select the pods of Deployment ${quote(deployment.name)}: ${names(candidates)}`,
      'set serviceName to the one that callers in the mesh use',
    )
  );
}

export function findRoute(owner: Construct, holder: IConstruct, name?: string, kind?: string): ApiObject {
  const contents = contentsOf(owner, holder, 'invalid-mesh-route', 'route');
  const routesNamed = (wanted?: string) => ROUTE_KINDS.flatMap((routeKind) => contents.find(routeKind, wanted));
  const matching = routesNamed(name).filter((route) => route.kind === (kind ?? route.kind));
  const found = matching.filter(isWrittenByUser);
  if (found.length === 1) return found[0];

  const stop = (what: string, fix: string) =>
    refuse(owner, 'invalid-mesh-route', `${holder.node.path} holds ${what}`, fix);
  const list = (routes: readonly ApiObject[]) => routes.map((route) => `${route.kind} ${quote(route.name)}`).join(', ');
  if (found.length > 1) {
    const prop = found.some((route) => route.name !== found[0].name) ? 'routeName' : 'routeKind';
    const alike = found.every((route) => route.name === found[0].name && route.kind === found[0].kind);
    return stop(
      `${found.length} routes: ${list(found)}`,
      alike ? 'pass the one that is meant from its apiObjects' : `set ${prop} to the one that is meant`,
    );
  }
  if (matching.length > 0) {
    return stop(`a generated ${matching[0].kind}, which has its pairs`, 'pass one that you wrote');
  }
  const all = routesNamed().filter(isWrittenByUser);
  const kinds = ROUTE_KINDS.map((routeKind) => routeKind.split('/')[1]);
  const anyKind = `${kinds.slice(0, -1).join(', ')} or ${kinds.at(-1)}`;
  return stop(
    `no ${kind ?? anyKind}${named(name)}`,
    all.length > 0 ? `choose one of ${list(all)}` : 'pass a construct that holds one',
  );
}

/** Users drop an object of a chart by taking it out of the tree. */
function isInTree({ node }: ApiObject): boolean {
  return node.scope?.node.tryFindChild(node.id)?.node === node;
}

function isWrittenByUser(object: ApiObject): boolean {
  return !asGenerated(object);
}

function named(name: string | undefined): string {
  return name === undefined ? '' : ` named ${quote(name)}`;
}

function names(objects: readonly ApiObject[]): string {
  return objects.map(({ name }) => quote(name)).join(', ');
}
