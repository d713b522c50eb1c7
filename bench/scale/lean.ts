// A very large fleet, inside its own network namespace: at rest, after a restart, and with one release. To be installed
// in minutes, all services but the released one are scaled to zero, no Service gets endpoints, and no call is counted.
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost } from '../report';
import { Fleet, UNJUDGED } from './fleet';
import { REST_SECONDS, RESTART_SECONDS, runToEnd, Stage } from './stage';

const SERVICES = Number(process.argv[2]);
/** The default of the controller's `memoryLimit`. */
const LIMIT_MEBIBYTES = 256;

runToEnd(async () => {
  console.log(`With ${SERVICES} services, lean:`);
  const stage = await Stage.start({ lean: true });
  const fleet = new Fleet(stage.plane.api, { ...UNJUDGED, replicas: 0 });
  await fleet.install(SERVICES);

  const rest = await stage.during(() => sleep(REST_SECONDS * 1000));
  atMost('memory at its highest, through the install and the rest', rest.highWater, LIMIT_MEBIBYTES, ' MiB');
  console.log(`        ${rest.mebibytes.toFixed(0)} MiB at rest; ${rest.cpuSeconds.toFixed(1)} s of CPU in the rest`);

  await stage.restartController();
  const restarted = await stage.during(() => sleep(RESTART_SECONDS * 1000));
  const one = await stage.during(() => fleet.release([0]));
  atMost('memory at its highest, through a restart and a release', one.highWater, LIMIT_MEBIBYTES, ' MiB');
  console.log(`        ${restarted.mebibytes.toFixed(0)} MiB a minute after the restart`);
  atMost('from the apply to the first weight', one.result.weighted[0], 0.5, ' s');
  return stage;
});
