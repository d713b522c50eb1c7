import { Duration } from 'cdk8s';
import { Balancing } from '../routers/traffic/model';
import { millis } from './durations';

/** Options for `LoadBalancer.hashCookie`. The proxy sets the cookie where a request lacks it. */
export interface HashCookieOptions {
  /**
   * How long the cookie lives.
   *
   * @default - for the browser's session
   */
  readonly ttl?: Duration;

  /**
   * The cookie's path.
   *
   * @default - the browser derives it from the request
   */
  readonly path?: string;
}

/**
 * How a caller's proxy chooses a pod. It does so after the weights, so a hash keeps a user on a pod but not on a
 * revision.
 */
export class LoadBalancer {
  /** Prefers pods with fewer requests in flight. */
  public static leastRequest(): LoadBalancer {
    return new LoadBalancer({ kind: 'least-request' });
  }

  /** Takes the pods in turn. */
  public static roundRobin(): LoadBalancer {
    return new LoadBalancer({ kind: 'round-robin' });
  }

  /** Takes any pod. */
  public static random(): LoadBalancer {
    return new LoadBalancer({ kind: 'random' });
  }

  /** Sends traffic from one address to one pod. */
  public static hashSourceIp(): LoadBalancer {
    return new LoadBalancer({ kind: 'source-ip' });
  }

  /**
   * Sends requests with one value of a header to one pod.
   *
   * @param name The header.
   */
  public static hashHeader(name: string): LoadBalancer {
    return new LoadBalancer({ kind: 'header', name });
  }

  /**
   * Sends requests with one value of a query parameter to one pod.
   *
   * @param name The parameter.
   */
  public static hashQueryParameter(name: string): LoadBalancer {
    return new LoadBalancer({ kind: 'query-parameter', name });
  }

  /**
   * Sends requests with one value of a cookie to one pod.
   *
   * @param name The cookie.
   * @param options How the cookie is set.
   */
  public static hashCookie(name: string, options: HashCookieOptions = {}): LoadBalancer {
    return new LoadBalancer({ kind: 'cookie', name, path: options.path, ttl: millis(options.ttl) });
  }

  /** @internal */
  public readonly _balancing: Balancing;

  private constructor(balancing: Balancing) {
    this._balancing = balancing;
  }
}
