import { afterAll, beforeAll, test } from '@jest/globals';
import { type Cluster, type ClusterOptions, startCluster } from './cluster';
import type { CoreV1Event } from './kubernetes/types';
import { WITHOUT_UPSTREAM_CRDS } from './kubernetes/upstream-crds';
import { Scenario } from './scenario';

const TIMEOUT_MILLIS = 10 * 60_000;

export interface SuiteOptions extends ClusterOptions {
  /** Runs once, before the first scenario. */
  setUp?(cluster: Cluster): Promise<unknown>;
  /** More to print when a scenario fails. */
  diagnose?(scenario: Scenario): Promise<string>;
}

type Define = (name: string, body: (scenario: Scenario) => Promise<void>) => void;

/**
 * Gives a test file one cluster, and returns the function that defines its scenarios. They run at once, each in its own
 * namespace. One that disturbs the whole cluster is defined with `.alone`, and one that needs SMI or PodMonitor with
 * `.withUpstreamCrds`.
 */
export function clusterSuite(options: SuiteOptions = {}): Define & { alone: Define; withUpstreamCrds: Define } {
  let cluster: Cluster | undefined;
  let keepLogs = true;

  beforeAll(async () => {
    cluster = await startCluster(options);
    await options.setUp?.(cluster);
    keepLogs = false;
  }, TIMEOUT_MILLIS);

  afterAll(async () => {
    const crashes = cluster?.workspace.crashes() ?? [];
    await cluster?.stop();
    if (crashes.length > 0) throw crashes[0];
    if (!keepLogs && !process.env.CDK8S_MESH_KEEP_LOGS) cluster?.workspace.remove();
  }, TIMEOUT_MILLIS);

  const definer =
    (define: typeof test.concurrent | typeof test): Define =>
    (name, body) =>
      define(
        name,
        async () => {
          if (!cluster) throw new Error('the cluster did not start');
          const scenario = await Scenario.open(cluster);
          try {
            await body(scenario);
          } catch (error) {
            keepLogs = true;
            throw withNotes(
              error as Error,
              await Promise.allSettled([describe(scenario), options.diagnose?.(scenario)]),
            );
          } finally {
            await scenario.close();
          }
        },
        TIMEOUT_MILLIS,
      );

  const skip: Define = (name) => test.skip(`${name} (skipped: ${WITHOUT_UPSTREAM_CRDS})`, () => {});
  return Object.assign(definer(test.concurrent), {
    alone: definer(test),
    withUpstreamCrds: WITHOUT_UPSTREAM_CRDS ? skip : definer(test.concurrent),
  });
}

async function describe(scenario: Scenario): Promise<string> {
  const { workspace } = scenario.cluster;
  const warnings = (await scenario.list<CoreV1Event>('Event')).filter((event) => event.type === 'Warning');
  return [
    `Namespace ${scenario.namespace}; the cluster's logs are kept in ${workspace.root}`,
    ...workspace.crashes().map((crash) => crash.message),
    await scenario.kubectl.run('get', 'deployments,replicasets,pods,services', '--output=wide'),
    ...warnings.map(
      ({ involvedObject, message }) => `Warning on ${involvedObject.kind} ${involvedObject.name}: ${message}`,
    ),
  ].join('\n');
}

function withNotes(error: Error, notes: PromiseSettledResult<string | undefined>[]): Error {
  const texts = notes.map((note) => (note.status === 'fulfilled' ? note.value : `No diagnosis: ${note.reason}`));
  const noted = new Error([error.message, ...texts.filter(Boolean)].join('\n\n'));
  noted.stack = [noted.message, ...(error.stack?.match(/^ +at .*$/gm) ?? [])].join('\n');
  return noted;
}
