// cdk8s's `Duration` as a number. A fraction is kept, so that a finding about it can name the construct.
import { Duration } from 'cdk8s';

export function millis(duration: Duration): number;
export function millis(duration: Duration | undefined): number | undefined;
export function millis(duration: Duration | undefined): number | undefined {
  // cdk8s converts in floating point, which makes 1.1 s into 1100.0000000000002 ms.
  return duration && Number(duration.toMilliseconds({ integral: false }).toFixed(6));
}

export function seconds(duration: Duration): number;
export function seconds(duration: Duration | undefined): number | undefined;
export function seconds(duration: Duration | undefined): number | undefined {
  return duration && millis(duration) / 1000;
}

/** A step lasts a minute unless it says otherwise. */
export function stepSeconds(duration: Duration | undefined): number {
  return seconds(duration) ?? 60;
}
