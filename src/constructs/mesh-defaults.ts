import { IConstruct } from 'constructs';
import { MeshConfig } from '../routers/traffic/model';
import { Mesh } from './mesh';
import { ReleaseOptions } from './release-options';
import { setCluster } from './synthesis/clusters';
import { Synthesis } from './synthesis/synthesis';

/** Settings for all services and workers in a scope. A worker leaves out what needs requests or a Service. */
export interface MeshDefaultsOptions extends ReleaseOptions {
  /**
   * The mesh to write routes and policies for.
   *
   * @default - that of an enclosing scope, or else `Mesh.istio()`
   */
  readonly mesh?: Mesh;

  /**
   * Set to false for a cluster that has no controller. A `CanaryService` or `CanaryWorker` then leaves its Deployment
   * to roll out by itself, and emits no canary Service and no release.
   *
   * @default - that of an enclosing scope, or else true
   */
  readonly releases?: boolean;

  /**
   * A name for the cluster that the charts in this scope are applied to. Charts of different clusters share no
   * services, routes or policies, and may hold objects of the same name. A part of a chart cannot have its own cluster.
   *
   * @default - that of an enclosing scope, or else the charts are applied to every cluster of the app
   */
  readonly cluster?: string;
}

const DEFAULT_MESH = Mesh.istio();
const defaults = new WeakMap<IConstruct, MeshDefaultsOptions>();

/** Sets defaults once for an app, a chart or any other scope. */
export class MeshDefaults {
  /**
   * Applies to every service in the scope, whether it is defined before or after this call. For each setting a
   * service's own prop wins, and then the nearest scope. Lists are replaced, not joined.
   *
   * @param scope An app, a chart or any other construct.
   * @param options The settings.
   */
  public static apply(scope: IConstruct, options: MeshDefaultsOptions): void {
    if (options.cluster !== undefined) {
      setCluster(scope, options.cluster);
      // In an app without any of our constructs, nothing else would write the cluster on the objects.
      Synthesis.of(scope);
    }
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    defaults.set(scope, { ...defaults.get(scope), ...Object.fromEntries(given) });
    Synthesis.invalidate(scope);
  }

  /**
   * For each setting, the value of the nearest scope that has one.
   *
   * @internal
   */
  public static _of(construct: IConstruct): MeshDefaultsOptions {
    return Object.assign({}, ...construct.node.scopes.map((scope) => defaults.get(scope)));
  }

  /**
   * The mesh of a construct, which may have its own.
   *
   * @internal
   */
  public static _meshOf(construct: IConstruct, own?: Mesh): MeshConfig {
    return (own ?? MeshDefaults._of(construct).mesh ?? DEFAULT_MESH)._config;
  }

  private constructor() {}
}
