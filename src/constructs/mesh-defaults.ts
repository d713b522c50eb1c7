import { IConstruct } from 'constructs';
import { Mesh } from './mesh';
import { ReleaseOptions } from './release-options';
import { setCluster } from './synthesis/clusters';
import { addDefaults } from './synthesis/defaults';
import { Synthesis } from './synthesis/synthesis';

/** Settings for all services in a scope. */
export interface MeshDefaultsOptions extends ReleaseOptions {
  /**
   * The mesh to write routes and policies for.
   *
   * @default - that of an enclosing scope, or else `Mesh.istio()`
   */
  readonly mesh?: Mesh;

  /**
   * Set to false for a cluster that has no controller. A `CanaryService` then leaves its Deployment to roll out by
   * itself, and emits no canary Service and no release.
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
    addDefaults(scope, options);
  }

  private constructor() {}
}
