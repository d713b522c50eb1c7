// The controller's invariants in docs/architecture.md, judged from outside `decide()`: by what happens to the model
// cluster.
import type { Change } from '../../../src/release/change';
import type { Attempt, ReleaseStatus } from '../../../src/release/api/status';
import { parseTemplate } from '../../../src/release/template';
import type { Seen } from './observe';
import { PodMonitor } from './pod-invariants';
import type { Run } from './run';
import { demand } from './violation';
import { imageOf, type ReplicaSet, routeEdits } from './world';

export class Monitor {
  /** When a request could last be sent to each ReplicaSet. */
  private readonly reachedAt = new Map<ReplicaSet, number>();
  /** For each attempt, how long the route held each weight. */
  private readonly held = new Map<string, number>();
  private readonly measuredSteps = new Set<string>();
  private readonly passed = new Set<string>();
  /** The revisions that a person has ordered to be stable. */
  private readonly ordered = new Set<string>();
  private everServed = false;
  private lastMeasured?: { attempt?: string; at: number };
  /** When the controller last started. */
  startedAt = -Infinity;
  /** For each attempt, how many approvals an order was given for. */
  private readonly approvals = new Map<string, number>();
  /** Whether the person's last order has had its effect. */
  private spent = false;
  /** The attempts whose steps were edited. */
  private readonly reshaped = new Set<string | undefined>();
  /** When a person last resumed the Deployment, forced an apply, or removed pods. */
  meddledAt = -Infinity;
  resumed = false;

  /** Absent where routes split the traffic and the pods have room to double. */
  readonly pods?: PodMonitor;

  constructor(
    private readonly run: Run,
    doubles: boolean,
  ) {
    if (!doubles) this.pods = new PodMonitor(run);
  }

  /** Call when a person gives an order anew, and not as a repeat. */
  meant(): void {
    this.spent = false;
  }

  edited(): void {
    this.reshaped.add(this.run.status.attempt?.id);
  }

  /** Call before the clock is moved on. */
  elapse(millis: number): void {
    const { world, status } = this.run;
    const reaches = (service: string, set: ReplicaSet) => world.service(service)?.selects(set) ?? true;
    for (const set of world.replicaSets) {
      // Callers outside the split use the stable Service whatever the weights.
      if (reaches('web', set) || (world.route.weight + world.route.testers > 0 && reaches('web-canary', set))) {
        this.reachedAt.set(set, world.now + millis);
      }
    }
    this.pods?.elapse(millis);
    // Behind a Service that cannot split, the steps pass with no share.
    const step = this.pods?.cannotSplit() ? status.attempt?.step : this.pods && this.exposedStep();
    const key = `${status.attempt?.id} ${this.pods ? step : world.route.weight}`;
    this.held.set(key, (this.held.get(key) ?? 0) + millis);
  }

  /** A worker's first series can come only from its pods, so any reply of the source lets them run. */
  replied(): void {
    const { world, status } = this.run;
    if (world.services.length === 0) this.lastMeasured = { attempt: status.attempt?.id, at: world.now };
  }

  measured(): void {
    const { attempt } = this.run.status;
    this.measuredSteps.add(`${attempt?.id} ${attempt?.step}`);
    this.lastMeasured = { attempt: attempt?.id, at: this.run.world.now };
  }

