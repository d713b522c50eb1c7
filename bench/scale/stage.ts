// A control plane with the controller and no mesh. The API server's audit log counts the controller's calls.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Chart, Testing } from 'cdk8s';
import { CanaryController } from '../../src';
import { linesOf } from '../../test/cluster/host/files';
import { Workspace } from '../../test/cluster/host/workspace';
import { type List, pathOf } from '../../test/cluster/kubernetes/api';
import { type ControlPlane, startControlPlane } from '../../test/cluster/kubernetes/control-plane';
import type { V1Pod } from '../../test/cluster/kubernetes/types';
import { Node } from '../../test/cluster/node/node';
import { tools } from '../../test/cluster/tools/catalog';

const NAMESPACE = 'mesh-system';
const TICKS_PER_SECOND = 100;

export interface Call {
  readonly verb: string;
  readonly requestURI: string;
  readonly objectRef?: { readonly resource: string; readonly name?: string; readonly subresource?: string };
  readonly requestObject?: object;
  readonly responseStatus?: { readonly code: number };
}

export class Stage {
  static async start(): Promise<Stage> {
    const workspace = await Workspace.create();
    const policy = workspace.write('audit-policy.json', {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules: [{ level: 'Request', users: [`system:serviceaccount:${NAMESPACE}:controller`] }],
    });
    const plane = await startControlPlane(workspace, [`--audit-policy-file=${policy}`, `--audit-log-path=${workspace.path('audit.log')}`]);
    await Node.start(workspace, plane);
    await plane.kubectl.run('apply', '--server-side', '-f', tools.istioCrds);
    await plane.api.create('Namespace', { metadata: { name: NAMESPACE } });
    const chart = new Chart(Testing.app(), 'platform', { namespace: NAMESPACE });
    new CanaryController(chart, 'controller', { metadata: { name: 'controller' } });
    await plane.kubectl.apply(Testing.synth(chart));
    await plane.kubectl.in(NAMESPACE).run('rollout', 'status', 'deployment', '--timeout=120s');
    return new Stage(workspace, plane);
  }

  private constructor(readonly workspace: Workspace, readonly plane: ControlPlane) {}

  /** Every call of the controller so far, but those for its Lease. A watch counts when it starts. */
  calls(): Call[] {
    return linesOf(this.workspace.path('audit.log')).map((line) => JSON.parse(line) as Call & { stage: string })
      .filter(({ verb, stage, objectRef }) => objectRef?.resource !== 'leases' && (verb !== 'watch' || stage === 'ResponseStarted'));
  }

  /** Waits until the controller has made no call for two seconds, and returns its calls. */
  async quiet(): Promise<Call[]> {
    for (let known = this.calls().length; ;) {
      await sleep(2000);
      const calls = this.calls();
      if (calls.length === known) return calls;
      known = calls.length;
    }
  }

  /** The CPU time of all replicas, and the resident memory of the largest, which is the leader. */
  async meter(): Promise<() => { cpuSeconds: number; mebibytes: number }> {
    const { items } = await this.plane.api.get<List<V1Pod>>(pathOf('Pod', NAMESPACE));
    const folders = items.map(({ status }) => status?.containerStatuses?.[0].containerID?.replace('process://', '/proc/'));
    const ticks = (stat: string) => stat.split(') ')[1].split(' ').slice(11, 13).reduce((sum, field) => sum + Number(field), 0);
    return () => ({
      cpuSeconds: folders.reduce((sum, folder) => sum + ticks(readFileSync(`${folder}/stat`, 'utf8')), 0) / TICKS_PER_SECOND,
      mebibytes: Math.max(...folders.map((folder) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`${folder}/status`, 'utf8'))?.[1]) / 1024)),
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
