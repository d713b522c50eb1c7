// A request that never ends is in no metric, so a canary that hangs only seems to get less than its weight. But so does
// one that some callers pass by. Only in the first case do fewer requests end in all, and more again without the canary.
import { type CheckContext, type Measurement, show, showPercent } from '../context';
import { countOf, type Requests } from '../requests';
import type { Shortfall, Throughput } from '../state';
import type { Window } from '../traffic';
import { sourceOf } from './requests';

/** The canary is short of requests below this part of what its weight calls for. */
const SHORT = 0.8;
/** How far the traffic may drift by itself in a few minutes, and how many standard deviations settle a doubt. */
const DRIFT = 0.02;
const DEVIATIONS = 3;
/** How much history says what the traffic was before. */
const BEFORE = { leastMinutes: 5, requests: 3000 };
/** How long a doubt may hold a promotion, and how long the canary's traffic is withheld. */
const DOUBT_SECONDS = 20 * 60;
const TRIAL_SECONDS = { least: 90, most: 600 };

const NOTHING = { requests: 0, seconds: 0, canary: 0, expected: 0 };
const rateOf = ({ requests, seconds }: Throughput): number => requests / seconds;

/** A measurement, unless the canary's requests seem not to end. */
export function withShortfall(context: CheckContext, measurement: Measurement): Measurement {
  const { traffic, traffic: { window, history }, alone } = context;
  const known = context.state.shortfall ?? start(history);
  if (!known || alone || measurement.status?.verdict === 'Fail') return measurement;
  const shortfall = window ? withWindow(known, window) : known;
  const { before, during, after } = shortfall;
  const result = { ...measurement, state: { ...measurement.state, shortfall }, suspected: after !== undefined };

  const answered = `the canary has answered ${showPercent(during.canary / during.expected)} of the requests that its weight calls for`;
  const seen = `${answered}, and ${show(rateOf(during))} a second end in all, against ${show(rateOf(before))} before`;
  if (after && comeBack(shortfall, after) === true) {
    const message = `requests do not end: ${seen} and ${show(rateOf(after))} without it`;
    return { ...result, status: { verdict: 'Fail', message }, source: sourceOf(traffic) };
  }
  if (after) return { ...result, enough: false, status: { verdict: 'NoData', message: `requests may not be ending: ${seen}` } };
  const doubtful = areMissing(shortfall) === undefined && during.seconds < DOUBT_SECONDS;
  if (!doubtful || measurement.status?.verdict !== 'Pass') return result;
  const message = `${answered}; it is too early to tell whether the others pass it by or never end`;
  return { ...result, enough: true, status: { verdict: 'NoData', message } };
}

function start(history: readonly Requests[] = []): Shortfall | undefined {
  let before = { requests: 0, seconds: 0 };
  for (const minute of history.toReversed()) {
    if (before.requests >= BEFORE.requests && before.seconds >= BEFORE.leastMinutes * 60) break;
    before = { requests: before.requests + countOf(minute), seconds: before.seconds + 60 };
  }
  return history.length >= BEFORE.leastMinutes && before.requests > 0 ? { before, during: NOTHING } : undefined;
}

function withWindow(shortfall: Shortfall, { canary, stable, seconds, weight }: Window): Shortfall {
  const { during, after } = shortfall;
  const add = (to: Throughput) => ({ requests: to.requests + countOf(canary) + countOf(stable), seconds: to.seconds + seconds });
  if (after) {
    const longer = weight.most === 0 ? add(after) : after;
    return comeBack(shortfall, longer) === false ? { before: longer, during: NOTHING } : { ...shortfall, after: longer };
  }
  // The stable revision's requests say how many the canary was sent, so it must have some.
  if (weight.mean === 0 || weight.most > 0.9) return shortfall;
  const expected = during.expected + (countOf(stable) * weight.mean) / (1 - weight.mean);
  const next = { ...shortfall, during: { ...add(during), canary: during.canary + countOf(canary), expected } };
  return areMissing(next) ? { ...next, after: { requests: 0, seconds: 0 } } : next;
}

/** Whether the requests that the canary lacks are missing from the total too. Undefined while that could be either. */
function areMissing({ before, during }: Shortfall): boolean | undefined {
  const { canary, expected, requests, seconds } = during;
  if (canary >= SHORT * expected - Math.sqrt(expected)) return false;
  const [lacking, usual] = [expected - canary, rateOf(before) * seconds];
  const missing = usual - requests;
  const noise = DEVIATIONS * Math.sqrt(usual + usual ** 2 / before.requests + (DRIFT * usual) ** 2);
  if (missing > lacking / 2) return Math.min(missing, lacking) > noise ? true : undefined;
  return lacking - missing > noise ? false : undefined;
}

/** Whether they have come back since the canary lost its traffic. */
function comeBack({ before, during }: Shortfall, after: Throughput): boolean | undefined {
  if (after.seconds < TRIAL_SECONDS.least) return undefined;
  const lost = Math.min(rateOf(before) - rateOf(during), (during.expected - during.canary) / during.seconds);
  const halfway = (rateOf(during) + lost / 2) * after.seconds;
  const deviations = (after.requests - halfway) / Math.sqrt(Math.max(1, halfway));
  return Math.abs(deviations) > 1.5 || after.seconds >= TRIAL_SECONDS.most ? deviations > 0 : undefined;
}
