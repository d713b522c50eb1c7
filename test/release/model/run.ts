import { NO_REQUESTS } from '../../../src/analysis/requests';
import { type ReleaseSpec, SPEC_DEFAULTS } from '../../../src/release/api/spec';
import type { ReleaseStatus } from '../../../src/release/api/status';
import type { Change } from '../../../src/release/change';
import { decide, type Decision } from '../../../src/release/decide';
import type { Answer, Query, ReleaseEvent } from '../../../src/release/effects';
import { sameJson } from '../../../src/release/same-json';
import { observe, type Seen } from './observe';
import { revisionOf, routeEdits, World } from './world';

export const SPEC: ReleaseSpec = {
  ...SPEC_DEFAULTS,
  target: { deployment: 'web', stableService: 'web', canaryService: 'web-canary' },
  steps: [10, 30, 50].map((weight) => ({ weight, durationSeconds: 20 })),
  checks: [{ name: 'success-rate', successRate: { minPercent: '99' } }],
  progressDeadlineSeconds: 60,
  evidenceDeadlineSeconds: 120,
  onEvidenceDeadline: 'RollBack',
};

/** What the compiler writes for a workload that has no routes. */
function specFor({ route, services }: World): Partial<ReleaseSpec> {
  if (services.length === 0) return { target: { deployment: 'web' }, splitBy: 'Pods', withinMaxSurge: true };
  return route.exists ? {} : { splitBy: 'Pods' };
}

/** What a source answers that has no series for the service. */
export const NO_SERIES = { canary: NO_REQUESTS, stable: NO_REQUESTS, anchored: 0, falls: 0, minutes: [] };

const requests = (ok: number, errors: number) => ({
  ...NO_REQUESTS,
  responses: [
    { outcome: 'ok' as const, code: 'HTTP 200', count: ok },
    { outcome: 'error' as const, code: 'HTTP 500', count: errors },
  ],
});

/** Running counts of as many requests to each revision, of which the canary has failed some. */
export const readingOf = (all: number, failed: number, at: number) => ({
  canary: requests(all - failed, failed),
  stable: requests(all, 0),
  anchored: 1,
  falls: 0,
  sampled: { oldest: at, newest: at },
});

/** The controller's shell, over a model of the cluster. An image whose name holds `bad` fails half of its requests. */
export class Run {
  spec: ReleaseSpec;
  status: ReleaseStatus = { observedGeneration: -1 };
  readonly events: ReleaseEvent[] = [];
  /** Every change that was made, and when. */
  readonly changes: (Change & { at: number })[] = [];
  statusWrites = 0;
  requestsPerSecond = 1000;
  answers = new Map<string, Answer>();
  /** Hears of each change just before it is made. */
  beforeChange?: (change: Change) => void;
  afterStatus?: (before: ReleaseStatus, after: ReleaseStatus) => void;
  /** When the last decision asked to be woken. */
  wakeAt = Infinity;
  decide = decide;
  private readonly counted = { at: undefined as number | undefined, all: 0, failed: 0 };

  constructor(
    readonly world = World.running(),
    spec: Partial<ReleaseSpec> = {},
  ) {
    this.spec = { ...SPEC, ...specFor(world), ...spec };
  }

  /** Answers a query that is not about the cluster, or throws as a source does. */
  source = (query: Query): Answer['value'] => {
    if (query.kind === 'history') return { minutes: [] };
    const { now } = this.world;
    const canary = this.world.replicaSets.find((set) => set.revision === this.status.attempt?.revision);
    const { counted } = this;
    const fresh = counted.at === undefined ? 0 : Math.round((this.requestsPerSecond * (now - counted.at)) / 1000);
    const failed = canary?.image.includes('bad') ? Math.floor(fresh / 2) : 0;
    Object.assign(counted, { at: now, all: counted.all + fresh, failed: counted.failed + failed });
    return readingOf(counted.all, counted.failed, now);
  };

  get gone(): boolean {
    return this.world.release.deleting && !this.world.release.hasFinalizer;
  }

  /** One decision, carried out as far as `writes` allows. Returns whether anything happened. */
  reconcile(observed: Seen = observe(this.world), writes = Infinity): boolean {
    if (this.gone) return false;
    const decision = this.decide(
      this.spec,
      this.status,
      Object.assign(observed, { answers: this.answers }),
      this.world.now,
    );
    const changed = !sameJson(decision.status, this.status);
    if (changed && writes-- <= 0) return false;
    if (changed) this.statusWrites++;
    this.afterStatus?.(this.status, decision.status);
    return this.carryOut(decision, writes) || changed;
  }

  /** Returns whether it made a change or got an answer. */
  carryOut(decision: Decision, writes = Infinity): boolean {
    this.status = decision.status;
    this.wakeAt = Math.min(decision.wakeAt ?? Infinity, ...decision.queries.map(({ dueAt }) => dueAt));
    this.events.push(...decision.events);
    const made = decision.changes.slice(0, writes).filter((change) => this.make(change));
    return this.pursue(decision) || made.length > 0;
  }

  /** Reconciles until nothing more happens at this instant. */
  quiesce(): void {
    for (let rounds = 0; rounds < 100; rounds++) {
      this.world.settle();
      if (!this.reconcile()) return;
    }
    throw new Error(`the controller does not stop writing: ${JSON.stringify(this.changes.slice(-3))}`);
  }

  pass(seconds: number): this {
    this.quiesce();
    for (let i = 0; i < seconds; i++) {
      this.world.now += 1000;
      this.quiesce();
    }
    return this;
  }

  until(condition: (status: ReleaseStatus) => unknown, maxSeconds = 1000): this {
    this.quiesce();
    for (let i = 0; !condition(this.status); i++) {
      if (i >= maxSeconds) throw new Error(`never came to ${condition}: ${JSON.stringify(this.status, undefined, 1)}`);
      this.pass(1);
    }
    return this;
  }

  untilAtRest = () => this.until(({ attempt }) => !attempt);
  untilWeight = (weight: number) => this.until(() => this.world.route.weight === weight);
  untilReason = (reason: string) => this.until((status) => status.reason === reason);
  untilStage = (stage: string) => this.until(({ attempt }) => attempt?.stage === stage);

  /** Applies a new pod template, and the Services that go with it. */
  deploy(image: string): this {
    this.quiesce();
    this.world.deployment.image = image;
    this.world.applyServices(image);
    this.world.release.generation++;
    return this;
  }

  /** Gives an order about the revision of an image. */
  order(verb: string, image: string, step?: number): this {
    this.world.release.order = [verb, revisionOf(image), step].join(' ').trim();
    return this.pass(0);
  }

  /** The weights that the route has been given, in order. */
  weights = () => this.changes.flatMap((change) => routeEdits(change).weight ?? []);

  private make(change: Change): boolean {
    this.beforeChange?.(change);
    const made = this.world.apply(change);
    if (made) this.changes.push({ ...change, at: this.world.now });
    return made;
  }

  private pursue({ queries }: Decision): boolean {
    const at = this.world.now;
    this.answers = new Map([...this.answers].filter(([key]) => queries.some((query) => query.key === key)));
    const due = queries.filter(({ dueAt }) => dueAt <= at);
    for (const query of due) {
      try {
        this.answers.set(query.key, { at, value: this.world.answer(query) ?? this.source(query) } as Answer);
      } catch (error) {
        this.answers.set(query.key, { at, error: (error as Error).message });
      }
    }
    return due.length > 0;
  }
}
