// The cost of a synth, against plain cdk8s writing the same files.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { atMost, median } from './report';
import type { Cost, Job } from './synth/measure';

const RUNS = Number(process.env.BENCH_RUNS ?? 15);

// Users run compiled code. Under tsx, every closure would pay for being given its name.
const program = join(__dirname, '..', 'dist', 'bench', 'measure.js');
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

for (const charts of [1, 100]) {
  console.log(`In ${charts === 1 ? 'one chart' : `${charts} charts`}:`);
  const [small, large] = [100, 1000].map((services) => compare(services, charts));
  atMost('time of 1,000 services over plain cdk8s', large.mesh.wallSeconds / large.plain.wallSeconds, 2, 'x');
  atMost('time of 1,000 services over 100', large.mesh.wallSeconds / small.mesh.wallSeconds, 10, 'x');
  atMost('memory of 1,000 services over 100', large.mesh.megabytes / small.mesh.megabytes, 10, 'x');
  console.log(
    `        CPU on all threads, of 1,000 services over plain cdk8s: ${(large.mesh.cpuSeconds / large.plain.cpuSeconds).toFixed(2)}x`,
  );
}
