// Look-ups among the objects that the user wrote for one cluster, for the length of one compilation.
import { ApiObject } from 'cdk8s';
import { AttachedObjects, isAttachable } from '../../compiler/attachments/attached-objects';
import { groupBy, Manifest } from '../../core/manifests';

/** Each index is built when a service first asks for it, since reading an object means serializing it. */
export class ClusterObjects {
  private attachedIndex?: AttachedObjects;
  private configMaps?: Map<string, Manifest[]>;

  /**
   * @param objects Those of the cluster's own charts, and of the charts without a cluster.
   * @param read Gives an object as its author wrote it.
   */
  constructor(
    private readonly objects: readonly ApiObject[],
    private readonly read: (object: ApiObject) => Manifest,
  ) {}

  /** The objects that name or select a Service, such as DestinationRules and ServiceMonitors. */
  get attached(): AttachedObjects {
    if (!this.attachedIndex) {
      const attachable = this.objects.filter(({ apiGroup, kind }) => isAttachable(apiGroup, kind));
      const byKind = groupBy(attachable, ({ apiGroup, kind }) => `${apiGroup}/${kind}`);
      this.attachedIndex = new AttachedObjects([...byKind.values()].flat().map(this.read));
    }
    return this.attachedIndex;
  }

  findConfigMap(namespace: string | undefined, name: string): Manifest | undefined {
    this.configMaps ??= groupBy(
      this.objects.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'ConfigMap').map(this.read),
      ({ metadata }) => `${metadata?.namespace}/${metadata?.name}`,
    );
    return this.configMaps.get(`${namespace}/${name}`)?.[0];
  }
}
