import { BackendIntent } from '../compiler/intent';
import { quote } from '../core/findings';
import { isDnsLabel, isServiceName } from '../routers/traffic/names';
import { Backend, BackendOptions, IBackendService } from './backend';
import { MeshPort } from './mesh-port';
import { Strategy } from './strategy';

/** What the other app says of its service. Nothing can check it at synth. */
export interface ServiceReferenceOptions {
  /** Its namespace. */
  readonly namespace: string;

  /** The ports that routes here use, as the other app lists them. */
  readonly ports: MeshPort[];
}

/** Options for `ServiceReference.toCanaryService`. */
export interface CanaryServiceReferenceOptions extends ServiceReferenceOptions {
  /**
   * Its strategy, whose testers, mirror steps and affinity are written into the rules here. `Strategy.linear()` has
   * none of them.
   */
  readonly strategy: Strategy;
}

/** Options for `ServiceReference.toMeshService`. */
export interface MeshServiceReferenceOptions extends ServiceReferenceOptions {
  /**
   * The names of its versions.
   *
   * @default - backends name no version
   */
  readonly versions?: string[];
}

/**
 * A service that another app synthesizes. Its timeout, retries, version weights and per-source policies stay in that
 * app.
 */
export class ServiceReference implements IBackendService {
  /**
   * Refers to a `CanaryService`. Its canary pair is written into every rule that reaches it, and the controller steps
   * it there.
   *
   * @param serviceName Its `serviceName`.
   * @param options Its namespace, its ports and its strategy.
   */
  public static toCanaryService(serviceName: string, options: CanaryServiceReferenceOptions): IBackendService {
    if (!options.strategy) {
      throw new Error(
        `invalid-backend: the reference to ${quote(serviceName)} has no strategy, ` +
          'so testers would miss its canary; pass the one that its app uses',
      );
    }
    return new ServiceReference(serviceName, options, options.strategy, []);
  }

  /**
   * Refers to a `MeshService`, or to any other Service that has no releases.
   *
   * @param serviceName Its `serviceName`.
   * @param options Its namespace, its ports and its versions.
   */
  public static toMeshService(serviceName: string, options: MeshServiceReferenceOptions): IBackendService {
    return new ServiceReference(serviceName, options, undefined, options.versions ?? []);
  }

  private readonly intent: BackendIntent;

  private constructor(
    name: string,
    { namespace, ports }: ServiceReferenceOptions,
    strategy: Strategy | undefined,
    versions: string[],
  ) {
    if (!isServiceName(name) || !isDnsLabel(namespace ?? '')) {
      throw new Error(
        `invalid-name: no Service can be named ${quote(name)} in namespace ${quote(namespace)}; ` +
          'give each as a plain DNS label',
      );
    }
    const reference = {
      ports: ports.map((port) => port._intent),
      strategy: strategy?._intent,
      versions: [...versions],
    };
    this.intent = { service: { name, namespace }, reference };
  }

  /**
   * The service as the destination of a route's rule, or of a policy's shift.
   *
   * @param options Its port, version and weight.
   */
  public backend(options: BackendOptions = {}): Backend {
    return Backend._of({ ...options, ...this.intent });
  }
}
