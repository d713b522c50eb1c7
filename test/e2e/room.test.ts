// Releases that have no room for twice their pods, under the real scheduler and the real quota admission.
import { Duration } from 'cdk8s';
import { Findings } from '../../src';
import type { CoreV1Event, Scenario } from '../cluster';
import { JUDGED, Served } from './faults/served';
import { Census } from './support/census';
import { expectLivePods } from './support/expect';
import { releaseSuite } from './support/suite';
import type { WebOptions } from './support/web';

const scenario = releaseSuite({ nodes: 4 });

// Kubernetes gives the pods that a batch removes no settle delay, so these serve on after SIGTERM.
const [V1, V2] = ['v1-drains', 'v2-drains'];

/** A lack of room counts after a tenth of this. */
const progressDeadline = Duration.seconds(100);

/** Releases a good revision under load, and expects it to be promoted in batches with no request lost. */
async function promote(t: Scenario, options: WebOptions & { replicas: number }): Promise<Census> {
  const release = await Served.install(t, { ...JUDGED, progressDeadline, ...options }, V1, 20);
  const census = await Census.from(t, options.replicas);

  await release.apply(V2);
  const { history } = await release.untilStable(V2);

  expect((await release.finish(V2)).failures()).toEqual([]);
  expect(history).toMatchObject([{ result: 'Promoted' }]);
  expect(release.history.map(({ attempt }) => attempt?.stage)).toContain('Batching');
  expect(census.ready(V2)).toBe(options.replicas);
  expect(await t.kubectl.diff(release.manifests(V2))).toBe('');
  await t.kubectl.run('rollout', 'status', 'deployment/web', '--timeout=60s');
  return census;
}

const SPREAD = { replicas: 3, deploymentProps: { spread: true } };

scenario('three replicas with required anti-affinity on four nodes are promoted within maxSurge', async (t) => {
  const census = await promote(t, { ...SPREAD, withinMaxSurge: true });

  expectLivePods(census, 4);
  // For three replicas, the default maxUnavailable allows no pod to be missing.
  expect(census.fewestReady).toBe(3);
});

scenario('three replicas with required anti-affinity on four nodes fall back to batches', async (t) => {
  // The step of 50% asks for two pods, and has room for one.
  const census = await promote(t, {
    ...SPREAD,
    extend: (chart) => Findings.of(chart).acknowledge('exclusive-pods', 'the fallback is under test'),
  });

  expect(census.sawUnschedulable).toBe(true);
});

async function limitPods(t: Scenario, pods: number): Promise<void> {
  await t.kubectl.run('create', 'quota', 'pods', `--hard=pods=${pods}`);
  await t.kubectl.run('wait', 'quota/pods', '--for=jsonpath={.status.used.pods}=0', '--timeout=120s');
}

scenario('six replicas under a quota of nine pods are promoted within maxSurge', async (t) => {
  await limitPods(t, 9);
  const census = await promote(t, { replicas: 6, withinMaxSurge: true });

  expectLivePods(census, 8);
});

scenario('six replicas under a quota of nine pods fall back to batches', async (t) => {
  await limitPods(t, 9);
  await promote(t, { replicas: 6 });

  const events = await t.list<CoreV1Event>('Event');
  expect(events.map(({ message }) => message)).toContainEqual(expect.stringContaining('exceeded quota'));
});

scenario('20 replicas with a surge of 25% keep to 25 live pods, and start 20', async (t) => {
  const census = await promote(t, { replicas: 20, withinMaxSurge: true });

  expectLivePods(census, 25);
  expect(census.fewestReady).toBeGreaterThanOrEqual(15);
  expect(t.podStarts()).toHaveLength(20 + 20);
});
