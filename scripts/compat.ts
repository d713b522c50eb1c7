// `npm run compat -- <commit>` checks that a user of that commit can upgrade to this tree.
import { join } from 'node:path';
import { buildCommit } from './compat/commit';
import { compareExamples } from './compat/examples';
import { clusterTests } from './test/cluster';
import { withScratch } from './test/scratch';
import { succeeds, Tally, task } from './test/tally';

const QUIET = { ...process.env, JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION: '20' };

async function compare(commit: string, scratch: string): Promise<boolean> {
  const tally = new Tally();
  const before = join(scratch, 'before');
  if (
    (await tally.prepare(`building ${commit}`, () => buildCommit(commit, before))) &&
    (await tally.prepare('building this tree', task('compile')))
  ) {
    await tally.check('the API keeps all that it had', () =>
      succeeds('npx', ['jsii-diff', '--error-on=all', before, '.'], QUIET),
    );
    await tally.check("the examples keep their objects' names and their revisions", () =>
      compareExamples(before, scratch),
    );
    process.env.CDK8S_MESH_BEFORE = before;
    await clusterTests(tally, ['test/e2e/packages/upgrade.test.ts']);
  }
  return tally.report();
}

const [commit, ...rest] = process.argv.slice(2);
if (!commit || commit.startsWith('-') || rest.length > 0) {
  console.error('Name one commit or tag to compare with: npm run compat -- v1.0.0');
  process.exitCode = 2;
} else {
  void withScratch((scratch) => compare(commit, scratch)).then((compatible) => (process.exitCode = compatible ? 0 : 1));
}
