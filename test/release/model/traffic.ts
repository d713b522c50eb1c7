// Requests to two revisions, second by second. They arrive as a Poisson process, so each kind of them is one too, and
// is drawn only when it is counted.
import type { Outcome, Requests } from '../../../src/analysis/requests';
import { seeded } from '../../support/random';

/** Istio's default buckets up to a minute. */
export const BOUNDS = [0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000];
const CODES = { error: 'HTTP 500', rejected: 'HTTP 404', cancelled: 'HTTP cancelled by the caller' };
const PROPAGATION_SECONDS = 2;

/** Shares of a revision's requests, and how long its successes take: log-normally, but for a share in a far tail. */
export interface Behaviour {
  error?: number;
  rejected?: number;
  cancelled?: number;
  /** These never end. */
  hanging?: number;
  medianMillis?: number;
  sigma?: number;
  tail?: { share: number; millis: number };
}

export interface Conditions {
  requestsPerSecond: number;
  stable: Behaviour;
  canary: Behaviour;
  /** The share of the successes that are gRPC-Web calls. */
  grpcWeb?: number;
  /** The share of the requests that follow no weight. */
  bypass?: number;
  /** The rate swings by this share, in a wave of this length. */
  swing?: { share: number; seconds: number };
  /** A new pod starts `factor` times as slow, and is up to speed after this long. */
  warmUp?: { seconds: number; factor: number; shape: 'linear' | 'exponential' | 'step' };
  /**
   * Each fails a share of the requests, or makes them 20 times as slow. Its length and share are up to `spread` more or
   * less.
   */
  bursts?: { shared?: boolean; slow?: boolean; everySeconds: number; seconds: number; share: number; spread?: number };
  /** Both revisions fail this share besides, for a time after the apply. */
  outage?: { from: number; seconds: number; error: number };
}

export type Arm = 'canary' | 'stable';

/** The requests that are expected since they were last counted. */
export class Expected {
  readonly failures = { error: 0, rejected: 0, cancelled: 0 };
  readonly successes: { count: number; median: number; sigma: number }[] = [];

  addSuccesses(count: number, median: number, sigma: number): void {
    const known = this.successes.find((each) => each.median === median && each.sigma === sigma);
    if (known) known.count += count;
    else this.successes.push({ count, median, sigma });
  }
}

export class Traffic {
  /** How many requests the canary has failed, in the mean. */
  harmed = 0;
  readonly random: ReturnType<typeof seeded>;
  private readonly weights = Array<number>(PROPAGATION_SECONDS).fill(0);
  private readonly bursts = { canary: { left: 0, share: 0 }, stable: { left: 0, share: 0 } };
  private readonly phase: number;

  constructor(
    public conditions: Conditions,
    seed: number,
  ) {
    this.random = seeded(seed);
    this.phase = this.random.next();
  }

  /**
   * Serves a second, counted from the apply, to some callers, each with half the requests of the one before. `podAges`
   * are those of the canary's available pods.
   */
  serve(second: number, weight: number, podAges: readonly number[], callers: readonly Record<Arm, Expected>[]): void {
    const { requestsPerSecond, bypass = 0, swing, warmUp, outage, bursts } = this.conditions;
    this.weights.push(weight);
    const share = (this.weights.shift()! / 100) * (1 - bypass);
    const wave = swing ? 1 + swing.share * Math.sin(2 * Math.PI * (second / swing.seconds + this.phase)) : 1;
    const down = outage && second >= outage.from && second < outage.from + outage.seconds ? outage.error : 0;
    this.moveBursts();

    for (const arm of share > 0 ? (['stable', 'canary'] as const) : (['stable'] as const)) {
      const {
        error = 0,
        rejected = 0,
        cancelled = 0,
        hanging = 0,
        medianMillis = 40,
        sigma = 0.5,
        tail,
      } = this.conditions[arm];
      const requests =
        (requestsPerSecond * wave * (arm === 'canary' ? share : 1 - share) * (1 - hanging)) /
        (2 - 2 ** (1 - callers.length));
      const burst = this.bursts[arm].left > 0 ? this.bursts[arm].share : 0;
      const answered = requests * (1 - cancelled) * (1 - error) * (1 - down) * (bursts?.slow ? 1 : 1 - burst);
      const successes = answered * (1 - rejected);
      const stalled = bursts?.slow ? successes * burst : 0;
      const late = (successes - stalled) * (tail?.share ?? 0);
      const factors =
        arm === 'canary' && warmUp && podAges.length > 0 ? podAges.map((age) => coldness(warmUp, age)) : [1];
      callers.forEach(({ [arm]: expected }, i) => {
        const part = 2 ** -i;
        const failed = part * (requests * (1 - cancelled) - answered);
        expected.failures.error += failed;
        expected.failures.cancelled += part * requests * cancelled;
        expected.failures.rejected += part * (answered - successes);
        if (stalled) expected.addSuccesses(part * stalled, 20 * medianMillis, sigma);
        if (tail) expected.addSuccesses(part * late, tail.millis, 0.1);
        for (const factor of factors) {
          expected.addSuccesses((part * (successes - stalled - late)) / factors.length, medianMillis * factor, sigma);
        }
        if (arm === 'canary') this.harmed += failed;
      });
    }
  }

