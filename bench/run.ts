// `npm run bench` runs every benchmark, and `npm run bench -- synth` those that are named. A missed target fails the
// run.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const SUFFIX = '.bench.ts';
const all = readdirSync(__dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const named = process.argv.slice(2);
const unknown = named.filter((name) => !all.includes(name));

if (unknown.length > 0) {
  console.error(`There is no benchmark ${JSON.stringify(unknown[0])}. There are: ${all.join(', ')}.`);
  process.exit(2);
}
for (const name of named.length > 0 ? named : all) {
  console.log(`\n== ${name}`);
  const { status } = spawnSync(process.execPath, [...process.execArgv, join(__dirname, name + SUFFIX)], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
