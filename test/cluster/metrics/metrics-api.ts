import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { NODE_ADDRESS } from '../host/isolation';
import { cpuSecondsOf, mebibytesOf } from '../host/usage';
import { type Api, type List, pathOf } from '../kubernetes/api';
import type { ControlPlane } from '../kubernetes/control-plane';
import type { V1Pod } from '../kubernetes/types';

const [GROUP, VERSION] = ['metrics.k8s.io', 'v1beta1'];
const apiVersion = `${GROUP}/${VERSION}`;
const PODS = new RegExp(`^/apis/${apiVersion}/namespaces/([^/]+)/pods$`);
const RESOURCES = {
  apiVersion: 'v1',
  kind: 'APIResourceList',
  groupVersion: apiVersion,
  resources: [{ name: 'pods', singularName: '', namespaced: true, kind: 'PodMetrics', verbs: ['list'] }],
};

/** CPU is averaged over at least this long. metrics-server takes 15 s. */
const WINDOW_MILLIS = 6000;

interface Reading {
  readonly at: number;
  readonly cpuSeconds: number;
}

/** Stands in for metrics-server behind the real aggregator, with the CPU and memory that the pods' processes use. */
export class MetricsApi {
  static async start({ api, kubectl, tls }: ControlPlane): Promise<MetricsApi> {
    const metrics = new MetricsApi(api, createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }));
    await once(metrics.server.listen(0, NODE_ADDRESS), 'listening');
    const { port } = metrics.server.address() as AddressInfo;
    const service = { name: 'metrics-server', namespace: 'kube-system' };
    const name = `${VERSION}.${GROUP}`;
    await kubectl.apply([
      // Nothing routes a cluster IP here.
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: service,
        spec: { type: 'ExternalName', externalName: NODE_ADDRESS },
      },
      {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name },
        spec: {
          group: GROUP,
          version: VERSION,
          service: { ...service, port },
          // As in metrics-server's own manifest.
          insecureSkipTLSVerify: true,
          groupPriorityMinimum: 100,
          versionPriority: 100,
        },
      },
    ]);
    await kubectl.run('wait', `apiservice/${name}`, '--for=condition=Available', '--timeout=120s');
    return metrics;
  }

  /** What each container had used whenever it was asked about, by its id. */
  private readonly readings = new Map<string, Reading[]>();

  private constructor(
    private readonly api: Api,
    private readonly server: Server,
  ) {
    server.on('request', ({ url = '' }, response) => {
      this.answer(new URL(url, `https://${NODE_ADDRESS}`)).then(
        (body) =>
          response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
        (error: Error) => response.writeHead(500).end(error.message),
      );
    });
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async answer({ pathname, search }: URL): Promise<object | undefined> {
    if (pathname === `/apis/${apiVersion}`) return RESOURCES;
    const namespace = PODS.exec(pathname)?.[1];
    if (!namespace) return undefined;
    const { items } = await this.api.get<List<V1Pod>>(pathOf('Pod', namespace) + search);
    return { apiVersion, kind: 'PodMetricsList', metadata: {}, items: items.flatMap((pod) => this.metricsOf(pod)) };
  }

  /** As with metrics-server, a pod is left out until a whole window of it is known. Only its first container counts. */
  private metricsOf({ metadata, status }: V1Pod): object[] {
    const [{ name = '', containerID = '' } = {}] = status?.containerStatuses ?? [];
    const now = readProcess(containerID);
    if (!now) return [];
    const earlier = this.readings.get(containerID) ?? [];
    this.readings.set(containerID, [now, ...earlier]);
    const start = earlier.find(({ at }) => now.at - at >= WINDOW_MILLIS);
    if (!start) return [];

    const millis = now.at - start.at;
    const cores = ((now.cpuSeconds - start.cpuSeconds) * 1000) / millis;
    const usage = { cpu: `${Math.round(cores * 1e6)}u`, memory: `${Math.round(now.mebibytes * 1024)}Ki` };
    return [
      {
        metadata: { name: metadata?.name, namespace: metadata?.namespace, labels: metadata?.labels },
        timestamp: new Date(now.at),
        window: `${millis}ms`,
        containers: [{ name, usage }],
      },
    ];
  }
}

function readProcess(containerID: string): (Reading & { mebibytes: number }) | undefined {
  if (!containerID) return undefined;
  const folder = containerID.replace('process://', '/proc/');
  try {
    // A process that has exited and is not yet reaped states no memory.
    return { at: Date.now(), cpuSeconds: cpuSecondsOf(folder), mebibytes: mebibytesOf(folder, 'VmRSS') || 0 };
  } catch {
    // It has just exited.
    return undefined;
  }
}
