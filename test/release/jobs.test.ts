import type { JobProgress } from '../../src/release/jobs/views';
import { JobsRun } from './model/jobs';
import { NO_SERIES, SPEC } from './model/run';
import { expectAtRest } from './model/scripts';
import { labelsOf } from './model/services';
import { revisionOf } from './model/world';

const gate = (job = {}, type: any = 'pre-rollout') => ({
  hooks: [{ name: 'smoke', type, job: { cronJob: 'smoke', ...job } }],
});
const check = (job = {}, more = {}) => ({ checks: [{ name: 'load', job: { cronJob: 'load', ...job }, ...more }] });
const started = (spec: object) => new JobsRun(spec).deploy('v2');
const FAILED: JobProgress = { state: 'Failed', how: 'ended with exit code 3', logs: 'kubectl logs', othersRun: false };
const BOTH = [
  ['gate', gate],
  ['check', check],
] as const;

test('a gate runs before any traffic and a check in every step, each once, and no Job is left', () => {
  const run = started({ ...gate(), ...check() }).untilAtRest();
  expectAtRest(run, 'v2');
  expect(run.told()).toEqual(['smoke 0 0', 'load 1 10', 'load 2 30', 'load 3 50']);
  expect(run.jobs.map(({ weight }) => weight)).toEqual([0, 10, 30, 50]);
  expect(run.jobs[0].env).toMatchObject({ CANARY_SERVICE: 'web-canary', CANARY_REVISION: revisionOf('v2') });
  expect(run.live()).toEqual([]);
});

test.each(BOTH)("a %s's first Job waits until the proxies send the canary Service to the canary", (_, spec) => {
  const run = started(spec()).untilJobs(1);
  const fenced = run.changes.find((change) => change.op === 'fence' && change.service.name === 'web-canary')!;
  expect(run.jobs[0].createdAt - fenced.at).toBeGreaterThanOrEqual(SPEC.settleSeconds * 1000);
});

test('a gate that is applied just after its Deployment runs before any traffic', () => {
  const run = started(gate());
  const { spec } = run;
  run.spec = { ...spec, hooks: [] };
  run.untilStage('Stepping').spec = spec;
  expectAtRest(run.untilAtRest(), 'v2');
  expect(run.told()).toEqual(['smoke 0 0']);
});

test('a gate before the promotion runs after the last step, and a check in the bake time too', () => {
  const run = started({ ...gate({}, 'confirm-promotion'), ...check(), bakeSeconds: 30 }).untilAtRest();
  expect(run.told().slice(2)).toEqual(['load 3 50', 'smoke 3 50', 'load 4 100']);
  expectAtRest(run, 'v2');
});

test('a step at 0% outlasts its time and the evidence deadline for a Job that runs, whose looks write nothing', () => {
  const run = started({ ...check(), steps: [{ weight: 0, durationSeconds: 5 }, ...SPEC.steps] });
  run.seconds = 300;
  const writes = run.untilReason('WaitingForJob').pass(10).statusWrites;
  // The check on restarts stores a look every 30 s.
  expect(run.pass(240).statusWrites - writes).toBe(8);
  expect(run.status).toMatchObject({ reason: 'WaitingForJob', attempt: { step: 0 } });
  expectAtRest(
    run.until(({ attempt }) => !attempt, 2000),
    'v2',
  );
});

test.each(BOTH)('a %s that fails rolls back with the Job and its exit code, and the Job is kept', (_, spec) => {
  const run = started(spec({ failureLimit: 1 }));
  run.ending = () => FAILED;
  expectAtRest(run.untilAtRest(), 'v1');
  expect(run.jobs.map(({ kept, deleted }) => [kept, deleted])).toEqual(Array(2).fill([true, undefined]));
  expect(run.status.message).toContain(`Job ${run.jobs[1].name} ended with exit code 3`);
  expect(run.status.history![0].circumstances?.failure?.query).toBe('kubectl logs');
});

test('only the last five failed Jobs are kept', () => {
  const run = started(gate({ failureLimit: 7 }));
  run.ending = () => FAILED;
  expect(run.untilAtRest().live()).toEqual(run.jobs.slice(3));
});

test('an advisory check holds and fails nothing', () => {
  const run = started(check({}, { advisory: true }));
  run.ending = () => FAILED;
  expectAtRest(run.untilAtRest(), 'v2');
  expect(run.events.map(({ reason }) => reason)).toContain('AdvisoryCheckFailed');
});

test('a controller that forgets everything each second runs no Job twice', () => {
  const run = started({ ...gate(), ...check() });
  run.until(({ attempt }) => (run.answers.clear(), !attempt));
  expect(run.told()).toEqual(['smoke 0 0', 'load 1 10', 'load 2 30', 'load 3 50']);
});

test('a Job that ended while no controller ran is read, however long ago its timeout was', () => {
  const run = started(gate({ timeoutSeconds: 30 })).untilJobs(1);
  run.ending = () => FAILED;
  run.answers.clear();
  run.world.now += 3_600_000;
  expect([run.untilAtRest().status.rejected?.reason, run.jobs.length]).toEqual(['HookFailed', 1]);
});

