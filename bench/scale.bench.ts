// What the controller costs with many services, on a real API server. Each run gets a cluster of its own.
import { join } from 'node:path';
import { withScratch } from '../scripts/test/scratch';
import { succeeds } from '../scripts/test/tally';
import { isolated } from '../test/cluster/host/isolation';
import { installTools, obstacles } from '../test/cluster/tools/install';

/** Each is a file of `scale/` and a number of services. */
const RUNS = process.env.BENCH_SCALE ?? 'unjudged:101,unjudged:1000,judged:101,judged:1000,lean:10000';

async function main(): Promise<void> {
  const reasons = await obstacles();
  if (reasons.length > 0) throw new Error(reasons.join('; '));
  await installTools();
  for (const [name, size] of RUNS.split(',').map((run) => run.split(':'))) {
    const run = isolated(process.execPath, ['--import', 'tsx', join(__dirname, 'scale', `${name}.ts`), size]);
    await withScratch((folder) => succeeds(...run, { ...process.env, TMPDIR: folder })).catch(
      () => (process.exitCode = 1),
    );
  }
}

main().catch((error: Error) => {
  console.error(`The benchmark cannot run: ${error.message}`);
  process.exitCode = 1;
});
