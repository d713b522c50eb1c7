import { ApiObject, ApiObjectMetadata, Chart } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { Output } from '../compiler';
import { ServiceIntent } from '../compiler/intent';
import { SERVICE } from '../compiler/kubernetes';
import { POD_MONITOR } from '../compiler/pod-monitor';
import { rendererOf } from '../compiler/renderers';
import { Finding, quote } from '../core/findings';
import { hostsRouteName, toServiceName } from '../routers/traffic/names';
import { Backend, BackendOptions, IBackendService } from './backend';
import { millis } from './durations';
import { Mesh } from './mesh';
import { MeshDefaults } from './mesh-defaults';
import { MeshPort } from './mesh-port';
import { PodMonitorOptions } from './pod-monitor';
import { ClusterObjects } from './synthesis/cluster-objects';
import { GeneratedObjects } from './synthesis/generated-object';
import { connectionPolicyOf, requestPolicyOf } from './synthesis/intents';
import { findDeployment, findOwnService, findService } from './synthesis/lookup';
import { Synthesis } from './synthesis/synthesis';
import { generateName, refuse } from './synthesis/tree';
import { UserObject } from './synthesis/user-object';
import { TrafficPolicyOptions } from './traffic-policy';

/** What `CanaryService` and `MeshService` have in common. */
export interface ServiceOptions extends TrafficPolicyOptions {
  /**
   * The name of the Deployment, where `deployment` holds several, as a Helm chart or an `Include` may.
   *
   * @default - the only Deployment
   */
  readonly deploymentName?: string;

  /**
   * The name that callers use.
   *
   * @default - `metadata.name`, or that of the existing Service, or else one generated from the construct's path
   */
  readonly serviceName?: string;

  /**
   * The namespace, labels and annotations of every object that the service emits.
   *
   * @default - the Deployment's namespace and the chart's labels
   */
  readonly metadata?: ApiObjectMetadata;

  /**
   * A construct that holds a Service to use in place of a new one, such as a Helm chart. It keeps its type, annotations
   * and ports. Among several, `serviceName` chooses, or else the Deployment's pods do.
   *
   * @default - the Service that `deployment` holds for these pods; if there is none, a ClusterIP Service is made
   */
  readonly existingService?: IConstruct;

  /**
   * The ports. A container port that none of them leads to is added under its own number, if its name states its
   * protocol.
   *
   * @default - the container ports
   */
  readonly ports?: MeshPort[];

  /**
   * Further host names that lead to the service, on `gateways`.
   *
   * @default - only the Service's own name, inside the mesh
   */
  readonly hosts?: string[];

  /**
   * The gateways that serve `hosts`, as "namespace/name". "mesh" stands for the sidecars.
   *
   * @default ["mesh"]
   */
  readonly gateways?: string[];

  /**
   * The port of the service that `hosts` lead to.
   *
   * @default - the only split port
   */
  readonly gatewayPort?: number;

  /**
   * The mesh to write routes and policies for.
   *
   * @default - that of `MeshDefaults`, or else `Mesh.istio()`
   */
  readonly mesh?: Mesh;

  /**
   * Emits a PodMonitor for the Prometheus Operator. Pass `{}` to scrape the metrics port.
   *
   * @default - no PodMonitor is emitted
   */
  readonly podMonitor?: PodMonitorOptions;
}

/** A Service with its routes and its traffic policy. `ApiObject.of` gives the Service. */
export abstract class ServiceBase extends Construct implements IBackendService {
  /** The name that callers use. */
  public readonly serviceName: string;

  /** The namespace of its objects, if the app states one. */
  public readonly namespace?: string;

  /** @internal */
  protected readonly _objects: GeneratedObjects;

