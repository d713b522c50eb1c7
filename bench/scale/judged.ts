// One size of the scale benchmark with the default checks, inside its own network namespace.
import { atMost, median } from '../report';
import { Fleet, JUDGED, nameOf } from './fleet';
import { breakdown, runToEnd, Stage } from './stage';
import { PROMETHEUS_URL, queriesSoFar, startTraffic } from './traffic';

const SERVICES = Number(process.argv[2]);
const SAMPLES_A_MINUTE = 12;

/** The queries that Prometheus answers while some work is done: in all, and in the busiest minute. */
async function counted<T>(work: () => Promise<T>): Promise<T & { queries: number; busiest: number }> {
  const samples = [queriesSoFar()];
  const sampling = setInterval(() => samples.push(queriesSoFar()), 60_000 / SAMPLES_A_MINUTE);
  const result = await work();
  clearInterval(sampling);
  const counts = await Promise.all([...samples, queriesSoFar()]);
  const busiest = Math.max(...counts.map((count, i) => count - counts[Math.max(0, i - SAMPLES_A_MINUTE)]));
  return { ...result, queries: counts[counts.length - 1] - counts[0], busiest };
}

runToEnd(async () => {
  console.log(`With ${SERVICES} services and the default checks:`);
  const stage = await Stage.start({ prometheusUrl: PROMETHEUS_URL });
  const fleet = new Fleet(stage.plane.api, JUDGED);
  await fleet.install(SERVICES);
  const [alone, hundred] = [[0], Array.from({ length: 100 }, (_, i) => i + 1)];
  await startTraffic(stage.workspace, [...alone, ...hundred].map(nameOf), () => fleet.weights());
  await stage.quiet();

  const one = await stage.during(() => fleet.release(alone));
  // The limit on calls is for a release without checks. A judged one stores each look, and lists its pods.
  console.log(`        ${one.calls.length} API calls for one judged release:`);
  console.log(`        ${breakdown(one.calls, 1)}`);

  const many = await stage.during(() => counted(() => fleet.release(hundred)));
  const { weighted, done, queries, busiest } = many.result;
  const minutes = done.reduce((sum, end, i) => sum + end - weighted[i], 0) / 60;
  atMost('100 judged releases: queries a minute for each', queries / minutes, 6);
  console.log(`        ${queries} in ${minutes.toFixed(0)} minutes of releases; ${busiest} in the busiest minute`);
  atMost('100 judged releases: peak memory', many.peak, 120, ' MiB');
  console.log(`        ${many.cpuSeconds.toFixed(1)} s of CPU; promoted after ${median(done).toFixed(0)} s`);
  console.log(`        each: ${breakdown(many.calls, 100)}; first weight after ${median(weighted).toFixed(1)} s`);
  return stage;
});