test('a pass carries over neither to a retry nor to another revision', () => {
  const run = started(gate()).untilWeight(10).order('abort', 'v2').untilAtRest();
  run.order('retry', 'v2').untilWeight(10).deploy('v3').untilJobs(3);
  expect(run.jobs.map(({ env }) => env.CANARY_REVISION)).toEqual(['v2', 'v2', 'v3'].map(revisionOf));
  expect(new Set(run.jobs.map(({ name }) => name)).size).toBe(3);
});

test.each<[string, (run: JobsRun) => unknown]>([
  ['an abort', (run) => run.order('abort', 'v2')],
  ['an order to go on', (run) => run.order('promote', 'v2')],
  ['another revision', (run) => run.deploy('v3')],
  ['deleting the release', (run) => (run.world.release.deleting = true)],
  ['removing the check', (run) => (run.spec = { ...run.spec, checks: [] })],
])('%s stops the Job at once', (_, act) => {
  const run = started(check()).untilJobs(1);
  act(run);
  expect(run.pass(0).jobs[0].deleted).toBe(true);
});

test.each<[string, (run: JobsRun) => unknown]>([
  ['was deleted', (run) => (run.jobs[0].deleted = true)],
  ['reached the stable pods too', (run) => run.world.services.forEach((service) => (service.fence = undefined))],
])('a Job that %s has no verdict, and runs again', (cause, act) => {
  const run = started(gate()).untilJobs(1);
  act(run);
  expectAtRest(run.untilAtRest(), 'v2');
  expect(run.jobs).toHaveLength(2);
  expect(run.events.find(({ reason }) => reason === 'JobInconclusive')?.message).toContain(cause);
});

describe.each(BOTH)('a %s without a verdict', (_, spec) => {
  test.each<[string, (run: JobsRun) => unknown]>([
    ['exceeded quota', (run) => (run.refusal = 'exceeded quota')],
    ['ImagePullBackOff', (run) => (run.progress = () => ({ state: 'Pending', obstacle: 'ImagePullBackOff' }))],
    ['did not end within 30s', (run) => (run.seconds = Infinity)],
  ])('stalls at 0%% without rejecting the revision, and goes on once it is mended: %s', (cause, disturb) => {
    const run = started({ ...spec({ timeoutSeconds: 30 }), onEvidenceDeadline: 'Hold' });
    const { progress } = run;
    disturb(run);
    run.until(({ phase }) => phase === 'Stalled', 200).pass(200);
    expect(run.status).toMatchObject({ phase: 'Stalled', weight: 0, message: expect.stringContaining(cause) });
    expect(run.status.rejected).toBeUndefined();
    expect(run.live().length).toBeLessThan(2);

    Object.assign(run, { progress, refusal: undefined, seconds: 10 });
    expectAtRest(run.untilAtRest(), 'v2');
  });

  test('is rolled back at the evidence deadline where the spec says so', () => {
    const run = started(spec());
    run.refusal = 'exceeded quota';
    expect(run.untilAtRest().status.rejected).toMatchObject({ reason: 'EvidenceDeadlineExceeded' });
  });
});

test('the policy to promote without a verdict passes a check, but opens no gate', () => {
  const [checked, gated] = [check(), gate()].map((spec) => started({ ...spec, onEvidenceDeadline: 'Promote' }));
  checked.refusal = gated.refusal = 'exceeded quota';
  expect(checked.untilAtRest().status.history![0].reason).toBe('NoVerdict');
  expect(gated.pass(600).status).toMatchObject({ phase: 'Stalled', weight: 0 });
});

test.each([
  [undefined, 0, 'set runJobs on the CanaryController'],
  [[], 30, 'lacks the label cdk8s-mesh.dev/job-template'],
  [[{ name: 'load', suspended: false, podLabels: {} }], 30, 'is not suspended'],
  [[{ name: 'load', suspended: true, podLabels: labelsOf('v1') }], 30, 'Service web would send requests to'],
])('a release whose Job cannot run says so at rest, and starts nothing: %j', (templates, seconds, text) => {
  const run = new JobsRun(check());
  run.templates = templates;
  const message = expect.stringContaining(text);
  expect(run.pass(0).status.conditions).toContainEqual(expect.objectContaining({ type: 'RunsJobs', message }));
  expect(run.deploy('v2').pass(seconds).status).toMatchObject({ phase: 'Stalled', message });
  expect(run.world.set('v2')).toBeUndefined();
});

test('a load test brings the first series of a service that has had no request, and then runs with the weight', () => {
  const run = started({ checks: [...SPEC.checks, ...check({ repeat: true }).checks] });
  const { source } = run;
  run.source = (query) => (query.kind === 'traffic' && run.jobs.length < 2 ? NO_SERIES : source(query));
  expectAtRest(run.untilAtRest(), 'v2');
  expect([...new Set(run.told())]).toEqual(['load 1 0', 'load 1 10', 'load 2 30', 'load 3 50']);
  expect(run.live()).toEqual([]);
});
