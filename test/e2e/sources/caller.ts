import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Histogram, labelText } from '../../cluster/metrics/histogram';

export const SERVICES = { stable: 'web', canary: 'web-canary' };
export const NAMESPACE = 'shop';
const BUCKETS = [5, 10, 25, 50, 100, 250, 500, 1000];

export type Arm = keyof typeof SERVICES;

/** Stands in for one sidecar of a calling workload: it serves Istio's series, with the counts that a test gives it. */
export class Caller {
  /** While this is false, every scrape fails. */
  reachable = true;
  private readonly histograms = new Map<string, Histogram>();
  private readonly past: string[] = [];
  private readonly server = createServer((_, response) => {
    const lines = [...this.past, ...this.lines()];
    response.writeHead(this.reachable ? 200 : 503, { 'content-type': 'text/plain; version=0.0.4' });
    response.end(lines.map((line) => `${line}\n`).join(''));
  });

  /** Returns its address. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  /** As in Istio, a series exists only after its first request. */
  count(arm: Arm, code: number, requests: number, millis = 20): void {
    const labels = labelText({
      reporter: 'source',
      source_workload: 'front',
      destination_service_name: SERVICES[arm],
      destination_service_namespace: NAMESPACE,
      response_code: `${code}`,
      response_flags: '-',
    });
    for (let i = 0; i < requests; i++) {
      this.histograms.set(labels, (this.histograms.get(labels) ?? new Histogram(BUCKETS)).add(millis));
    }
  }

  restart(): void {
    this.histograms.clear();
  }

  /** Also serves the present counts as those of an earlier time, in epoch milliseconds. */
  backdate(time: number): void {
    this.past.push(...this.lines().map((line) => `${line} ${time}`));
  }

  /** The requests that a scrape would find. */
  get total(): number {
    return this.reachable ? [...this.histograms.values()].reduce((sum, { count }) => sum + count, 0) : 0;
  }

  private lines(): string[] {
    return [...this.histograms].flatMap(([labels, histogram]) => [
      `istio_requests_total{${labels}} ${histogram.count}`,
      ...histogram.lines('istio_request_duration_milliseconds', labels),
    ]);
  }
}
