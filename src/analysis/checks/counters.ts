// Two counters of the app's own, such as jobs done and jobs failed, compared between the revisions' pods.
import { type Infer, object } from '../../core/schema';
import { countOf } from '../requests';
import { sourceName } from '../source-name';
import type { Standard } from '../statistics/sequential';
import { shareOf } from '../statistics/shares';
import { counterSchema } from '../telemetry/pods';
import { knownCounts, readTraffic } from '../traffic';
import { SERVER } from './errors-against-stable';
import { type CheckContext, type CheckKind, type Measurement, percent, ratio, showPercent } from './kind';
import { byOutcome, type Criterion, gravest, limitOf, measured, requestsOf, weighWindow } from './requests';

const schema = object("The share of bad events among the app's own, beside the stable revision's.", {
  good: counterSchema('What counts the events that went well.'),
  bad: counterSchema('What counts those that did not.'),
  maxRatio: ratio(),
  minPercent: percent('The lowest share of good events that passes.').label('success rate').optional(),
  source: sourceName('The Prometheus that has the counters.').optional(),
});
type Spec = Infer<typeof schema>;

/** Partitions and long jobs spread work unevenly, so only a pod that does far less, over many events, lags. */
const LAGGING = { part: 1 / 3, events: 100 };

const explain: Criterion['explain'] = ({ canary, stable, from }) => {
  const value = showPercent(shareOf(canary));
  const aside = stable.requests > 0 ? ` (stable: ${showPercent(shareOf(stable))})` : '';
  return { value, message: `${value} of ${requestsOf(canary, from, 'events')} were bad${aside}` };
};

export const counters: CheckKind<Spec> = {
  schema,
  describe: ({ maxRatio, minPercent }) =>
    `at most ${maxRatio}x stable${minPercent === undefined ? '' : `, and at least ${minPercent}% good`}`,

  measure({ good, bad, maxRatio, minPercent, source }, shared) {
    const known = knownCounts(shared, shared.state.counts, { good, bad }, source);
    const traffic = readTraffic(shared, shared.evidence, known);
    const context = { ...shared, traffic };
    const standards: Standard[] = [
      { ratio: Number(maxRatio), ...SERVER },
      ...(minPercent === undefined ? [] : [limitOf(minPercent)]),
    ];
    const sort = byOutcome(['error']);
    const criteria = standards.map((standard): Criterion => ({ standard, role: 'proof', sort, explain }));
    const tests = weighWindow(criteria, context);
    const measurement = measured(context, { tests, counts: traffic.state }, gravest(criteria, tests));
    return context.isWorker ? withPace(context, measurement) : measurement;
  },
};

/** A worker that does next to nothing must not pass. The queue may be to blame, so it does not fail either. */
function withPace({ traffic: { window }, state }: CheckContext, measurement: Measurement): Measurement {
  let { counted, expected } = state.pace ?? { counted: 0, expected: 0 };
  if (window) {
    // Pods report at different times, so all that the canary has done counts, and only what it was surely there for.
    const { least } = window.weight;
    counted += countOf(window.canary);
    expected = Math.round(100 * (expected + (countOf(window.stable) * least) / (1 - least))) / 100;
  }
  const result = { ...measurement, state: { ...measurement.state, pace: { counted, expected } } };
  const { status } = measurement;
  if (status?.verdict !== 'Pass' || expected < LAGGING.events || counted >= LAGGING.part * expected) return result;
  const lag = `a pod of the canary has counted only ${showPercent(counted / expected)} as many as a stable pod`;
  return {
    ...result,
    enough: true,
    status: { ...status, verdict: 'NoData', message: `${status.message}, but ${lag}` },
  };
}
