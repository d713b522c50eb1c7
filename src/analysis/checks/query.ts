import { whole } from '../../core/problems';
import { object, text } from '../../core/schema';
import type { CheckKind } from '../context';
import { type KindSpecs, MAX_QUERY_LENGTH } from '../spec';
import { ambiguityIn, fillIn, variableProblems, withWindow } from '../variables';
import { describeRange, judgeValues, pace, RANGE_SCHEMA, rangeProblems } from './range';

type Spec = KindSpecs['query'];

export const query: CheckKind<Spec> = {
  schema: object<Spec>(
    'A value from Prometheus.',
    { ...RANGE_SCHEMA, promql: text('An instant query, with {{ variables }}.', { maxLength: MAX_QUERY_LENGTH }) },
    ['promql'],
  ),
  validate: (spec, of) => [
    whole(`the length of the query ${of}`, spec.promql.trim().length, 1, MAX_QUERY_LENGTH),
    ...rangeProblems(spec, of),
    ...variableProblems(spec.promql, of),
  ],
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
