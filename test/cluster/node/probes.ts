import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fetchText } from '../host/http';
import type { V1Container, V1Probe } from '../kubernetes/types';

/**
 * Yields a probe's verdict whenever it changes. Until the first success it probes more often than asked, which saves
 * time; a failure still takes as long to count as on a real node.
 */
export async function* verdicts(
  probe: V1Probe,
  container: V1Container,
  address: string,
  life: AbortSignal,
): AsyncGenerator<boolean> {
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = probe;
  const pause = (seconds: number) => sleep(seconds * 1000, undefined, { signal: life }).catch(() => {});
  let verdict: boolean | undefined;
  let failingSince: number | undefined;

  await pause(initialDelaySeconds);
  while (!life.aborted) {
    const passed = await attempt(probe, container, address).then(
      () => true,
      () => false,
    );
    failingSince = passed ? undefined : (failingSince ?? Date.now());
    const counts =
      failingSince === undefined ||
      Date.now() - failingSince >= Math.max(1, failureThreshold - 1) * periodSeconds * 1000;
    if (counts && passed !== verdict && !life.aborted) yield (verdict = passed);
    await pause(verdict === undefined ? 0.25 : periodSeconds);
  }
}

/** A gRPC probe only connects, and an exec probe never passes. */
async function attempt(probe: V1Probe, container: V1Container, address: string): Promise<void> {
  const signal = AbortSignal.timeout((probe.timeoutSeconds ?? 1) * 1000);
  const named = (probe.httpGet ?? probe.tcpSocket ?? probe.grpc)?.port;
  const port = typeof named === 'string' ? container.ports?.find(({ name }) => name === named)?.containerPort : named;
  if (!port) throw new Error('the probe names no port of the container');

  if (probe.httpGet) {
    await fetchText(`http://${address}:${port}${probe.httpGet.path ?? '/'}`, {
      signal,
      agent: false,
      headers: { 'user-agent': 'kube-probe' },
    });
  } else {
    const socket = connect({ host: address, port, signal });
    await once(socket, 'connect').finally(() => socket.destroy());
  }
}
