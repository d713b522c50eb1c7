// One random history of a release: faults at random moments, a controller that crashes and reads stale state, then
// calm.
import { VERBS } from '../../../src/release/api/orders';
import { decide } from '../../../src/release/decide';
import { seeded } from '../../support/random';
import { Monitor } from './invariants';
import { observe, type Seen } from './observe';
import { NO_SERIES, type Run } from './run';
import { randomRun, randomSteps, type Scenario } from './scenarios';
import type { World } from './world';

const IMAGES = [
  'v1',
  'v1',
  'v2',
  'v2',
  'v3',
  'v3',
  'bad',
  'unready',
  'relabelled',
  'moved',
  'renamed',
  'relabelled-moved-renamed',
  'bad-relabelled',
  'bad-moved-renamed',
];
const PARTS = ['deployment', 'replicaSets', 'services', 'routes'] as const;
const PART_OF = { fence: 'services', unfence: 'services', weigh: 'routes' };

export class History {
  readonly log: string[] = [];
  readonly run: Run;
  private readonly random: ReturnType<typeof seeded>;
  private readonly monitor: Monitor;
  private readonly cache: Seen;
  private readonly readAt = { deployment: 0, replicaSets: 0, services: 0, routes: 0 };
  private sourceDown = false;
  private stale = false;
  /** When the canary's pods next crash, and how often. */
  private crashes = { at: Infinity, period: 0 };

  constructor(
    seed: number,
    decider = decide,
    private readonly scenario: Scenario = 'routes',
  ) {
    this.random = seeded(seed);
    const run = (this.run = randomRun(scenario, this.random));
    const { world } = run;
    const monitor = (this.monitor = new Monitor(run, scenario === 'routes'));
    const { source } = run;
    this.cache = observe(world);
    run.decide = decider;
    run.afterStatus = (before, after) => monitor.status(before, after, this.cache);
    run.beforeChange = (change) => monitor.change(change, this.cache, Math.min(...Object.values(this.readAt)));
    run.source = (query) => {
      if (this.sourceDown && this.random.chance(0.5)) throw new Error('down');
      monitor.replied();
      if (this.sourceDown) return NO_SERIES;
      monitor.measured();
      return source(query);
    };
  }

  /** Throws a `Violation` if an invariant is broken. */
  play(): void {
    const { random } = this;
    this.work(0, 0);
    this.faults.deploy();
    for (let faults = random.integer(1, 6); faults > 0; faults--) {
      if (this.scenario !== 'routes' && random.chance(0.5)) this.workUntilBatches();
      this.work(random.pick([0, 1, 2, 3, 5, 8, 13, 21]) * 1000, 0.3);
      const name = random.pick([
        ...Object.keys(this.faults),
        'deploy',
        'deploy',
        'order',
        'order',
        'reapply',
        'forceApply',
        'crash',
        ...(this.scenario === 'routes' ? [] : ['scale', 'scale', 'abort', 'abort', 'changeRoom', 'crash']),
      ]);
      this.log.push(`${this.run.world.now % 1e6} ${name} in ${this.run.status.attempt?.stage}`);
      ({ ...this.faults, ...this.furtherFaults })[name]();
      // Some faults strike while the controller is away.
      if (random.chance(0.1)) this.faults.crash();
    }
    this.work(0, 0);
    this.order('resume');
    // Twenty batches of one pod may go forth and back.
    const batchMillis = this.scenario === 'routes' ? 0 : 500_000;
    this.work((this.sourceDown ? 450_000 : 200_000) + batchMillis, 0);
    this.monitor.pastEveryDeadline();
    // In the end the last commit is applied whole, and a person gives whatever approvals it asks for.
    this.crashes.at = Infinity;
    // A worker's release outlasts a scale to zero, until work comes.
    if (this.scenario === 'worker') this.run.world.deployment.replicas ||= 2;
    // One spare pod is enough, except to restore a revision under a surge of all replicas.
    const { maxReplicas, deployment } = this.run.world;
    this.makeRoom(
      this.run.status.attempt?.purpose === 'Restore' && maxReplicas >= 2 * deployment.replicas ? Infinity : 1,
    );
    this.faults.reapply();
    this.work(100_000, 0);
    while (this.run.status.reason === 'WaitingForApproval') {
      this.order('promote');
      this.work(100_000, 0);
    }
    this.work(400_000 + batchMillis, 0);
    // Flux applies again and again, and so brings what it had to skip during the release.
    this.faults.reapply();
    this.work(0, 0);
    this.monitor.ended();
  }

