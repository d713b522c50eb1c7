import { Construct } from 'constructs';
import { PolicyIntent } from '../compiler/intent';
import { Backend } from './backend';
import { ServiceBase } from './service-base';
import { Source } from './source';
import { connectionPolicyOf, requestPolicyOf } from './synthesis/intents';
import { Synthesis } from './synthesis/synthesis';
import { TrafficPolicyOptions } from './traffic-policy';

/** Properties for `PerSourcePolicy`. What it leaves unset stays as the service, or a less specific policy, has it. */
export interface PerSourcePolicyProps extends TrafficPolicyOptions {
  /** The service that is called. */
  readonly service: ServiceBase;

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
 * It emits nothing of its own: it adds rules and subsets to the service's objects. This is routing, not access control,
 * and it needs sidecars; ambient mode cannot do it.
 */
export class PerSourcePolicy extends Construct {
  private readonly props: PerSourcePolicyProps;
  private readonly sources: Source[];

  /**
   * @param scope The parent construct.
   * @param id An id that is unique in the scope.
   * @param props The policy's settings.
   */
  public constructor(scope: Construct, id: string, props: PerSourcePolicyProps) {
    super(scope, id);
    this.props = props;
    this.sources = [...(props.sources ?? [])];
    Synthesis.of(this).register(this, { intent: () => ({ policies: [this.intent()] }) });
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
    const { service, port, shift } = this.props;
    return {
      owner: this.node.path,
      service: { name: service.serviceName, namespace: service.namespace },
      port,
      callers: this.sources.map((source) => source._caller()),
      requestPolicy: requestPolicyOf(this.props),
      connectionPolicy: connectionPolicyOf(this.props),
      shift: shift?.map((backend) => backend._intent),
    };
  }
}
