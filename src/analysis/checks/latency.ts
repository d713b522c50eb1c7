import { type Infer, object, whole } from '../../core/schema';
import { percentileOf, slowerThan, totalOf } from '../statistics/histogram';
import { shareOf } from '../statistics/shares';
import { type CheckContext, type CheckKind, percent, show, showPercent } from './kind';
import { type Criterion, limitOf, requestsOf } from './requests';
import { allowingWarmUp, warmUpFields } from './warm-up';

const schema = object('How long successful requests may take.', {
  ...warmUpFields,
  percentile: percent('The share of requests that must be within the limit.'),
  maxMillis: whole('The limit.', { minimum: 1, maximum: 3_600_000 }).label('latency limit'),
});
type Spec = Infer<typeof schema>;

export const latency: CheckKind<Spec> = {
  schema,
  reads: 'latencies',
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
