import { Duration } from 'cdk8s';
import { Backend } from './backend';
import { ValueMatch } from './value-match';

/** An answer that sends the client elsewhere. */
export interface Redirect {
  /**
   * "http" or "https".
   *
   * @default - the request's
   */
  readonly scheme?: string;

  /**
   * The new host.
   *
   * @default - the request's
   */
  readonly host?: string;

  /**
   * The new port.
   *
   * @default - the request's
   */
  readonly port?: number;

  /**
   * The whole new path.
   *
   * @default - the request's
   */
  readonly path?: string;

  /**
   * 301, 302, 303, 307 or 308.
   *
   * @default 301
   */
  readonly status?: number;
}

/** An answer that the proxy gives itself. */
export interface DirectResponse {
  /** The HTTP status. */
  readonly status: number;

  /**
   * The body.
   *
   * @default - empty
   */
  readonly body?: string;
}

/** Changes to headers. Values are plain text: a "%" opens no variable. */
export interface HeaderChanges {
  /**
   * Headers that replace any of the same name.
   *
   * @default - no header is replaced
   */
  readonly set?: Record<string, string>;

  /**
   * Headers that are added beside any of the same name.
   *
   * @default - no header is added
   */
  readonly add?: Record<string, string>;

  /**
   * The names of headers to drop.
   *
   * @default - no header is dropped
   */
  readonly remove?: string[];
}

/** Which other sites' pages may call, by Cross-Origin Resource Sharing. */
export interface Cors {
  /** The origins, such as `ValueMatch.exact('https://example.com')`. `ValueMatch.present()` allows all. */
  readonly allowOrigins: ValueMatch[];

  /**
   * The methods that they may use.
   *
   * @default - those that browsers always allow
   */
  readonly allowMethods?: string[];

  /**
   * The headers that they may send.
   *
   * @default - those that browsers always allow
   */
  readonly allowHeaders?: string[];

  /**
   * The headers that they may read.
   *
   * @default - those that browsers always allow
   */
  readonly exposeHeaders?: string[];

  /**
   * Whether they may send cookies and other credentials.
   *
   * @default false
   */
  readonly allowCredentials?: boolean;

  /**
   * How long a browser may keep the answer to a preflight request, in whole seconds.
   *
   * @default - the browser decides
   */
  readonly maxAge?: Duration;
}

/** Copies of requests, whose answers are dropped. */
export interface Mirror {
  /**
   * Where they go. A service that releases gets them on its stable pods only, so they neither reach nor judge a canary.
   */
  readonly backend: Backend;

  /**
   * The percentage of the requests that is copied.
   *
   * @default 100
   */
  readonly percent?: number;
}

/** Trouble that the proxy causes on purpose, to test callers. */
export interface Fault {
  /**
   * How long requests are held back.
   *
   * @default - they are not
   */
  readonly delay?: Duration;

  /**
   * The percentage of the requests that is held back.
   *
   * @default 100
   */
  readonly delayPercent?: number;

  /**
   * The HTTP status with which requests fail.
   *
   * @default - they do not, unless `abortGrpcStatus` is set
   */
  readonly abortStatus?: number;

  /**
   * The gRPC status with which requests fail, by name, such as "UNAVAILABLE".
   *
   * @default - they do not, unless `abortStatus` is set
   */
  readonly abortGrpcStatus?: string;

  /**
   * The percentage of the requests that fails.
   *
   * @default 100
   */
  readonly abortPercent?: number;
}
