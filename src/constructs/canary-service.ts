import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { Output } from '../compiler';
import { pinConfigMaps } from '../compiler/config-maps';
import { DeploymentManifest, ReleaseIntent, ServiceIntent, ServiceManifest } from '../compiler/intent';
import { NETWORK_POLICY, RELEASE, SERVICE } from '../compiler/kubernetes';
import { Finding } from '../core/findings';
import { canaryName, rejectedPolicyName } from '../routers/traffic/names';
import { Check } from './check';
import { ReleaseOptions } from './release-options';
import { ServiceBase, ServiceOptions } from './service-base';
import { Strategy } from './strategy';
import { attachedObjects } from './synthesis/attached';
import { seconds } from './synthesis/convert';
import { defaultsOf, meshOf } from './synthesis/defaults';
import { Synthesis } from './synthesis/synthesis';
import { UserObject } from './synthesis/user-object';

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
export class CanaryService extends ServiceBase {
  /** The name of the Service that selects the canary during a release, and the stable pods otherwise. */
  public readonly canaryServiceName: string;

  /** The `CanaryRelease`. It has the service's name. */
  public readonly release: ApiObject;

  private readonly props: CanaryServiceProps;
  private readonly deployment: UserObject;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The service's settings.
   */
  public constructor(scope: Construct, id: string, props: CanaryServiceProps) {
    super(scope, id, props, props.deployment, props.deployment);
    this.props = props;
    this.deployment = this._deploymentIn(props.deployment, props.deploymentName);
    this.canaryServiceName = canaryName(this.serviceName);

    this._objects.declare({ ...SERVICE, name: this.canaryServiceName });
    this._declareMeshObjects(this.canaryServiceName);
    if (props.keepRejectedPod ?? defaultsOf(this).keepRejectedPod) {
      this._objects.declare({ ...NETWORK_POLICY, name: rejectedPolicyName(this.serviceName) });
    }
    this.release = this._objects.declare({ ...RELEASE, name: this.serviceName });
    // The release's new generation must not be judged against the old template. Across charts, a dependency would
    // rename every file.
    if (this.release.chart === this.deployment.object.chart) this.release.addDependency(this.deployment.object);
  }

  /** @internal */
  protected override _intent(): ServiceIntent {
    return {
      ...super._intent(),
      workload: { deployment: this.workload(), versions: [] },
      release: this.releaseIntent(),
      attached: attachedObjects(Synthesis.of(this), this),
      asWritten: (service) => this._objects.preview(service) as ServiceManifest,
    };
  }

  /** @internal */
  protected override _emit(output: Output): Finding[] {
    this.deployment.amend(this, output.deployment);
    const unusedPatches = super._emit(output);
    // With releases off, patches to a release's objects are expected to lie idle.
    return defaultsOf(this).releases === false ? [] : unusedPatches;
  }

  private workload(): DeploymentManifest {
    const deployment = this.deployment.read<DeploymentManifest>();
    const { releases = true, releaseConfigMaps } = defaultsOf(this);
    if (!releases || !(this.props.releaseConfigMaps ?? releaseConfigMaps)) return deployment;
    return pinConfigMaps(deployment, (name) =>
      Synthesis.of(this).findConfigMap(this, deployment.metadata?.namespace, name),
    );
  }

  private releaseIntent(): ReleaseIntent {
    const defaults = defaultsOf(this);
    const setting = <K extends keyof ReleaseOptions>(key: K): ReleaseOptions[K] => this.props[key] ?? defaults[key];
    return {
      enabled: defaults.releases ?? true,
      canaryService: this.canaryServiceName,
      strategy: (
        setting('strategy') ??
        (meshOf(this, this.props.mesh).kind === 'none' ? Strategy.blueGreen() : Strategy.linear())
      )._intent,
      checks: this.props.checks && Check._specsOf(this.props.checks),
      defaultChecks: Check._specsOf(defaults.checks ?? Check.defaults()),
      hooks: setting('hooks')?.map((hook) => hook._spec),
      alerts: setting('alerts')?.map((alert) => alert._spec),
      minRequests: setting('minRequests'),
      evidenceDeadlineSeconds: seconds(setting('evidenceDeadline')),
      onEvidenceDeadline: setting('onEvidenceDeadline'),
      progressDeadlineSeconds: seconds(setting('progressDeadline')),
      settleSeconds: seconds(setting('settleDelay')),
      rollbackWindow: setting('rollbackWindow'),
      keepRejectedPodSeconds: seconds(setting('keepRejectedPod')),
      skipAnalysis: setting('skipAnalysis'),
      suspend: setting('suspend'),
      admissionPolicy: setting('admissionPolicy'),
      controllerClass: setting('controllerClass'),
    };
  }
}
