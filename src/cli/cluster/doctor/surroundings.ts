// The live objects around the releases, whoever wrote them, as a set that the rules can read.
import { describeError } from '../../../core/errors';
import { ApiError, hasCode } from '../../../kube/client';
import { DEPLOYMENTS, type KubeObject, objectKey, RELEASES, type Resource, SERVICES } from '../../../kube/resources';
import { REVISION_LABEL } from '../../../release/api/names';
import type { Labels } from '../../../release/observed';
import { DESTINATION_RULE } from '../../../routers/istio/kinds';
import { REFERENCE_GRANT } from '../../../routers/gateway-api/kinds';
import { ALL_ROUTERS } from '../../../routers';
import { type Entry, type Kind, ManifestSet, type Source } from '../../../core/manifests';
import { INGRESS_KINDS } from '../../../rules/bypasses/ingresses';
import type { Session } from '../access/session';

export const SERVICE_MONITOR = 'monitoring.coreos.com/ServiceMonitor';

const ROUTES = ALL_ROUTERS.flatMap(({ resources }) => resources);
const routeKinds = (local: boolean): Kind[] =>
  ROUTES.filter(({ ownNamespaceOnly = false }) => ownNamespaceOnly === local).map(
    ({ group, kind }): Kind => `${group}/${kind}`,
  );

/** These may reach a Service from any namespace. */
const FROM_ANYWHERE: readonly Kind[] = [...routeKinds(false), DESTINATION_RULE, SERVICE_MONITOR];

/** These are read in the releases' namespaces, as Services, Deployments and policies are. */
const NEARBY: readonly Kind[] = [REFERENCE_GRANT, ...routeKinds(true), ...INGRESS_KINDS];

/** The API groups of meshes, gateways and load balancers, whose policies attach to a Service by `targetRefs`. */
const POLICY_GROUP = /(istio|linkerd)\.io$|gateway|networking\.(?!k8s\.io$)/;
const POLICY_KIND = /Policy$|^(RequestAuthentication|Telemetry|WasmPlugin|TrafficExtension|EnvoyFilter)$/;

/** Something that could not be read. */
export interface Gap {
  /** A resource or an API, as kubectl names it. */
  readonly what: string;
  /** Empty for the whole cluster. */
  readonly namespace: string;
  /** Unset where it is forbidden. */
  readonly error?: string;
}

export interface Surroundings {
  readonly manifests: ManifestSet;
  readonly policyKinds: readonly Kind[];
  readonly gaps: readonly Gap[];
}

interface ResourceList {
  readonly resources: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

export const nameOf = (entry: Entry): string => `${entry.kind} ${objectKey(entry)}`;

/** What a result that found nothing must add. */
export const caveatOf = ({ gaps }: Surroundings): string => (gaps.length > 0 ? ', in all that could be read' : '');

const groupOf = (apiVersionOrKind: string): string => apiVersionOrKind.split('/')[0];

/** A kind that the cluster does not serve has no objects, so it is no gap. */
export async function readSurroundings(
  session: Session,
  apiVersions: readonly string[],
  releases: readonly KubeObject[],
): Promise<Surroundings> {
  const reader = new Reader(session, [...new Set(releases.map(({ metadata }) => metadata.namespace))]);
  const groups = [...NEARBY, ...FROM_ANYWHERE].map(groupOf);
  const isRelevant = (group: string): boolean => groups.includes(group) || POLICY_GROUP.test(group);
  const served = await reader.discover(apiVersions.filter((version) => isRelevant(groupOf(version))));
  const policyKinds = [...served].flatMap(([kind, resource]) =>
    POLICY_GROUP.test(groupOf(kind)) && POLICY_KIND.test(resource.kind) ? [kind] : [],
  );
  const resourcesOf = (kinds: readonly Kind[]): Resource[] => kinds.flatMap((kind) => served.get(kind) ?? []);

  const local = [SERVICES, DEPLOYMENTS, ...resourcesOf([...NEARBY, ...policyKinds])];
  const lists = await Promise.all([
    ...local.map((resource) => reader.nearby(resource)),
    ...resourcesOf(FROM_ANYWHERE).map((resource) => reader.anywhere(resource)),
  ]);
  return {
    manifests: new ManifestSet([...sourcesOf(RELEASES, releases), ...lists.flat()]),
    policyKinds,
    gaps: reader.gaps,
  };
}

function sourcesOf({ apiVersion, kind }: Resource, objects: readonly KubeObject[]): Source[] {
  return objects.map((object) => ({
    apiVersion,
    kind,
    place: objectKey(object.metadata),
    read: () => ({ apiVersion, kind, ...(kind === 'Service' ? unfenced(object) : object) }),
  }));
}

/** In a release a Service also selects a revision, which no pod template names, so it would seem to have no pods. */
function unfenced(service: KubeObject & { readonly spec?: { readonly selector?: Labels } }): object {
  const { [REVISION_LABEL]: _revision, ...selector } = service.spec?.selector ?? {};
  return { ...service, spec: { ...service.spec, selector } };
}

/** Reads what it can, and notes what it cannot. */
class Reader {
  public readonly gaps: Gap[] = [];

  /** @param namespaces Those of the releases. */
  constructor(
    private readonly session: Session,
    private readonly namespaces: readonly string[],
  ) {}

  /** The namespaced kinds of these APIs. The API server lists a group's preferred version first. */
  public async discover(apiVersions: readonly string[]): Promise<Map<Kind, Resource>> {
    const lists = await Promise.all(
      apiVersions.map(async (apiVersion) => {
        const list = await this.session.client
          .call<ResourceList>(`/apis/${apiVersion}`)
          .catch((error: unknown) => this.note(apiVersion, '', error));
        return (list?.resources ?? [])
          .filter(({ name, namespaced }) => namespaced && !name.includes('/'))
          .map(({ kind, name }): [Kind, Resource] => [
            `${groupOf(apiVersion)}/${kind}`,
            { apiVersion, kind, plural: name },
          ]);
      }),
    );
    return new Map(lists.flat().reverse());
  }

  /** In the namespaces of the releases. With many of them, one list of the whole cluster is cheaper. */
  public async nearby(resource: Resource): Promise<Source[]> {
    if (this.namespaces.length === 1) return this.inEach(resource);
    return this.list(resource, '').catch(() => this.inEach(resource));
  }

  /** Someone who may not list the whole cluster still learns about their own namespaces. */
  public anywhere(resource: Resource): Promise<Source[]> {
    return this.list(resource, '').catch((error: unknown) => {
      this.note(pluralOf(resource), '', error);
      return hasCode(error, 403) ? this.inEach(resource) : [];
    });
  }

  private async inEach(resource: Resource): Promise<Source[]> {
    const sources: Source[][] = [];
    for (const namespace of this.namespaces) {
      const note = (error: unknown): undefined => this.note(pluralOf(resource), namespace, error);
      sources.push((await this.list(resource, namespace).catch(note)) ?? []);
    }
    return sources.flat();
  }

  private async list(resource: Resource, namespace: string): Promise<Source[]> {
    return sourcesOf(resource, await this.session.list<KubeObject>(resource, namespace));
  }

  /** One API that fails, as with a broken conversion webhook, must not hide what the others show. */
  private note(what: string, namespace: string, error: unknown): undefined {
    if (!(error instanceof ApiError) || error.code === 401) throw error;
    this.gaps.push({ what, namespace, error: error.code === 403 ? undefined : describeError(error) });
    return undefined;
  }
}

function pluralOf({ apiVersion, plural }: Resource): string {
  return apiVersion.includes('/') ? `${plural}.${groupOf(apiVersion)}` : plural;
}
