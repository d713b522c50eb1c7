// Releases that real Argo CD delivers, with automated sync, pruning and self-heal.
import { Duration } from 'cdk8s';
import { AdmissionPolicyVersion, ArgoCd, CanaryController } from '../../../src';
import { ARGO_CD_HOLD } from '../../../src/release/api/names';
import { type Scenario, waitFor } from '../../cluster';
import { startArgoCd } from '../../cluster/delivery/argo-cd';
import { Application, type ApplicationOptions } from '../../cluster/delivery/argo-cd-application';
import { policySuite, WITH_POLICY } from '../support/admission-policy';
import { Deployer, PATIENCE } from '../support/deployer';
import { Group, MEMBERS } from '../support/group';
import { Release } from '../support/release';
import { synth } from '../support/synth';
import { APPLIES, judged, MESHES, movingPort, unloaded, withEveryStep, withLaterWave } from './argo-cd/apps';
import { diagnoseArgoCd, runFix } from './argo-cd/doctor';

/** The namespaces of three installations. The last starts without settings too, and one scenario mends it. */
const [SET_UP, BARE, MENDED] = ['argocd', 'argocd-bare', 'argocd-mended'];

const { scenario, policyScenario } = policySuite({
  gatewayApi: true,
  meshes: Object.values(MESHES),
  setUp: (cluster) => startArgoCd(cluster, { [SET_UP]: ArgoCd.configMapData(), [BARE]: {}, [MENDED]: {} }),
});

/** A request is slow only after a second, which a busy machine does not cause. */
const [STABLE, GOOD] = ['v1-260ms', 'v2-260ms'];

async function install(t: Scenario, deployer: Deployer, options: ApplicationOptions, version = 'v1') {
  const application = await Application.create(t, options);
  await application.deliver(deployer.manifests(version));
  await deployer.untilStable(version);
  return application;
}

const untilStep = (deployer: Deployer, step = 0) =>
  deployer.until(`step ${step + 1}`, ({ attempt }) => {
    return attempt?.stage === 'Stepping' && attempt.step === step && attempt.clock.running;
  });

/** Delivers a commit. Returns a function that compares afresh, and expects neither drift nor a self-heal since. */
async function deliverInSync(application: Application, manifests: object[]): Promise<() => Promise<void>> {
  await application.deliver(manifests);
  // On a busy machine a comparison from before the end of a sync brings one more, whatever the manifests are.
  await application.until('Synced', ({ sync, syncing }) => sync?.status === 'Synced' && !syncing);
  const from = application.history.length - 1;
  return async () => {
    await application.refresh();
    const since = application.history.slice(from);
    const drift = since.flatMap(({ resources = [] }) => resources.filter(({ status }) => status === 'OutOfSync'));
    expect(new Set(drift.map(({ kind, name }) => `${kind} ${name}`))).toEqual(new Set());
    expect(since.filter(({ sync, syncing }) => syncing || sync?.status !== 'Synced')).toHaveLength(0);
  };
}

/** The Services and routes that the controller holds against self-heal. */
async function held(t: Scenario): Promise<string[]> {
  const kinds = ['Service', 'VirtualService', 'HTTPRoute'] as const;
  const names = kinds.map(async (kind) => {
    const own = (await t.list(kind)).filter(({ metadata }) => JSON.stringify(metadata).includes(ARGO_CD_HOLD));
    return own.map(({ metadata }) => `${kind} ${metadata?.name}`);
  });
  return (await Promise.all(names)).flat();
}

const targetPort = async (t: Scenario) => (await t.get<any>('Service', 'web')).spec.ports[0].targetPort;
const laterWave = async (t: Scenario) => (await t.find<any>('ConfigMap', 'later'))?.data.version;

