export interface WorkloadConfig {
  /** The image's tag. */
  readonly version: string;
  readonly pod: string;
  readonly address: string;
  /** A port's name chooses its protocol: `grpc` or `http2`, `tcp`, `tls` or `https`, and otherwise HTTP/1.1. */
  readonly ports: readonly { readonly name: string; readonly port: number }[];
  readonly tls: { readonly cert: string; readonly key: string };
}

/** What the workload replies on every protocol, as JSON. */
export interface Answer {
  readonly version: string;
  readonly pod: string;
  readonly port: number;
  /** The request's path as it arrived. */
  readonly path?: string;
  /**
   * How many HTTP requests with the header `x-tally` the pod has had, if any. It shows copies, whose answers nobody
   * sees.
   */
  readonly tally?: number;
}

/** A tag that ends in one of these, such as `v2-slow`, is a bad build. Probes and `/metrics` see only `unready`. */
export const FAULTS = ['http-errors', 'grpc-errors', 'not-found', 'slow', 'hangs', 'exits', 'unready'] as const;
export type Fault = (typeof FAULTS)[number];

export const SLOW_MILLIS = 800;

/** When and how a build that `exits` does so, after each of its starts. */
export const EXIT = { afterMillis: 30_000, code: 3 };

/** For how long a build whose tag holds `-drains` serves on after SIGTERM. That outlasts the slowed istiod. */
export const DRAIN_MILLIS = 15_000;

/** How much CPU time a build whose tag holds `-works` spends on a request. */
export const WORK_MILLIS = 5;

/** A build whose tag holds `-otel` runs OpenTelemetry's SDK, and serves its series on this port. */
export const OTEL_PORT = 9464;
