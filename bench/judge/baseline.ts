// A model of Flagger's rule on the same traffic: once a minute, the canary's success rate over the last minute must be
// 99%. A minute without requests fails, a failed step is repeated, and the rollback comes one tick after the last
// allowed failure.
import { countOf, growthOf } from '../../src/analysis/requests';
import { Metrics } from '../../test/release/model/metrics';
import { Traffic } from '../../test/release/model/traffic';
import type { Setting } from '../../test/release/model/trial';
import type { Result } from './result';

const TICK_SECONDS = 60;

export function underFlagger(setting: Setting, seed: number, threshold: number, extraTick = true): Result {
  const traffic = new Traffic(setting, seed);
  const metrics = new Metrics(traffic, setting, 0);
  let seconds = 0;
  const serve = (weight: number, duration: number) => {
    for (let i = 0; i < duration; i++, seconds++) metrics.pass(weight);
  };
  const counted = () => metrics.reading({ anchor: 0 }).canary;

  let [weight, failures] = [10, 0];
  while (weight <= 50 && failures < threshold) {
    // As with PromQL's `rate`, the minute runs from its first sample to its last.
    serve(weight, 15);
    const first = counted();
    serve(weight, TICK_SECONDS - 15);
    const minute = growthOf(first, counted()) ?? first;
    if (countOf(minute) > 0 && countOf(minute, ['error']) <= countOf(minute) / 100) weight += 10;
    else failures++;
  }
  if (failures < threshold) return { outcome: 'promoted', seconds, harmed: traffic.harmed };
  if (extraTick) serve(weight, TICK_SECONDS);
  serve(0, 10);
  return { outcome: 'rolledBack', seconds, harmed: traffic.harmed };
}
