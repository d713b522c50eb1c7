import { percent, whole } from '../../core/problems';
import { decimal, object, whole as wholeNumber } from '../../core/schema';
import { type CheckContext, type CheckKind, show, showPercent } from '../context';
import type { KindSpecs } from '../spec';
import { percentileOf, slowerThan, totalOf } from '../statistics/histogram';
import { shareOf } from '../statistics/shares';
import { type Criterion, limitOf, requestsOf } from './requests';
import { allowingWarmUp, WARM_UP_SCHEMA, warmUpProblem } from './warm-up';

type Spec = KindSpecs['latency'];

export const latency: CheckKind<Spec> = {
  schema: object<Spec>(
    'How long successful requests may take.',
    {
      ...WARM_UP_SCHEMA,
      percentile: decimal('The share of requests that must be within the limit.'),
      maxMillis: wholeNumber('The limit.', { minimum: 1 }),
    },
    ['percentile', 'maxMillis'],
  ),
  reads: 'latencies',
  validate: (spec, of) => [
    whole(`the latency limit ${of} in milliseconds`, spec.maxMillis, 1, 3_600_000),
    percent(`the percentile ${of}`, spec.percentile),
    warmUpProblem(spec, of),
  ],
  describe: ({ maxMillis }) => `at most ${maxMillis}ms`,

  measure(spec, context) {
    const { bounds } = context.traffic.state.judged.canary.latencies;
    const below = bounds.findLast((bound) => bound <= spec.maxMillis) ?? spec.maxMillis;
    const above = bounds.find((bound) => bound >= spec.maxMillis) ?? below;
    const criterion = (millis: number, role: Criterion['role'], remark = ''): Criterion => ({
      standard: limitOf(spec.percentile),
      role,
      sort: bySlowness(millis),
      explain: ({ canary, from }) => ({
        value: latestLatency(context, Number(spec.percentile)),
        message: `${showPercent(shareOf(canary))} of ${requestsOf(canary, from)} took over ${show(millis)}ms${remark}`,
      }),
    });
    if (below === above) return allowingWarmUp(spec, context, [criterion(above, 'proof')]);
    // Between two bounds, only the upper one can show that the limit is missed, and only the lower one that it is kept.
    const unclear = `, and the buckets cannot show ${spec.maxMillis}ms, only ${show(below)}ms or ${show(above)}ms`;
    return allowingWarmUp(spec, context, [criterion(above, 'proof'), criterion(below, 'lenient', unclear)]);
  },
};

export function bySlowness(millis: number): Criterion['sort'] {
  return ({ latencies }) => ({ requests: totalOf(latencies), bad: slowerThan(latencies, millis) });
}

export function latestLatency({ traffic }: CheckContext, percentile: number): string | undefined {
  const { latencies } = traffic.state.judged.canary;
  return totalOf(latencies) > 0 ? `${Math.round(percentileOf(latencies, percentile))}ms` : undefined;
}
