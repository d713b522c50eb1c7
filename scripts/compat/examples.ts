// The earlier commit's examples run on both libraries, as a user's program does across an upgrade.
// So editing an example changes nothing here.
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { run } from '../../test/cluster/host/run';
import { breaches, type Manifest } from './breaches';

export async function compareExamples(before: string, scratch: string): Promise<void> {
  const after = join(scratch, 'after');
  cpSync(join(before, 'examples'), join(after, 'examples'), { recursive: true });
  // The examples import the library as ../../src.
  symlinkSync(resolve('lib/src'), join(after, 'src'));
  symlinkSync(resolve('node_modules'), join(after, 'node_modules'));

  const examples = readdirSync(join(before, 'examples')).filter((name) =>
    existsSync(join(before, 'examples', name, 'main.ts')),
  );
  if (examples.length === 0) throw new Error('that commit has no example to compare');
  const found: string[] = [];
  for (const name of examples) {
    const [old, upgraded] = await Promise.all([before, after].map((root) => synth(join(root, 'examples', name))));
    console.log(`${name}: ${old.length} objects`);
    found.push(...breaches(old, upgraded).map((breach) => `${name}: ${breach}`));
  }
  if (found.length > 0) throw new Error(['', ...found].join('\n  '));
}

async function synth(cwd: string): Promise<Manifest[]> {
  const dist = join(cwd, 'dist');
  await run(process.execPath, [require.resolve('tsx/cli'), 'main.ts'], {
    cwd,
    env: { ...process.env, CDK8S_OUTDIR: dist },
  });
  return readdirSync(dist).flatMap((file) =>
    parseAllDocuments(readFileSync(join(dist, file), 'utf8')).map((document) => document.toJS()),
  );
}
