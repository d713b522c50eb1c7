// From props to the compiler's plain data. Fractions pass, so that the finding about them can name the construct.
import { Duration } from 'cdk8s';
import { ConnectionPolicy, RequestPolicy } from '../../routers/traffic/model';
import type { TrafficPolicyOptions } from '../traffic-policy';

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

export function stepSeconds(duration: Duration | undefined): number {
  return seconds(duration) ?? 60;
}

export function requestPolicyOf({ timeout, retries }: TrafficPolicyOptions): RequestPolicy {
  return {
    timeout: millis(timeout),
    retries: retries && { ...retries, perTryTimeout: millis(retries.perTryTimeout), backoff: millis(retries.backoff) },
  };
}

export function connectionPolicyOf(options: TrafficPolicyOptions): ConnectionPolicy {
  const { tlsMode, connectionPool: pool, outlierDetection: outliers, loadBalancer } = options;
  return {
    tlsMode,
    connectionPool: pool && {
      ...pool,
      connectTimeout: millis(pool.connectTimeout),
      idleTimeout: millis(pool.idleTimeout),
    },
    outlierDetection: outliers && {
      ...outliers,
      interval: millis(outliers.interval),
      baseEjectionTime: millis(outliers.baseEjectionTime),
    },
    loadBalancer: loadBalancer?._balancing,
  };
}
