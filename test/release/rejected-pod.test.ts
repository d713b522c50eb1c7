import type { Change } from '../../src/release/change';
import { decide } from '../../src/release/decide';
import type { ReleaseSpec } from '../../src/release/api/spec';
import { Run } from './model/run';
import { conditions, expectAtRest, timeOf } from './model/scripts';
import { revisionOf, World } from './model/world';

/** A release over a cluster in which pods can be kept. */
class KeepingRun extends Run {
  kept: string[] = [];
  permitted = true;
  /** How the API server treats the write that keeps a pod. */
  patches: 'work' | 'fail' | 'refused' = 'work';

  constructor(spec: Partial<ReleaseSpec> = {}) {
    const steps = [{ weight: 50, durationSeconds: 300 }];
    super(World.running(), { steps, checks: [], keepRejectedPodSeconds: 600, ...spec });
    let refusal: string | undefined;
    this.decide = (current, status, observed, now) => {
      const pods = this.kept.map((name) => ({ namespace: 'shop', name, resourceVersion: '1' }));
      return decide(current, status, { ...observed, refusal, rejectedPods: this.permitted ? pods : undefined }, now);
    };
    const apply = this.world.apply.bind(this.world);
    this.world.apply = (change: Change) => {
      refusal = change.op === 'keepPod' && this.patches === 'refused' ? 'a webhook denied it' : undefined;
      if (change.op === 'deletePod') this.kept = this.kept.filter((name) => name !== change.pod.name);
      else if (change.op !== 'keepPod') return apply(change);
      else if (this.patches === 'work') this.kept.push(change.name);
      else return false;
      return true;
    };
  }

  abort(image = 'v2'): this {
    return this.deploy(image).untilWeight(50).order('abort', image).untilAtRest();
  }

  said = (reason: string) => this.events.filter((event) => event.reason === reason).map(({ message }) => message);
}

const podOf = (image: string, index = 0) => `web-${revisionOf(image)}-${index}`;
const isStop = (change: Change) => change.op === 'scale' && change.replicas === 0;
const secondsToStop = (run: Run) => (timeOf(run, isStop) - Date.parse(run.status.order!.at)) / 1000;

test('the pod that crashed is kept after the settle delay, and before the others go', () => {
  const run = new KeepingRun().deploy('v2').untilWeight(50);
  run.world.crash('v2', 1);
  run.order('abort', 'v2');
  expect([run.world.route.weight, run.pass(9).kept]).toEqual([0, []]);
  expectAtRest(run.untilAtRest(), 'v1');

  expect(run.kept).toEqual([podOf('v2', 1)]);
  expect(run.changes.findIndex(({ op }) => op === 'keepPod')).toBeLessThan(run.changes.findIndex(isStop));
  expect(secondsToStop(run)).toBe(10);
  expect(run.status.message).toContain(`kubectl logs -n shop ${podOf('v2', 1)} -c main --previous`);
});

test('a pod that never became ready is kept too', () => {
  expect(new KeepingRun().deploy('unready').untilAtRest().kept).toEqual([podOf('unready')]);
});

test('at rest nothing is written until its time is up, which a new controller knows from the status', () => {
  const run = new KeepingRun().abort();
  const [changes, statusWrites] = [run.changes.length, run.statusWrites];
  run.answers = new Map();
  expect(run.pass(599).wakeAt).toBe(Date.parse(run.status.rejectedPod!.until));
  expect([run.changes.length, run.statusWrites]).toEqual([changes, statusWrites]);

  expect(run.pass(1).changes.slice(changes)).toMatchObject([{ op: 'deletePod' }]);
  expect([run.kept, run.status.rejectedPod]).toEqual([[], undefined]);
  expect(run.status.message).not.toContain('kubectl');
});

test('one pod is kept though the controller crashes after every write', () => {
  const run = new KeepingRun().deploy('v2').untilWeight(50).order('abort', 'v2').pass(9);
  run.world.now += 1000;
  for (let i = 0; i < 30; i++) {
    run.world.settle();
    run.reconcile(undefined, 1);
  }
  expect([run.status.phase, run.kept]).toEqual(['RolledBack', [podOf('v2')]]);
});

test("it outlasts a good release, and gives way to the next rollback's pod", () => {
  const run = new KeepingRun().abort().deploy('v3').untilAtRest();
  expect([run.status.phase, run.kept]).toEqual(['Promoted', [podOf('v2')]]);
  expect(run.abort('v4').kept).toEqual([podOf('v4')]);
});

test.each<[string, (run: KeepingRun) => unknown]>([
  ['the option is switched off', (run) => (run.spec = { ...run.spec, keepRejectedPodSeconds: undefined })],
  ['its revision is tried again', (run) => run.order('retry', 'v2')],
  ['someone deletes it', (run) => (run.kept = [])],
  ['the status is lost', (run) => (run.status = { observedGeneration: -1 })],
])('it is gone, and so is its record, when %s', (_, act) => {
  const run = new KeepingRun().abort();
  act(run);
  expect([run.pass(0).kept, run.status.rejectedPod]).toEqual([[], undefined]);
});

test('no pod is kept of a canary that is superseded, nor without the option', () => {
  const superseded = new KeepingRun().deploy('v2').untilWeight(50).deploy('v3').untilAtRest();
  for (const run of [superseded, new KeepingRun({ keepRejectedPodSeconds: undefined }).abort()]) {
    expect([run.kept, run.said('PodNotKept')]).toEqual([[], []]);
  }
});

test('without the permission the status says so beforehand, and the rollback does not wait', () => {
  const run = Object.assign(new KeepingRun(), { permitted: false }).pass(0);
  expect(conditions(run)).toEqual({ Ready: 'True', KeepsRejectedPod: 'False' });
  expect(secondsToStop(run.abort())).toBe(10);
  expect(run.said('PodNotKept')).toEqual([expect.stringContaining('Set keepRejectedPods on the CanaryController')]);
});

test.each([
  ['refused', 'a webhook denied it', 11],
  ['fail', 'more than 5s', 15],
] as const)('a write that does not land is given up: %s', (patches, why, atMostSeconds) => {
  const run = Object.assign(new KeepingRun(), { patches }).abort();
  expectAtRest(run, 'v1');
  expect(secondsToStop(run)).toBeLessThanOrEqual(atMostSeconds);
  expect([run.said('PodNotKept'), run.status.rejectedPod]).toEqual([[expect.stringContaining(why)], undefined]);
});
