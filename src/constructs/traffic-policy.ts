import { Duration } from 'cdk8s';
import { LoadBalancer } from './load-balancer';

/** How a caller's proxy secures its connections to the service. */
export enum TlsMode {
  /** Plain text. */
  DISABLE = 'DISABLE',
  /** TLS without a client certificate, to pods that terminate it themselves. */
  SIMPLE = 'SIMPLE',
  /** Mutual TLS with the mesh's own certificates. */
  ISTIO_MUTUAL = 'ISTIO_MUTUAL',
}

/** When a failed request is tried again. */
export interface Retries {
  /** How often at most, after the first try. 0 turns retries off. */
  readonly attempts: number;

  /**
   * How long each try may take.
   *
   * @default - what is left of the request's timeout
   */
  readonly perTryTimeout?: Duration;

  /**
   * The base of the growing pause between tries.
   *
   * @default Duration.millis(25)
   */
  readonly backoff?: Duration;

  /**
   * Envoy's retry conditions, such as "5xx" or "unavailable", and HTTP statuses, such as "503".
   *
   * @default ["connect-failure", "refused-stream", "unavailable", "cancelled"]
   */
  readonly retryOn?: string[];
}

/** Limits on what each caller's proxy sends. The stable and the canary Service are counted apart. */
export interface ConnectionPool {
  /**
   * The most open connections.
   *
   * @default - unlimited
   */
  readonly maxConnections?: number;

  /**
   * How long connecting may take.
   *
   * @default Duration.seconds(10)
   */
  readonly connectTimeout?: Duration;

  /**
   * The most requests that wait for a connection (Istio's `http1MaxPendingRequests`).
   *
   * @default - unlimited
   */
  readonly maxPendingRequests?: number;

  /**
   * The most requests in flight (Istio's `http2MaxRequests`, which also limits HTTP/1.1).
   *
   * @default - unlimited
   */
  readonly maxRequests?: number;

  /**
   * How many requests a connection carries before it is closed.
   *
   * @default - unlimited
   */
  readonly maxRequestsPerConnection?: number;

  /**
   * The most retries in flight.
   *
   * @default - unlimited
   */
  readonly maxRetries?: number;

  /**
   * How long an HTTP connection without requests stays open.
   *
   * @default Duration.hours(1)
   */
  readonly idleTimeout?: Duration;
}

/** When a caller's proxy stops using a failing pod for a while. */
export interface OutlierDetection {
  /**
   * How many 5xx answers or failed connections in a row eject a pod (Istio's `consecutive5xxErrors`). 0 turns this off.
   *
   * @default 5
   */
  readonly consecutiveErrors?: number;

  /**
   * How many 502, 503 or 504 answers in a row eject a pod.
   *
   * @default - they count only towards `consecutiveErrors`
   */
  readonly consecutiveGatewayErrors?: number;

  /**
   * How often ejected pods are looked at again.
   *
   * @default Duration.seconds(10)
   */
  readonly interval?: Duration;

  /**
   * How long a first ejection lasts. Further ones last longer.
   *
   * @default Duration.seconds(30)
   */
  readonly baseEjectionTime?: Duration;

  /**
   * The largest share of the pods that may be ejected at once. Istio's own default, 10, ejects nothing from fewer than
   * ten pods.
   *
   * @default 100
   */
  readonly maxEjectionPercent?: number;

  /**
   * With a smaller share of healthy pods than this, the ejected ones are used again.
   *
   * @default 0
   */
  readonly minHealthPercent?: number;
}

/** How callers' proxies treat traffic to a service. */
export interface TrafficPolicyOptions {
  /**
   * How long an HTTP or gRPC request may take, retries included.
   *
   * @default - no limit
   */
  readonly timeout?: Duration;

  /**
   * When a failed HTTP or gRPC request is tried again.
   *
   * @default - the mesh's own; Istio retries twice when it cannot reach a pod
   */
  readonly retries?: Retries;

  /**
   * How connections are secured.
   *
   * @default - the mesh's own; Istio uses mutual TLS where both sides have a proxy
   */
  readonly tlsMode?: TlsMode;

  /**
   * Limits on connections and requests.
   *
   * @default - unlimited
   */
  readonly connectionPool?: ConnectionPool;

  /**
   * When failing pods are ejected.
   *
   * @default - never
   */
  readonly outlierDetection?: OutlierDetection;

  /**
   * How a pod is chosen.
   *
   * @default - the mesh's own; Istio's is `LoadBalancer.leastRequest()`
   */
  readonly loadBalancer?: LoadBalancer;
}
