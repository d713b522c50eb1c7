import { addDurations, boundAt, latestOf, percentileOf, slowerThan } from '../../src/analysis/statistics/histogram';
import { conclude, NEW_TEST, weigh } from '../../src/analysis/statistics/sequential';
import { burstsIn } from '../../src/analysis/statistics/shares';
import { seeded } from '../support/random';

test('a limit that is just kept is called broken in at most 1 of 100 releases, however often it is looked at', () => {
  const standard = { limit: 0.05, ratio: 1.5, allowance: 0.05, margin: 0.1 };
  const condemned = (share: number) =>
    Array.from({ length: 300 }, (_, seed) => {
      const random = seeded(seed);
      let state = NEW_TEST;
      for (let look = 0; look < 200; look++) {
        const canary = {
          requests: 10,
          bad: Array.from({ length: 10 }, () => random.chance(share)).filter(Boolean).length,
        };
        state = weigh(
          state,
          { canary, stable: { requests: 90, bad: 0 }, from: 0, seconds: 15, leastShare: 0 },
          standard,
        );
        if (conclude(state, standard).finding === 'harmful') return true;
      }
      return false;
    }).filter(Boolean).length;
  expect(condemned(0.05)).toBeLessThanOrEqual(3);
  expect(condemned(0.1)).toBe(300);
});

describe('the bursts in a history', () => {
  const minutes = (...bad: number[]) =>
    [...bad, ...Array(58 - bad.length).fill(5)].map((each) => ({ requests: 1000, bad: each }));

  test('are the minutes far above the rest', () => {
    expect(burstsIn(minutes(100, 200))).toMatchObject({ frequency: 3 / 60, peak: 0.2 });
  });

  test('are found where most minutes have one', () => {
    expect(burstsIn(minutes(...Array(35).fill(100)))?.frequency).toBe(36 / 60);
  });

  test('are neither chance nor an outage', () => {
    expect(burstsIn(minutes(12, 0, 1000, 1000))).toBeUndefined();
  });
});

describe('a histogram', () => {
  const histogram = { bounds: [100, 500], counts: [80, 98, 100] };

  test.each([
    [40, 50, 100],
    [89, 300, 500],
    [100, 500, Infinity],
  ])('has percentile %i at about %i ms, and at most %d', (percentile, about, most) => {
    expect([percentileOf(histogram, percentile), boundAt(histogram, percentile)]).toEqual([about, most]);
  });

  test.each([
    [100, 20],
    [300, 2],
    [500, 2],
    [9000, 0],
  ])('is sure that %i ms were passed by %i requests', (millis, requests) => {
    expect(slowerThan(histogram, millis)).toBe(requests);
  });

  test('is added to one with other buckets in those that they share', () => {
    expect(addDurations(histogram, { bounds: [50, 100], counts: [1, 2, 3] })).toEqual({
      bounds: [100],
      counts: [82, 103],
    });
  });

  test('forgets what is old as new requests come', () => {
    expect(latestOf(histogram, { bounds: [100, 500], counts: [0, 50, 50] }, 100).counts).toEqual([40, 99, 100]);
  });
});
