// What a release's spec says about its checks. Fractions are decimal strings, because Kubernetes APIs hold no floats.

/** The settings of each kind of check. */
export interface KindSpecs {
  readonly successRate: { readonly minPercent: string };
  readonly latency: WarmUpSpec & { readonly percentile: string; readonly maxMillis: number };
  readonly errorsAgainstStable: { readonly maxRatio: string };
  readonly latencyAgainstStable: WarmUpSpec & { readonly percentile?: string; readonly maxRatio: string };
  readonly restarts: Record<never, never>;
  readonly query: RangeSpec & { readonly promql: string };
  readonly json: RangeSpec & { readonly url: string; readonly pointer: string; readonly equals?: string };
}

/** Exactly one kind is set. */
export interface CheckSpec extends Partial<KindSpecs> {
  readonly name: string;
  /** Whether it is only reported, and never holds or fails a release. */
  readonly advisory?: boolean;
}

export interface WarmUpSpec {
  /** How long the canary may be slow after a step has begun or pods have been added. */
  readonly warmUpSeconds?: number;
}

/** A value of the user's own, and the range that it must stay in. */
export interface RangeSpec {
  readonly min?: string;
  readonly max?: string;
  /** How many readings of one release may be out of range. One more rolls it back. */
  readonly failureLimit?: number;
  readonly intervalSeconds?: number;
}

/** Whose metrics the built-in checks read. */
export const TELEMETRIES = ['IstioSidecar', 'IstioWaypoint', 'Linkerd'] as const;
export type TelemetryName = (typeof TELEMETRIES)[number];

export const MAX_CHECKS = 20;
export const MAX_QUERY_LENGTH = 8192;
