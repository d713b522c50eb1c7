/** A day of the week. */
export enum Weekday {
  /** Monday. */
  MONDAY = 'Monday',
  /** Tuesday. */
  TUESDAY = 'Tuesday',
  /** Wednesday. */
  WEDNESDAY = 'Wednesday',
  /** Thursday. */
  THURSDAY = 'Thursday',
  /** Friday. */
  FRIDAY = 'Friday',
  /** Saturday. */
  SATURDAY = 'Saturday',
  /** Sunday. */
  SUNDAY = 'Sunday',
}

/** A time of the week in which releases may start and weights may rise. */
export interface ReleaseWindow {
  /** The IANA time zone whose clocks are meant, such as "Europe/Berlin" or "UTC". */
  readonly timeZone: string;

  /**
   * The days on which the window opens.
   *
   * @default - every day
   */
  readonly days?: Weekday[];

  /**
   * When it opens, such as "09:00".
   *
   * @default "00:00"
   */
  readonly start?: string;

  /**
   * When it closes, such as "16:30". A time before the start is on the next day.
   *
   * @default "24:00"
   */
  readonly end?: string;
}

/** A span of dates in which no release starts and no weight rises. */
export interface ReleaseFreeze {
  /** The IANA time zone whose clocks are meant, such as "Europe/Berlin" or "UTC". */
  readonly timeZone: string;

  /** Its first day, such as "2027-12-24", or the time at which it begins, such as "2027-12-23T16:00". */
  readonly start: string;

  /** Its last day, such as "2028-01-02", or the time at which it is over, such as "2028-01-03T09:00". */
  readonly end: string;

  /**
   * Why, for the status of the releases that it holds. At most 200 characters.
   *
   * @default - the status gives no reason
   */
  readonly reason?: string;
}

/** A query that holds releases for as long as it has a result, or cannot be answered. */
export interface HoldQuery {
  /** Its name, for the status of the releases that it holds. */
  readonly name: string;

  /**
   * An instant query in PromQL, such as `ALERTS{alertstate="firing"}`. Any series is a result, even one whose value is
   * 0. It may hold `{{ namespace }}` and `{{ deployment }}`.
   */
  readonly query: string;

  /**
   * The name of the controller's `MetricsSource` that answers it.
   *
   * @default - the service's `metricsSource` if that speaks PromQL, or else the controller's `prometheusUrl`
   */
  readonly source?: string;
}
