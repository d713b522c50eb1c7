import type { Setting } from '../../test/release/model/trial';
import type { seeded } from '../../test/support/random';

type Random = ReturnType<typeof seeded>;

/**
 * `good`, `bursty` and `bad` rows have targets, and so has the harm in a `broken` one. The others are only reported.
 */
export interface Row {
  readonly name: string;
  readonly kind: 'good' | 'bursty' | 'bad' | 'broken' | 'unseen' | 'reported';
  readonly rate: number;
  /** Whether its numbers are the same in every release, and Flagger's rule runs on it too. */
  readonly fixed?: boolean;
  setting(random: Random): Setting;
}

const fixed = (
  name: string,
  kind: Row['kind'],
  rates: number[],
  stable: number,
  canary: number,
  more: Partial<Setting> = {},
): Row[] =>
  rates.map((rate) => ({
    name,
    kind,
    rate,
    fixed: true,
    setting: () => ({
      requestsPerSecond: rate,
      stable: { error: stable / 100 },
      ...more,
      canary: { error: canary / 100, ...more.canary },
    }),
  }));

const BURSTS = { everySeconds: 120, seconds: 10, share: 0.3 };
const cold = (seconds: number): Partial<Setting> => ({ warmUp: { seconds, factor: 10, shape: 'linear' } });

const FIXED: Row[] = [
  ...fixed('no change: 0.5% errors', 'good', [0.05, 1, 10, 100], 0.5, 0.5),
  ...fixed('a shared fault: 2% errors', 'good', [10], 2, 2),
  ...fixed('cold starts of 30 s', 'good', [1, 10, 100], 0.5, 0.5, cold(30)),
  ...fixed('cold starts of 90 s', 'good', [10], 0.5, 0.5, cold(90)),
  ...fixed('shared bursts', 'good', [1, 10, 100], 0.5, 0.5, { bursts: { ...BURSTS, shared: true } }),
  ...fixed('independent bursts', 'bursty', [1, 10], 0.5, 0.5, { bursts: BURSTS }),
  ...fixed('errors 0.5% to 5%', 'bad', [1, 10], 0.5, 5),
  ...fixed('errors 0.1% to 0.8%', 'bad', [100], 0.1, 0.8),
  ...fixed('half of the requests fail', 'broken', [10, 100], 0.5, 50),
  ...fixed('three times as slow', 'bad', [1, 10], 0.5, 0.5, { canary: { medianMillis: 120 } }),
];

interface Draw extends Random {
  /** Evenly between two numbers, or between their logarithms. */
  between(min: number, max: number): number;
  around(min: number, max: number): number;
  /** How both revisions behave, but for the row's fault. */
  usual: Setting['stable'] & { medianMillis: number };
}

/** A row at three rates, over a service that is drawn anew for each release. */
function varied(name: string, kind: Row['kind'], fault: (draw: Draw) => Partial<Setting>): Row[] {
  return [1, 10, 100].map((rate) => ({
    name,
    kind,
    rate,
    setting(random) {
      const between = (min: number, max: number) => min + (max - min) * random.next();
      const around = (min: number, max: number) => Math.exp(between(Math.log(min), Math.log(max)));
      const usual = {
        error: between(0, 0.005),
        rejected: between(0, 0.02),
        medianMillis: around(10, 300),
        sigma: between(0.3, 0.8),
      };
      const { stable, canary, ...rest } = fault({ ...random, between, around, usual });
      return {
        requestsPerSecond: rate * around(0.8, 1.25),
        swing: { share: between(0, 0.1), seconds: between(3600, 7200) },
        scrapeSeconds: random.pick([15, 20, 30, 45, 60]),
        callers: random.integer(1, 3),
        stable: { ...usual, ...stable },
        canary: { ...usual, ...canary },
        ...rest,
      };
    },
  }));
}

const both = (behaviour: Setting['stable']) => ({ stable: behaviour, canary: behaviour });
const warmUp = ({ between, pick }: Draw, min: number, max: number, shapes: ('linear' | 'exponential' | 'step')[]) => ({
  warmUp: { seconds: between(min, max), factor: between(3, 20), shape: pick(shapes) },
});
const bursts = ({ between }: Draw) => ({
  everySeconds: between(60, 300),
  seconds: between(5, 20),
  share: between(0.1, 0.5),
  spread: 0.5,
});
const federated = ({ between, integer, chance }: Draw): Partial<Setting> => ({
  callers: integer(2, 4),
  formerRequests: between(100, 2000),
  callerGone: { from: between(10, 240), seconds: chance(0.7) ? Infinity : between(60, 120) },
});

