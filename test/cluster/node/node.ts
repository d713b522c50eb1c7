import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { linesOf } from '../host/files';
import { fetchText } from '../host/http';
import type { Workspace } from '../host/workspace';
import type { Api } from '../kubernetes/api';
import type { ControlPlane } from '../kubernetes/control-plane';
import type { V1Pod } from '../kubernetes/types';
import { tools } from '../tools/catalog';
import { AGENT_PORT, type AgentConfig, logFile, NODE_NAME, podFolder, PROXY_IMAGE, startsFile } from './layout';
import type { LivePod } from './pod';
import { writeVolumes } from './volumes';

/** Each image's entry point is the program of its name in `/image/bin`. */
const IMAGES: AgentConfig['images'] = {
  node: { '/image': tools.nodeImage },
  prometheus: { '/image/bin/prometheus': tools.prometheus },
  proxyv2: {
    [PROXY_IMAGE.agent]: tools.pilotAgent,
    [PROXY_IMAGE.envoy]: tools.envoy,
    [PROXY_IMAGE.bootstrap]: tools.envoyBootstrap,
  },
};

/** The tests' side of the node agent. */
export class Node {
  static async start(
    workspace: Workspace,
    { api, credentials, tls }: ControlPlane,
    { serverForPods = credentials.server, binds = true }: Partial<Pick<AgentConfig, 'serverForPods' | 'binds'>> = {},
  ): Promise<Node> {
    // EndpointSlices leave out a pod whose Node does not exist.
    if (binds) await api.create('Node', { metadata: { name: NODE_NAME } });
    const config: AgentConfig = {
      credentials,
      serverForPods,
      binds,
      tls,
      folder: workspace.path('pods'),
      bubblewrap: tools.bubblewrap,
      proxies: workspace.path('proxies'),
      images: IMAGES,
      pilotAgent: tools.pilotAgent,
      workload: workspace.program('workload'),
      instrumentation: workspace.program('instrumentation'),
    };
    await workspace.start('agent', {
      command: process.execPath,
      args: [workspace.program('agent'), workspace.write('agent.json', config)],
      ready: () => fetchText(`http://127.0.0.1:${AGENT_PORT}/`),
    });
    return new Node(api, config.folder);
  }

  private constructor(
    private readonly api: Api,
    private readonly folder: string,
  ) {}

  /** The pod's name for every start of a container in a namespace, in order. A restart counts again. */
  starts(namespace: string): string[] {
    return linesOf(startsFile(this.folder, namespace));
  }

  /** The lines that a pod has printed; they outlast the pod. Without a name, those of every pod in the namespace. */
  logs(namespace: string, pod?: string): string[] {
    const pods = pod ? [pod] : new Set(this.starts(namespace));
    return [...pods].flatMap((name) => linesOf(logFile(this.folder, namespace, name)));
  }

  /** A file in one of a pod's volumes, as it was written when the pod started. */
  mounted({ metadata }: V1Pod, volume: string, file: string): string {
    return readFileSync(
      join(podFolder(this.folder, metadata?.namespace ?? '', metadata?.name ?? ''), 'volumes', volume, file),
      'utf8',
    );
  }

  /** Writes a pod's volumes again, which gives it a new token. */
  refreshVolumes(pod: LivePod): Promise<void> {
    return writeVolumes(
      this.api,
      pod,
      join(podFolder(this.folder, pod.metadata.namespace, pod.metadata.name), 'volumes'),
    );
  }

  /** Crashes, freezes or thaws a pod's containers. */
  signal(pod: V1Pod, signal: NodeJS.Signals): void {
    const running = pod.status?.containerStatuses?.filter((status) => status.state?.running) ?? [];
    if (running.length === 0) throw new Error(`pod ${pod.metadata?.name} runs no container`);
    for (const { containerID } of running) process.kill(Number(containerID?.replace('process://', '')), signal);
  }
}
