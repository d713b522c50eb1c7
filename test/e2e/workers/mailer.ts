// The program in a worker's pod. It holds a job only in memory, so a pod that is killed without its grace period loses
// one. A version that ends in `-fails` puts every fourth job back, and one that ends in `-crashes` exits over its 50th.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Valkey } from './valkey';

const JOB_MILLIS = 15;
const { VALKEY = '', QUEUE = '', VERSION = '', POD_IP } = process.env;

const counts = { done: 0, failed: 0 };
let stopping = false;

async function work(): Promise<void> {
  const valkey = new Valkey(VALKEY);
  while (!stopping) {
    const [, job] = await valkey.call('BLPOP', QUEUE, 0.2);
    if (!job) continue;
    await sleep(JOB_MILLIS);
    const taken = counts.done + counts.failed + 1;
    const crashes = VERSION.endsWith('-crashes') && taken === 50;
    const fails = crashes || (VERSION.endsWith('-fails') && taken % 4 === 0);
    await (fails ? valkey.call('RPUSH', QUEUE, job) : valkey.call('RPUSH', `${QUEUE}:done`, `${job}@${VERSION}`));
    counts[fails ? 'failed' : 'done']++;
    if (crashes) process.exit(3);
  }
  process.exit(0);
}

process.on('SIGTERM', () => (stopping = true));
createServer((_request, response) => {
  const series = Object.entries(counts).map(([result, count]) => `jobs_total{result="${result}"} ${count}\n`);
  response.end(series.join(''));
}).listen(9090, POD_IP);
void work();
