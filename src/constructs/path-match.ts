import { PathMatch as Match } from '../routers/traffic/http';

/** A condition on a request's path, without its query. */
export class PathMatch {
  /**
   * This path and no other.
   *
   * @param path The path, such as "/login".
   */
  public static exact(path: string): PathMatch {
    return new PathMatch({ kind: 'exact', value: path });
  }

  /**
   * Every path that starts with a text. "/api" also takes "/apiary"; "/api/" does not.
   *
   * @param prefix The start of the path.
   */
  public static prefix(prefix: string): PathMatch {
    return new PathMatch({ kind: 'prefix', value: prefix });
  }

  /**
   * Every path that a regex matches from start to end.
   *
   * @param regex The regex, in RE2 syntax.
   */
  public static regex(regex: string): PathMatch {
    return new PathMatch({ kind: 'regex', value: regex });
  }

  /**
   * The calls of a gRPC service.
   *
   * @param service Its full name, such as "shop.v1.Orders".
   * @param method One of its methods. The default is all of them.
   */
  public static grpc(service: string, method?: string): PathMatch {
    return new PathMatch({ kind: 'grpc', service, method });
  }

  /** @internal */
  public readonly _match: Match;

  private constructor(match: Match) {
    this._match = match;
  }
}
