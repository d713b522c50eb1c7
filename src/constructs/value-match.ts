import { ValueMatch as Match } from '../routers/traffic/http';

/** A condition on a header, a query parameter or an origin. */
export class ValueMatch {
  /**
   * This value and no other.
   *
   * @param value The value.
   */
  public static exact(value: string): ValueMatch {
    return new ValueMatch({ kind: 'exact', value });
  }

  /**
   * Every value that starts with a text.
   *
   * @param prefix The start of the value.
   */
  public static prefix(prefix: string): ValueMatch {
    return new ValueMatch({ kind: 'prefix', value: prefix });
  }

  /**
   * Every value that a regex matches from start to end.
   *
   * @param regex The regex, in RE2 syntax.
   */
  public static regex(regex: string): ValueMatch {
    return new ValueMatch({ kind: 'regex', value: regex });
  }

  /** Any value. */
  public static present(): ValueMatch {
    return new ValueMatch({ kind: 'present' });
  }

  /** The request lacks the header. It is for headers only. */
  public static absent(): ValueMatch {
    return new ValueMatch({ kind: 'absent' });
  }

  /** @internal */
  public readonly _match: Match;

  private constructor(match: Match) {
    this._match = match;
  }
}
