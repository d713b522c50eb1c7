import { expect } from '@jest/globals';
import { Duration } from 'cdk8s';
import { MeshPort, Strategy } from '../../../src';
import type { Failure } from '../../../src/analysis/state';
import type { Outcome } from '../../../src/release/api/status';
import { call, type Load, type Scenario, type ServicePort, type Sidecar, type Target, waitFor } from '../../cluster';
import { fetchJson } from '../../cluster/host/http';
import type { RequestOptions } from '../../cluster/mesh/sidecar';
import { Deployer } from '../support/deployer';
import { GRPC, HTTP, web, type WebOptions } from '../support/web';

export const GRPC_WEB: ServicePort = { service: 'web', protocol: 'grpc-web', port: 9001 };

const WEIGHTS = [30, 60];

/** By default the steps are so short that only the checks stand between a bad canary and its promotion. */
export const twoSteps = (seconds = 4): Strategy =>
  Strategy.linear({ stepWeight: WEIGHTS[0], maxWeight: WEIGHTS[1], interval: Duration.seconds(seconds) });

/** A release with the default checks, one pod and one caller. */
export class Judged extends Deployer {
  static async install(t: Scenario, stable: string, options: WebOptions = {}): Promise<Judged> {
    const ports = [
      MeshPort.http(HTTP.port, { targetPort: 'http' }),
      MeshPort.grpc(GRPC.port, { targetPort: 'grpc' }),
      MeshPort.grpcWeb(GRPC_WEB.port, { targetPort: 'grpc' }),
    ];
    const app = web({ replicas: 1, grpcRoute: false, ports, strategy: twoSteps(), checks: undefined, ...options });
    const judged = new Judged(t, app);
    judged.stable = stable;
    [judged.sidecar] = await Promise.all([t.sidecar(), judged.apply(stable)]);
    await judged.untilStable(stable);
    return judged;
  }

  sidecar!: Sidecar;
  private stable!: string;

  /** Steady requests to some ports, from when the stable pod answers on each, be it with an error. */
  async load(ports: readonly ServicePort[], rate: number, request: RequestOptions = {}): Promise<Load> {
    const answers = async (target: Target) => (await call(target)).version;
    for (const port of ports) await waitFor(`an answer on ${port.port}`, () => answers(this.sidecar.target(port)));
    const load = this.t.cluster.generator.start(
      ports.map((port) => this.sidecar.target(port, request)),
      rate,
    );
    this.t.defer(() => load.stop());
    return load;
  }

  /** Waits for the verdict on the revision that was applied, which must not have been promoted. */
  async untilRolledBack(): Promise<Outcome> {
    const status = await this.until('a verdict', ({ history, attempt }) => history?.[0] && !attempt, { seconds: 420 });
    expect(status).toMatchObject({ phase: 'RolledBack', reason: 'CheckFailed', weight: 0 });
    return status.history![0];
  }

  /** Expects the history to tell where the release stood, and returns what the failed check saw. */
  expectCircumstances({ circumstances, startedAt, endedAt }: Outcome, canary: string): Failure {
    const weight = Math.max(...this.weights());
    expect(circumstances).toMatchObject({
      step: WEIGHTS.indexOf(weight) + 1,
      weight,
      images: { canary: [`workload:${canary}`], stable: [`workload:${this.stable}`] },
    });
    const failure = circumstances!.failure!;
    const times = [startedAt, failure.from, failure.to, endedAt].map(Date.parse);
    expect(times.every((time, i) => i === 0 || time >= times[i - 1]) && times[1] < times[2]).toBe(true);
    return failure;
  }

  /** Runs a failure's query at the end of its time range. Returns the labels of one revision's series that grew. */
  async runQuery({ query, to }: Failure, revision: 'canary' | 'stable'): Promise<Record<string, string>[]> {
    type Reply = { data: { result: { metric: Record<string, string>; value: [number, string] }[] } };
    const search = new URLSearchParams({ query: query!, time: to });
    const { data } = await fetchJson<Reply>(`${this.t.cluster.prometheus.url}/api/v1/query?${search}`);
    const grown = data.result.filter(({ value }) => Number(value[1]) > 0).map(({ metric }) => metric);
    return grown.filter((labels) => labels.revision === revision);
  }

  /** How the requests to a Service are labelled in Prometheus, as `protocol code gRPC-status flags`. Sorted. */
  async labelsOf(service: string): Promise<string[]> {
    const names = ['request_protocol', 'response_code', 'grpc_response_status', 'response_flags'];
    const selector = `destination_service_namespace="${this.t.namespace}",destination_service_name="${service}"`;
    const series = await this.t.cluster.prometheus.query(`sum by (${names}) (istio_requests_total{${selector}})`);
    return series.map(({ labels }) => names.map((name) => labels[name] ?? '-').join(' ')).sort();
  }
}
