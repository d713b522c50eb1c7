// One size of the scale benchmark without checks, inside its own network namespace.
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost, median } from '../report';
import { Fleet, STEPS_SECONDS, UNJUDGED } from './fleet';
import { isWrite, replay } from './floor';
import { breakdown, type Call, REST_SECONDS, RESTART_SECONDS, runToEnd, Stage } from './stage';

const SERVICES = Number(process.argv[2]);

/** What Flagger 1.44 and Argo Rollouts 1.10 took with 1,000 services on two cores, with their rate limits raised. */
const PEERS = {
  restMemory: { flagger: 118, argo: 177 },
  restCalls: { flagger: 61_055, argo: 0 },
  calls: { flagger: 134, argo: 54 },
  weighted: { flagger: 19.4, argo: 0.2 },
  beyond: { flagger: 50.1, argo: 11.8 },
  cpu: { flagger: 32.3, argo: 9.6 },
  memory: { flagger: 121, argo: 183 },
};

/** A figure's name, with the peers' figures and the floor beside it. */
function compared(what: string, key: keyof typeof PEERS, floor?: number): string {
  const { flagger, argo } = PEERS[key];
  return `${what} [at 1,000: Flagger ${flagger}, Argo ${argo}${floor === undefined ? '' : `; floor ${floor.toFixed(2)}`}]`;
}

runToEnd(async () => {
  console.log(`With ${SERVICES} services:`);
  const stage = await Stage.start();
  const fleet = new Fleet(stage.plane.api, UNJUDGED);
  await fleet.install(SERVICES);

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
  const reads = rest.calls.filter((call) => !isWrite(call));
  const beyondSteps = median(many.result.done) - STEPS_SECONDS;
  atMost(compared('memory at rest', 'restMemory'), rest.mebibytes, 75, ' MiB');
  atMost('memory at rest, a minute after a restart', restarted.mebibytes, 75, ' MiB');
  console.log(`        ${restarted.highWater.toFixed(0)} MiB at the peak`);
  atMost('writes a minute at rest', perMinute(rest.calls.filter(isWrite)), 0);
  atMost(compared('reads a minute at rest', 'restCalls'), perMinute(reads), 5);
  atMost(compared('API calls for one release', 'calls'), one.calls.length, 40);
  console.log(`        ${breakdown(one.calls, 1)}`);
  const firstWeight = compared('from the apply to the first weight', 'weighted', floors.one.weightedSeconds);
  atMost(firstWeight, one.result.weighted[0], 0.3, ' s');
  atMost(
    compared("100 releases: time beyond the steps' own", 'beyond', floors.many.doneSeconds),
    beyondSteps,
    4.7,
    ' s',
  );
  atMost(compared('100 releases: CPU', 'cpu', floors.many.cpuSeconds), many.cpuSeconds, 3.8, ' s');
  atMost(compared('100 releases: peak memory', 'memory'), many.peak, 120, ' MiB');
  console.log(
    `        each: ${breakdown(many.calls, 100)}; first weight after ${median(many.result.weighted).toFixed(1)} s`,
  );
  console.log(`        the API server refused ${floors.one.refused + floors.many.refused} of the floor's writes`);
  return stage;
});