for (const [apply, way] of Object.entries(APPLIES)) {
  for (const [name, mesh] of Object.entries(MESHES)) {
    scenario(`with the settings, an app on ${name} stays Synced through every kind of step, ${apply}`, async (t) => {
      // Argo CD waits for a Gateway to accept an HTTPRoute.
      if (name !== 'Istio') await t.gateway({ gatewayApi: true });
      const deployer = new Deployer(t, withEveryStep(mesh));
      const application = await install(t, deployer, { argoCd: SET_UP, ...way });
      await application.untilSynced('Healthy');

      const expectSynced = await deliverInSync(application, deployer.manifests('v2'));
      for (const step of [0, 1, 2]) {
        await untilStep(deployer, step);
        await expectSynced();
        await application.untilSynced('Progressing');
        expect(await held(t)).toEqual([]);
        await deployer.endStep();
      }
      await deployer.untilStable('v2');
      await application.untilSynced('Healthy');
      await expectSynced();
    });
  }

  scenario(`with the settings, an override is no drift, and ends with the revert, ${apply}`, async (t) => {
    const deployer = new Deployer(t, movingPort);
    const application = await install(t, deployer, { argoCd: SET_UP, ...way });
    const expectSynced = await deliverInSync(application, deployer.manifests('v2'));
    await untilStep(deployer);
    await deployer.order('abort');
    await application.untilSynced('Degraded');
    await expectSynced();
    expect(await targetPort(t)).toBe(8080);

    await application.deliver(deployer.manifests('v1'));
    await application.untilSynced('Healthy');
  });

  scenario(`without settings, self-heal ends, and a sync still applies what is held, ${apply}`, async (t) => {
    const deployer = new Deployer(t, movingPort);
    const application = await install(t, deployer, { argoCd: BARE, ...way });
    await application.deliver(deployer.manifests('v2'));
    await waitFor('the holds', async () => (await held(t)).includes('VirtualService web'), PATIENCE);
    await untilStep(deployer);
    await application.untilSynced('Suspended');

    const { metadata: before } = await t.get('VirtualService', 'web');
    const labelled = deployer.manifests('v2').map((manifest) => {
      return { ...manifest, metadata: { ...manifest.metadata, labels: { ...manifest.metadata?.labels, team: 'a' } } };
    });
    const expectSynced = await deliverInSync(application, labelled);
    expect((await t.get('VirtualService', 'web')).metadata).toMatchObject({ uid: before!.uid, labels: { team: 'a' } });

    await deployer.order('abort');
    await deployer.untilPhase('RolledBack');
    await expectSynced();
    expect([await targetPort(t), deployer.status!.reason]).toEqual([8080, 'Aborted']);

    await application.deliver(deployer.manifests('v1'));
    await deployer.untilStable('v1');
    await waitFor('the holds to end', async () => (await held(t)).length === 0);
    await application.refresh();
    await application.untilSynced('Suspended');
  });

  scenario(`the controller's own chart is Synced and Healthy, ${apply}`, async (t) => {
    const application = await Application.create(t, { argoCd: BARE, ...way });
    const props = {
      controllerClass: t.namespace,
      namespaces: [t.namespace],
      // Two Applications must not claim the one CRD.
      installCrd: apply === 'server-side',
      meshes: Object.values(MESHES),
      replicas: 1,
      ...(WITH_POLICY && { admissionPolicy: true, admissionPolicyVersion: AdmissionPolicyVersion.V1BETA1 }),
    };
    const manifests = synth(t.namespace, (chart) => new CanaryController(chart, 'controller', props));
    const expectSynced = await deliverInSync(application, manifests);
    await application.untilSynced('Healthy');
    await expectSynced();
  });
}

scenario('without settings, the holds end when a commit in mid-release gives up releases', async (t) => {
  const deployer = new Deployer(t, unloaded());
  const application = await install(t, deployer, { argoCd: BARE });
  await application.deliver(deployer.manifests('v2'));
  await waitFor('the holds', async () => (await held(t)).includes('VirtualService web'), PATIENCE);

  await application.deliver(unloaded({ releases: false }).manifests(t.namespace, 'v1'));
  await waitFor('the holds to end', async () => (await held(t)).length === 0);
  await application.untilSynced('Healthy');
});

for (const [argoCd, mesh] of [[SET_UP, 'Gateway API'] as const, [BARE, 'Istio'] as const]) {
  scenario(`a good release fails no request, ${argoCd === BARE ? 'without' : 'with the'} settings`, async (t) => {
    const release = await Release.prepare(t, judged(mesh));
    const application = await install(t, release, { argoCd, ...APPLIES['server-side'] }, STABLE);
    const load = await release.load();

    await application.deliver(release.manifests(GOOD));
    await release.untilStable(GOOD);

    const { samples, afterwards } = await release.finish(load);
    console.log(`${argoCd}: ${samples.count} requests, ${application.selfHeals} self-heals`);
    expect(samples.failures()).toEqual([]);
    expect(afterwards.versions()).toEqual([GOOD]);
    expect(await held(t)).toEqual([]);
    await application.untilSynced(argoCd === BARE ? 'Suspended' : 'Healthy');
  });
}

