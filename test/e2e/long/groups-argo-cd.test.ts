// Release groups that Argo CD delivers in parts. `stack/argo-cd` has a group in one Application.
import { Duration } from 'cdk8s';
import { ArgoCd } from '../../../src';
import type { KubernetesObject } from '../../cluster';
import { startArgoCd } from '../../cluster/delivery/argo-cd';
import { Application } from '../../cluster/delivery/argo-cd-application';
import { installController } from '../support/controller';
import { Group, twoSteps } from '../support/group';
import { releaseSuite } from '../support/suite';

const argoCd = 'argocd';
const scenario = releaseSuite({
  setUp: (cluster) =>
    Promise.all([installController(cluster), startArgoCd(cluster, { [argoCd]: ArgoCd.configMapData() })]),
});

const strategy = twoSteps(Duration.seconds(2));
const isIn = (namespace: string) => (object: KubernetesObject) => object.metadata?.namespace === namespace;

scenario('of two Applications, the one that syncs first waits for the other, and both stay Synced', async (t) => {
  const group = await Group.prepare(t, { strategy });
  const options = { argoCd, syncOptions: ['ServerSideApply=true'] };
  const [near, far] = await Promise.all([Application.create(t, options), Application.create(group.far, options)]);
  const deliverNear = (version: string) => near.deliver(group.manifests(version).filter(isIn(t.namespace)));
  const deliverFar = (version: string) => far.deliver(group.manifests(version).filter(isIn(group.far.namespace)));
  await Promise.all([deliverNear('v1'), deliverFar('v1')]);
  await group.untilStable('v1');

  await deliverNear('v2');
  await group.web.untilReason('GroupIncomplete');
  await near.untilSynced('Progressing');
  expect(await group.images()).toEqual(['workload:v1']);

  const from = near.history.length;
  await deliverFar('v2');
  await group.untilStable('v2');
  await Promise.all([near.untilSynced('Healthy'), far.untilSynced('Healthy')]);
  expect(near.history.slice(from).filter(({ sync }) => sync?.status !== 'Synced')).toEqual([]);
});

// The synth refuses these manifests, so the waves are added afterwards, as an overlay could.
scenario('a member in a later sync wave stalls the group by its deadline, and nothing is released', async (t) => {
  const group = await Group.prepare(t, { strategy });
  const application = await Application.create(t, { argoCd });
  await application.deliver(group.manifests('v1'));
  await group.untilStable('v1');

  const inWaves = group.manifests('v2').map((object: any) => {
    if (object.kind === 'CanaryRelease') object.spec.progressDeadlineSeconds = 15;
    if (isIn(t.namespace)(object)) return object;
    const annotations = { ...object.metadata.annotations, 'argocd.argoproj.io/sync-wave': '1' };
    return { ...object, metadata: { ...object.metadata, annotations } };
  });
  await application.commit(inWaves);
  expect(await group.web.untilPhase('Stalled')).toMatchObject({
    reason: 'GroupIncomplete',
    message: expect.stringContaining(`${group.far.namespace}/api`),
  });
  const { operationState } = await application.until(
    'the sync to fail',
    ({ health, operationState: state }) =>
      health?.status === 'Degraded' && /Failed|Retrying/.test(`${state?.phase} ${state?.message}`),
  );
  console.log(`The sync is ${operationState?.phase}: ${operationState?.message}`);
  expect(await group.images()).toEqual(['workload:v1']);
});
