/** What a caller speaks. */
export enum TraceProtocol {
  /** HTTP of any version, and gRPC. */
  HTTP = 'http',
  /** Plain TCP. */
  TCP = 'tcp',
  /** TLS that the proxy does not end. */
  TLS = 'tls',
}

/** A request to trace. */
export interface TraceRequest {
  /** The Host header or TLS server name, such as "web", "web.shop" or "api.example.com". */
  readonly host: string;

  /**
   * The port of the service, or of the gateway's server.
   *
   * @default - the one in `host`, the only one there is, or 80
   */
  readonly port?: number;

  /**
   * What the caller speaks. A port that declares its protocol overrules this.
   *
   * @default TraceProtocol.HTTP
   */
  readonly protocol?: TraceProtocol;

  /**
   * The HTTP method.
   *
   * @default "GET"
   */
  readonly method?: string;

  /**
   * The path with its query, as it is sent.
   *
   * @default "/"
   */
  readonly path?: string;

  /**
   * The request's headers.
   *
   * @default - no headers
   */
  readonly headers?: Record<string, string>;

  /**
   * The gateway that the request enters by, as "namespace/name".
   *
   * @default - it leaves a pod in the mesh, through its sidecar
   */
  readonly gateway?: string;

  /**
   * The namespace of the calling pod, or of the gateway's pod.
   *
   * @default - that of `gateway`, or "default"
   */
  readonly namespace?: string;

  /**
   * The labels of that pod.
   *
   * @default - a gateway's selector, and no labels for a caller
   */
  readonly labels?: Record<string, string>;

  /**
   * The service or worker whose canary pod calls, as "name" or "namespace/name". The pod has the namespace and labels
   * of its Deployment. In a group with lanes, it reaches the canaries of the members in `canaryWeights`.
   *
   * @default - `namespace` and `labels` describe the caller
   */
  readonly fromCanary?: string;

  /**
   * The service or worker whose stable pod calls while it has a canary, as "name" or "namespace/name".
   *
   * @default - `namespace` and `labels` describe the caller
   */
  readonly fromStable?: string;

  /**
   * The percentages of canaries in mid-release, by the "name" or "namespace/name" of their service. Their testers reach
   * them, even at 0. For another app's service, give that app to `Tracer.of` too.
   *
   * @default - every release is at rest
   */
  readonly canaryWeights?: Record<string, number>;
}
