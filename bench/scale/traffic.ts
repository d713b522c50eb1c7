// A real Prometheus, and an exporter that stands in for the callers' sidecars. No request is sent: it counts those
// that steady callers would send, on each service's two Services by the weight in its route.
import { createServer } from 'node:http';
import { fetchText } from '../../test/cluster/host/http';
import { waitFor } from '../../test/cluster/host/wait';
import type { Workspace } from '../../test/cluster/host/workspace';
import { labelText } from '../../test/cluster/metrics/histogram';
import { tools } from '../../test/cluster/tools/catalog';
import { NAMESPACE } from './fleet';

const ADDRESS = '127.0.0.1:19090';
const EXPORTER_PORT = 19091;
export const PROMETHEUS_URL = `http://${ADDRESS}`;

const REQUESTS_PER_SECOND = 50;
/** Prometheus takes no sample that is an hour older than its newest. */
const PAST_MINUTES = 59;
/** Istio's default buckets, in milliseconds. */
const BUCKETS = [
  0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 300000, 600000, 1800000, 3600000,
];
/** The shares of all requests that succeed in each of some buckets, and that end with another code. */
const SUCCESSES = [
  [10, 0.3],
  [25, 0.45],
  [50, 0.15],
  [100, 0.07],
  [250, 0.009],
];
const OTHERS = [
  [404, 0.02],
  [503, 0.001],
];

/** Starts both. Prometheus then holds an hour of the services' past, so that the controller's histories are full. */
export async function startTraffic(
  workspace: Workspace,
  services: readonly string[],
  weights: () => Map<string, number>,
): Promise<void> {
  const requests = new Map<string, number>();
  const count = (seconds: number, byService: Map<string, number>) => {
    for (const service of services) {
      const share = (byService.get(service) ?? 0) / 100;
      for (const [name, part] of [
        [service, 1 - share],
        [`${service}-canary`, share],
      ] as const) {
        if (part > 0) requests.set(name, (requests.get(name) ?? 0) + part * seconds * REQUESTS_PER_SECOND);
      }
    }
  };
  const lines = () => [...requests].flatMap(([service, total]) => seriesOf(service, total));

  let countedAt = Date.now();
  const past = Array.from({ length: PAST_MINUTES }, (_, i) => {
    count(60, new Map());
    return lines()
      .map((line) => `${line} ${countedAt - (PAST_MINUTES - 1 - i) * 60_000}\n`)
      .join('');
  });
  setInterval(() => {
    count((Date.now() - countedAt) / 1000, weights());
    countedAt = Date.now();
  }, 250);
  createServer((_, response) => response.end(`${past.splice(0).join('')}${lines().join('\n')}\n`)).listen(
    EXPORTER_PORT,
    '127.0.0.1',
  );

  const job = { job_name: 'proxies', static_configs: [{ targets: [`127.0.0.1:${EXPORTER_PORT}`] }] };
  const config = { global: { scrape_interval: '15s', scrape_timeout: '15s' }, scrape_configs: [job] };
  await workspace.start('prometheus', {
    command: tools.prometheus,
    args: [`--config.file=${workspace.write('prometheus.yaml', config)}`, `--web.listen-address=${ADDRESS}`],
    ready: () => fetchText(`${PROMETHEUS_URL}/-/ready`),
  });
  const query = encodeURIComponent('count(istio_requests_total offset 50m)');
  await waitFor('Prometheus to hold the past', async () =>
    (await fetchText(`${PROMETHEUS_URL}/api/v1/query?query=${query}`)).includes('"value"'),
  );
}

/** How many queries Prometheus has answered, in any way, by its own counter. */
export async function queriesSoFar(): Promise<number> {
  const counters = /^prometheus_http_requests_total\{.*handler="\/api\/v1\/query.*\} (\S+)$/gm;
  const metrics = await fetchText(`${PROMETHEUS_URL}/metrics`);
  return [...metrics.matchAll(counters)].reduce((sum, [, count]) => sum + Number(count), 0);
}

function seriesOf(service: string, total: number): string[] {
  const labels = (code: number) =>
    labelText({
      reporter: 'source',
      destination_service_name: service,
      destination_service_namespace: NAMESPACE,
      response_code: `${code}`,
      response_flags: '-',
    });
  const ok = labels(200);
  const within = (limit: number) =>
    SUCCESSES.reduce((sum, [bound, share]) => (bound <= limit ? sum + Math.floor(total * share) : sum), 0);
  return [
    `istio_requests_total{${ok}} ${within(Infinity)}`,
    ...OTHERS.map(([code, share]) => `istio_requests_total{${labels(code)}} ${Math.floor(total * share)}`),
    ...BUCKETS.map((limit) => `istio_request_duration_milliseconds_bucket{${ok},le="${limit}"} ${within(limit)}`),
    `istio_request_duration_milliseconds_bucket{${ok},le="+Inf"} ${within(Infinity)}`,
  ];
}
