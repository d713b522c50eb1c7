// What the analysis keeps in a release's status. Its types and its part of the CRD come from these schemas.
import {
  flag,
  type Infer,
  type InferFields,
  list,
  map,
  object,
  oneOf,
  opaque,
  real,
  type Schema,
  text,
  time,
  whole,
} from '../core/schema';
import { type Reading, readingSchema, requestsSchema } from './requests';
import { type Arms, testSchema } from './statistics/sequential';
import { armSchema } from './statistics/shares';

const millis = (description: string): Schema<number> => real(`${description}, in epoch milliseconds.`);

const unchecked = <T>(description: string): Schema<T> =>
  opaque({ type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true });

export const checkStatusSchema = object('A measurement.', {
  name: text("The check's name."),
  verdict: oneOf('What it found.', ['Pass', 'Fail', 'NoData', 'SourceError']),
  advisory: flag('Whether the verdict decides nothing.').optional(),
  value: text('What it measured.').optional(),
  limit: text('What the value is held to, in a few words.').optional(),
  message: text('The value in words, or why there is none.'),
});
export type CheckStatus = Infer<typeof checkStatusSchema>;
export type Verdict = CheckStatus['verdict'];

const commonResponses = list('Its commonest responses, as in "HTTP 503: 12".', text());

export const failureSchema = object('What the failed check saw, for whoever has to find out why.', {
  check: text('Its name.'),
  query: text('The query or the URL that shows it.').optional(),
  from: time('The start of the time to look at.'),
  to: time('The end of that time.'),
  responses: object('By revision.', { canary: commonResponses, stable: commonResponses }).lenient().optional(),
});
export type Failure = Infer<typeof failureSchema>;

const trafficState = object('What the checks on requests share.', {
  anchor: millis('The anchor of the running counts'),
  late: flag("Whether the source's data arrives late.").optional(),
  seen: readingSchema.optional(),
  held: unchecked<Reading>("A later reading, whose failures wait for the stable pods' next counts.").optional(),
  stableIsNew: flag('Whether a worker has been without stable pods, so that those are new too.').optional(),
  stableBefore: armSchema.with({ description: "The stable pods' own counts in the last window." }).optional(),
  probes: object("How many of the canary's judged requests may be probes: the lower of two figures.", {
    alike: real('Those that look like probes.'),
    most: real('The most probes and scrapes that its pods can have had.'),
  })
    .lenient()
    .optional(),
  series: text('Which series they are of. Counts of other series cannot be compared with them.'),
  tracedAt: millis('Where series name places in routes: since when those have led to these Services').optional(),
  unanswered: real('How many requests the canary should have answered since it last answered one.').optional(),
  fellAt: millis('When a count last fell').optional(),
  falling: flag('Whether every reading since then has been discarded.').optional(),
  rate: real('Requests a second in the last window.').optional(),
  weights: list(
    'The last few weights, the latest last.',
    object('A weight.', { at: millis('When it was set'), weight: whole('In percent.') }).lenient(),
  ),
  judged: object('Every response that has been judged, and the latest latencies.', {
    canary: requestsSchema,
    stable: requestsSchema,
  }).lenient(),
}).lenient();
export type TrafficState = Infer<typeof trafficState>;

const warmUp = object('Kept once the canary has been slow while its pods were young.', {
  seconds: real('For how long pods count as young.'),
  holding: flag('Whether the weight stands until the canary has shown that it gets up to speed.'),
  level: real('The lowest level of latency that it has fallen to while slow.'),
  warmSeconds: real('For how long it has been judged with no young pod.'),
  slowSince: millis('Since when it has been slow without catching up').optional(),
}).lenient();
export type WarmUp = Infer<typeof warmUp>;

const throughput = {
  requests: real('How many requests ended.'),
  seconds: real('In how many seconds.'),
  blur: real('By how many seconds that may be wrong.'),
};
export type Throughput = InferFields<typeof throughput>;

