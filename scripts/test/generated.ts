// Generated files are made again somewhere else and compared, since a check that rewrites its subject passes the second
// time.
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run } from '../../test/cluster/host/run';
import { withScratch } from './scratch';
import { succeeds } from './tally';

export function checkApiReference(): Promise<void> {
  return withScratch(async (folder) => {
    await succeeds('npx', ['jsii-docgen', '-o', join(folder, 'API.md')]);
    compare(['API.md'], folder, 'npx projen compile && npx projen docgen');
  });
}

export function checkProjenFiles(): Promise<void> {
  return withScratch(async (folder) => {
    // projen keeps the dependency versions that it finds in package.json.
    for (const file of ['.projenrc.ts', 'projenrc', 'package.json']) {
      cpSync(file, join(folder, file), { recursive: true });
    }
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
    const env = { ...process.env, PROJEN_DISABLE_POST: 'true' };
    await run(process.execPath, [require.resolve('tsx/cli'), '.projenrc.ts'], { cwd: folder, env });
    const { files } = JSON.parse(readFileSync(join(folder, '.projen/files.json'), 'utf8')) as { files: string[] };
    compare([...files, 'package.json'], folder, 'npx projen');
  });
}

function compare(files: string[], folder: string, remedy: string): void {
  const stale = files.filter(
    (file) => !existsSync(file) || !readFileSync(file).equals(readFileSync(join(folder, file))),
  );
  if (stale.length > 0) throw new Error(`out of date: ${stale.join(', ')}; run "${remedy}"`);
}
