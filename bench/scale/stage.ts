// A control plane with the controller and no mesh. The API server's audit log counts the controller's calls.
import { setTimeout as sleep } from 'node:timers/promises';
import { Chart, Testing } from 'cdk8s';
import { CanaryController } from '../../src';
import { linesOf } from '../../test/cluster/host/files';
import { cpuSecondsOf, mebibytesOf } from '../../test/cluster/host/usage';
import { Workspace } from '../../test/cluster/host/workspace';
import { type List, pathOf } from '../../test/cluster/kubernetes/api';
import { type ControlPlane, startControlPlane } from '../../test/cluster/kubernetes/control-plane';
import type { V1Pod } from '../../test/cluster/kubernetes/types';
import { Node } from '../../test/cluster/node/node';
import { tools } from '../../test/cluster/tools/catalog';

const NAMESPACE = 'mesh-system';
const WITHOUT_ENDPOINTS = '--controllers=-endpoints-controller,-endpointslice-controller';

/** By default it is longer than a watch lasts, so that each is renewed once. */
export const REST_SECONDS = Number(process.env.BENCH_REST_SECONDS ?? 240);
export const RESTART_SECONDS = 60;

export interface StageOptions {
  readonly prometheusUrl?: string;
  /** Spares the cluster the audit log and the Services' endpoints. No call is then counted. */
  readonly lean?: boolean;
}

export interface Call {
  readonly verb: string;
  readonly requestURI: string;
  readonly objectRef?: { readonly resource: string; readonly name?: string; readonly subresource?: string };
  readonly requestObject?: object;
  readonly responseStatus?: { readonly code: number };
}

export interface Cost<T> {
  readonly result: T;
  /** The leader's memory at its peak, and at the end. */
  readonly peak: number;
  readonly mebibytes: number;
  /** The most memory that the leader has had since it started. */
  readonly highWater: number;
  readonly cpuSeconds: number;
  readonly calls: Call[];
  readonly minutes: number;
}

export function breakdown(calls: readonly Call[], releases: number): string {
  const counts = new Map<string, number>();
  for (const { verb, objectRef, responseStatus } of calls) {
    const refused = (responseStatus?.code ?? 0) >= 300 ? ' (refused)' : '';
    const kind = `${verb} ${objectRef?.subresource ?? objectRef?.resource}${refused}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return [...counts].map(([kind, count]) => `${Number((count / releases).toFixed(1))} ${kind}`).join(', ');
}

/** Runs a benchmark as the whole of this process, and stops the stage that it returns. */
export function runToEnd(benchmark: () => Promise<Stage>): void {
  benchmark()
    .then((stage) => stage.workspace.stop())
    .catch((error: unknown) => {
      console.error(error);
      process.exitCode = 1;
    })
    .finally(() => process.exit());
}

export class Stage {
  static async start({ prometheusUrl, lean }: StageOptions = {}): Promise<Stage> {
    const workspace = await Workspace.create();
    const policy = workspace.write('audit-policy.json', {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules: [{ level: lean ? 'None' : 'Request', users: [`system:serviceaccount:${NAMESPACE}:controller`] }],
    });
    const audit = [`--audit-policy-file=${policy}`, `--audit-log-path=${workspace.path('audit.log')}`];
    const plane = await startControlPlane(workspace, audit, lean ? [WITHOUT_ENDPOINTS] : []);
    await Node.start(workspace, plane);
    await plane.kubectl.run('apply', '--server-side', '-f', tools.istioCrds);
    await plane.api.create('Namespace', { metadata: { name: NAMESPACE } });
    const chart = new Chart(Testing.app(), 'platform', { namespace: NAMESPACE });
    new CanaryController(chart, 'controller', { metadata: { name: 'controller' }, prometheusUrl });
    await plane.kubectl.apply(Testing.synth(chart));
    await plane.kubectl.in(NAMESPACE).run('rollout', 'status', 'deployment', '--timeout=120s');
    return new Stage(workspace, plane);
  }

  private constructor(
    readonly workspace: Workspace,
    readonly plane: ControlPlane,
  ) {}

  /** Every call of the controller so far, but those for its Lease. A watch counts when it starts. */
  calls(): Call[] {
    return linesOf(this.workspace.path('audit.log'))
      .map((line) => JSON.parse(line) as Call & { stage: string })
      .filter(
        ({ verb, stage, objectRef }) =>
          objectRef?.resource !== 'leases' && (verb !== 'watch' || stage === 'ResponseStarted'),
      );
  }

  /** Waits until the controller has made no call for two seconds, and returns its calls. */
  async quiet(): Promise<Call[]> {
    for (let known = this.calls().length; ; ) {
      await sleep(2000);
      const calls = this.calls();
      if (calls.length === known) return calls;
      known = calls.length;
    }
  }

  /** What the controller spends while some work is done. */
  async during<T>(work: () => Promise<T>): Promise<Cost<T>> {
    const meter = await this.meter();
    const before = { calls: this.calls().length, at: Date.now(), ...meter() };
    let peak = 0;
    const sampling = setInterval(() => (peak = Math.max(peak, meter().mebibytes)), 200);
    const result = await work();
    // Events give way to decisions, so many are still on their way.
    const calls = (await this.quiet()).slice(before.calls);
    clearInterval(sampling);
    const { mebibytes, highWater, cpuSeconds } = meter();
    const minutes = (Date.now() - before.at) / 60_000;
    return { result, peak, mebibytes, highWater, cpuSeconds: cpuSeconds - before.cpuSeconds, calls, minutes };
  }

  /** The CPU time of all replicas, and the resident memory of the largest, which is the leader. */
  private async meter(): Promise<() => { cpuSeconds: number; mebibytes: number; highWater: number }> {
    const { items } = await this.plane.api.get<List<V1Pod>>(pathOf('Pod', NAMESPACE));
    const folders = items.map(({ status }) =>
      `${status?.containerStatuses?.[0].containerID}`.replace('process://', '/proc/'),
    );
    return () => ({
      cpuSeconds: folders.reduce((sum, folder) => sum + cpuSecondsOf(folder), 0),
      mebibytes: Math.max(...folders.map((folder) => mebibytesOf(folder, 'VmRSS'))),
      highWater: Math.max(...folders.map((folder) => mebibytesOf(folder, 'VmHWM'))),
    });
  }

  async restartController(): Promise<void> {
    const kubectl = this.plane.kubectl.in(NAMESPACE);
    await kubectl.run('delete', 'pods', '--all');
    await kubectl.run('wait', 'pods', '--all', '--for=condition=Ready', '--timeout=120s');
  }

  async stopController(): Promise<void> {
    await this.plane.kubectl.in(NAMESPACE).run('delete', 'deployment', 'controller', '--cascade=foreground');
  }
}
