// One size of the scale benchmark without checks, inside its own network namespace.
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost, median } from '../report';
import { Fleet, STEPS_SECONDS, UNJUDGED } from './fleet';
import { isWrite, replay } from './floor';
import { breakdown, type Call, Stage } from './stage';

const SERVICES = Number(process.argv[2]);
/** Longer than a watch lasts, so that each is renewed once. */
const REST_SECONDS = Number(process.env.BENCH_REST_SECONDS ?? 240);
const RESTART_SECONDS = 60;

/** What Flagger 1.44 and Argo Rollouts 1.10 took on this workload and two cores, with 101 and with 1,000 services. */
const PEERS = {
  restMemory: [
    [68, 98],
    [116, 177],
  ],
  restCalls: [
    [7829, 0],
    [9015, 0],
  ],
  calls: [
    [134, 54],
    [134, 54],
  ],
  weighted: [
    [18.7, 0.3],
    [232, 0.3],
  ],
  beyond: [
    [48, 20.3],
    ['over 570', 19.5],
  ],
  cpu: [
    [9.5, 12],
    ['over 60', 14.5],
  ],
  memory: [
    [72, 105],
    [118, 183],
  ],
};

function show(
  what: string,
  figure: number,
  unit: string,
  target: number,
  peers?: keyof typeof PEERS,
  floor?: number,
): void {
  const [flagger, argo] = peers ? PEERS[peers][Number(SERVICES >= 1000)] : [];
  const beside = [peers && `Flagger ${flagger}, Argo ${argo}`, floor !== undefined && `floor ${floor.toFixed(2)}`]
    .filter(Boolean)
    .join('; ');
  atMost(beside ? `${what} [${beside}]` : what, figure, target, unit);
}

async function main(): Promise<void> {
  console.log(`With ${SERVICES} services:`);
  const stage = await Stage.start();
  const fleet = new Fleet(stage.plane.api, UNJUDGED);
  const start = Date.now();
  await fleet.install(SERVICES);
  console.log(`        installed in ${Math.round((Date.now() - start) / 1000)} s`);

  await stage.quiet();
  const rest = await stage.during(() => sleep(REST_SECONDS * 1000));
  const [alone, hundred] = [[0], Array.from({ length: 100 }, (_, i) => i + 1)];
  const one = await stage.during(() => fleet.release(alone));
  const many = await stage.during(() => fleet.release(hundred));
  // A leader that has listed everything at once has made more garbage than one that saw the services come.
  await stage.restartController();
  const restarted = await stage.during(() => sleep(RESTART_SECONDS * 1000));
  console.log('        released; replaying the writes');
  await stage.stopController();
  const floors = {
    one: await replay(stage, fleet, alone, one.calls),
    many: await replay(stage, fleet, hundred, many.calls),
  };

  const perMinute = (calls: Call[]) => calls.length / rest.minutes;
  show('memory at rest', rest.mebibytes, ' MiB', 100, 'restMemory');
  show('memory at rest, a minute after a restart', restarted.mebibytes, ' MiB', 100);
  console.log(`        ${restarted.peak.toFixed(0)} MiB at the peak`);
  show('writes a minute at rest', perMinute(rest.calls.filter(isWrite)), '', 0);
  show('reads a minute at rest', perMinute(rest.calls.filter((call) => !isWrite(call))), '', 5, 'restCalls');
  show('API calls for one release', one.calls.length, '', 40, 'calls');
  console.log(`        ${breakdown(one.calls, 1)}`);
  show('from the apply to the first weight', one.result.weighted[0], ' s', 0.3, 'weighted', floors.one.weightedSeconds);
  show(
    "100 releases: time beyond the steps' own",
    median(many.result.done) - STEPS_SECONDS,
    ' s',
    9,
    'beyond',
    floors.many.doneSeconds,
  );
  show('100 releases: CPU', many.cpuSeconds, ' s', 7, 'cpu', floors.many.cpuSeconds);
  show('100 releases: peak memory', many.peak, ' MiB', 120, 'memory');
  console.log(
    `        each: ${breakdown(many.calls, 100)}; first weight after ${median(many.result.weighted).toFixed(1)} s`,
  );
  console.log(`        the API server refused ${floors.one.refused + floors.many.refused} of the floor's writes`);
  await stage.workspace.stop();
  process.exit();
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
