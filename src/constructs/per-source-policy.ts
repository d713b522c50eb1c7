import { Construct } from 'constructs';
import { PolicyIntent, ServiceTarget } from '../compiler/intent';
import { Backend, IBackendService } from './backend';
import { MeshDefaults } from './mesh-defaults';
import { Source } from './source';
import { GeneratedObjects } from './synthesis/generated-object';
import { connectionPolicyOf, requestPolicyOf } from './synthesis/intents';
import { Synthesis } from './synthesis/synthesis';
import { generateName } from './synthesis/tree';
import { TrafficPolicyOptions } from './traffic-policy';

/** Properties for `PerSourcePolicy`. What it leaves unset stays as the service, or a less specific policy, has it. */
export interface PerSourcePolicyProps extends TrafficPolicyOptions {
  /**
   * The service that is called.
   *
   * For a `ServiceReference`, the policy can set a timeout, retries and a shift. It then writes a route into each
   * source's namespace, which the callers there obey in place of the other app's route.
   */
  readonly service: IBackendService;

  /**
   * The callers. The policy applies to each of them.
   *
   * @default - those added with `addSource`
   */
  readonly sources?: Source[];

  /**
   * One port of the service.
   *
   * @default - every port but those for metrics
   */
  readonly port?: number;

  /**
   * Where these callers' traffic goes instead: weighted versions of the service, or other services.
   *
   * @default - where everyone else's goes
   */
  readonly shift?: Backend[];
}

/**
 * Treats some callers of a service differently, on every rule that reaches it and on its canary too.
 *
 * For a service of this app it emits nothing of its own, but adds rules and subsets to the service's objects. This is
 * routing, not access control, and it needs sidecars; ambient mode cannot do it.
 */
export class PerSourcePolicy extends Construct {
  private readonly props: PerSourcePolicyProps;
  private readonly sources: Source[];
  private readonly target: ServiceTarget;
  /** Set where the service is a reference, for which the policy needs routes of its own. */
  private readonly routeName?: string;

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The policy's settings.
   */
  public constructor(scope: Construct, id: string, props: PerSourcePolicyProps) {
    super(scope, id);
    this.props = props;
    this.sources = [...(props.sources ?? [])];
    const synthesis = Synthesis.of(this);
    this.target = props.service.backend()._intent;
    this.routeName = this.target.reference && generateName(this);
    const objects = new GeneratedObjects(this, this.routeName ?? id, {}, synthesis.ensureCompiled);
    synthesis.register(this, {
      intent: () => ({ policies: [this.intent()] }),
      emit: ({ manifests }) => objects.emit(manifests),
    });
  }

  /**
   * Adds a caller.
   *
   * @param source The caller.
   */
  public addSource(source: Source): void {
    this.sources.push(source);
    Synthesis.invalidate(this);
  }

  private intent(): PolicyIntent {
    const { port, shift } = this.props;
    return {
      owner: this.node.path,
      service: this.target.service,
      reference: this.target.reference,
      route: this.routeName ? { name: this.routeName, mesh: MeshDefaults._meshOf(this) } : undefined,
      port,
      callers: this.sources.map((source) => source._caller()),
      requestPolicy: requestPolicyOf(this.props),
      connectionPolicy: connectionPolicyOf(this.props),
      shift: shift?.map((backend) => backend._intent),
    };
  }
}