const shortfall = object('The requests to both revisions, to tell whether those that the canary lacks never end.', {
  drift: real('By what share the traffic changes in a few minutes by itself.'),
  before: object('Before the release.', throughput).lenient(),
  during: object('While the canary had traffic.', {
    ...throughput,
    canary: real("The canary's part."),
    expected: real('What its weight called for.'),
  }).lenient(),
  after: object('Since its traffic was withheld, to see whether they come back.', throughput).lenient().optional(),
  tried: flag('Whether its traffic has been withheld once, and they did not come back.').optional(),
}).lenient();
export type Shortfall = Infer<typeof shortfall>;

const checkState = {
  check: text('A fingerprint of the check, so that an edited one starts afresh.'),
  lookedAt: millis('When its source was last asked').optional(),
  coverage: object("How far the source's last answer reached, where its data arrives late.", {
    until: millis('The end of its data'),
    delaySeconds: real('How late the data is read.'),
  })
    .lenient()
    .optional(),
  tests: list('One for each way in which it sorts requests.', testSchema).optional(),
  stepRequests: real("The canary's requests in the current step.").optional(),
  counts: unchecked<TrafficState>("Like the evidence's traffic, for a check on counters of its own.").optional(),
  pace: object("A worker's events, to compare a pod of the canary with a stable one.", {
    counted: real("The canary's."),
    expected: real('What as many stable pods counted in the same time.'),
  })
    .lenient()
    .optional(),
  warmUp: warmUp.optional(),
  shortfall: shortfall.optional(),
  restarts: map('The restarts of each canary pod that has been ready.', opaque<number>({ type: 'integer' })).optional(),
  failures: whole('The readings that were out of range, or the crashes.').optional(),
  failedAt: time('When the last failure that counted was.').optional(),
  exit: text('How the last crash ended.').optional(),
};
/** One check's part of the evidence. */
export type CheckState = InferFields<typeof checkState>;

const FORMER = 'Read once after an upgrade.';

const formerCheckState = {
  count: unchecked<unknown>(FORMER).optional(),
  test: unchecked<Arms & { readonly windows: number; readonly harm: readonly number[] }>(FORMER).optional(),
  slowMillis: real(FORMER).optional(),
};
/** A check's state as the first controllers stored it. See `migrate`. */
export type FormerCheckState = InferFields<typeof formerCheckState>;

const withholding = object('Why the canary gets no traffic although nothing has failed.', {
  reason: oneOf('Suspected lasts until a check has a verdict. With the others, the checks cannot see the canary.', [
    'Suspected',
    'Preparing',
    'NoData',
    'SourceError',
  ]),
  message: text('The reason, in a sentence.'),
}).lenient();
export type Withholding = Infer<typeof withholding>;

export const evidenceSchema = object('What the checks have gathered in this attempt.', {
  since: time('Since when the canary has been judged. Unset before its traffic, and without a fence.').optional(),
  refencing: flag('Whether judging has stopped for a missing fence.').optional(),
  notBefore: time("Before this time, requests to the canary Service may have been another revision's.").optional(),
  step: whole('The index of the step that is being judged.'),
  pods: whole("The canary's available pods."),
  changedAt: time('When the step began, or pods were added.'),
  steppedAt: time('When the step began.').optional(),
  // A crash or a suspicion takes the weight away before the verdict, which is to name the weight that the canary had.
  weight: whole('The last weight that the canary has had in that step.').optional(),
  traffic: trafficState.optional(),
  tallies: list('The state of each check.', object("One check's part.", { ...checkState, ...formerCheckState })),
  blindSince: time('Since when some check has been unable to see the canary.').optional(),
  withheld: withholding.optional(),
  forecast: text('How long a verdict will take, or empty where the steps leave time enough.').optional(),
});
export type Evidence = Infer<typeof evidenceSchema>;