  /** `seen` is what the change was decided on, and `seenAt` the age of its oldest part. */
  change(change: Change, seen: Seen, seenAt: number): void {
    const { world, status, spec } = this.run;
    const touched =
      'service' in change
        ? change.service
        : 'replicaSet' in change
          ? change.replicaSet
          : 'object' in change
            ? change.object
            : undefined;
    demand(7, !touched?.name.startsWith('db'), `${change.op} of ${touched?.name}`);

    if (this.pods && change.op === 'handOver' && status.attempt?.purpose === 'Canary') {
      const { revision } = change.replicaSet;
      const passed = this.passed.has(revision) && !change.replicaSet.template?.includes('bad');
      demand(14, passed || this.ordered.has(revision), `${revision} was handed over before its verdict`);
    }

    // In batches, `PodMonitor` judges the weights and the removal of pods.
    if (status.attempt?.batched) return;

    if (change.op === 'weigh') {
      demand(
        7,
        change.edits.every(({ path }) => !path.includes('db')),
        'the pair of another service was changed',
      );
      const { weight = 0, testers = 0 } = routeEdits(change);
      const available = seen.replicaSets.find((set) => set.revision === status.attempt?.revision)?.available ?? 0;
      const { replicas: atStart = 0, switchedReplicas = 0 } = status.attempt ?? {};
      const replicas = weight === 100 ? Math.min(seen.deployment!.replicas, switchedReplicas) : atStart;
      const raised = change.edits.some(({ path, raises }) => raises && path.startsWith('/all'));
      demand(
        1,
        testers === 0 || available > 0 || !change.edits.some(({ raises }) => raises),
        'testers were sent to no pod',
      );
      // A weight that the status has had is only put back, and may miss a quarter of its pods.
      const pods = Math.ceil((replicas * weight) / 100);
      demand(1, !raised || available >= pods * 0.75, `${weight}% for ${available} of ${replicas} pods`);
    }

    const shrinks = change.op === 'delete' || (change.op === 'scale' && change.replicas < change.replicaSet.replicas);
    if (shrinks) {
      demand(
        1,
        change.replicaSet.revision !== status.stable?.revision ||
          !change.replicaSet.replicas ||
          !change.replicaSet.ownerUid,
        'the stable revision was shrunk',
      );
    }
    // Pods that nothing can fence off, or that a resize leaves over the surge, go as in a rolling update.
    const trims = change.op === 'scale' && change.replicas > 0;
    if (world.services.length === 0 || (this.pods && trims)) return;
    const losing = seen.replicaSets.filter(
      (set) =>
        set.available > 0 &&
        set.name.startsWith('web') &&
        (shrinks
          ? set.name === change.replicaSet.name
          : change.op === 'handOver' && set.name !== change.replicaSet.name),
    );
    // The controller cannot answer for a fence that it has not yet seen removed, nor for Services that have to stay
    // open.
    if (this.meddledAt >= seenAt || !seen.deployment?.paused || status.attempt?.purpose === 'Install') return;
    if (
      status.attempt?.givenUp &&
      !seen.replicaSets.some((set) => set.revision === status.stable?.revision && set.replicas > 0)
    ) {
      return;
    }
    for (const { revision } of losing) {
      const set = world.replicaSets.find((candidate) => candidate.revision === revision);
      const quietFor = world.now - ((set && this.reachedAt.get(set)) ?? 0);
      demand(
        2,
        quietFor >= spec.settleSeconds * 1000,
        `${change.op} removed pods of ${set?.image} ${quietFor}ms after they could be reached`,
      );
    }
  }

