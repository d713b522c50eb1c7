import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import pino from 'pino';
import { type ControllerSettings, metricsName, SETTINGS_VARIABLE } from '../release/api/settings';
import { runController, type Running } from './controller';
import { Election } from './election';
import { leaseApi } from '../kube/lease';
import { Access } from '../kube/access';
import { Client } from '../kube/client';
import { Discovery } from '../kube/discovery';
import { Metrics } from './metrics/metrics';
import { isStuck, serveProbes } from './probes';

/** How long SIGTERM waits for the API server. After that the Lease is left to run out. */
const RESIGN_MILLIS = 5000;

const settingsText = process.env[SETTINGS_VARIABLE];
if (!settingsText) {
  throw new Error(`${SETTINGS_VARIABLE} is not set; deploy the controller with the CanaryController construct`);
}
const settings = JSON.parse(settingsText) as ControllerSettings;

const log = pino({
  level: settings.logLevel,
  base: undefined,
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
});

const config = new KubeConfig();
config.loadFromCluster();
// The renewals of the Lease keep a connection warm for the first write of a release.
const access = new Access(config);

const { lease, namespaces, routeKinds, controllerClass } = settings;
const metrics = new Metrics(metricsName(lease));
const called = metrics.called.bind(metrics);
const identity = process.env.POD_NAME ?? hostname();
const election = new Election(leaseApi(new Client(access, { called }), lease), identity, lease.durationSeconds, log);
const client = new Client(access, { permit: election.permit, called, heard: (path) => metrics.heard(path) });

let loading = false;
let work: Running | undefined;
serveProbes(process.env.POD_IP, settings.port, {
  live: () => !isStuck(work?.longestRunMillis() ?? 0, election.leadingMillis),
  ready: () => election.joined && !loading,
  metrics: () => metrics.text(election.leading ? work : undefined),
});

const running = new AbortController();
setMaxListeners(0, running.signal);
// Nothing is remembered in the process, so there is nothing to finish.
process.once('SIGTERM', () => {
  running.abort();
  void Promise.race([election.resign(() => client.landed()), sleep(RESIGN_MILLIS)]).then(() => process.exit(0));
});

// Nothing is read before the election is won, so a standby is small, and a new leader decides on fresh reads.
void election.win().then(async () => {
  loading = true;
  log.info('Leading');
  void election.hold().then((leader) => {
    log.warn({ leader }, 'Another replica has taken over; restarting as a standby');
    process.exit(0);
  });
  const connection = { client, discovery: new Discovery(client), namespaces, log };
  work = await runController(connection, settings, { permit: election.permit, metrics, signal: running.signal });
  loading = false;
  log.info({ namespaces, routeKinds, controllerClass }, 'Watching releases');
});
