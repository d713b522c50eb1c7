import type { Problem } from '../../core/problems';
import { object, text } from '../../core/schema';
import { MAX_URL_LENGTH, urlProblem } from '../../core/urls';
import type { CheckKind } from '../context';
import type { KindSpecs } from '../spec';
import { ambiguityIn, fillIn, tightened, variableProblems, withWindow } from '../variables';
import { describeRange, judgeValues, pace, RANGE_SCHEMA, rangeProblems } from './range';

type Spec = KindSpecs['json'];

export const json: CheckKind<Spec> = {
  schema: object<Spec>(
    'A value from a JSON endpoint.',
    {
      ...RANGE_SCHEMA,
      url: text('What to GET, with {{ variables }}.', { maxLength: MAX_URL_LENGTH }),
      pointer: text('Where the value is in the reply, as a JSON Pointer.', { maxLength: 1024 }),
      equals: text('The value that passes, in place of a range.', { maxLength: 1024 }),
    },
    ['url', 'pointer'],
  ),
  validate: (spec, of) => [...addressProblems(spec, of), ...rangeProblems(spec, of), ...variableProblems(spec.url, of)],
  describe: describeRange,

  measure(spec, context) {
    const { evidence, state, ask, now, startedAt } = context;
    const ambiguity = ambiguityIn(spec.url, context);
    if (ambiguity) return judgeValues(spec, context, { at: startedAt, error: ambiguity });
    // An endpoint may know nothing of a canary that has had no traffic, so it is not asked before.
    if (evidence.since === undefined) return { state, at: startedAt };
    const [url, since] = [fillIn(spec.url, context, encodeURIComponent), Date.parse(evidence.since)];
    const reply = ask('json', { url, pointer: spec.pointer, since }, pace(spec, context, since));
    return { ...judgeValues(spec, context, reply), source: { query: withWindow(url, now - since) } };
  },
};

function addressProblems({ url, pointer }: Spec, of: string): Problem[] {
  // A variable in the host would hide where the request goes.
  const plain = /^https?:\/\/[^/?#@{}\s]+([/?]|$)/.test(url) && URL.canParse(url);
  return [
    plain
      ? urlProblem(`the URL ${of}`, tightened(url))
      : `the URL ${of} must start with http:// or https:// and a host, without credentials or variables`,
    !/^(\/([^~]|~[01])*)?$/.test(pointer) &&
      `the pointer ${JSON.stringify(pointer)} ${of} is no JSON Pointer, such as "/data/score"`,
  ];
}
