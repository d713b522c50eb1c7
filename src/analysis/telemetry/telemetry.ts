// What the checks need to read a mesh's request metrics from Prometheus: the interface that each data plane implements,
// and the helpers with which they classify HTTP and gRPC codes and write PromQL.
import type { Outcome, Response } from '../requests';

export type SeriesLabels = Readonly<Record<string, string>>;

/** How a data plane counts the requests that callers have sent to Services. */
export interface Telemetry {
  /** A selector of request counters. */
  requests(namespace: string, services: string | readonly string[]): string;
  /** The labels that `classify` reads. */
  readonly outcomeLabels: readonly string[];
  classify(labels: SeriesLabels): Omit<Response, 'count'>;
  /** A selector of the histogram buckets of successful requests, in milliseconds. */
  latencies(namespace: string, service: string): string;
  /** The upper bounds of those buckets in a default installation, rising. */
  readonly latencyBounds: readonly number[];
}

/** By their number. */
const GRPC_CODES: readonly (readonly [string, Outcome])[] = [
  ['OK', 'ok'],
  ['CANCELLED', 'cancelled'],
  ['UNKNOWN', 'unknown'],
  ['INVALID_ARGUMENT', 'rejected'],
  ['DEADLINE_EXCEEDED', 'error'],
  ['NOT_FOUND', 'rejected'],
  ['ALREADY_EXISTS', 'rejected'],
  ['PERMISSION_DENIED', 'rejected'],
  ['RESOURCE_EXHAUSTED', 'rejected'],
  ['FAILED_PRECONDITION', 'rejected'],
  ['ABORTED', 'rejected'],
  ['OUT_OF_RANGE', 'rejected'],
  ['UNIMPLEMENTED', 'error'],
  ['INTERNAL', 'error'],
  ['UNAVAILABLE', 'error'],
  ['DATA_LOSS', 'error'],
  ['UNAUTHENTICATED', 'rejected'],
];

/** What a caller makes of a status that gRPC does not define. */
const GRPC_UNKNOWN = GRPC_CODES[2];

/** A gRPC error travels under HTTP 200. Code 0, or none, means that no response was sent. */
export function classifyCodes(http = '0', grpc = ''): Omit<Response, 'count'> {
  const [name, outcome] = grpc === '' ? [] : (GRPC_CODES[Number(grpc)] ?? GRPC_UNKNOWN);
  if (http === '0') return { outcome: 'error', code: 'no response' };
  if (outcome && !http.startsWith('5')) return { outcome, code: `gRPC ${name}` };
  const code = `HTTP ${http.slice(0, 3)}`;
  return { outcome: http.startsWith('5') ? 'error' : http.startsWith('4') ? 'rejected' : 'ok', code };
}

/** A series selector whose values stay text. A list matches any of its values. `more` are matchers of our own. */
export function selector(
  metric: string,
  labels: Record<string, string | readonly string[]>,
  ...more: string[]
): string {
  return `${metric}{${[...Object.entries(labels).map(([name, value]) => name + matcher(value)), ...more].join(',')}}`;
}

/** An expression whose series get one more label. */
export function withLabel(expression: string, name: string, value: string): string {
  return `label_replace(${expression}, "${name}", "${value}", "", "")`;
}

/** PromQL reads JSON's escapes. */
function matcher(value: string | readonly string[]): string {
  if (typeof value === 'string') return `=${JSON.stringify(value)}`;
  return `=~${JSON.stringify(value.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'))}`;
}
