// A request that never ends is in no metric, so a canary that hangs only seems to get less than its weight. But so does
// one that some callers pass by. Only in the first case do fewer requests end in all, and more again without the canary.
import { type CheckContext, type Measurement, show, showPercent } from '../context';
import { countOf, type Requests } from '../requests';
import type { Shortfall, Throughput } from '../state';
import type { Window } from '../traffic';
import { sourceOf } from './requests';

/** The canary is short of requests below this part of what its weight calls for. */
const SHORT = 0.8;
/** The odds that settle whether requests are missing. */
const ODDS = Math.log(200);
/** Below this weight, a hang moves the total too little to be worth remembering once the weight has risen. */
const TELLING_WEIGHT = 0.3;
/** The history is compared in blocks of this length, to learn how far the traffic drifts by itself. */
const BLOCK_MINUTES = 5;
const LEAST_DRIFT = 0.03;
/** How long the traffic is measured, with the canary or without it: at least, and before the likelier answer is taken. */
const MEASURED_SECONDS = { least: 90, most: 12 * 60 };

const NOTHING = { requests: 0, seconds: 0, blur: 0 };
const NOTHING_YET = { ...NOTHING, canary: 0, expected: 0 };
const rateOf = ({ requests, seconds }: Throughput): number => requests / seconds;

/** A measurement, unless the canary's requests seem not to end. */
export function withShortfall(context: CheckContext, measurement: Measurement): Measurement {
  const { traffic, traffic: { window, history }, alone } = context;
  const known = context.state.shortfall ?? start(history);
  if (!known || alone || measurement.status?.verdict === 'Fail') return measurement;
  const shortfall = window ? withWindow(known, window) : known;
  const { before, during, after } = shortfall;
  const result = { ...measurement, state: { ...measurement.state, shortfall }, suspected: after !== undefined };

  const answered = `the canary has answered ${showPercent(during.canary / Math.max(1, during.expected))} of the requests that its weight calls for`;
  const seen = `${answered}, and ${show(rateOf(during))} a second end in all, against ${show(rateOf(before))} before`;
  if (after && areMissing(shortfall, after)) {
    const message = `requests do not end: ${seen} and ${show(rateOf(after))} without it`;
    return { ...result, status: { verdict: 'Fail', message }, source: sourceOf(traffic) };
  }
  if (after) return { ...result, enough: false, status: { verdict: 'NoData', message: `requests may not be ending: ${seen}` } };
  const doubtful = context.weight > 0 && context.weight <= 90 && areMissing(shortfall, before) === undefined;
  if (!doubtful || measurement.status?.verdict !== 'Pass') return result;
  const message = `${answered}; it is too early to tell whether the others pass it by or never end`;
  return { ...result, enough: true, status: { verdict: 'NoData', message } };
}

function start(history: readonly Requests[] = []): Shortfall | undefined {
  const blocks: number[] = [];
  for (let end = history.length; end >= BLOCK_MINUTES; end -= BLOCK_MINUTES) {
    blocks.push(history.slice(end - BLOCK_MINUTES, end).reduce((sum, minute) => sum + countOf(minute), 0));
  }
  if (blocks.length < 2 || blocks.includes(0)) return undefined;
  // What chance could well make of two neighbours is no drift.
  const changes = blocks.slice(1).map((block, i) => ((block - blocks[i]) ** 2 - 2 * (block + blocks[i])) / (block * blocks[i]));
  const drift = Math.sqrt(Math.max(LEAST_DRIFT ** 2, changes.reduce((sum, change) => sum + change) / changes.length));
  const latest = blocks[0] > 1000 ? blocks.slice(0, 1) : blocks.slice(0, 3);
  const before = { ...NOTHING, requests: latest.reduce((sum, block) => sum + block), seconds: latest.length * BLOCK_MINUTES * 60 };
  return { drift, before, during: NOTHING_YET };
}

function withWindow(shortfall: Shortfall, { canary, stable, seconds, blur, weight }: Window): Shortfall {
  const { drift, before, after } = shortfall;
  const add = (to: Throughput) =>
    ({ requests: to.requests + countOf(canary) + countOf(stable), seconds: to.seconds + seconds, blur: Math.max(to.blur, blur) });
  if (after) {
    const longer = weight.most === 0 ? add(after) : after;
    return areMissing(shortfall, longer) === false ? { drift, before: longer, during: NOTHING_YET, tried: true } : { ...shortfall, after: longer };
  }
  // The stable revision's requests say how many the canary was sent, so it must have some.
  if (weight.least === 0 || weight.most > 0.9) return shortfall;
  const known = weight.least < Math.min(weight.most, TELLING_WEIGHT) ? NOTHING_YET : shortfall.during;
  const expected = known.expected + (countOf(stable) * weight.mean) / (1 - weight.mean);
  const next = { ...shortfall, during: { ...add(known), canary: known.canary + countOf(canary), expected } };
  return areMissing(next, before) ? { ...next, after: NOTHING } : next;
}

/**
 * Whether the requests that the canary lacks are missing from the total too, beside a time without it. Undefined while
 * that could be either. Where the traffic drifts by as much as they would make, it is never known.
 */
function areMissing({ drift, during, after, tried }: Shortfall, without: Throughput): boolean | undefined {
  const { canary, expected, requests, seconds } = during;
  if (seconds === 0) return tried ? undefined : false;
  const [lacking, usual] = [expected - canary, rateOf(without) * seconds];
  if (canary >= SHORT * expected || lacking < 2 * drift * (requests + lacking)) return false;
  if (Math.min(seconds, without.seconds) < MEASURED_SECONDS.least) return undefined;

  const spread = ({ requests: count, seconds: length, blur }: Throughput) => 1 / Math.max(1, count) + (blur / length) ** 2;
  const variance = (requests + lacking) ** 2 * (spread(during) + spread(without) + drift ** 2);
  const evidence = (lacking * (usual - requests - lacking / 2)) / variance;
  // Both counts are random, so the lack itself may be chance.
  if (evidence > 0 && lacking < 3.5 * Math.sqrt(2 * expected)) return undefined;
  return Math.abs(evidence) > ODDS || (after ?? during).seconds > MEASURED_SECONDS.most ? evidence > 1 : undefined;
}
