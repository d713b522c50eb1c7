// How many requests a promotion in batches loses, beside a plain rolling update, on the test cluster.
import { join } from 'node:path';
import { withScratch } from '../scripts/test/scratch';
import { succeeds } from '../scripts/test/tally';
import { isolated } from '../test/cluster/host/isolation';
import { installTools, obstacles } from '../test/cluster/tools/install';

async function main(): Promise<void> {
  const reasons = await obstacles();
  if (reasons.length > 0) throw new Error(reasons.join('; '));
  await installTools();
  await succeeds('npx', ['projen', 'bundle']);
  const run = isolated(process.execPath, ['--import', 'tsx', join(__dirname, 'loss/updates.ts')]);
  await withScratch((folder) => succeeds(...run, { ...process.env, TMPDIR: folder }));
}

main().catch((error: Error) => {
  console.error(`The benchmark failed: ${error.message}`);
  process.exitCode = 1;
});