  private workUntilBatches(): void {
    const { run } = this;
    for (let i = 0; i < 20 && run.status.attempt && !run.status.attempt.batched; i++) this.work(2000, 0.3);
  }

  /** Gives a limited cluster room for the replicas and some more pods, unless it has more. Running pods stay. */
  private makeRoom(spare: number): void {
    const { room, deployment } = this.run.world;
    room.quota = Math.max(room.quota, deployment.replicas + spare);
    room.nodes = Math.max(room.nodes, deployment.replicas + spare);
  }

  private order(verb: string): void {
    this.monitor.meant();
    this.run.world.release.order = `${verb} ${this.run.status.revision}`;
  }

  private readonly faults: Record<string, () => unknown> = {
    deploy: () => {
      const { random } = this;
      const { world } = this.run;
      // Only a good revision gets as far as batches.
      const image = random.pick(this.scenario !== 'routes' && random.chance(0.5) ? ['v2', 'v3'] : IMAGES);
      const parts = [() => (world.deployment.image = image), () => this.meddle(() => world.applyServices(image))];
      const [first, second] = random.chance(0.5) ? parts : parts.reverse();
      first();
      if (random.chance(0.3)) this.work(random.pick([0, 2000]), 0.3);
      second();
      world.release.generation++;
    },
    applyServicesAlone: () => {
      // In a first install, the controller can only keep a Service on the pods once it has seen one that reaches them.
      if (!this.run.status.stable?.served) this.work(0, 0);
      this.meddle(() => this.run.world.applyServices(this.random.pick(IMAGES)));
    },
    editSteps: () => {
      const steps = randomSteps(
        this.scenario,
        this.random,
        this.random.pick([
          [10, 50],
          [5, 10],
          [20, 50],
          [30, 40, 60],
        ]),
      );
      this.run.spec = { ...this.run.spec, steps };
      this.monitor.edited();
    },
    promoteTwice: () => {
      this.order('promote');
      this.work(this.random.pick([0, 3, 12, 25]) * 1000, 0.3);
      this.run.world.release.order = `promote ${this.run.status.revision}`;
      this.work(0, 0);
    },
    crashPods: () => (this.crashes = { at: this.run.world.now, period: this.random.pick([3000, 5000, 20_000]) }),
    reapply: () => this.meddle(() => this.run.world.reapply(false)),
    forceApply: () => this.meddle(() => this.run.world.reapply(true)),
    scale: () => {
      this.run.world.deployment.replicas = this.random.pick([0, 1, 3, 6, 20]);
      this.monitor.pods?.disturbed();
      if (this.scenario !== 'routes' && this.random.chance(0.7)) this.makeRoom(this.random.pick([1, 2]));
    },
    order: () => this.order(this.random.pick(VERBS)),
    toggleSource: () => (this.sourceDown = !this.sourceDown),
    crash: () => {
      if (this.random.chance(0.5)) this.reconcile(0, this.random.integer(0, 2));
      this.run.answers.clear();
      for (let seconds = this.random.pick([0, 3, 30]); seconds > 0; seconds--) this.elapse(1000);
      this.monitor.startedAt = this.run.world.now;
      this.monitor.pods?.disturbed();
      this.refresh(0);
    },
    evict: () => this.withAReplicaSet((set) => this.run.world.bump(set).pods.splice(0, this.random.integer(1, 3))),
    deleteReplicaSet: () =>
      this.withAReplicaSet((set) => {
        this.monitor.pods?.lostControl();
        this.run.world.replicaSets.splice(this.run.world.replicaSets.indexOf(set), 1);
      }),
    resumeOrPause: () =>
      this.meddle(() => {
        this.monitor.resumed = true;
        this.monitor.pods?.lostControl();
        this.run.world.deployment.paused = !this.run.world.deployment.paused;
      }),
    deleteRelease: () => (this.run.world.release.deleting ||= this.random.chance(0.5)),
    deleteDeployment: () => (this.run.world.deployment.exists = this.random.chance(0.7)),
  };