  /** Draws the requests that were expected. */
  draw({ failures, successes }: Expected): Requests {
    const means = Array<number>(BOUNDS.length + 1).fill(0);
    for (const { count, median, sigma } of successes) {
      bucketShares(median, sigma).forEach((share, i) => (means[i] += count * share));
    }
    const { grpcWeb = 0 } = this.conditions;
    const [native, web] = [1 - grpcWeb, grpcWeb].map((share) => means.map((mean) => this.poisson(mean * share)));
    const total = (counts: number[]) => counts.reduce((sum, count) => sum + count);
    const responses = [
      { outcome: 'ok' as Outcome, code: 'HTTP 200', count: total(native) },
      { outcome: 'unknown' as Outcome, code: 'gRPC UNKNOWN', count: total(web) },
      ...Object.entries(failures).map(([outcome, mean]) => ({
        outcome: outcome as Outcome,
        code: CODES[outcome],
        count: this.poisson(mean),
      })),
    ];
    let within = 0;
    const counts = native.map((count, i) => (within += count + web[i]));
    return { responses: responses.filter(({ count }) => count > 0), latencies: { bounds: BOUNDS, counts } };
  }

  private poisson(mean: number): number {
    const { random } = this;
    if (mean < 1e-9) return 0;
    if (mean > 200) {
      const normal = Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());
      return Math.round(mean + Math.sqrt(mean) * normal);
    }
    let count = 0;
    for (let chance = Math.exp(-mean), left = random.next(); left > chance && chance > 0; chance *= mean / ++count) {
      left -= chance;
    }
    return count;
  }

  private moveBursts(): void {
    const { random } = this;
    const { bursts } = this.conditions;
    if (!bursts) return;
    const varied = (value: number) => value * (1 + (bursts.spread ?? 0) * (2 * random.next() - 1));
    for (const burst of [this.bursts.stable, this.bursts.canary]) {
      burst.left--;
      if (random.chance(1 / bursts.everySeconds)) {
        Object.assign(burst, { left: varied(bursts.seconds), share: Math.min(1, varied(bursts.share)) });
      }
    }
    if (bursts.shared) Object.assign(this.bursts.canary, this.bursts.stable);
  }
}

function coldness({ seconds, factor, shape }: NonNullable<Conditions['warmUp']>, age: number): number {
  if (age >= seconds) return 1;
  return 1 + (factor - 1) * { linear: 1 - age / seconds, exponential: Math.exp((-4 * age) / seconds), step: 1 }[shape];
}

function bucketShares(median: number, sigma: number): number[] {
  // This logistic curve is the normal distribution to within 0.02%.
  const below = (z: number) => 1 / (1 + Math.exp(-1.5976 * z - 0.070566 * z * z * z));
  const cumulative = [...BOUNDS.map((bound) => below(Math.log(bound / median) / sigma)), 1];
  return cumulative.map((share, i) => share - (cumulative[i - 1] ?? 0));
}
