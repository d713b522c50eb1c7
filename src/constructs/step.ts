import { Duration } from 'cdk8s';
import { StepIntent } from '../compiler/strategy';
import { stepSeconds } from './durations';

/** Options for a step that lasts for a time. */
export interface StepOptions {
  /**
   * How long the step lasts at least, in whole seconds.
   *
   * @default Duration.minutes(1)
   */
  readonly duration?: Duration;
}

/** One step of a release. Only `Step.weight` changes the canary's share of the traffic, which starts at 0. */
export class Step {
  /**
   * Sends a share of the traffic to the canary, and judges it there.
   *
   * @param percent A whole number from 0 to 100.
   * @param options How long the step lasts.
   */
  public static weight(percent: number, options: StepOptions = {}): Step {
    return new Step({ weight: percent, durationSeconds: stepSeconds(options.duration) });
  }

  /** Keeps everything as the step before left it, until the order to promote. A check can still roll back. */
  public static approval(): Step {
    return new Step({ approval: true, durationSeconds: 0 });
  }

  /**
   * Grows the canary, and goes on once the pods are available. A canary never shrinks.
   *
   * @param percent Its size in percent of the Deployment's replicas, a whole number from 0 to 100.
   */
  public static scale(percent: number): Step {
    return new Step({ scale: percent, durationSeconds: 0 });
  }

  /**
   * Lets the strategy's `testers` reach the canary, in this step and all later ones.
   *
   * @param options How long the step lasts.
   */
  public static testers(options: StepOptions = {}): Step {
    return new Step({ testers: true, durationSeconds: stepSeconds(options.duration) });
  }

  /**
   * Sends the canary copies of requests, and discards its answers. It acts on the copies, those that write included.
   *
   * @param percent The share of HTTP and gRPC requests to copy, a whole number from 0 to 100.
   * @param options How long the step lasts.
   */
  public static mirror(percent: number, options: StepOptions = {}): Step {
    return new Step({ mirror: percent, durationSeconds: stepSeconds(options.duration) });
  }

  /** @internal */
  public readonly _intent: StepIntent;

  private constructor(intent: StepIntent) {
    this._intent = intent;
  }
}
