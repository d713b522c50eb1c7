// Bundles the command line with all that it needs, so that the package depends on none of it.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { PROGRAM } from './options';

const ROOT = join(__dirname, '../..');
const OUTPUT = join(ROOT, 'assets/cli.js');
/** Worktrees may share one node_modules, and a build in one of them says nothing of another's. */
const CHECKOUT = createHash('sha256').update(ROOT).digest('hex').slice(0, 12);
/** The files that went into the last build, and when it began. */
const RECORD = join(ROOT, `node_modules/.cache/cdk8s-mesh/cli-${CHECKOUT}.json`);

function isCurrent(): boolean {
  if (!existsSync(OUTPUT) || !existsSync(RECORD)) return false;
  const { began, inputs } = JSON.parse(readFileSync(RECORD, 'utf8')) as { began: number; inputs: string[] };
  return inputs.every((input) => (statSync(join(ROOT, input), { throwIfNoEntry: false })?.ctimeMs ?? Infinity) < began);
}

/** Other processes may be reading the file, or building too. */
function replace(path: string, contents: string, mode: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

/** Returns the program's path. It builds only if a source has changed. */
export function bundleCli(): string {
  if (isCurrent()) return OUTPUT;
  const began = Date.now();
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: ['src/cli/main.ts'],
    banner: { js: '#!/usr/bin/env node' },
    ...PROGRAM,
    metafile: true,
  });
  replace(OUTPUT, outputFiles[0].text, 0o755);
  const inputs = ['scripts/bundle/cli.ts', 'scripts/bundle/options.ts', ...Object.keys(metafile.inputs)];
  replace(RECORD, JSON.stringify({ began, inputs }), 0o644);
  return OUTPUT;
}
