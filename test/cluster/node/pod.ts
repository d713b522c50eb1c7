import { once } from 'node:events';
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HttpError } from '../host/http';
import { NODE_ADDRESS } from '../host/isolation';
import { type Api, pathOf } from '../kubernetes/api';
import type { V1Container, V1ContainerStatus, V1Pod } from '../kubernetes/types';
import { Container } from './container';
import { launchFor } from './images';
import { type AgentConfig, logFile, NODE_NAME, podFolder, startsFile } from './layout';
import { PodNetwork } from './network';
import { writeVolumes } from './volumes';

/** A pod as the API server returns it. */
export interface LivePod extends V1Pod {
  metadata: V1Pod['metadata'] & { name: string; namespace: string; uid: string };
  spec: NonNullable<V1Pod['spec']>;
}

const isProxy = ({ name }: V1Container) => name === 'istio-proxy';
const isIstioInit = ({ name }: V1Container) => name === 'istio-init';
const isNativeSidecar = ({ restartPolicy }: V1Container) => restartPolicy === 'Always';

export const isInjected = ({ spec }: LivePod) => [...(spec.initContainers ?? []), ...spec.containers].some(isProxy);

function completed({ name, image = '' }: V1Container): V1ContainerStatus {
  return { name, image, imageID: image, ready: true, restartCount: 0, state: { terminated: { exitCode: 0 } } };
}

/** One pod's life: bind it, run its containers, report their state, and remove it when it is deleted. */
export class PodRunner {
  private readonly path: string;
  private readonly log: string;
  private readonly ending = new AbortController();
  private containers: Container[] = [];
  private sidecars: Container[] = [];
  private phase = 'Running';
  private reports: Promise<unknown> = Promise.resolve();
  private readiness = { status: 'False', lastTransitionTime: new Date() };
  private readonly startTime = new Date();

  constructor(
    private readonly api: Api,
    private readonly config: AgentConfig,
    private readonly pod: LivePod,
    private readonly address: string,
  ) {
    const { namespace, name } = pod.metadata;
    this.path = pathOf('Pod', namespace, name);
    this.log = logFile(config.folder, namespace, name);
    mkdirSync(podFolder(config.folder, namespace, name), { recursive: true });
    void this.live();
  }

  terminate(): void {
    this.ending.abort();
  }

  private async live(): Promise<void> {
    const { name, uid } = this.pod.metadata;
    const { signal } = this.ending;
    const binding = { metadata: { name, uid }, target: { name: NODE_NAME } };
    if (!this.pod.spec.nodeName) await this.insist(() => this.api.post(`${this.path}/binding`, binding));
    while (!signal.aborted) {
      // A missing ConfigMap or an unknown image keeps the pod pending, as on a real node.
      await this.runContainers().catch((error: Error) => {
        appendFileSync(this.log, `cannot start: ${error.message}\n`);
        return sleep(1000);
      });
    }
    await this.insist(() => this.api.delete(this.path, { gracePeriodSeconds: 0, preconditions: { uid } }));
  }

  private async runContainers(): Promise<void> {
    const { namespace, name } = this.pod.metadata;
    const pod: LivePod = {
      ...this.pod,
      spec: { nodeName: NODE_NAME, ...this.pod.spec },
      status: { podIP: this.address, hostIP: NODE_ADDRESS },
    };
    const folder = podFolder(this.config.folder, namespace, name);
    const volumes = join(folder, 'volumes');
    const { initContainers = [] } = pod.spec;
    if (!initContainers.every((spec) => isIstioInit(spec) || isNativeSidecar(spec))) {
      throw new Error('the node agent runs no init containers but istio-init and native sidecars');
    }
    if (pod.spec.containers.every(({ image }) => image?.startsWith('idle:'))) {
      // Ready at once and with no process, so that a benchmark can have a thousand.
      this.report();
      return this.deleted();
    }
    await writeVolumes(this.api, pod, volumes);

    const network = isInjected(pod) ? await PodNetwork.create(this.address) : undefined;
    try {
      const istioInit = initContainers.find(isIstioInit);
      if (istioInit) await network?.capture(this.config.pilotAgent, istioInit, folder);
      const containerFor = (spec: V1Container) => {
        const launch = launchFor(this.config, pod, spec, volumes);
        return new Container({
          spec,
          launch: network?.enter(launch) ?? launch,
          address: this.address,
          log: isProxy(spec) ? join(folder, 'proxy.log') : this.log,
          graceSeconds: pod.spec.terminationGracePeriodSeconds ?? 30,
          restartPolicy: spec.restartPolicy ?? pod.spec.restartPolicy ?? 'Always',
          onStart: () => isProxy(spec) || appendFileSync(startsFile(this.config.folder, namespace), `${name}\n`),
          onChange: () => this.report(),
        });
      };
      this.sidecars = initContainers.filter(isNativeSidecar).map(containerFor);
      this.containers = pod.spec.containers.map(containerFor);
      await this.runInOrder();
    } finally {
      network?.remove();
    }
    if (pod.spec.restartPolicy === 'Always') return;
    this.phase = this.containers.every(({ succeeded }) => succeeded) ? 'Succeeded' : 'Failed';
    this.report();
    await this.reports;
    await this.deleted();
  }

  /** Native sidecars have started before the containers start, and are stopped only when those have ended. */
  private async runInOrder(): Promise<void> {
    const { signal } = this.ending;
    const containersEnded = new AbortController();
    const sidecars = this.sidecars.map((sidecar) => sidecar.runUntil(containersEnded.signal));
    await Promise.race([Promise.all(this.sidecars.map(({ started }) => started)), this.deleted()]);
    await Promise.all(this.containers.map((container) => container.runUntil(signal)));
    containersEnded.abort();
    await Promise.all(sidecars);
  }

  private async deleted(): Promise<void> {
    if (!this.ending.signal.aborted) await once(this.ending.signal, 'abort');
  }

  /** Reports go out one at a time, each with the state of that moment. */
  private report(): void {
    const metadata = { uid: this.pod.metadata.uid };
    this.reports = this.reports.then(() =>
      this.insist(() => this.api.patch(`${this.path}/status`, { metadata, status: this.status() })),
    );
  }

  private status(): object {
    const containerStatuses = this.containers.map((container) => container.status());
    const sidecarStatuses = this.sidecars.map((sidecar) => sidecar.status());
    const ready = [...sidecarStatuses, ...containerStatuses].every((status) => status.ready) ? 'True' : 'False';
    if (ready !== this.readiness.status) this.readiness = { status: ready, lastTransitionTime: new Date() };
    return {
      phase: this.phase,
      startTime: this.startTime,
      hostIP: NODE_ADDRESS,
      podIP: this.address,
      podIPs: [{ ip: this.address }],
      containerStatuses,
      initContainerStatuses: [
        ...(this.pod.spec.initContainers ?? []).filter(isIstioInit).map(completed),
        ...sidecarStatuses,
      ],
      conditions: [
        ...['PodScheduled', 'Initialized'].map((type) => ({
          type,
          status: 'True',
          lastTransitionTime: this.startTime,
        })),
        ...['ContainersReady', 'Ready'].map((type) => ({ type, ...this.readiness })),
      ],
    };
  }

  /** Outlasts an outage of the API server. A refusal is final: the pod is gone, replaced or already bound. */
  private async insist(call: () => Promise<unknown>): Promise<void> {
    for (;;) {
      try {
        await call();
        return;
      } catch (error) {
        console.error((error as Error).message);
        if (error instanceof HttpError && [400, 404, 409, 422].includes(error.status)) return;
        await sleep(500);
      }
    }
  }
}
