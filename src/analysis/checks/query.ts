import { matching } from '../../core/constraints';
import { type Infer, object, text } from '../../core/schema';
import { ambiguityIn, fillIn, knownVariables, withWindow } from '../variables';
import type { CheckKind } from './kind';
import { describeRange, judgeValues, nonEmptyRange, pace, rangeFields, someBound } from './range';

const schema = object('A value from Prometheus.', {
  ...rangeFields,
  promql: text('An instant query, with {{ variables }}.', { maxLength: 8192 })
    .label('query')
    .where(matching(/\S/, 'must not be blank'), knownVariables),
})
  .label('value')
  .where(someBound(), nonEmptyRange);
type Spec = Infer<typeof schema>;

export const query: CheckKind<Spec> = {
  schema,
  describe: describeRange,

  measure(spec, context) {
    const { evidence, state, ask, now, startedAt } = context;
    const ambiguity = ambiguityIn(spec.promql, context);
    if (ambiguity) return judgeValues(spec, context, { at: startedAt, error: ambiguity });
    const promql = fillIn(spec.promql, context);
    if (evidence.refencing) return { state, at: startedAt };
    if (evidence.since === undefined) {
      // Before the canary has traffic, it only matters whether Prometheus answers.
      const next = pace(spec, context, now);
      const reply = ask('query', { promql, since: startedAt }, (last) => (last === undefined ? now : next(last)));
      return reply?.value
        ? { state, at: startedAt, status: { verdict: 'NoData', message: 'it has not been read yet' } }
        : judgeValues(spec, context, reply);
    }
    const since = Date.parse(evidence.since);
    const reply = ask('query', { promql, since }, pace(spec, context, since));
    return { ...judgeValues(spec, context, reply), source: { query: withWindow(promql, now - since) } };
  },
};