  /** The scenarios other than `routes` have these too. */
  private readonly furtherFaults: Record<string, () => unknown> = {
    abort: () => this.order('abort'),
    changeRoom: () => {
      const { room, deployment } = this.run.world;
      room[this.random.pick(['quota', 'nodes'] as const)] = deployment.replicas + this.random.pick([0, 1, 2, Infinity]);
    },
  };

  private meddle(action: () => unknown): void {
    this.monitor.pods?.disturbed();
    this.monitor.meddledAt = this.run.world.now;
    action();
  }

  private withAReplicaSet(action: (set: World['replicaSets'][number]) => unknown): void {
    const running = this.run.world.replicaSets.filter((set) => set.replicas > 0);
    this.monitor.pods?.lostPods();
    if (running.length > 0) this.meddle(() => action(this.random.pick(running)));
  }

  /** Lets the controller work for a time. It wakes only when it has asked to, or when the cluster changes. */
  private work(millis: number, staleness: number): void {
    const { run } = this;
    const { world } = run;
    const end = world.now + millis;
    for (let rounds = 0; ; rounds++) {
      if (rounds > 4000) throw new Error('the controller does not come to rest');
      if (world.now >= this.crashes.at) this.crashCanary();
      if (this.reconcile(staleness)) continue;
      const fresh = !this.stale;
      if (fresh) this.monitor.caughtUp();
      if (world.now >= end) return;
      const podsAt = world.replicaSets.flatMap(({ pods }) => pods.filter((at) => at > world.now));
      const wakeAt = run.gone ? end : Math.max(run.wakeAt, world.now + 1);
      this.elapse(
        Math.min(end, wakeAt, this.crashes.at, ...podsAt, ...world.terminating, fresh ? end : world.now + 300) -
          world.now,
      );
    }
  }

  private crashCanary(): void {
    const { world, status } = this.run;
    const inBatches = status.attempt?.batched && status.attempt.revision !== status.stable?.revision;
    const canary = inBatches ? this.monitor.pods?.canary() : world.replicaSets.find((set) => !set.owned);
    this.monitor.pods?.lostPods();
    if (canary) this.meddle(() => world.bump(canary).pods.splice(0));
    this.crashes.at = world.now + this.crashes.period;
  }

  private reconcile(staleness: number, writes = Infinity): boolean {
    const { run } = this;
    run.world.settle();
    this.refresh(staleness);
    const before = run.changes.length;
    const acted = run.reconcile(this.cache, writes);
    // The controller always reads its own writes.
    const written = run.changes
      .slice(before)
      .flatMap(({ op }) => (op === 'disown' ? ['services', 'routes'] : (PART_OF[op] ?? 'replicaSets')));
    if (written.length > 0) this.refresh(1, written);
    return acted;
  }

  private refresh(staleness: number, always: string[] = []): void {
    const { world } = this.run;
    const observed = observe(world);
    const parts = PARTS.filter((part) => always.includes(part) || !this.random.chance(staleness));
    Object.assign(
      this.cache,
      { release: observed.release },
      Object.fromEntries(parts.map((part) => [part, observed[part]])),
    );
    for (const part of parts) this.readAt[part] = world.now;
    this.stale = parts.length < PARTS.length;
  }

  private elapse(millis: number): void {
    this.run.world.settle();
    this.monitor.elapse(millis);
    this.run.world.now += millis;
  }
}
