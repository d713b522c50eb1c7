import { ratio as ratioProblem } from '../../core/problems';
import { decimal, object } from '../../core/schema';
import type { CheckKind } from '../context';
import type { Outcome } from '../requests';
import type { KindSpecs } from '../spec';
import { byOutcome, type Criterion, explainRate, gravest, measured, weighWindow } from './requests';
import { withShortfall } from './shortfall';

type Spec = KindSpecs['errorsAgainstStable'];

const SERVER = { allowance: 0.001, margin: 0.035 };
/** These are the callers' doing as often as not. With no stable request to compare with, half of them pass. */
const CALLER = { allowance: 0.01, margin: 0.5 };

export const errorsAgainstStable: CheckKind<Spec> = {
  schema: object<Spec>(
    "The error rate, beside the stable revision's.",
    { maxRatio: decimal("How many times the stable revision's value passes.") },
    ['maxRatio'],
  ),
  reads: 'responses',
  validate: ({ maxRatio }, of) => [ratioProblem(`the ratio ${of}`, maxRatio)],
  describe: ({ maxRatio }) => `at most ${maxRatio}x stable`,

  measure({ maxRatio }, context) {
    // Errors count under every heading, so that a fix which turns them into 404s is no worse than what it fixes.
    const criterion = (what: string, outcome: Outcome, tolerance: typeof SERVER): Criterion => ({
      standard: { ratio: Number(maxRatio), ...tolerance },
      role: outcome === 'error' ? 'proof' : 'harm',
      sort: byOutcome(['error', outcome]),
      explain: explainRate(context, what, ['error', outcome]),
    });
    const criteria = [
      criterion('error rate', 'error', SERVER),
      criterion('error rate', 'unknown', SERVER),
      criterion('the rate of rejected or failed requests', 'rejected', CALLER),
      criterion('the rate of cancelled or failed requests', 'cancelled', CALLER),
    ];
    const tests = weighWindow(criteria, context);
    return withShortfall(context, measured(context, { tests }, gravest(criteria, tests)));
  },
};
