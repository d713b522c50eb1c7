import { Construct, IConstruct } from 'constructs';
import { DeploymentManifest, ServiceIntent } from '../compiler/intent';
import { ServiceBase, ServiceOptions } from './service-base';
import { ClusterObjects } from './synthesis/cluster-objects';
import { Synthesis } from './synthesis/synthesis';
import { refuse } from './synthesis/tree';
import { UserObject } from './synthesis/user-object';

/** A named part of a service's pods: in Istio, a subset. */
export interface ServiceVersion {
  /** Its name, a DNS label. */
  readonly name: string;

  /**
   * A construct that holds its Deployment.
   *
   * @default - `labels` alone says which pods it has
   */
  readonly deployment?: IConstruct;

  /**
   * The name of its Deployment, where `deployment` holds several.
   *
   * @default - the only Deployment
   */
  readonly deploymentName?: string;

  /**
   * The labels that tell its pods from the service's others.
   *
   * @default - the selector of `deployment`
   */
  readonly labels?: Record<string, string>;

  /**
   * Its percentage of the traffic on split ports. The weights of a service add up to 100.
   *
   * @default - no traffic if another version has a weight; otherwise all pods share it evenly
   */
  readonly weight?: number;
}

/** Properties for `MeshService`. */
export interface MeshServiceProps extends ServiceOptions {
  /**
   * Any construct that holds the Deployment.
   *
   * @default - the pods are those of `versions` or of `selector`
   */
  readonly deployment?: IConstruct;

  /**
   * The labels that all of the service's pods carry.
   *
   * @default - the labels that the selectors of its Deployments share
   */
  readonly selector?: Record<string, string>;

  /**
   * Named parts of its pods.
   *
   * @default - all pods are alike
   */
  readonly versions?: ServiceVersion[];
}

/** A service without releases. It may span several Deployments, or whatever a selector finds, as named versions. */
export class MeshService extends ServiceBase {
  private readonly deployment?: UserObject;
  private readonly selector?: Record<string, string>;
  private readonly versions: { version: ServiceVersion; deployment?: UserObject }[] = [];

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The service's settings.
   */
  public constructor(scope: Construct, id: string, props: MeshServiceProps = {}) {
    const first = [props, ...(props.versions ?? [])].find(({ deployment }) => deployment);
    // The Service that came with one Deployment would not select the pods of a selector or of other versions.
    const serviceHolder = (props.selector ?? props.versions) ? undefined : props.deployment;
    super(scope, id, { ...props, deploymentName: first?.deploymentName }, first?.deployment, serviceHolder);
    this.deployment = this.deploymentOf(props);
    this.selector = props.selector;
    for (const version of props.versions ?? []) this.addVersion(version);
    this._declareMeshObjects();
  }

  /**
   * Adds a version.
   *
   * @param version The version.
   */
  public addVersion(version: ServiceVersion): void {
    this.versions.push({ version, deployment: this.deploymentOf(version) });
    Synthesis.invalidate(this);
  }

  /** @internal */
  protected override _intent(objects: ClusterObjects): ServiceIntent {
    const versions = this.versions.map(({ version, deployment }) => ({
      ...version,
      deployment: deployment?.read<DeploymentManifest>(),
    }));
    return {
      ...super._intent(objects),
      workload: { deployment: this.deployment?.read(), selector: this.selector, versions },
    };
  }

  private deploymentOf({ deployment, deploymentName }: MeshServiceProps | ServiceVersion): UserObject | undefined {
    if (!deployment && deploymentName !== undefined) {
      refuse(
        this,
        'ignored-setting',
        'deploymentName has no effect without deployment',
        'pass the construct that holds it',
      );
    }
    return deployment && this._deploymentIn(deployment, deploymentName);
  }
}