scenario('the default checks roll back a bad release, and the app is Degraded until the revert', async (t) => {
  const release = await Release.prepare(t, judged('Istio'));
  const application = await install(t, release, { argoCd: SET_UP });
  const load = await release.load();

  const expectSynced = await deliverInSync(application, release.manifests('v2-http-errors'));
  expect(await release.untilPhase('RolledBack')).toMatchObject({ reason: 'CheckFailed', weight: 0 });
  await application.untilSynced('Degraded');
  await expectSynced();

  const { samples, afterwards } = await release.finish(load);
  expect([...afterwards.failures(), ...samples.to(release.callers.direct[0].name).failures()]).toEqual([]);
  await application.deliver(release.manifests('v1'));
  await application.untilSynced('Healthy');
});

policyScenario('without settings, the admission policy lets a wave pass once its revision is promoted', async (t) => {
  const deployer = new Deployer(t, withLaterWave({ admissionPolicy: true }));
  const application = await install(t, deployer, { argoCd: BARE });
  await application.untilSynced('Healthy');

  await application.commit(deployer.manifests('v2'));
  await untilStep(deployer);
  await application.until('Suspended', ({ health }) => health?.status === 'Suspended');
  expect(await laterWave(t)).toBe('v1');

  await deployer.endStep();
  await application.untilDelivered();
  await application.untilSynced('Healthy');
  expect(await laterWave(t)).toBe('v2');
});

scenario('doctor finds the wave that hangs without settings, and its command ends the wait', async (t) => {
  const deployer = new Deployer(t, withLaterWave());
  const application = await Application.create(t, { argoCd: MENDED });
  await application.commit(deployer.manifests('v1'));
  await deployer.untilStable('v1');
  await application.until('a wait', ({ operationState }) => operationState?.message?.includes('apps/Deployment/web'));

  const findings = await diagnoseArgoCd(t);
  expect(findings).toMatchObject([
    { result: 'error', message: expect.stringContaining(`paused Deployment ${t.namespace}/web`) },
    { result: 'warning', message: expect.stringContaining('ignore rules for Service and VirtualService') },
  ]);
  expect(await laterWave(t)).toBeUndefined();
  await runFix(t, findings[0]);
  await application.refresh();
  await application.untilDelivered();
  await application.untilSynced('Healthy');
  expect(await diagnoseArgoCd(t)).toMatchObject([{ result: 'ok' }]);

  await application.commit(deployer.manifests('v2'));
  await untilStep(deployer);
  await application.until('Progressing', ({ health }) => health?.status === 'Progressing');
  expect(await laterWave(t)).toBe('v1');
  await deployer.endStep();
  await application.untilDelivered();
  expect(await laterWave(t)).toBe('v2');
});

scenario('doctor finds the sync option that drops edits of a route, and its command lets them through', async (t) => {
  const deployer = new Deployer(t, unloaded());
  const application = await install(t, deployer, { argoCd: SET_UP, syncOptions: ['RespectIgnoreDifferences=true'] });
  const isEdited = async () => JSON.stringify((await t.get<any>('VirtualService', 'web')).spec).includes('"7s"');
  await application.deliver(unloaded({ timeout: Duration.seconds(7) }).manifests(t.namespace, 'v1'));
  expect(await isEdited()).toBe(false);

  const findings = await diagnoseArgoCd(t);
  expect(findings).toMatchObject([{ result: 'warning', message: expect.stringContaining('RespectIgnoreDifferences') }]);
  await runFix(t, findings[0]);
  await waitFor('the edit', isEdited, PATIENCE);
});

scenario('a group across two namespaces stays Synced through a rollback and a promotion', async (t) => {
  const group = await Group.prepare(t);
  const application = await Application.create(t, { argoCd: SET_UP });
  await application.deliver(group.manifests('v1'));
  await group.untilStable('v1');

  const expectSynced = await deliverInSync(application, group.manifests('v2'));
  await group.untilStep(1);
  await expectSynced();
  await group.api.order('abort');
  await Promise.all(MEMBERS.map((name) => group[name].untilPhase('RolledBack')));
  await application.untilSynced('Degraded');

  await group.web.order('retry');
  for (const step of [1, 2]) {
    await group.untilStep(step);
    await application.untilSynced('Progressing');
    await group.web.endStep();
  }
  await group.untilStable('v2');
  await application.untilSynced('Healthy');
  await expectSynced();
});
