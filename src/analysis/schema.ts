// The analysis's part of a release's status, as OpenAPI schemas.
import { flag, list, object, oneOf, real, type Schema, text, time, whole } from '../core/schema';
import type { Reading } from './queries';
import { type ByRevision, OUTCOMES, type Requests, type Response } from './requests';
import {
  type CheckState,
  type CheckStatus,
  type Evidence,
  type Failure,
  type FormerCheckState,
  type Shortfall,
  type Throughput,
  type TrafficState,
  VERDICTS,
  type WarmUp,
  type Withholding,
  WITHHOLDING_REASONS,
} from './state';
import type { Histogram } from './statistics/histogram';
import type { Test } from './statistics/sequential';
import type { Arm, Bursts } from './statistics/shares';

const numbers = (description: string) => list(description, { type: 'number' });
const millis = (description: string) => real(`${description}, in epoch milliseconds.`);
const both = (schema: Schema) => ({ canary: schema, stable: schema });

export const checkStatus = object<CheckStatus>(
  'A look.',
  {
    name: text("The check's name."),
    verdict: oneOf('What it found.', VERDICTS),
    advisory: flag('Whether that decides nothing.'),
    value: text('What it measured.'),
    limit: text('What that is held to.'),
    message: text('The value in words, or why there is none.'),
  },
  ['name', 'verdict', 'message'],
);

export const failure = object<Failure>(
  'What the failed check saw.',
  {
    check: text('Its name.'),
    query: text('The query or the URL that shows it.'),
    from: time('The start of the time to look at.'),
    to: time('Its end.'),
    responses: object<ByRevision<string[]>>('By revision.', both(list('Its commonest responses.', { type: 'string' }))),
  },
  ['check', 'from', 'to'],
);

const requests = both(
  object<Requests>("A revision's requests.", {
    responses: list(
      'By code.',
      object<Response>('A code.', {
        outcome: oneOf('What it means.', OUTCOMES),
        code: text('With its protocol.'),
        count: real('How many had it.'),
      }),
    ),
    latencies: object<Histogram>('Of the successes.', {
      bounds: numbers('In milliseconds.'),
      counts: numbers('Cumulative, and then the total.'),
    }),
  }),
);

const traffic = object<TrafficState>('What the checks on requests share.', {
  anchor: millis('The anchor of the running counts'),
  seen: object<Reading>('What they held at the last look.', {
    ...requests,
    anchored: real('The series from before the anchor.'),
    falls: real('How often a series has fallen.'),
    sampled: object<Reading['sampled'] & object>('When the series were last sampled.', {
      oldest: millis('The first'),
      newest: millis('The last'),
    }),
  }),
  series: text('Which series they are of.'),
  unanswered: real('How many requests the canary should have answered since it last did.'),
  fellAt: millis('When a count last fell'),
  falling: flag('Whether every look since has been discarded.'),
  rate: real('Requests a second in the last window.'),
  weights: list(
    'The last few weights.',
    object<TrafficState['weights'][number]>('A weight.', {
      at: millis('When it was set'),
      weight: whole('In percent.'),
    }),
  ),
  judged: object<ByRevision<Requests>>('Every response that has been judged, and the latest latencies.', requests),
});

const arm = object<Arm>("A revision's requests.", { requests: real('All.'), bad: real('The failed or slow ones.') });
const stretch = { ...both(arm), from: millis('Its start'), seconds: real('Its length.') };

const test = object<Test>('A sequential test.', {
  ...both(arm),
  minutes: whole('The minutes that brought requests.'),
  harm: numbers('The logarithm of the evidence for each degree of harm.'),
  proof: real('That of the evidence that the canary is good.'),
  excess: real('Bad requests beyond a limit.'),
  suspect: object<Test['suspect']>('The requests that the evidence of harm rests on.', stretch),
  usual: arm,
  unusualMinutes: whole('For how long the stable revision has done worse than usual.'),
  bursts: object<Bursts>("The stable revision's bursts.", {
    frequency: real('Their share of the minutes.'),
    peak: real('The share of bad requests in the worst.'),
    mean: real('That in all minutes.'),
  }),
  open: object<Test['open']>('The minute that is not settled.', {
    ...stretch,
    harm: numbers('Its evidence.'),
    own: arm,
  }),
});

const throughput = {
  requests: real('How many ended.'),
  seconds: real('In how long.'),
  blur: real('How wrong that may be.'),
};
const former = {
  'x-kubernetes-preserve-unknown-fields': true,
  type: 'object',
  description: 'Read once after an upgrade.',
};

const checkState = object<CheckState & FormerCheckState>(
  "One check's part.",
  {
    check: text('A fingerprint of the check.'),
    lookedAt: millis('When its source was last asked'),
    tests: list('One for each way in which it sorts requests.', test),
    stepRequests: real("The canary's requests in the current step."),
    warmUp: object<WarmUp>('Kept once the canary has been slow with young pods.', {
      seconds: real('For how long pods count as young.'),
      holding: flag('Whether the weight stands for it.'),
      level: real('The lowest level of latency while slow.'),
      slowSince: millis('Since when it has been slow without catching up'),
      warmSeconds: real('For how long it has been judged with no young pod.'),
    }),
    shortfall: object<Shortfall>('The requests to both revisions, to tell whether some never end.', {
      drift: real('By what share the traffic changes by itself.'),
      tried: flag('Whether it has been withheld once.'),
      before: object<Throughput>('Before the release.', throughput),
      during: object<Shortfall['during']>('While the canary had traffic.', {
        ...throughput,
        canary: real("The canary's part."),
        expected: real('What its weight called for.'),
      }),
      after: object<Throughput>('Since it was withheld.', throughput),
    }),
    restarts: { type: 'object', description: 'By pod.', additionalProperties: { type: 'integer' } },
    failures: whole('The readings that were out of range, or the crashes.'),
    failedAt: time('When the last that counted was.'),
    exit: text('How the last crash ended.'),
    count: former,
    test: former,
    slowMillis: real(former.description),
  },
  ['check'],
);

export const evidence = object<Evidence>(
  'What the checks have gathered.',
  {
    since: time('Since when the canary has been judged.'),
    refencing: flag('Whether that has stopped for a missing fence.'),
    notBefore: time("Before then, requests to the canary Service may have been another revision's."),
    step: whole('The index of the step that is being judged.'),
    pods: whole("The canary's available pods."),
    weight: whole('The last weight that it has had in that step.'),
    steppedAt: time('When the step began.'),
    changedAt: time('When the step began, or pods were added.'),
    traffic,
    tallies: list('By check.', checkState),
    blindSince: time('Since when some check has been unable to see the canary.'),
    withheld: object<Withholding>('Why the canary gets no traffic.', {
      reason: oneOf('In one word.', WITHHOLDING_REASONS),
      message: text('In a sentence.'),
    }),
    forecast: text('How long a verdict will take, where that is long.'),
  },
  ['step', 'pods', 'changedAt', 'tallies'],
);
