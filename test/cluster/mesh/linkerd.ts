import { renameSync } from 'node:fs';
import { waitFor } from '../host/wait';
import type { Workspace } from '../host/workspace';
import { type Api, pathOf } from '../kubernetes/api';
import type { KubernetesObject, V1EndpointSlice } from '../kubernetes/types';
import { READY_MADE_SERIES } from '../metrics/access-log';
import { LinkerdSeries } from '../metrics/linkerd-series';
import { call, type Sample } from '../traffic/client';
import { Samples } from '../traffic/samples';
import { hostOf, type ServicePort } from './sidecar';

const EVERY_MILLIS = 50;

interface TrafficSplit extends KubernetesObject {
  readonly spec: {
    readonly service: string;
    readonly backends: { readonly service: string; readonly weight: number }[];
  };
}

/**
 * Stands in for a caller with Linkerd's proxy. It sends real requests to real pods, as the live TrafficSplit and
 * EndpointSlices say, and gives Prometheus the series that the proxy would have. Beside each it sends one to the root
 * Service, as a caller outside the mesh would.
 */
export class LinkerdCaller {
  static async start(workspace: Workspace, api: Api, namespace: string, root: ServicePort): Promise<LinkerdCaller> {
    const caller = new LinkerdCaller(workspace, namespace, root);
    const { signal } = caller.running;
    void api.follow<TrafficSplit>(pathOf('TrafficSplit', namespace), (splits) => (caller.splits = splits), signal);
    void api.follow<V1EndpointSlice>(pathOf('EndpointSlice', namespace), (slices) => (caller.slices = slices), signal);
    await waitFor(
      `the split of ${root.service}`,
      () =>
        caller.backends().length > 0 &&
        [root, ...caller.backends()].every(({ service }) => caller.endpoints(service).length > 0),
    );
    const timer = setInterval(() => void caller.callBoth(), EVERY_MILLIS);
    signal.addEventListener('abort', () => clearInterval(timer));
    return caller;
  }

  private readonly running = new AbortController();
  private readonly series = new LinkerdSeries();
  private readonly all: Sample[] = [];
  private splits: TrafficSplit[] = [];
  private slices: V1EndpointSlice[] = [];

  private constructor(
    private readonly workspace: Workspace,
    private readonly namespace: string,
    private readonly root: ServicePort,
  ) {}

  /** Their targets are `split <backend>` and `direct <root>`. */
  get samples(): Samples {
    return new Samples([...this.all]);
  }

  stop(): void {
    this.running.abort();
  }

  private async callBoth(): Promise<void> {
    const backend =
      pick(this.backends().flatMap(({ service, weight }) => Array<string>(weight).fill(service))) ?? this.root.service;
    const [sample] = await Promise.all([this.call('split', backend), this.call('direct', this.root.service)]);
    // Linkerd counts a response against an endpoint, so a request that reached none is in no series.
    if (!sample.pod || this.running.signal.aborted) return;
    this.series.add(`${hostOf(this.root.service, this.namespace)}:${this.root.port}`, this.namespace, backend, sample);
    const file = ['proxies', this.namespace, 'linkerd', READY_MADE_SERIES].join('/');
    renameSync(this.workspace.write(`${file}.new`, this.series.lines().join('\n')), this.workspace.path(file));
  }

  private async call(way: string, service: string): Promise<Sample> {
    const name = `${way} ${service}`;
    const endpoint = pick(this.endpoints(service));
    const sample = endpoint
      ? await call({ name, protocol: this.root.protocol, host: hostOf(this.root.service, this.namespace), ...endpoint })
      : { target: name, at: Date.now(), millis: 0, error: 'no endpoint' };
    this.all.push(sample);
    return sample;
  }

  private backends(): TrafficSplit['spec']['backends'] {
    return this.splits.find(({ spec }) => spec.service === this.root.service)?.spec.backends ?? [];
  }

  private endpoints(service: string): { address: string; port: number }[] {
    const slices = this.slices.filter(({ metadata }) => metadata?.labels?.['kubernetes.io/service-name'] === service);
    return slices.flatMap(({ endpoints, ports }) =>
      (endpoints ?? [])
        .filter(({ conditions }) => conditions?.ready)
        .map(({ addresses }) => ({ address: addresses[0], port: ports?.[0].port ?? 0 })),
    );
  }
}

const pick = <T>(values: T[]): T | undefined => values[Math.floor(Math.random() * values.length)];