  private readonly options: ServiceOptions;
  private readonly ports: MeshPort[];
  private readonly existingService?: UserObject;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param options The service's settings.
   * @param workload A construct that holds one of the service's Deployments, whose namespace the service takes.
   * @param serviceHolder A construct that may hold that Deployment's own Service.
   */
  protected constructor(
    scope: Construct,
    id: string,
    options: ServiceOptions,
    workload?: IConstruct,
    serviceHolder?: IConstruct,
  ) {
    super(scope, id);
    const { metadata = {}, serviceName = metadata.name } = options;
    if (metadata.name !== undefined && metadata.name !== serviceName) {
      refuse(
        this,
        'invalid-name',
        `serviceName is ${quote(serviceName)} but metadata.name is ${quote(metadata.name)}`,
        'set only one of them',
      );
    }
    const deployment = workload && findDeployment(this, workload, options.deploymentName);
    const existing = options.existingService
      ? findService(this, options.existingService, serviceName, deployment)
      : serviceHolder && deployment && findOwnService(this, serviceHolder, serviceName, deployment);
    const neighbour = deployment ?? existing;
    const synthesis = Synthesis.of(this);

    this.options = options;
    this.ports = [...(options.ports ?? [])];
    this.serviceName = existing?.name ?? serviceName ?? toServiceName(generateName(this));
    this.namespace = metadata.namespace ?? neighbour?.metadata.namespace ?? Chart.of(this).namespace;
    this.existingService = existing && synthesis.userObject(existing);
    this._objects = new GeneratedObjects(
      this,
      this.serviceName,
      { ...metadata, namespace: this.namespace },
      synthesis.ensureCompiled,
    );
    this.node.defaultChild = existing ?? this._objects.declare({ ...SERVICE, name: this.serviceName });
    synthesis.register(this, {
      intent: (objects) => ({ services: [this._intent(objects)] }),
      emit: (output) => this._emit(output),
    });
  }

  /**
   * Adds a port.
   *
   * @param port The port.
   */
  public addPort(port: MeshPort): void {
    this.ports.push(port);
    Synthesis.invalidate(this);
  }

  /**
   * The service as the destination of a route's rule, or of a policy's shift.
   *
   * @param options Its port, version and weight.
   */
  public backend(options: BackendOptions = {}): Backend {
    return Backend._of({ ...options, service: { name: this.serviceName, namespace: this.namespace } });
  }

  /**
   * One of the service's objects, for `addJsonPatch` or its metadata.
   *
   * @param kind Its kind, such as "VirtualService".
   * @param name Its name. The default is `serviceName`.
   */
  public findObject(kind: string, name?: string): ApiObject {
    const existing = this.existingService ? [this.existingService.object] : [];
    return this._objects.find('service', kind, name ?? this.serviceName, existing);
  }

  /** @internal */
  protected _intent(_objects: ClusterObjects): ServiceIntent {
    const { hosts = [], gateways = [], gatewayPort, podMonitor } = this.options;
    return {
      owner: this.node.path,
      mesh: MeshDefaults._meshOf(this, this.options.mesh),
      name: this.serviceName,
      namespace: this.namespace,
      workload: { versions: [] },
      existingService: this.existingService?.read(),
      ports: this.ports.map((port) => port._intent),
      hosts,
      gateways,
      gatewayPort,
      requestPolicy: requestPolicyOf(this.options),
      connectionPolicy: connectionPolicyOf(this.options),
      podMonitor: podMonitor && { ...podMonitor, interval: millis(podMonitor.interval) },
    };
  }

  /** @internal */
  protected _emit(output: Output): Finding[] {
    this.existingService?.replace(output.existingService);
    return this._objects.emit(output.manifests, output.originals);
  }

  /** @internal */
  protected _declareMeshObjects(canary?: string): void {
    const service = this.serviceName;
    const tables = this.options.hosts?.length ? [service, hostsRouteName(service)] : [service];
    const mesh = MeshDefaults._meshOf(this, this.options.mesh);
    for (const id of rendererOf(mesh).expectedObjects({ service, canary, tables }, mesh)) {
      this._objects.declare(id);
    }
    if (this.options.podMonitor) this._objects.declare({ ...POD_MONITOR, name: service });
  }

  /** @internal */
  protected _deploymentIn(holder: IConstruct, name: string | undefined): UserObject {
    return Synthesis.of(this).userObject(findDeployment(this, holder, name));
  }
}
