// What a `CanaryRelease` says of the times at which, and the conditions under which, it must not go on.
import { sourceName } from '../../analysis/source-name';
import { onlyVariables } from '../../analysis/variables';
import { constraint, type Constraint, matching, uniqueNames } from '../../core/constraints';
import { type Infer, list, object, oneOf, text } from '../../core/schema';
import { isTimeZone, parseReading } from '../../core/wall-clock';
import { MAX_REASON_LENGTH } from './orders';

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'] as const;

/** CEL can tell neither a time zone nor a date, so the API server lets them through and the controller reports them. */
const known = (holds: (value: string) => boolean, advice: string): Constraint<string> => ({
  cel: 'true',
  message: advice,
  problems: (value, { subject }) => [!holds(value) && `${subject} is ${JSON.stringify(value)}; it ${advice}`],
});

const timeZone = text('The IANA time zone whose clocks are meant.', { maxLength: 64 }).where(
  known(isTimeZone, 'must be UTC or an IANA name such as Europe/Berlin'),
);

const timeOfDay = (description: string) =>
  text(description, { maxLength: 5 }).where(
    matching(/^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$/, 'must be a time of day from 00:00 to 24:00, such as 09:30'),
  );

const dateAndTime = (description: string) =>
  text(description, { maxLength: 16 }).where(
    known((value) => !Number.isNaN(parseReading(value)), 'must be a date and time such as 2027-12-24T18:00'),
  );

const windowSchema = object('A time of the week in which releases may go on.', {
  days: list('The days on which it opens.', oneOf('A day.', WEEKDAYS).label('day'), { minItems: 1, maxItems: 7 }),
  start: timeOfDay('When it opens.'),
  end: timeOfDay('When it closes. A time before the start is on the next day.'),
  timeZone,
})
  .where(
    constraint(
      'must start before 24:00, and end at another time; a whole day is from 00:00 to 24:00',
      "self.start != self.end && self.start != '24:00'",
      ({ start, end }) => start !== end && start !== '24:00',
    ),
  )
  .named((_window, index) => `release window ${index + 1}`);
export type WindowSpec = Infer<typeof windowSchema>;

const freezeSchema = object('A span of dates in which no release goes on.', {
  start: dateAndTime('When it begins.'),
  end: dateAndTime('When it is over.'),
  timeZone,
  reason: text('Why, for the status.', { maxLength: MAX_REASON_LENGTH }).optional(),
})
  .where(constraint('must end after it starts', 'self.start < self.end', ({ start, end }) => start < end))
  .named((_freeze, index) => `freeze ${index + 1}`);
export type FreezeSpec = Infer<typeof freezeSchema>;

const querySchema = object('A query that holds releases while it has a result.', {
  name: text('Its name, for the status.', { minLength: 1, maxLength: 63 }),
  promql: text('An instant query, which may hold {{ namespace }} and {{ deployment }}.', { maxLength: 8192 })
    .label('query')
    .where(matching(/\S/, 'must not be blank'), onlyVariables(['namespace', 'deployment'])),
  source: sourceName('The source that answers it.').optional(),
}).named(({ name }) => `hold query ${JSON.stringify(name)}`);
export type HoldQuerySpec = Infer<typeof querySchema>;

export const guardrailsSchema = object('What keeps a release from starting, and its weight from rising.', {
  windows: list('Releases go on only within one of these. None means at any time.', windowSchema, {
    maxItems: 20,
  }).optional(),
  freezes: list('Releases go on within none of these.', freezeSchema, { maxItems: 100 }).optional(),
  queries: list('Releases go on only while each of these has no result.', querySchema, { maxItems: 10 })
    .where(uniqueNames('hold queries'))
    .optional(),
});
export type GuardrailsSpec = Infer<typeof guardrailsSchema>;
