import { celMatches, constraint, type Constraint, matching } from '../../core/constraints';
import { type Infer, object, text } from '../../core/schema';
import { isUrl, MAX_URL_LENGTH, ORIGIN, urlProblem } from '../../core/urls';
import { ambiguityIn, fillIn, knownVariables, tightened, withWindow } from '../variables';
import type { CheckKind } from './kind';
import { describeRange, judgeValues, nonEmptyRange, pace, rangeFields, type RangeSpec, someBound } from './range';

/** A variable in the host would hide where the request goes. */
const PLAIN_HOST = /^https?:\/\/[^/?#@{}\s]+([/?]|$)/;
const SPACES_ONLY_IN_VARIABLES = new RegExp(String.raw`${ORIGIN}([/\\?](\S|\{\{[^{}]*\}\})*)?$`, 'i');
const NO_PLAIN_HOST = 'must start with http:// or https:// and a host, without credentials or variables';

const plainAddress: Constraint<string> = {
  cel: `${celMatches(PLAIN_HOST)} && ${celMatches(SPACES_ONLY_IN_VARIABLES)}`,
  message: `${NO_PLAIN_HOST}, and hold no spaces`,
  problems: (url, { subject }) => [
    PLAIN_HOST.test(url) && isUrl(url) ? urlProblem(subject, tightened(url)) : `${subject} ${NO_PLAIN_HOST}`,
  ],
};

const rangeOrText = constraint<RangeSpec & { readonly equals?: string }>(
  'is compared both with a range and with a text',
  '!has(self.equals) || !(has(self.min) || has(self.max))',
  ({ min, max, equals }) => equals === undefined || (min === undefined && max === undefined),
);

const schema = object('A value from a JSON endpoint.', {
  ...rangeFields,
  url: text('What to GET, with {{ variables }}.', { maxLength: MAX_URL_LENGTH })
    .label('URL')
    .sensitive()
    .where(plainAddress, knownVariables),
  pointer: text('Where the value is in the reply, as a JSON Pointer.', { maxLength: 1024 }).where(
    matching(/^(\/([^~]|~[01])*)?$/, 'is no JSON Pointer, such as "/data/score"'),
  ),
  equals: text('The value that passes, in place of a range.', { maxLength: 1024 }).label('expected value').optional(),
})
  .label('value')
  .where(someBound('equals'), rangeOrText, nonEmptyRange);
type Spec = Infer<typeof schema>;

export const json: CheckKind<Spec> = {
  schema,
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
