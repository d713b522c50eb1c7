// A queue in real Valkey, which the test fills and the example's worker drains.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Testing } from 'cdk8s';
import { EnvFieldPaths, EnvValue } from 'cdk8s-plus-27';
import { WorkerChart } from '../../../examples/worker/chart';
import type { CanaryWorkerProps } from '../../../src';
import { type Scenario, waitFor } from '../../cluster';
import { NODE_ADDRESS } from '../../cluster/host/isolation';
import { run } from '../../cluster/host/run';
import { tools } from '../../cluster/tools/catalog';
import { PATIENCE, type Versions } from '../support/deployer';
import { Valkey, VALKEY_PORT } from './valkey';

const BATCH = { jobs: 10, everyMillis: 100 };
let program: string | undefined;

export async function startValkey({ workspace }: Scenario['cluster']): Promise<void> {
  const port = `${VALKEY_PORT}`;
  await workspace.start('valkey', {
    command: tools.valkey,
    // Pods do not call from the loopback address, and nothing outside the cluster's network can call at all.
    args: ['--bind', NODE_ADDRESS, '--port', port, '--save', '', '--protected-mode', 'no'],
    ready: () => run(tools.valkey.replace(/server$/, 'cli'), ['-h', NODE_ADDRESS, '-p', port, 'ping']),
  });
}

/** The example, with the test's program. The cluster has neither KEDA nor the Prometheus Operator. */
export function mailer(worker: Partial<CanaryWorkerProps>): Versions {
  const flags = [join(__dirname, 'mailer.ts'), '--bundle', '--platform=node'];
  program ??= execFileSync(require.resolve('esbuild/bin/esbuild'), flags, { encoding: 'utf8' });
  return {
    manifests(namespace, version) {
      const container = {
        image: `node:${version}`,
        command: ['node', '--eval', program!],
        envVariables: {
          VALKEY: EnvValue.fromValue(NODE_ADDRESS),
          QUEUE: EnvValue.fromValue(namespace),
          VERSION: EnvValue.fromValue(version),
          POD_IP: EnvValue.fromFieldRef(EnvFieldPaths.POD_IP),
        },
      };
      const chart = new WorkerChart(Testing.app(), 'worker', { namespace, container, worker });
      return Testing.synth(chart).filter(({ kind }) => kind !== 'ScaledObject' && kind !== 'PodMonitor');
    },
  };
}

/** Adds numbered jobs steadily, until it is drained. */
export class Queue {
  private readonly reader = new Valkey(NODE_ADDRESS);
  private readonly name: string;
  private readonly filling: Promise<void>;
  private added = 0;
  private open = true;

  constructor(t: Scenario) {
    this.name = t.namespace;
    this.filling = this.fill();
    t.defer(async () => {
      await this.close();
      this.reader.close();
    });
  }

  /** The jobs that are done, in that order. */
  private async done(): Promise<{ job: number; version: string }[]> {
    const entries = await this.reader.call('LRANGE', `${this.name}:done`, 0, -1);
    return entries.map((entry) => entry.split('@')).map(([job, version]) => ({ job: Number(job), version }));
  }

  async untilWorkedOnBy(version: string): Promise<void> {
    const worked = async () => (await this.reader.call('LRANGE', `${this.name}:done`, -50, -1)).join().concat(',');
    await waitFor(`${version} to do a job`, async () => (await worked()).includes(`@${version},`), PATIENCE);
  }

  /** Stops adding, and expects every job to be done once. Returns the versions that did them. */
  async expectDrained(): Promise<string[]> {
    await this.close();
    const length = async (list: string) => Number(await this.reader.call('LLEN', list));
    await waitFor('the queue to empty', async () => (await length(this.name)) === 0, PATIENCE);
    await waitFor(`all ${this.added} jobs to be done`, async () => (await length(`${this.name}:done`)) >= this.added);
    const done = await this.done();
    expect([done.length, new Set(done.map(({ job }) => job)).size]).toEqual([this.added, this.added]);
    return [...new Set(done.map(({ version }) => version))];
  }

  private async close(): Promise<void> {
    this.open = false;
    await this.filling;
  }

  private async fill(): Promise<void> {
    const valkey = new Valkey(NODE_ADDRESS);
    while (this.open) {
      await valkey.call('RPUSH', this.name, ...Array.from({ length: BATCH.jobs }, () => this.added++));
      await sleep(BATCH.everyMillis);
    }
    valkey.close();
  }
}
