import { Duration } from 'cdk8s';
import { Backend } from './backend';
import { PathMatch } from './path-match';
import { Cors, DirectResponse, Fault, HeaderChanges, Mirror, Redirect } from './route-actions';
import { Source } from './source';
import { Retries } from './traffic-policy';
import { ValueMatch } from './value-match';

/** The conditions that every kind of rule can have. */
export interface RuleConditions {
  /**
   * The port that the caller dialled. At a gateway that is the gateway's own.
   *
   * @default - every port; on a route for a `service`, its split ports
   */
  readonly port?: number;

  /**
   * The callers, of which one must match. At a gateway the caller is the gateway itself. This is routing, not access
   * control.
   *
   * @default - every caller
   */
  readonly sources?: Source[];
}

/**
 * A rule for HTTP and gRPC requests. All of its conditions must hold. It has one of `backends`, `redirect` and
 * `directResponse`.
 */
export interface RouteRule extends RuleConditions {
  /**
   * A name for access logs and findings.
   *
   * @default - findings name the rule by its position
   */
  readonly name?: string;

  /**
   * The paths, of which one must match.
   *
   * @default - every path
   */
  readonly paths?: PathMatch[];

  /**
   * The methods, such as "GET", of which one must match.
   *
   * @default - every method
   */
  readonly methods?: string[];

  /**
   * Conditions on headers, by name.
   *
   * @default - any headers
   */
  readonly headers?: Record<string, ValueMatch>;

  /**
   * Up to three cookies, by name, with their exact values.
   *
   * @default - any cookies
   */
  readonly cookies?: Record<string, string>;

  /**
   * Conditions on query parameters, by name.
   *
   * @default - any query
   */
  readonly query?: Record<string, ValueMatch>;

  /**
   * Where requests go. Several share them by their weights.
   *
   * @default - the rule has a `redirect` or a `directResponse`
   */
  readonly backends?: Backend[];

  /**
   * Sends the client elsewhere.
   *
   * @default - the rule has `backends` or a `directResponse`
   */
  readonly redirect?: Redirect;

  /**
   * Answers in the proxy.
   *
   * @default - the rule has `backends` or a `redirect`
   */
  readonly directResponse?: DirectResponse;

  /**
   * Replaces the matched prefix, or the whole path after an exact or regex match. One slash is kept where the two parts
   * meet.
   *
   * @default - the path is kept
   */
  readonly rewritePath?: string;

  /**
   * Replaces the Host header.
   *
   * @default - the host is kept
   */
  readonly rewriteHost?: string;

  /**
   * Changes to the request's headers.
   *
   * @default - they are kept
   */
  readonly requestHeaders?: HeaderChanges;

  /**
   * Changes to the response's headers.
   *
   * @default - they are kept
   */
  readonly responseHeaders?: HeaderChanges;

  /**
   * How long a request may take, retries included.
   *
   * @default - that of the backends' services
   */
  readonly timeout?: Duration;

  /**
   * When a failed request is tried again.
   *
   * @default - that of the backends' services
   */
  readonly retries?: Retries;

  /**
   * Which other sites' pages may call.
   *
   * @default - the backends decide
   */
  readonly cors?: Cors;

  /**
   * Where copies of the requests go.
   *
   * @default - no copies are made
   */
  readonly mirrors?: Mirror[];

  /**
   * Delays and failures to cause on purpose.
   *
   * @default - requests pass unharmed
   */
  readonly fault?: Fault;
}

/** A rule for TCP connections. */
export interface TcpRule extends RuleConditions {
  /** Where connections go. Several share them by their weights. */
  readonly backends: Backend[];
}

/** A rule for TLS connections that the proxy passes on unopened. */
export interface TlsRule extends TcpRule {
  /**
   * The server names (SNI), of which one must match. The route's hosts must cover them.
   *
   * @default - the route's hosts
   */
  readonly sniHosts?: string[];
}
