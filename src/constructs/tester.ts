import { Tester as Condition } from '../routers/traffic/model';
import { ValueMatch } from './value-match';

/** Requests that reach the canary whatever its weight. Anyone who can set the header or the cookie is a tester. */
export class Tester {
  /**
   * Requests with a header.
   *
   * @param name The header's name, in any case.
   * @param match Its value, or `ValueMatch.present()`.
   */
  public static header(name: string, match: ValueMatch): Tester {
    return new Tester({ header: name.toLowerCase(), match: match._match });
  }

  /**
   * Requests with a cookie.
   *
   * @param name The cookie's name.
   * @param value Its exact value.
   */
  public static cookie(name: string, value: string): Tester {
    return new Tester({ cookie: name, value });
  }

  /** @internal */
  public readonly _condition: Condition;

  private constructor(condition: Condition) {
    this._condition = condition;
  }
}
