// A worker of the model cluster whose pods take jobs from a queue, and count them for a stand-in of Prometheus.
import type { TrafficQuery } from '../../../src/analysis/queries';
import { NO_REQUESTS, type Reading } from '../../../src/analysis/requests';
import type { ReleaseSpec } from '../../../src/release/api/spec';
import { seeded } from '../../support/random';
import { Run } from './run';
import { type ReplicaSet, World } from './world';

const SCRAPE_SECONDS = 15;
const JOBS = { good: { metric: 'done_total' }, bad: { metric: 'failed_total' }, maxRatio: '1.5' };

interface Pod {
  readonly image: string;
  readonly startedAt: number;
  /** Each pod is scraped at a time of its own. */
  readonly phase: number;
  readonly counts: { good: number; bad: number };
  readonly scrapes: { at: number; good: number; bad: number }[];
  gone?: boolean;
}

export class QueueRun extends Run {
  /** How many jobs a pod takes in a second, and which share of them it fails. */
  jobs = (_image: string, _ageSeconds: number) => 2;
  failing = (image: string): number => (image.includes('bad') ? 0.3 : 0);
  private readonly pods: Pod[] = [];
  private readonly random;

  constructor(replicas: number, spec: Partial<ReleaseSpec> = {}, seed = 1) {
    super(World.running(replicas, { workload: 'worker' }), { checks: [{ name: 'jobs', counters: JOBS }], ...spec });
    this.random = seeded(seed);
    this.source = ({ kind, about }) => (kind === 'history' ? { minutes: [] } : this.reading(about as TrafficQuery));
    this.pass(30);
  }

  override pass(seconds: number): this {
    super.pass(0);
    for (let i = 0; i < seconds; i++) {
      for (const pod of this.pods) pod.gone ||= !this.world.set(pod.image);
      for (const set of this.world.replicaSets) this.work(set);
      super.pass(1);
    }
    return this;
  }

  scale(replicas: number): this {
    this.world.deployment.replicas = replicas;
    return this.pass(0);
  }

  private work(set: ReplicaSet): void {
    const { image } = set;
    const { now } = this.world;
    const live = () => this.pods.filter((pod) => pod.image === image && !pod.gone);
    const running = this.world.available(set);
    for (const pod of live().slice(running)) pod.gone = true;
    while (live().length < running) {
      const phase = this.random.integer(0, SCRAPE_SECONDS - 1);
      this.pods.push({ image, startedAt: now, phase, counts: { good: 0, bad: 0 }, scrapes: [] });
    }
    for (const { startedAt, phase, counts, scrapes } of live()) {
      const taken = Math.floor(this.jobs(image, (now - startedAt) / 1000) + this.random.next());
      for (let job = 0; job < taken; job++) counts[this.random.next() < this.failing(image) ? 'bad' : 'good']++;
      if (now > startedAt && (now / 1000) % SCRAPE_SECONDS === phase) scrapes.push({ at: now, ...counts });
    }
  }

  /** As the real query has it, a stable pod that was unknown at the anchor counts only from its first sample. */
  private reading({ anchor, stableIsNew }: TrafficQuery): Reading {
    const known = this.pods.filter(({ scrapes }) => (scrapes.at(-1)?.at ?? 0) > anchor - 300_000);
    const isAnchored = ({ scrapes }: Pod) => scrapes[0].at <= anchor;
    const sumOf = (isStable: boolean) => {
      const pods = known.filter(({ image }) => (image === 'v1') === isStable);
      const grown = (pod: Pod, key: 'good' | 'bad') =>
        pod.scrapes.at(-1)![key] - (isStable && !stableIsNew && !isAnchored(pod) ? pod.scrapes[0][key] : 0);
      const responses = (['good', 'bad'] as const).map((code) => ({
        outcome: code === 'good' ? ('ok' as const) : ('error' as const),
        code,
        count: pods.reduce((sum, pod) => sum + grown(pod, code), 0),
      }));
      return { ...NO_REQUESTS, responses };
    };
    const times = known.filter(({ gone }) => !gone).map(({ scrapes }) => scrapes.at(-1)!.at);
    return {
      canary: sumOf(false),
      stable: sumOf(true),
      anchored: known.filter(isAnchored).length,
      falls: 0,
      sampled: times.length > 0 ? { oldest: Math.min(...times), newest: Math.max(...times) } : undefined,
    };
  }
}
