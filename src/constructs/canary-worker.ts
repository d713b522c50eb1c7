import { ApiObject, ApiObjectMetadata, Chart } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { WorkerIntent } from '../compiler/intent';
import { POD_MONITOR } from '../compiler/pod-monitor';
import { Alert } from './alert';
import { ICanaryWorkload } from './canary-workload';
import { Check } from './check';
import { millis } from './durations';
import { Hook } from './hook';
import { PodMonitorOptions } from './pod-monitor';
import { ReleaseOptions } from './release-options';
import { Strategy } from './strategy';
import { ClusterObjects } from './synthesis/cluster-objects';
import { GeneratedObjects } from './synthesis/generated-object';
import { findDeployment } from './synthesis/lookup';
import { ReleasedDeployment } from './synthesis/released-deployment';
import { Synthesis } from './synthesis/synthesis';

/** Properties for `CanaryWorker`. */
export interface CanaryWorkerProps extends ReleaseOptions {
  /**
   * Any construct that holds the Deployment: one from cdk8s-plus, a `KubeDeployment`, a `Helm` chart or an `Include`.
   */
  readonly deployment: IConstruct;

  /**
   * The name of the Deployment, where `deployment` holds several, as a Helm chart or an `Include` may.
   *
   * @default - the only Deployment
   */
  readonly deploymentName?: string;

  /**
   * The name, labels and annotations of every object that the worker emits.
   *
   * @default - the Deployment's name and namespace, and the chart's labels
   */
  readonly metadata?: ApiObjectMetadata;

  /**
   * Emits a PodMonitor for the Prometheus Operator. Pass `{}` to scrape the container port that is named for metrics.
   *
   * @default - no PodMonitor is emitted
   */
  readonly podMonitor?: PodMonitorOptions;
}

/**
 * A Deployment that fetches its own work, as from a queue, and whose every new revision is released as a canary.
 *
 * It needs no Service, no route and no mesh: a step's weight is the canary's share of the pods. It emits a
 * `CanaryRelease`, which `ApiObject.of` gives, and pauses the Deployment as a `CanaryService` does. Of `MeshDefaults`,
 * it leaves out what needs requests or a Service.
 */
export class CanaryWorker extends Construct implements ICanaryWorkload {
  /** The `CanaryRelease`. It has the Deployment's name, unless `metadata` gives another. */
  public readonly release: ApiObject;

  /** The namespace of its objects, if the app states one. */
  public readonly namespace?: string;

  private readonly props: CanaryWorkerProps;
  private readonly deployment: ReleasedDeployment;
  private readonly objects: GeneratedObjects;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The worker's settings.
   */
  public constructor(scope: Construct, id: string, props: CanaryWorkerProps) {
    super(scope, id);
    const deployment = findDeployment(this, props.deployment, props.deploymentName);
    const synthesis = Synthesis.of(this);
    const { metadata = {} } = props;
    const name = metadata.name ?? deployment.name;

    this.props = props;
    this.namespace = metadata.namespace ?? deployment.metadata.namespace ?? Chart.of(this).namespace;
    this.deployment = new ReleasedDeployment(this, synthesis.userObject(deployment), props);
    this.objects = new GeneratedObjects(
      this,
      name,
      { ...metadata, namespace: this.namespace },
      synthesis.ensureCompiled,
    );
    if (props.podMonitor) this.objects.declare({ ...POD_MONITOR, name });
    this.release = this.deployment.declareRelease(this.objects, name);
    this.node.defaultChild = this.release;
    synthesis.register(this, {
      intent: (objects) => ({ workers: [this.intent(objects)] }),
      emit: (output) => this.deployment.emit(output, () => this.objects.emit(output.manifests)),
    });
  }

  /**
   * Adds a check to those that the worker has from `checks`, from `MeshDefaults` or by default.
   *
   * @param check The check.
   */
  public addCheck(check: Check): void {
    this.deployment.addCheck(check);
  }

  /**
   * Adds a hook, after those that the worker has from `hooks` or from `MeshDefaults`.
   *
   * @param hook The hook.
   */
  public addHook(hook: Hook): void {
    this.deployment.addHook(hook);
  }

  /**
   * Adds an alert to those that the worker has from `alerts` or from `MeshDefaults`.
   *
   * @param alert The alert.
   */
  public addAlert(alert: Alert): void {
    this.deployment.addAlert(alert);
  }

  /**
   * One of the worker's objects, for `addJsonPatch` or its metadata.
   *
   * @param kind Its kind, such as "PodMonitor".
   */
  public findObject(kind: string): ApiObject {
    return this.objects.find('worker', kind, this.release.name);
  }

  private intent(objects: ClusterObjects): WorkerIntent {
    const { podMonitor } = this.props;
    return {
      owner: this.node.path,
      name: this.release.name,
      namespace: this.namespace,
      deployment: this.deployment.manifest(objects),
      release: this.deployment.intent(Strategy.linear()),
      podMonitor: podMonitor && { ...podMonitor, interval: millis(podMonitor.interval) },
    };
  }
}
