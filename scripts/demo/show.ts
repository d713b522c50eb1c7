// The part of the demo that runs inside the cluster's network namespace.
import { Live } from '../../src/cli/cluster/access/live';
import { Session } from '../../src/cli/cluster/access/session';
import { renderDetail } from '../../src/cli/cluster/status/detail';
import { Journal, Screen } from '../../src/cli/cluster/status/watch';
import { outputWidth, wrap } from '../../src/cli/cluster/text';
import { isTerminal, print, styleOf } from '../../src/cli/terminal';
import { type Load, type Samples, Scenario, startCluster } from '../../test/cluster';
import { installController } from '../../test/e2e/support/controller';
import { Release } from '../../test/e2e/support/release';
import { stepsOf, web } from '../../test/e2e/support/web';

const DRAW_MILLIS = 500;
const RECENT_SECONDS = 3;

async function main(): Promise<void> {
  print('Starting Kubernetes, istiod, Prometheus and the controller...');
  const cluster = await startCluster();
  try {
    await installController(cluster);
    const t = await Scenario.open(cluster);
    print('Installing v1, and calling it over HTTP and gRPC through a sidecar and a gateway. Retries are off.');
    const release = await Release.install(t, web({ strategy: stepsOf(8) }));

    await Session.run({ kubeconfig: cluster.kubeconfig, namespace: t.namespace }, async (session) => {
      const live = await Live.start(session, 'web');
      const show = async (title: string, version: string, end: () => Promise<unknown>) => {
        const load = await t.load(release.callers.split, 25);
        print(`\n${title}: kubectl apply with the image workload:${version}\n\n$ cdk8s-mesh status web --watch`);
        await release.apply(version);
        const timer = setInterval(narrator(live, load, version), DRAW_MILLIS);
        const { samples } = await end()
          .then(() => release.finish(load))
          .finally(() => clearInterval(timer));
        print(`\n${failed(samples)} of ${samples.count} requests failed.`);
      };
      await show('A good release', 'v2', () => release.untilStable('v2'));
      await show('A bad release, which answers HTTP with 500', 'v3-http-errors', () =>
        release.untilPhase('RolledBack'),
      );
    });
    await t.close();
  } finally {
    await cluster.stop();
  }
}

/** Each call shows what `status --watch` would and, on a terminal, what the callers have just seen. */
function narrator(live: Live, load: Load, version: string): () => void {
  const [screen, journal] = [new Screen(process.stdout), new Journal(print)];
  return () => {
    const snapshot = live.snapshot('web');
    if (!snapshot || !isTerminal()) return journal.note(live.all());
    const look = { width: outputWidth(), style: styleOf(), now: Date.now() };
    const recent = load.samples.between(look.now - RECENT_SECONDS * 1000);
    const seen = `In the last ${RECENT_SECONDS}s, ${version} answered ${Math.round(recent.share(version) || 0)}% of the requests, and ${failed(recent)} failed.`;
    screen.draw([...wrap([seen, look.style.blue], look.width), '', ...renderDetail(snapshot, look)]);
  };
}

const failed = (samples: Samples) => samples.where(({ error }) => error !== undefined).count;

void main();