  /** `seen` is what the new status was decided on. */
  status(before: ReleaseStatus, after: ReleaseStatus, seen: Seen): void {
    const { spec, world } = this.run;
    const [was, is] = [before.attempt, after.attempt];
    const ordered =
      after.order?.accepted && after.order !== before.order && !after.order.cleared ? after.order.text.split(' ') : [];
    if (ordered[0]?.startsWith('promote')) this.ordered.add(ordered[1]);
    if (ordered[0] === 'abort' && before.previous) this.ordered.add(before.previous.revision);
    this.checkOrders(before, after, ordered[0] === 'promote' && after.order!.message.startsWith('Carried out'));
    this.pods?.status(before, after);
    if (is?.stage === 'Stepping' && spec.splitBy !== 'Pods' && after.weight! > before.weight!) {
      const available = seen.replicaSets.find((set) => set.revision === is.revision)?.available ?? 0;
      demand(
        1,
        available * 100 >= is.replicas * after.weight!,
        `${after.weight}% was decided for ${available} of ${is.replicas} pods`,
      );
    }
    if (was?.stage === 'Stepping' && is?.id === was.id && this.reshaped.has(is.id)) {
      if (is.stage !== 'Stepping' && !is.givenUp) this.passed.add(is.revision);
    } else if (was?.stage === 'Stepping' && is?.id === was.id && !is.givenUp && !ordered[0]?.startsWith('promote')) {
      demand(4, is.step >= was.step, 'a step was repeated');
      if (is.step === was.step && is.stage === 'Stepping') {
        demand(4, is.clock.elapsedMillis >= was.clock.elapsedMillis, 'a step was restarted');
      } else this.stepEnded(was, is.stage !== 'Stepping' && was.revision);
    }
    if (after.rejected?.reason === 'CheckFailed' && !before.rejected) {
      const image = world.replicaSets.find((set) => set.revision === after.rejected?.revision)?.image;
      demand(5, image?.includes('bad') ?? true, `${image} was blamed for missing data`);
    }
    if (after.stable && before.stable && after.stable.revision !== before.stable.revision) {
      const image = imageOf(parseTemplate(after.stable.template));
      const adopted = after.stable.origin === 'Adopted' && (this.resumed || was?.purpose === 'Restore');
      const passed = this.passed.has(after.stable.revision) && !image.includes('bad');
      demand(
        3,
        passed || adopted || this.ordered.has(after.stable.revision) || !this.everServed,
        `${image} became stable without passing`,
      );
    }
    this.everServed = after.stable?.served ?? false;
    demand(
      4,
      after.weight === 0 || is?.purpose === 'Canary',
      `a weight of ${after.weight} is remembered with no canary`,
    );
    const followsSteps = spec.splitBy !== 'Pods' && !is?.batched;
    demand(
      4,
      after.weight === 100 ||
        !followsSteps ||
        this.reshaped.has(is?.id) ||
        after.weight! <= spec.steps[is?.step ?? 0].weight,
      'a weight was read back from the route',
    );
  }

  /** Call when the controller has seen everything and has nothing more to do at this instant. */
  caughtUp(): void {
    const { world, status } = this.run;
    demand(
      1,
      status.attempt?.stage !== 'RollingBack' || world.route.weight === 0,
      'a rollback left traffic on the canary',
    );
    this.pods?.caughtUp();
    const { attempt } = status;
    if (
      (this.pods ? this.exposedStep() !== undefined : world.route.weight > 0) &&
      attempt?.purpose === 'Canary' &&
      !this.ordered.has(attempt.revision) &&
      attempt.stage !== 'Retiring'
    ) {
      demand(10, this.lastMeasured?.attempt === attempt.id, 'a canary has traffic before the source has answered');
      const blindFor = world.now - Math.max(this.lastMeasured!.at, this.startedAt);
      demand(10, blindFor < 150_000, `a canary has traffic after ${blindFor}ms without an answer`);
    }
    const stable = world.replicaSets.find((set) => set.owned && set.revision === status.stable?.revision);
    if (
      !world.deployment.exists ||
      !world.deployment.paused ||
      world.release.deleting ||
      world.available(stable) === 0 ||
      // The controller has not seen which Services reach a revision that a resumed Deployment has rolled out.
      (this.resumed && !status.stable?.services)
    ) {
      return;
    }
    for (const service of world.services.filter(({ name }) => name !== 'web-canary')) {
      const reached = world.replicaSets.filter((set) => world.available(set) > 0 && service.selects(set));
      const { stage, batched, revision: canary } = status.attempt ?? {};
      // In batches the Service may reach either revision, and `PodMonitor` judges their loads.
      const serving = stage === 'Switching' ? canary : batched ? reached[0]?.revision : stable!.revision;
      demand(
        8,
        reached.some(({ revision }) => revision === serving),
        `${service.name} selects no pod of ${serving}`,
      );
      // Nothing records the ports of a stray revision, which serves while the stable one is restored.
      if (serving !== canary && serving !== stable!.revision) continue;
      demand(
        8,
        service.leadsTo(reached.find(({ revision }) => revision === serving)!.image),
        `${service.name} leads to a wrong port`,
      );
    }
  }

