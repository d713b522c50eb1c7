import { Duration } from 'cdk8s';
import { Check } from '../../src';
import type { Load, Scenario } from '../cluster';
import { podNames } from './support/expect';
import { Release } from './support/release';
import { releaseSuite } from './support/suite';
import { ENDLESS, web } from './support/web';

const scenario = releaseSuite();

/**
 * The first pods are the only ones left, were never restarted, and serve everything. Only the canary's own answers may
 * have failed.
 */
async function expectStableUntouched(t: Scenario, release: Release, load: Load, canary: string) {
  const { samples, afterwards } = await release.finish(load);
  const stable = t.podStarts().slice(0, 2).sort();
  expect(await podNames(t)).toEqual(stable);
  expect(t.podStarts().filter((pod) => stable.includes(pod))).toHaveLength(2);
  expect(afterwards.pods()).toEqual(stable);
  expect(samples.to('direct').versions()).toEqual(['v1']);
  expect(samples.where(({ version }) => version !== canary).failures()).toEqual([]);
  return samples;
}

const BAD_CANARIES = [
  {
    what: 'returns 500s',
    version: 'v2-http-errors',
    reason: 'CheckFailed',
    message: /success rate is .*%/,
    errors: ['HTTP 500'],
  },
  {
    what: 'fails only in gRPC status',
    version: 'v2-grpc-errors',
    reason: 'CheckFailed',
    message: /success rate is .*%/,
    errors: ['gRPC 13'],
  },
  {
    what: 'is slow',
    version: 'v2-slow',
    options: { checks: [Check.successRate(99), Check.latency(Duration.millis(500), { warmUp: Duration.seconds(10) })] },
    reason: 'CheckFailed',
    message: /latency-p99 failed: .*% of \d+ requests .*took over 500ms/,
    errors: [],
  },
  {
    what: 'never becomes ready',
    version: 'v2-unready',
    options: { progressDeadline: Duration.seconds(15) },
    reason: 'ProgressDeadlineExceeded',
    message: /Waiting for 1 available pod/,
    errors: [],
  },
];

for (const { what, version, options, reason, message, errors } of BAD_CANARIES) {
  scenario(`a canary that ${what} is rolled back, and the stable pods are never touched`, async (t) => {
    const release = await Release.install(t, web({ strategy: ENDLESS, ...options }));
    const load = await release.load();

    await release.apply(version);
    const status = await release.untilPhase('RolledBack');

    expect(status).toMatchObject({ weight: 0, reason, message: expect.stringMatching(message) });
    const samples = await expectStableUntouched(t, release, load, version);
    expect([...new Set(samples.all.flatMap(({ error }) => error ?? []))]).toEqual(errors);
    expect(await t.kubectl.diff(release.manifests(version))).toBe('');
  });
}

for (const cascade of ['background', 'foreground', 'orphan']) {
  scenario(
    `deleting the release in mid-release with --cascade=${cascade} rolls back, and no request fails`,
    async (t) => {
      const release = await Release.install(t, web({ strategy: ENDLESS }));
      const load = await release.load();
      await release.apply('v2');
      await release.untilServing(load, 'v2');

      await t.kubectl.run('delete', 'canaryrelease/web', `--cascade=${cascade}`, '--timeout=300s');

      expect((await expectStableUntouched(t, release, load, 'v2')).failures()).toEqual([]);
      expect(await t.list('ReplicaSet')).toHaveLength(1);
      expect(await t.kubectl.diff(release.manifests('v2').filter(({ kind }) => kind !== 'CanaryRelease'))).toBe('');
    },
  );
}

scenario('a revert in mid-release removes the canary, and no request fails', async (t) => {
  const release = await Release.install(t, web({ strategy: ENDLESS }));
  const load = await release.load();
  await release.apply('v2');
  await release.untilServing(load, 'v2');

  await release.apply('v1');
  await release.untilStable('v1');

  expect(release.history.map(({ reason }) => reason)).toContain('Reverted');
  expect((await expectStableUntouched(t, release, load, 'v2')).failures()).toEqual([]);
  expect(await t.kubectl.diff(release.manifests('v1'))).toBe('');
});

scenario("a new revision in mid-release takes the canary's place and starts from the first step", async (t) => {
  const release = await Release.install(t, web());
  const load = await release.load();
  await release.apply('v2', web({ strategy: ENDLESS }));
  await release.untilServing(load, 'v2');

  await release.apply('v3');
  await release.untilStable('v3');

  const { samples, afterwards } = await release.finish(load);
  expect(samples.failures()).toEqual([]);
  expect(release.weights()).toEqual([0, 30, 0, 10, 20, 30, 100, 0]);
  expect(samples.to('direct').versions()).toEqual(['v1', 'v3']);
  expect(afterwards.pods()).toEqual(await podNames(t, 'v3'));
});
