// The thread that sends all load, so that a test which is busy synthesizing does not interrupt it.
import { parentPort, type MessagePort } from 'node:worker_threads';
import { Client, type Sample, type Target } from './client';

export interface Order {
  readonly targets: readonly Target[];
  /** Requests a second to each target. */
  readonly rate: number;
  /** Takes a batch of samples every tick and `null` at the end. Any message on it stops the load. */
  readonly port: MessagePort;
}

/** Requests go out in small bursts, which costs every process on their way far fewer wake-ups than an even spread. */
const TICK_MILLIS = 100;
const MAX_IN_FLIGHT = 100;
const MAX_MILLIS = 15 * 60_000;

function generate({ targets, rate, port }: Order): void {
  const lanes = targets.map((target) => ({ client: new Client(target), inFlight: 0 }));
  const finished: Sample[] = [];
  let end = Date.now() + MAX_MILLIS;
  let due = 0;
  port.on('message', () => (end = 0));

  const timer = setInterval(() => {
    if (finished.length > 0) port.postMessage(finished.splice(0));
    if (Date.now() < end) {
      for (due += (rate * TICK_MILLIS) / 1000; due >= 1; due--) {
        lanes.filter((lane) => lane.inFlight < MAX_IN_FLIGHT).forEach(send);
      }
    } else if (lanes.every((lane) => lane.inFlight === 0)) {
      clearInterval(timer);
      lanes.forEach((lane) => lane.client.close());
      port.postMessage(null);
    }
  }, TICK_MILLIS);

  async function send(lane: (typeof lanes)[number]): Promise<void> {
    lane.inFlight++;
    finished.push(await lane.client.call());
    lane.inFlight--;
  }
}

parentPort?.on('message', generate);
