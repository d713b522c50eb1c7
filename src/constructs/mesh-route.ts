import { ApiObject, ApiObjectMetadata, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { RouteIntent, RuleIntent } from '../compiler/intent';
import { rendererOf } from '../compiler/renderers';
import { IBackendService } from './backend';
import { Mesh } from './mesh';
import { MeshDefaults } from './mesh-defaults';
import { RouteRule, TcpRule, TlsRule } from './route-rule';
import { GeneratedObjects } from './synthesis/generated-object';
import { connectionRuleOf, httpRuleOf } from './synthesis/intents';
import { Synthesis } from './synthesis/synthesis';
import { generateName } from './synthesis/tree';

/** Properties for `MeshRoute`. */
export interface MeshRouteProps {
  /**
   * The host names that it routes, on `gateways`.
   *
   * @default - only the name of `service`
   */
  readonly hosts?: string[];

  /**
   * The gateways that serve `hosts`, as "namespace/name". "mesh" stands for the sidecars.
   *
   * @default ["mesh"]
   */
  readonly gateways?: string[];

  /**
   * A service whose own name it routes inside the mesh. What no rule takes goes to the service as before.
   *
   * For a `ServiceReference`, the route applies to the callers in its own namespace, in place of the other app's route.
   *
   * @default - only `hosts` are routed
   */
  readonly service?: IBackendService;

  /**
   * The rules for HTTP and gRPC. The first that matches decides.
   *
   * @default - those added with `addRule`
   */
  readonly rules?: RouteRule[];

  /**
   * The rules for TCP. The first that matches decides.
   *
   * @default - those added with `addTcpRule`
   */
  readonly tcpRules?: TcpRule[];

  /**
   * The rules for TLS that is passed through. The first that matches decides.
   *
   * @default - those added with `addTlsRule`
   */
  readonly tlsRules?: TlsRule[];

  /**
   * Its place among routes for the same hosts and gateways, or the same service. The rules of the lowest come first.
   *
   * @default - a second such route is an error
   */
  readonly order?: number;

  /**
   * The name, namespace, labels and annotations of its objects.
   *
   * @default - a generated name, and the chart's namespace and labels
   */
  readonly metadata?: ApiObjectMetadata;

  /**
   * The mesh to write it for.
   *
   * @default - that of `MeshDefaults`, or else `Mesh.istio()`
   */
  readonly mesh?: Mesh;
}

/**
 * Ordered rules for some hosts. Every rule that reaches a `CanaryService` carries its weights.
 *
 * `ApiObject.of` gives the VirtualService or HTTPRoute for `hosts`, unless they are merged into a service's or an
 * earlier route's.
 */
export class MeshRoute extends Construct {
  private readonly props: MeshRouteProps;
  private readonly address: { name: string; namespace?: string };
  private readonly objects: GeneratedObjects;
  private readonly rules: (() => RuleIntent)[] = [];

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The route's settings.
   */
  public constructor(scope: Construct, id: string, props: MeshRouteProps) {
    super(scope, id);
    const { metadata = {} } = props;
    const synthesis = Synthesis.of(this);
    const name = metadata.name ?? generateName(this);
    const namespace = metadata.namespace ?? Chart.of(this).namespace;

    this.props = props;
    this.objects = new GeneratedObjects(this, name, { ...metadata, namespace }, synthesis.ensureCompiled);
    this.address = { name, namespace };
    const mesh = MeshDefaults._meshOf(this, props.mesh);
    const expected = rendererOf(mesh).expectedObjects({ tables: [name] }, mesh);
    [this.node.defaultChild] = expected.map((object) => this.objects.declare(object));
    for (const rule of props.rules ?? []) this.addRule(rule);
    for (const rule of props.tcpRules ?? []) this.addTcpRule(rule);
    for (const rule of props.tlsRules ?? []) this.addTlsRule(rule);
    synthesis.register(this, {
      intent: () => ({ routes: [this.intent()] }),
      emit: ({ manifests }) => this.objects.emit(manifests),
    });
  }

  /**
   * Adds a rule for HTTP and gRPC, after those that it has.
   *
   * @param rule The rule.
   */
  public addRule(rule: RouteRule): void {
    this.rules.push(() => httpRuleOf(rule));
    Synthesis.invalidate(this);
  }

  /**
   * Adds a rule for TCP, after those that it has.
   *
   * @param rule The rule.
   */
  public addTcpRule(rule: TcpRule): void {
    this.rules.push(() => connectionRuleOf('tcp', rule));
    Synthesis.invalidate(this);
  }

  /**
   * Adds a rule for TLS, after those that it has.
   *
   * @param rule The rule.
   */
  public addTlsRule(rule: TlsRule): void {
    this.rules.push(() => connectionRuleOf('tls', rule));
    Synthesis.invalidate(this);
  }

  /**
   * One of the route's objects, for `addJsonPatch` or its metadata. Rules that are merged into a service's route or an
   * earlier one are in that construct's objects.
   *
   * @param kind Its kind, such as "VirtualService".
   * @param name Its name. The default is the route's.
   */
  public findObject(kind: string, name?: string): ApiObject {
    return this.objects.find('route', kind, name ?? this.address.name);
  }

  private intent(): RouteIntent {
    const { hosts = [], gateways = [], service, order, mesh } = this.props;
    return {
      ...this.address,
      owner: this.node.path,
      mesh: MeshDefaults._meshOf(this, mesh),
      hosts,
      gateways,
      target: service?.backend()._intent,
      order,
      rules: this.rules.map((rule) => rule()),
    };
  }
}
