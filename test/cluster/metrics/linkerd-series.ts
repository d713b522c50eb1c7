import type { Sample } from '../traffic/client';
import { Histogram, labelText } from './histogram';

/** Linkerd's buckets, in milliseconds. */
const BUCKETS = [1, 10, 100, 1000, 10000].flatMap((scale) => [1, 2, 3, 4, 5].map((n) => n * scale));

/** One caller's HTTP responses as the outbound series of Linkerd's proxy. */
export class LinkerdSeries {
  private readonly responses = new Map<string, Histogram>();

  add(authority: string, namespace: string, backend: string, { pod = '', millis, error }: Sample): void {
    const labels = labelText({
      direction: 'outbound',
      authority,
      dst_namespace: namespace,
      dst_service: backend,
      dst_pod: pod,
      status_code: error ? '500' : '200',
      classification: error ? 'failure' : 'success',
      grpc_status: '',
    });
    this.responses.set(labels, (this.responses.get(labels) ?? new Histogram(BUCKETS)).add(millis));
  }

  lines(): string[] {
    return [...this.responses].flatMap(([labels, histogram]) => [
      `response_total{${labels}} ${histogram.count}`,
      ...histogram.lines('response_latency_ms', labels.replace(/,classification=.*/, '')),
    ]);
  }
}
