import { expect } from '@jest/globals';
import type { Samples, Scenario, Target } from '../../cluster';
import type { Census } from './census';
import type { Span } from './release';
import { SETTLE_DELAY } from './web';

/** Five standard deviations: a right split fails about once in a million. */
const DEVIATIONS = 5;
const MIN_REQUESTS = 250;

/** In each span, every target's share of a version is the weight, within what chance explains. */
export function expectSplit(
  samples: Samples,
  targets: readonly Target[],
  version: string,
  spans: readonly Span[],
): void {
  const wrong = spans.flatMap(({ weight, from, until }) =>
    targets.flatMap(({ name }) => {
      const own = samples.between(from, until).where(({ target }) => target === name);
      const tolerance = DEVIATIONS * Math.sqrt((weight * (100 - weight)) / own.count);
      const right = own.count >= MIN_REQUESTS && Math.abs(own.share(version) - weight) <= tolerance;
      return right ? [] : [`${name}: ${own.share(version).toFixed(1)}% of ${own.count} requests at weight ${weight}`];
    }),
  );
  expect(wrong).toEqual([]);
}

/**
 * Only a write that raises the canary moves pods while it is the smaller revision, and Kubernetes creates that pod a
 * moment before it stops a stable one for it. So there may be one pod more, but never for as long as a batch takes.
 */
export function expectLivePods(census: Census, atMost: number): void {
  expect(census.mostLive).toBeLessThanOrEqual(atMost + 1);
  expect(census.longestMillisAbove(atMost)).toBeLessThan(SETTLE_DELAY.toMilliseconds());
}

/** The names of the pods that exist, sorted. */
export async function podNames(t: Scenario, version?: string): Promise<string[]> {
  return (await t.pods(version)).map((pod) => pod.metadata?.name ?? '').sort();
}
