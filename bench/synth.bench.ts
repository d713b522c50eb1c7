// The cost of a synth, against plain cdk8s writing the same files, and how it grows in Python.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { version } from '../package.json';
import { atMost, median } from './report';
import type { Cost, Job } from './synth/measure';

const RUNS = Number(process.env.BENCH_RUNS ?? 15);
const PYTHON_RUNS = Math.min(RUNS, 5);
const ROOT = join(__dirname, '..');

// Users run compiled code. Under tsx, every closure would pay for being given its name.
const program = join(ROOT, 'dist', 'bench', 'measure.js');
const entryPoints = [join(__dirname, 'synth', 'measure.ts')];
buildSync({ entryPoints, outfile: program, bundle: true, platform: 'node', packages: 'external' });

function run(job: Job): Cost {
  const args = [program, JSON.stringify(job)];
  return JSON.parse(
    execFileSync(process.execPath, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }),
  ) as Cost;
}

/** Lines in any order, because patched-in keys come last and cdk8s sorts all others. */
const written = (folder: string) =>
  readdirSync(folder)
    .sort()
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').split('\n').sort())
    .join('\n');

function compare(services: number, charts: number): { mesh: Cost; plain: Cost } {
  const folder = mkdtempSync(join(tmpdir(), 'cdk8s-mesh-bench-'));
  try {
    const job = (side: Job['side']): Job => ({
      side,
      services,
      charts,
      outdir: join(folder, side),
      objects: join(folder, 'objects.json'),
    });
    // The sides take turns, so that other load on the machine hits both alike.
    const runs = Array.from({ length: RUNS }, () => ({ mesh: run(job('mesh')), plain: run(job('plain')) }));
    if (written(job('mesh').outdir) !== written(job('plain').outdir)) {
      throw new Error('the two sides did not write the same YAML');
    }
    const typical = (side: Job['side']): Cost => {
      const of = (measure: keyof Cost) => median(runs.map((costs) => costs[side][measure]));
      const cost = { cpuSeconds: of('cpuSeconds'), wallSeconds: of('wallSeconds'), megabytes: of('megabytes') };
      console.log(
        `        ${services} services, ${side}: ${cost.cpuSeconds.toFixed(2)} s CPU, ${cost.wallSeconds.toFixed(2)} s wall, ${cost.megabytes.toFixed(0)} MiB`,
      );
      return cost;
    };
    return { mesh: typical('mesh'), plain: typical('plain') };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Builds the wheel, and returns the median seconds of a synth for each number of charts, with three services each. */
function fromPython(chartCounts: readonly number[]): number[] {
  const folder = mkdtempSync(join(tmpdir(), 'cdk8s-mesh-bench-'));
  const exec = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: ROOT, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const python = join(folder, 'venv/bin/python');
    exec('npm', 'run', 'dist');
    exec('python3', '-m', 'venv', join(folder, 'venv'));
    exec(python, '-m', 'pip', 'install', '--quiet', `dist/python/cdk8s_mesh-${version}-py3-none-any.whl`);
    const time = (charts: number) =>
      Number(exec(python, 'bench/synth/measure.py', String(3 * charts), String(charts), join(folder, 'out')));
    const runs = Array.from({ length: PYTHON_RUNS }, () => chartCounts.map(time));
    return chartCounts.map((_, i) => median(runs.map((seconds) => seconds[i])));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

for (const charts of [1, 100]) {
  console.log(`In ${charts === 1 ? 'one chart' : `${charts} charts`}:`);
  const [small, large] = [100, 1000].map((services) => compare(services, charts));
  atMost('time of 1,000 services over plain cdk8s', large.mesh.wallSeconds / large.plain.wallSeconds, 2.3, 'x');
  atMost('time of 1,000 services over 100', large.mesh.wallSeconds / small.mesh.wallSeconds, 10, 'x');
  atMost('memory of 1,000 services over 100', large.mesh.megabytes / small.mesh.megabytes, 10, 'x');
  console.log(
    `        CPU on all threads, of 1,000 services over plain cdk8s: ${(large.mesh.cpuSeconds / large.plain.cpuSeconds).toFixed(2)}x`,
  );
}

console.log('From Python, with three services a chart:');
const [few, many] = fromPython([10, 100]);
console.log(`        10 charts: ${few.toFixed(2)} s wall; 100 charts: ${many.toFixed(2)} s wall`);
atMost('time of 100 charts over 10', many / few, 10, 'x');
