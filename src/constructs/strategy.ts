import { Duration } from 'cdk8s';
import { StrategyIntent, USUAL_PLAN } from '../compiler/strategy';
import { seconds, stepSeconds } from './durations';
import { Step } from './step';
import { Tester } from './tester';

/** The cookie that keeps a user on one revision during a release. It is `HttpOnly`, and for every path. */
export interface CookieAffinity {
  /**
   * The start of the cookie's name, which is `<cookiePrefix>.<service>.<namespace>`.
   *
   * @default "release"
   */
  readonly cookiePrefix?: string;

  /**
   * How long a browser keeps it, in whole seconds. It pins nobody once its release has ended.
   *
   * @default Duration.days(1)
   */
  readonly maxAge?: Duration;

  /**
   * A domain whose hosts all share the cookie.
   *
   * @default - only the host that set it
   */
  readonly domain?: string;

  /**
   * Whether browsers send it over HTTPS only.
   *
   * @default false
   */
  readonly secure?: boolean;
}

/** What every strategy can have. */
export interface StrategyOptions {
  /**
   * Requests that match any of these reach the canary in every step. With a `Step.testers`, they start there or at the
   * first weight.
   *
   * @default - all requests follow the weight
   */
  readonly testers?: Tester[];

  /**
   * How long the canary has all traffic while the old pods still stand, so that a rollback is instant. In whole
   * seconds. It excludes `withinMaxSurge`.
   *
   * @default - the old pods go after the settle delay
   */
  readonly bakeTime?: Duration;
}

/** What a strategy with weights can have. */
export interface WeightedStrategyOptions extends StrategyOptions {
  /**
   * Keeps each user on one revision during a release, so that a weight is the canary's share of new users. Pass `{}`
   * for the defaults.
   *
   * @default - each request is routed by itself
   */
  readonly affinity?: CookieAffinity;
}

/** Options for `Strategy.linear`. */
export interface LinearStrategyOptions extends WeightedStrategyOptions {
  /**
   * The percentage of traffic that each step adds, from 1 to 100.
   *
   * @default 10
   */
  readonly stepWeight?: number;

  /**
   * The canary's percentage in the last step, from 1 to 100.
   *
   * @default 50
   */
  readonly maxWeight?: number;

  /**
   * How long each step lasts at least, in whole seconds.
   *
   * @default Duration.minutes(1)
   */
  readonly interval?: Duration;
}

/** Options for `Strategy.blueGreen`. */
export interface BlueGreenStrategyOptions extends StrategyOptions {
  /**
   * How long the preview lasts at least, in whole seconds.
   *
   * @default Duration.minutes(1)
   */
  readonly previewTime?: Duration;

  /**
   * Whether the preview then waits for the order to promote.
   *
   * @default false
   */
  readonly approval?: boolean;

  /**
   * The percentage of HTTP and gRPC requests that the preview gets a copy of, a whole number from 0 to 100.
   *
   * @default 0
   */
  readonly mirrorPercent?: number;
}

/**
 * How traffic moves to a canary. One that passes the last step is promoted. A strategy is a value that services can
 * share.
 */
export class Strategy {
  /**
   * Equal steps up to a maximum.
   *
   * @param options The size, limit and length of the steps, and who else reaches the canary.
   */
  public static linear(options: LinearStrategyOptions = {}): Strategy {
    const { stepWeight = USUAL_PLAN.stepWeight, maxWeight = USUAL_PLAN.maxWeight, interval } = options;
    return new Strategy({ kind: 'linear', stepWeight, maxWeight, durationSeconds: stepSeconds(interval) }, options);
  }

  /**
   * The listed steps, in order.
   *
   * @param steps From 1 to 100 steps.
   * @param options Testers, affinity and the bake time.
   */
  public static steps(steps: Step[], options: WeightedStrategyOptions = {}): Strategy {
    return new Strategy({ kind: 'steps', steps: steps.map((step) => step._intent) }, options);
  }

  /**
   * Runs the new revision at full size behind the canary Service, which is its preview, and then moves all traffic at
   * once. It needs no mesh. Built-in checks pass only if something calls the preview through the mesh.
   *
   * @param options How long the preview lasts, and who reaches it.
   */
  public static blueGreen(options: BlueGreenStrategyOptions = {}): Strategy {
    const { previewTime, approval, mirrorPercent: mirror } = options;
    return new Strategy(
      { kind: 'steps', steps: [{ scale: 100, durationSeconds: stepSeconds(previewTime), approval, mirror }] },
      options,
    );
  }

  /** @internal */
  public readonly _intent: StrategyIntent;

  private constructor(plan: StrategyIntent['plan'], { testers, affinity, bakeTime }: WeightedStrategyOptions) {
    const { cookiePrefix = 'release', maxAge = Duration.days(1), domain, secure } = affinity ?? {};
    this._intent = {
      plan,
      testers: testers?.map((tester) => tester._condition),
      affinity: affinity && { cookiePrefix, maxAgeSeconds: seconds(maxAge), domain, secure },
      bakeSeconds: seconds(bakeTime),
    };
  }
}