const VARIED: Row[] = [
  ...varied('no change', 'good', () => ({})),
  ...varied('a fix for an outage', 'good', ({ between, chance }) => ({
    stable: { error: chance(0.5) ? 1 : between(0.3, 1), medianMillis: between(1, 5) },
    canary: { medianMillis: between(40, 300) },
  })),
  ...varied('the revert of a revision that answers 404', 'good', () => ({ stable: { rejected: 1 } })),
  ...varied('client errors on both', 'good', ({ between }) => both({ rejected: between(0.05, 0.8) })),
  ...varied('a warm-up of 30 to 120 s', 'good', (draw) => warmUp(draw, 30, 120, ['linear', 'exponential', 'step'])),
  ...varied('a warm-up of 2 to 5 min', 'reported', (draw) => warmUp(draw, 120, 300, ['linear', 'exponential'])),
  ...varied('bursts of errors on either', 'bursty', (draw) => ({ bursts: bursts(draw) })),
  ...varied('bursts of slowness on either', 'bursty', (draw) => ({ bursts: { ...bursts(draw), slow: true } })),
  ...varied('callers cancel on both', 'good', ({ between }) => both({ cancelled: between(0.05, 0.25) })),
  ...varied('gRPC-Web', 'good', ({ between, chance }) => ({ grpcWeb: chance(0.5) ? 1 : between(0.1, 1) })),
  ...varied('both fail for 3 to 7 min', 'good', ({ between }) => ({
    outage: { from: between(0, 200), seconds: between(180, 420), error: between(0.2, 1) },
  })),
  ...varied('both fail 8 to 25% for good', 'good', ({ between, chance }) => ({
    outage: { from: chance(0.5) ? -3600 : between(-120, 120), seconds: Infinity, error: between(0.08, 0.25) },
  })),
  ...varied("a little slower, across a bucket's bound", 'good', ({ between, pick }) => {
    const [bound, sigma] = [pick([25, 50, 100, 250, 500]), between(0.02, 0.1)];
    return {
      stable: { medianMillis: bound * between(0.8, 0.95), sigma },
      canary: { medianMillis: bound * between(1.05, 1.2), sigma },
    };
  }),
  ...varied('evictions', 'good', ({ integer }) => ({ pods: { everySeconds: integer(150, 300), fate: 'eviction' } })),
  ...varied('both crash', 'good', ({ integer }) => ({ pods: { everySeconds: integer(150, 300), fate: 'both crash' } })),
  ...varied('some callers pass the split by', 'good', ({ between }) => ({ bypass: between(0.1, 0.5) })),
  ...varied('Prometheus restarts empty', 'good', ({ between }) => ({
    formerRequests: between(100, 2000),
    restart: { from: between(10, 240), seconds: between(5, 60), empty: true },
  })),
  ...varied('federated sums, and a caller goes', 'good', federated),
  ...varied('samples are 30 s late, with a cold start', 'good', (draw) => ({
    lagSeconds: 30,
    ...warmUp(draw, 20, 40, ['linear']),
  })),

  ...varied('only client errors', 'bad', () => ({ canary: { rejected: 1 } })),
  ...varied('a crash every 40 to 120 s', 'bad', ({ integer }) => ({
    pods: { everySeconds: integer(40, 120), fate: 'crash' },
  })),
  ...varied('ten times as slow, beside a slow tail', 'bad', ({ between, usual }) => {
    const tail = { share: between(0, 0.1), millis: usual.medianMillis * between(20, 50) };
    return { stable: { tail }, canary: { tail, medianMillis: usual.medianMillis * between(8, 15) } };
  }),
  ...varied('a warm-up that stays slow', 'bad', (draw) => ({
    ...warmUp(draw, 30, 120, ['linear', 'exponential']),
    canary: { medianMillis: draw.usual.medianMillis * draw.between(6, 10) },
  })),
  ...varied('6 to 12% take 20 s', 'bad', ({ between }) => ({
    canary: { tail: { share: between(0.06, 0.12), millis: between(15_000, 25_000) } },
  })),
  ...varied('about half never end', 'bad', ({ between }) => ({ canary: { hanging: between(0.45, 0.6) } })),
  ...varied('callers cancel on the canary alone', 'bad', ({ between }) => ({
    canary: { cancelled: between(0.1, 0.5) },
  })),
  ...varied('20 to 50% fail, in federated sums', 'bad', (draw) => ({
    ...federated(draw),
    canary: { error: draw.between(0.2, 0.5) },
  })),
  ...varied('20 to 50% fail, in a bursty service', 'reported', (draw) => ({
    bursts: bursts(draw),
    canary: { error: draw.between(0.2, 0.5) },
  })),
  ...varied('no series', 'unseen', () => ({ noSeries: true, canary: { error: 1 } })),

  ...varied('5% fail, in a bursty service', 'reported', (draw) => ({ bursts: bursts(draw), canary: { error: 0.05 } })),
  ...varied('three times as slow', 'reported', ({ usual }) => ({
    canary: { medianMillis: Math.max(60, 3 * usual.medianMillis) },
  })),
  ...varied('half never end, in traffic that swings by 30%', 'reported', ({ between }) => ({
    canary: { hanging: 0.5 },
    swing: { share: 0.3, seconds: between(600, 1800) },
  })),
  ...varied('some callers pass by, in such traffic', 'reported', ({ between }) => ({
    bypass: between(0.1, 0.5),
    swing: { share: 0.3, seconds: between(600, 1800) },
  })),
];

export const ROWS: Row[] = [...FIXED, ...VARIED];
