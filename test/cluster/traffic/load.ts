import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { Workspace } from '../host/workspace';
import type { Sample, Target } from './client';
import type { Order } from './generator';
import { Samples } from './samples';

export class LoadGenerator {
  private readonly thread: Worker;

  constructor(workspace: Workspace) {
    this.thread = new Worker(workspace.program('generator'), { execArgv: [] });
  }

  start(targets: readonly Target[], rate: number): Load {
    const { port1, port2 } = new MessageChannel();
    this.thread.postMessage({ targets, rate, port: port2 } satisfies Order, [port2]);
    return new Load(targets, port1);
  }

  async stop(): Promise<void> {
    await this.thread.terminate();
  }
}

/** Steady requests to some targets, with a record of every one. */
export class Load {
  private readonly received: Sample[] = [];
  private readonly ended: Promise<unknown>;

  constructor(
    readonly targets: readonly Target[],
    private readonly port: MessagePort,
  ) {
    port.on('message', (batch: Sample[] | null) => (batch ? this.received.push(...batch) : port.close()));
    this.ended = new Promise((resolve) => port.on('close', resolve));
  }

  /** The requests that have ended so far. */
  get samples(): Samples {
    return new Samples([...this.received]);
  }

  /** Waits for the requests in flight, and returns them all. */
  async stop(): Promise<Samples> {
    this.port.postMessage('stop');
    await this.ended;
    return this.samples;
  }
}
