import { type Infer, object } from '../../core/schema';
import type { Outcome } from '../requests';
import { shareOf } from '../statistics/shares';
import { type CheckKind, percent } from './kind';
import { byOutcome, type Criterion, explainRate, gravest, limitOf, measured, weighWindow } from './requests';

const schema = object('The share of requests that must succeed.', {
  minPercent: percent('The lowest rate that passes.').label('success rate'),
});
type Spec = Infer<typeof schema>;

export const successRate: CheckKind<Spec> = {
  schema,
  reads: 'responses',
  describe: ({ minPercent }) => `at least ${minPercent}%`,

  measure({ minPercent }, context) {
    const standard = limitOf(minPercent);
    const criterion = (bad: Outcome[], role: Criterion['role']): Criterion => ({
      standard,
      role,
      sort: byOutcome(bad),
      explain: explainRate(context, 'success rate', bad, (share) => 1 - share),
    });
    // Where the stable revision misses the limit by gRPC's UNKNOWN, that may be gRPC-Web, and only more of it counts.
    const usual = context.state.tests?.[1]?.usual;
    const unknownIsUsual = usual !== undefined && shareOf(usual) > standard.limit;
    const criteria = [
      criterion(['error'], 'proof'),
      criterion(['error', 'unknown'], unknownIsUsual ? 'harm' : 'proof'),
    ];
    const tests = weighWindow(criteria, context);
    return measured(context, { tests }, gravest(criteria, tests));
  },
};
