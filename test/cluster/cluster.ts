import { isIsolated } from './host/isolation';
import { Workspace } from './host/workspace';
import { ApiProxy } from './kubernetes/api-proxy';
import { type ControlPlane, startControlPlane } from './kubernetes/control-plane';
import { startScheduler } from './kubernetes/scheduler';
import { installUpstreamCrds, type UpstreamCrds, WITHOUT_UPSTREAM_CRDS } from './kubernetes/upstream-crds';
import { Istiod, type MeshOptions } from './mesh/istiod';
import { MetricsApi } from './metrics/metrics-api';
import { Prometheus } from './metrics/prometheus';
import { Node } from './node/node';
import { LoadGenerator } from './traffic/load';

export interface ClusterOptions extends MeshOptions {
  readonly apiServerFlags?: readonly string[];
  /** Whether pods reach the API server through a proxy that can inject faults. */
  readonly apiProxy?: boolean;
  /** Has the real scheduler place pods on this many stand-in nodes. Without it, every pod fits on the one node. */
  readonly nodes?: number;
  /** Serves the pods' CPU and memory to the autoscalers, which then look every two seconds. */
  readonly metricsApi?: boolean;
  /** Without their folder none is installed, so define the scenarios that need them with `.withUpstreamCrds`. */
  readonly upstreamCrds?: readonly UpstreamCrds[];
}

export interface Cluster extends ControlPlane {
  readonly workspace: Workspace;
  readonly node: Node;
  readonly apiProxy?: ApiProxy;
  readonly istiod: Istiod;
  readonly prometheus: Prometheus;
  readonly generator: LoadGenerator;
  /** Ends every program. The workspace stays, with the logs, until it is removed. */
  stop(): Promise<void>;
}

/** Boots a cluster. Its ports are fixed, so a network namespace holds one at a time. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  if (!isIsolated()) {
    throw new Error('a test cluster starts only in a network namespace of its own; run "npm test -- <test file>"');
  }
  const workspace = await Workspace.create();
  const generator = new LoadGenerator(workspace);
  let apiProxy: ApiProxy | undefined;
  let metricsApi: MetricsApi | undefined;
  const stop = async () => {
    metricsApi?.stop();
    await Promise.all([generator.stop(), workspace.stop(), apiProxy?.stop()]);
  };

  const startKubernetes = async () => {
    const { nodes, apiServerFlags } = options;
    const managerFlags = options.metricsApi ? ['--horizontal-pod-autoscaler-sync-period=2s'] : [];
    const controlPlane = await startControlPlane(workspace, apiServerFlags, managerFlags);
    if (options.metricsApi) metricsApi = await MetricsApi.start(controlPlane);
    if (options.apiProxy) apiProxy = await ApiProxy.start(controlPlane);
    const [node, istiod] = await Promise.all([
      Node.start(workspace, controlPlane, { serverForPods: apiProxy?.url, binds: !nodes }),
      Istiod.start(workspace, controlPlane, options),
      nodes && startScheduler(workspace, controlPlane, nodes),
    ]);
    if (!WITHOUT_UPSTREAM_CRDS) await installUpstreamCrds(controlPlane, ...(options.upstreamCrds ?? []));
    return { ...controlPlane, node, istiod, apiProxy };
  };
  try {
    const [kubernetes, prometheus] = await Promise.all([startKubernetes(), Prometheus.start(workspace)]);
    return { ...kubernetes, prometheus, workspace, generator, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
