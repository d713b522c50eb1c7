import type { Outbound } from '../outbound/outbound';

/** The words in which Prometheus classes its errors. */
const ERROR_TYPES = ['bad_data', 'execution', 'timeout', 'canceled', 'unavailable', 'internal', 'not_found'];

export interface Sample {
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

interface Reply {
  readonly status?: string;
  readonly error?: string;
  readonly errorType?: string;
  readonly data?: { readonly resultType?: string; readonly result?: unknown };
}

/** Prometheus writes infinity in a way that `Number` does not read. */
export function parseNumber(text: string): number {
  return Number(text.replace(/^([+-]?)Inf$/, '$1Infinity'));
}

export class Prometheus {
  constructor(
    private readonly outbound: Outbound,
    private readonly address?: string,
    private readonly headers: Readonly<Record<string, string>> = {},
  ) {}

  /** Evaluates a query at a time in epoch milliseconds, for a release in a namespace. */
  public async query(query: string, time: number, namespace: string): Promise<Sample[]> {
    if (!this.address) throw new Error('the controller has no prometheusUrl');
    const ownUrl = `${this.address.replace(/\/+$/, '')}/api/v1/query`;
    const { code, body, secrets } = await this.outbound.read({ namespace, ownUrl }, {
      method: 'POST',
      headers: { ...this.headers, 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({ query, time: `${time / 1000}` }).toString(),
    });
    return samplesIn(code, body, secrets.length === 0);
  }
}

export function samplesIn(code: number, body: string, quotable = true): Sample[] {
  const { status, error, errorType, data } = parse(body);
  const why = quotable ? error : ERROR_TYPES.find((known) => known === errorType);
  if (code !== 200 || status !== 'success') throw new Error(`Prometheus answered HTTP ${code}${why ? `: ${why}` : ' with no result'}`);
  if (data?.resultType === 'scalar') return [{ labels: {}, value: valueOf(data.result) }];
  if (data?.resultType !== 'vector' || !Array.isArray(data.result)) throw new Error('Prometheus answered with neither a vector nor a scalar');
  return (data.result as { metric?: Sample['labels']; value?: unknown }[]).map(({ metric = {}, value }) => ({ labels: metric, value: valueOf(value) }));
}

function parse(body: string): Reply {
  try {
    return JSON.parse(body) as Reply | null ?? {};
  } catch {
    return {};
  }
}

function valueOf(point: unknown): number {
  if (!Array.isArray(point) || typeof point[1] !== 'string') throw new Error('Prometheus answered with a sample that has no value');
  return parseNumber(point[1]);
}
