// Real servers of metrics, each for one scenario.
import type { Scenario } from '../../cluster';
import { fetchText } from '../../cluster/host/http';
import { tools } from '../../cluster/tools/catalog';

const GLOBAL = { scrape_interval: '1s', evaluation_interval: '1s' };
const METRICS = ['istio_requests_total', 'istio_request_duration_milliseconds_bucket'];

export interface Server {
  readonly address: string;
  /** Restarts it without its data. */
  restartEmpty(): Promise<void>;
}

export type StartServer = (t: Scenario, targets: readonly string[]) => Promise<Server>;

const scraping = (targets: readonly string[], more = {}) => ({
  global: GLOBAL,
  scrape_configs: [{ job_name: 'proxies', honor_timestamps: true, static_configs: [{ targets }], ...more }],
});

export const prometheus: StartServer = (t, targets) => startPrometheus(t, scraping(targets));

/** Istio's advice for production: one Prometheus sums each workload's pods, and another renames the sums back. */
export const federation: StartServer = async (t, targets) => {
  const rules = METRICS.map((name) => ({ record: `workload:${name}`, expr: `sum without(instance) (${name})` }));
  const file = t.cluster.workspace.write(`${t.namespace}-rules.yaml`, { groups: [{ name: 'workloads', rules }] });
  const local = await startPrometheus(t, { ...scraping(targets), rule_files: [file] });
  return startPrometheus(
    t,
    scraping([local.address], {
      honor_labels: true,
      metrics_path: '/federate',
      params: { 'match[]': ['{__name__=~"workload:(.*)"}'] },
      metric_relabel_configs: [{ source_labels: ['__name__'], regex: 'workload:(.*)', target_label: '__name__' }],
    }),
  );
};

export const victoriaMetrics: StartServer = (t, targets) => {
  const config = { ...scraping(targets), global: { scrape_interval: GLOBAL.scrape_interval } };
  return start(t, tools.victoriaMetrics, config, ({ file, data, address }) => [
    `-promscrape.config=${file}`,
    `-storageDataPath=${data}`,
    `-httpListenAddr=${address}`,
    '-memory.allowedBytes=64MB',
  ]);
};

function startPrometheus(t: Scenario, config: object): Promise<Server> {
  return start(t, tools.prometheus, config, ({ file, data, address }) => [
    `--config.file=${file}`,
    `--storage.tsdb.path=${data}`,
    `--web.listen-address=${address}`,
  ]);
}

let lastPort = 19100;

async function start(
  t: Scenario,
  command: string,
  config: object,
  argsFor: (own: Record<'file' | 'data' | 'address', string>) => string[],
): Promise<Server> {
  const { workspace } = t.cluster;
  const address = `127.0.0.1:${++lastPort}`;
  const name = `${t.namespace}-metrics-${lastPort}`;
  const args = argsFor({ file: workspace.write(`${name}.yaml`, config), data: name, address });
  const daemon = await workspace.start(name, { command, args, ready: () => fetchText(`http://${address}/-/ready`) });
  t.defer(() => daemon.stop());
  return {
    address,
    async restartEmpty() {
      await daemon.stop();
      workspace.remove(name);
      await daemon.start();
    },
  };
}
