// Updates 20 replicas under steady load in several ways. They take turns, since one's changes would bring istiod's
// pushes to another forward.
import { Duration } from 'cdk8s';
import { Strategy } from '../../src';
import { hostOf, Scenario, startCluster, waitFor } from '../../test/cluster';
import { Census } from '../../test/e2e/support/census';
import { installController } from '../../test/e2e/support/controller';
import { Deployer, PATIENCE } from '../../test/e2e/support/deployer';
import { HTTP, web, type WebOptions } from '../../test/e2e/support/web';
import { atMost } from '../report';

const REPLICAS = 20;
const SURGE = 5;
const RATE = 100;
const RUNS = Number(process.env.BENCH_RUNS ?? 3);

const AT_FULL_SIZE: WebOptions = {};
const WAYS = {
  'a plain rolling update': { releases: false },
  'a release in batches': { withinMaxSurge: true },
  'a release at full size': AT_FULL_SIZE,
} satisfies Record<string, WebOptions>;

/** Installs a service, updates it several times, and counts each update's requests. */
async function measure(t: Scenario, options: WebOptions): Promise<{ lost: number[]; sent: number[]; census: Census }> {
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
  const census = await Census.from(t, REPLICAS);
  const lost: number[] = [];
  const sent: number[] = [];
  for (let run = 1; run <= RUNS; run++) {
    const load = await t.load([sidecar.target(HTTP)], RATE);
    await update(`v${run}`);
    const samples = await load.stop();
    lost.push(samples.where(({ error }) => error !== undefined).count);
    sent.push(samples.count);
  }
  return { lost, sent, census };
}

async function main(): Promise<void> {
  const cluster = await startCluster({ nodes: 4, slowIstiod: process.env.BENCH_ISTIOD !== 'fast' });
  try {
    await installController(cluster);
    for (const [way, options] of Object.entries(WAYS)) {
      const t = await Scenario.open(cluster);
      const { lost, sent, census } = await measure(t, options).finally(() => t.close());
      console.log(`${way}: lost ${lost.join(', ')} of ${sent.join(', ')} requests`);
      console.log(
        `  at most ${census.mostLive} pods were live, and more than ${REPLICAS + SURGE} for at most ` +
          `${census.longestMillisAbove(REPLICAS + SURGE)} ms on end; at least ${census.fewestReady} were ready`,
      );
      if (options === AT_FULL_SIZE) atMost('Requests lost at full size', Math.max(...lost), 0);
    }
  } finally {
    await cluster.stop();
  }
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
