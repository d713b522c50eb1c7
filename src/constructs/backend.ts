import { BackendIntent } from '../compiler/intent';

/** Which part of a service takes the traffic, and how much of it. */
export interface BackendOptions {
  /**
   * A port of the service.
   *
   * @default - in a policy's shift the port that was called, and otherwise the service's only split port
   */
  readonly port?: number;

  /**
   * A version of a `MeshService`.
   *
   * @default - the whole service, with its canary or its versions at their own weights
   */
  readonly version?: string;

  /**
   * The cluster whose pods take the traffic, by its name in a multi-cluster mesh.
   *
   * @default - pods in any cluster
   */
  readonly cluster?: string;

  /**
   * Its share of the traffic, in percent. The weights of a list add up to 100.
   *
   * @default - all of it, where it is the only backend
   */
  readonly weight?: number;
}

/** Options for `Backend.external`. */
export interface ExternalBackendOptions {
  /** The host's port. Traffic goes there as it came; the proxy adds no TLS. */
  readonly port: number;

  /**
   * Its share of the traffic, in percent. The weights of a list add up to 100.
   *
   * @default - all of it, where it is the only backend
   */
  readonly weight?: number;

  /**
   * Whether to make the host known to the whole mesh, with a ServiceEntry. Set it to false if you have one.
   *
   * @default true
   */
  readonly register?: boolean;
}

/** A service that a route or a policy can name: one of this app, or a `ServiceReference`. */
export interface IBackendService {
  /**
   * The service as the destination of a route's rule, or of a policy's shift.
   *
   * @param options Its port, version and weight.
   */
  backend(options?: BackendOptions): Backend;
}

/** A destination for traffic. Get one from a service's `backend()`. */
export class Backend {
  /**
   * A host outside the cluster.
   *
   * @param host Its DNS name.
   * @param options Its port and weight.
   */
  public static external(host: string, options: ExternalBackendOptions): Backend {
    const { port, weight, register = true } = options;
    return new Backend({ service: { name: host }, port, weight, external: { register } });
  }

  /** @internal */
  public static _of(intent: BackendIntent): Backend {
    return new Backend(intent);
  }

  /** @internal */
  public readonly _intent: BackendIntent;

  private constructor(intent: BackendIntent) {
    this._intent = intent;
  }
}
