// Updates 20 replicas under steady load in several ways. They take turns, since one's changes would bring istiod's
// pushes to another forward.
import { Duration } from 'cdk8s';
import { Strategy } from '../../src';
import { type Cluster, hostOf, Scenario, startCluster, waitFor } from '../../test/cluster';
import { installController } from '../../test/e2e/support/controller';
import { Deployer, PATIENCE } from '../../test/e2e/support/deployer';
import { HTTP, web, type WebOptions } from '../../test/e2e/support/web';
import { atMost, median } from '../report';

const REPLICAS = 20;
const RATE = 100;
const RUNS = Number(process.env.BENCH_RUNS ?? 3);

const WAYS = {
  'a plain rolling update': { releases: false },
  'a release in batches': { withinMaxSurge: true },
  'a release at full size': {},
} satisfies Record<string, WebOptions>;

/** Installs a service, updates it several times, and returns how many requests each update lost. */
async function lossesOf(t: Scenario, options: WebOptions): Promise<number[]> {
  const strategy = Strategy.linear({ stepWeight: 25, maxWeight: 25, interval: Duration.seconds(1) });
  const deployer = new Deployer(t, web({ replicas: REPLICAS, grpcRoute: false, checks: [], strategy, ...options }));
  const sidecar = await t.sidecar();

  async function update(version: string): Promise<void> {
    await deployer.apply(version);
    if (options.releases !== false) await deployer.untilStable(version);
    await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=240s');
    await waitFor(
      'the proxy to catch up',
      async () => {
        const pods = (await t.pods(version)).map(({ status }) => `${status?.podIP}:8080`);
        const known = await sidecar.envoy.endpoints(`outbound|${HTTP.port}||${hostOf('web', t.namespace)}`);
        return `${known}` === `${pods.sort()}`;
      },
      PATIENCE,
    );
  }

  await update('v0');
  const losses: number[] = [];
  for (let run = 1; run <= RUNS; run++) {
    const load = await t.load([sidecar.target(HTTP)], RATE);
    await update(`v${run}`);
    losses.push((await load.stop()).where(({ error }) => error !== undefined).count);
  }
  return losses;
}

async function compare(cluster: Cluster, proxies: string): Promise<void> {
  const medians: number[] = [];
  for (const [way, options] of Object.entries(WAYS)) {
    const t = await Scenario.open(cluster);
    const losses = await lossesOf(t, options).finally(() => t.close());
    console.log(`${proxies}, ${way} lost ${losses.join(', ')} requests`);
    medians.push(median(losses));
  }
  const [rolling, batches, fullSize] = medians;
  atMost(`${proxies}, requests lost in batches`, batches, rolling);
  atMost(`${proxies}, requests lost at full size`, fullSize, 0);
}

async function main(): Promise<void> {
  const slowIstiod = process.env.BENCH_ISTIOD !== 'fast';
  const cluster = await startCluster({ nodes: 4, slowIstiod });
  try {
    await installController(cluster);
    await compare(cluster, slowIstiod ? 'With a slow istiod' : 'With a fast istiod');
  } finally {
    await cluster.stop();
  }
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