  /**
   * Call when nobody has touched anything for longer than all deadlines together, though pods may still be crashing.
   */
  pastEveryDeadline(): void {
    const { gone } = this.run;
    const { phase, message } = this.run.status;
    demand(
      12,
      gone || !['Pending', 'Progressing', 'Promoting', 'RollingBack'].includes(phase!),
      `it is still ${phase}: ${message}`,
    );
  }

  /** Call long after the last fault. */
  ended(): void {
    const { run } = this;
    const { world, status } = run;
    demand(5, run.gone || !status.attempt, `the attempt never ended: ${status.message}`);
    demand(6, world.route.weight + world.route.testers + world.route.mirror === 0, 'a weight is left');
    // While the Deployment asks for other pods than those that serve, its Services may have to be overridden.
    const { image } = world.deployment;
    const held = !run.gone && status.stable && imageOf(parseTemplate(status.stable.template)) !== image;
    const overridden = world.services.filter(({ annotation }) => held && annotation);
    for (const service of world.services.filter((each) => !overridden.includes(each))) {
      demand(6, !service.fence && !service.fencedBy && !service.annotation, `a fence is left on ${service.name}`);
      if (!held && !run.gone) demand(6, service.leadsTo(image), `${service.name} is not as it was applied`);
    }
    demand(6, ![world.route, ...world.services].some(({ touched }) => touched), 'the controller still owns a field');
    demand(6, world.release.hasFinalizer === overridden.length > 0, 'a finalizer is left, or an override has none');
    demand(
      6,
      world.replicaSets.every(({ owned }) => owned),
      'a canary is left',
    );
    if (run.gone || status.phase === 'Stalled' || status.reason === 'WaitingForPods') return;
    const stable =
      status.stable && world.deployment.replicas > 0 ? [imageOf(parseTemplate(status.stable.template))] : [];
    demand(3, `${world.images()}` === `${stable}`, `${world.images()} run where ${stable} is stable`);
    // An edit of a Service is recorded once it has stood for five minutes, and rest begins then.
    if (world.services.some(({ editedAt }) => editedAt === world.now)) {
      world.now += 300_000;
      run.quiesce();
    }
    world.now += 3_600_000;
    const writes = () => run.statusWrites + run.changes.length;
    const before = writes();
    run.quiesce();
    demand(6, writes() === before, 'the controller writes at rest');
  }

  /** The current step, if its canary gets requests or work. */
  private exposedStep(): number | undefined {
    const { attempt } = this.run.status;
    return attempt?.stage === 'Stepping' && this.pods!.shareOf(this.pods!.canary()) > 0 ? attempt.step : undefined;
  }

  private checkOrders({ attempt: was }: ReleaseStatus, { attempt: is }: ReleaseStatus, promoted: boolean): void {
    const { steps } = this.run.spec;
    if (promoted) {
      demand(11, !this.spent, 'a repeated order had an effect of its own');
      this.spent = true;
    }
    if (!was || is?.id !== was.id || is.givenUp || is.hurried || was.stage !== 'Stepping') return;
    const given = (this.approvals.get(is.id) ?? 0) + (promoted ? 1 : 0);
    this.approvals.set(is.id, given);
    const behind = steps
      .slice(0, is.stage === 'Stepping' ? is.step : undefined)
      .filter(({ approval }) => approval).length;
    demand(11, behind <= given, `${behind} approvals were passed on ${given} orders`);
  }

  private stepEnded({ id: attempt, step, startedAt }: Attempt, passed: string | false): void {
    const { spec, world } = this.run;
    const { weight, durationSeconds } = spec.steps[step];
    // A drift that the controller has not seen yet cannot be taken off the clock.
    const unseen = world.now - this.meddledAt < durationSeconds * 1000;
    const held = this.held.get(`${attempt} ${this.pods ? step : weight}`) ?? 0;
    const missed = this.meddledAt >= Date.parse(startedAt) ? 900 : 0;
    demand(4, unseen || held + missed >= durationSeconds * 1000, `the step at ${weight}% lasted ${held}ms`);
    demand(5, this.measuredSteps.has(`${attempt} ${step}`), 'a step passed without a measurement');
    if (passed) this.passed.add(passed);
  }
}
