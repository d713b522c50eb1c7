import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { Output } from '../compiler';
import { hasSidecars } from '../compiler/inbound-service';
import { ServiceIntent, ServiceManifest } from '../compiler/intent';
import { NETWORK_POLICY, SERVICE } from '../compiler/kubernetes';
import { Finding } from '../core/findings';
import { canaryName, inboundName, rejectedPolicyName } from '../routers/traffic/names';
import { Alert } from './alert';
import { ICanaryWorkload } from './canary-workload';
import { Check } from './check';
import { Hook } from './hook';
import { MeshDefaults } from './mesh-defaults';
import { ReleaseOptions } from './release-options';
import { ServiceBase, ServiceOptions } from './service-base';
import { Strategy } from './strategy';
import { ClusterObjects } from './synthesis/cluster-objects';
import { ReleasedDeployment } from './synthesis/released-deployment';

/** Properties for `CanaryService`. */
export interface CanaryServiceProps extends ServiceOptions, ReleaseOptions {
  /**
   * Any construct that holds the Deployment: one from cdk8s-plus, a `KubeDeployment`, a `Helm` chart or an `Include`.
   */
  readonly deployment: IConstruct;
}

/**
 * A service whose every new revision is released as a canary.
 *
 * It emits a stable and a canary Service, the routes that split traffic between them, and a `CanaryRelease` for the
 * controller. The Deployment stays as it is, except that it is paused, or labelled for the admission policy, and has no
 * progress deadline.
 */
export class CanaryService extends ServiceBase implements ICanaryWorkload {
  /** The name of the Service that selects the canary during a release, and the stable pods otherwise. */
  public readonly canaryServiceName: string;

  /** The `CanaryRelease`. It has the service's name. */
  public readonly release: ApiObject;

  private readonly props: CanaryServiceProps;
  private readonly deployment: ReleasedDeployment;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The service's settings.
   */
  public constructor(scope: Construct, id: string, props: CanaryServiceProps) {
    super(scope, id, props, props.deployment, props.deployment);
    this.props = props;
    this.deployment = new ReleasedDeployment(this, this._deploymentIn(props.deployment, props.deploymentName), props);
    this.canaryServiceName = canaryName(this.serviceName);

    this._objects.declare({ ...SERVICE, name: this.canaryServiceName });
    if (hasSidecars(MeshDefaults._meshOf(this, props.mesh))) {
      this._objects.declare({ ...SERVICE, name: inboundName(this.serviceName) });
    }
    this._declareMeshObjects(this.canaryServiceName);
    if (props.keepRejectedPod ?? MeshDefaults._of(this).keepRejectedPod) {
      this._objects.declare({ ...NETWORK_POLICY, name: rejectedPolicyName(this.serviceName) });
    }
    this.release = this.deployment.declareRelease(this._objects, this.serviceName);
  }

  /**
   * Adds a check to those that the service has from `checks`, from `MeshDefaults` or by default. It takes the place of
   * a check in `Check.defaults()` that has its name.
   *
   * @param check The check.
   */
  public addCheck(check: Check): void {
    this.deployment.addCheck(check);
  }

  /**
   * Adds a hook, after those that the service has from `hooks` or from `MeshDefaults`.
   *
   * @param hook The hook.
   */
  public addHook(hook: Hook): void {
    this.deployment.addHook(hook);
  }

  /**
   * Adds an alert to those that the service has from `alerts` or from `MeshDefaults`.
   *
   * @param alert The alert.
   */
  public addAlert(alert: Alert): void {
    this.deployment.addAlert(alert);
  }

  /** @internal */
  protected override _intent(objects: ClusterObjects): ServiceIntent {
    const meshless = MeshDefaults._meshOf(this, this.props.mesh).kind === 'none';
    return {
      ...super._intent(objects),
      workload: { deployment: this.deployment.manifest(objects), versions: [] },
      release: this.deployment.intent(meshless ? Strategy.blueGreen() : Strategy.linear()),
      attached: objects.attached,
      asWritten: (service) => this._objects.preview(service) as ServiceManifest,
    };
  }

  /** @internal */
  protected override _emit(output: Output): Finding[] {
    return this.deployment.emit(output, () => super._emit(output));
  }
}
