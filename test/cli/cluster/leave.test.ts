import { describePlan, revisionToRestore, windDown } from '../../../src/cli/cluster/leave/plan';
import { contextFor } from '../../../src/cli/cluster/snapshot';
import { deploymentView, releaseView, replicaSetView, serviceView } from '../../../src/kube/views';
import { observe } from '../../release/model/observe';
import { Run } from '../../release/model/run';
import { World } from '../../release/model/world';
import { ago, attempt, deployment, metadata, NOW, release, replicaSet, revisionOf } from './fixtures';
import { list, RELEASES, Server } from './server';

const OURS = { 'cdk8s-mesh.dev/release': 'web', 'cdk8s-mesh.dev/attempt': 'a' };
const OWNED = { ownerReferences: [{ name: 'web', uid: 'web', controller: true }] };
const V2 = revisionOf('v2');
const stable = replicaSet('v1', 'adopted', 4, OWNED);
const canary = replicaSet('v2', V2, 4, { annotations: OURS });

const service = (name: string, fence?: string): any => ({
  metadata: metadata(name, fence && { annotations: OURS }),
  spec: { selector: { app: 'web', ...(fence && { 'pod-template-hash': fence }) } },
});

/** The Deployment asks for v2. */
function world(status: object, sets: any[], fences: string[] = [], paused = true) {
  const view = releaseView(release(status, { finalizers: ['cdk8s-mesh.dev/release'] }));
  const observed: any = {
    release: view,
    deployment: { ...deploymentView(deployment('v2')), paused },
    replicaSets: sets.map(replicaSetView),
    services: ['web', 'web-canary'].map((name, i) => serviceView(service(name, fences[i]))),
    routes: [],
    answers: new Map(),
  };
  return { decision: windDown(view, observed, NOW), context: contextFor(view, observed, NOW) };
}

test('from the switch, the stable Service goes back before any pod is removed', () => {
  const { decision } = world(
    { weight: 100, attempt: attempt('v2', { stage: 'Switching' }) },
    [stable, canary],
    [V2, V2],
  );
  expect(decision).toMatchObject({
    status: { weight: 0 },
    changes: [{ op: 'fence', service: { name: 'web' }, revision: 'adopted' }],
  });
});

test('the canary keeps its pods for the settle delay', () => {
  const after = (seconds) => {
    const clock = { running: true, since: ago(seconds), elapsedMillis: 0 };
    return world({ attempt: attempt('v2', { stage: 'RollingBack', clock }) }, [stable, canary], ['adopted', V2])
      .decision.changes;
  };
  expect([after(9), after(10)]).toMatchObject([[], [{ op: 'scale', replicas: 0 }]]);
});

test('a canary that the Deployment has taken over stays, even if the controller died before it wrote that down', () => {
  const handedOver = replicaSet('v2', V2, 4, { ...OWNED, annotations: OURS, labels: { 'pod-template-hash': V2 } });
  const { decision } = world({ attempt: attempt('v2', { stage: 'Switching' }) }, [stable, handedOver], [V2, V2]);
  expect(decision.status).toMatchObject({ stable: { revision: V2 }, attempt: { stage: 'Retiring' } });
});

test('a canary that the status has forgotten is taken down too', () => {
  expect(world({}, [stable, canary], ['adopted', V2]).decision.status.attempt).toMatchObject({
    purpose: 'Tidy',
    stage: 'RollingBack',
  });
});

test('at rest nothing is left to do, and the finalizer stays for the Deployment', () => {
  const { status, changes } = world({}, [stable]).decision;
  expect([status.attempt, changes]).toEqual([undefined, []]);
});

test.each([
  ['the stable revision', {}, [stable], true, 'adopted'],
  ['the record, if nothing runs', {}, [], true, 'adopted'],
  [
    'what runs, if no controller has ever looked',
    { stable: undefined },
    [replicaSet('v0', 'running', 4, OWNED)],
    true,
    'running',
  ],
  ['nothing, if a person has resumed the Deployment', {}, [stable], false, undefined],
])('the template that is put back is that of %s', (_name, status, sets, paused, revision) => {
  expect(revisionToRestore(world(status, sets, [], paused).context)?.revision).toBe(revision);
});

test('the plan names only what there is to do', () => {
  expect(describePlan(world({}, [stable]).context)).toEqual([
    `Put the template of revision adopted back in Deployment web, in place of ${V2}`,
    'Resume Deployment web',
    'Delete CanaryRelease web',
  ]);
});

test.each(['routed', 'unrouted', 'worker'] as const)('between batches, the stable pods come back: %s', (workload) => {
  const run = new Run(World.running(20, { workload }), { withinMaxSurge: true, checks: [] }).deploy('v2');
  const pods = (image: string) => run.world.available(run.world.set(image));
  run.until(() => pods('v2') >= 10);
  const current = (): any => ({ ...observe(run.world).release, spec: run.spec, status: run.status });
  const seen = { ...observe(run.world), answers: new Map() };
  expect(describePlan(contextFor(current(), seen, run.world.now))[0]).toMatch(/^Replace the pods of .* stable ones/);

  run.decide = (_spec, _status, observed, now) => windDown(current(), observed, now);
  run.untilAtRest().pass(10);
  expect([pods('v1'), pods('v2'), run.world.peakPods]).toEqual([20, 0, 25]);
});

test('of two releases over one Deployment, the idle one leaves nothing but itself, and the other does not leave alone', async () => {
  const server = await new Server().listen();
  Object.assign(server.replies, {
    [RELEASES]: list(release(), release({ stable: undefined }, { name: 'twin' })),
    '/apis/apps/v1/deployments': list(deployment('v1')),
  });
  const results = await Promise.all(['twin', 'web'].map((name) => server.run('leave', name, '--dry-run'))).finally(() =>
    server.close(),
  );
  expect(results).toMatchObject([
    { code: 0, stdout: expect.stringContaining('shop/twin:\n  Delete CanaryRelease twin and nothing else') },
    { code: 2, stderr: expect.stringContaining('leave both') },
  ]);
}, 60_000);

test('two workers are no rivals, although neither names a Service', async () => {
  const server = await new Server().listen();
  const worker = (name: string) => release({}, { name, spec: { target: { deployment: name }, splitBy: 'Pods' } });
  Object.assign(server.replies, {
    [RELEASES]: list(worker('web'), worker('mailer')),
    '/apis/apps/v1/deployments': list(deployment('v1')),
  });
  const result = await server.run('leave', 'web', '--dry-run').finally(() => server.close());
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('Resume Deployment web') });
}, 60_000);
