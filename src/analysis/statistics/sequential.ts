// Tests on counts that stay valid however often they are looked at. docs/checks.md explains them.
import { type Infer, type InferFields, list, object, real, whole } from '../../core/schema';
import {
  type Arm,
  armSchema,
  type Bursts,
  burstsSchema,
  isFarAbove,
  isFarBelow,
  mayBeBursts,
  NONE,
  shareOf,
  sum,
} from './shares';

/** How large a share of the canary's requests may be bad. */
export interface Standard {
  /** An absolute limit. Without one, and while it misses the limit too, the stable revision sets the standard. */
  readonly limit?: number;
  /** Beside the stable revision: this many times its share, plus the allowance. */
  readonly ratio: number;
  readonly allowance: number;
  /** A pass must rule out that the canary is worse than the ratio allows by this much. */
  readonly margin: number;
}

const armFields = { canary: armSchema, stable: armSchema };
export type Arms = InferFields<typeof armFields>;

/** The requests of a time that overlaps no other. */
export interface Sample extends Arms {
  /** In epoch milliseconds. */
  readonly from: number;
  readonly seconds: number;
  /** A floor for the canary's share of them, where the weight changed meanwhile. */
  readonly leastShare: number;
}

/** What the stable revision did before the release. */
export interface Past {
  /** All its requests, and its latest ones outside bursts. */
  readonly total: Arm;
  readonly usual: Arm;
  readonly bursts?: Bursts;
}

const stretchFields = { ...armFields, from: real('Its start, in epoch milliseconds.').optional() };
export type Stretch = InferFields<typeof stretchFields>;

/** Evidence is a logarithm of odds, and is settled minute by minute, since a burst fills one. */
export const testSchema = object('The state of a sequential test.', {
  ...armFields,
  minutes: whole('The minutes that brought requests.'),
  harm: list('For each alternative, the evidence that the canary is that much worse than allowed.', real()),
  proof: real('The evidence that the canary is good, and not clearly bad.'),
  excess: real('How many more bad requests it has had than a limit allows.'),
  suspect: object('The requests that the evidence of harm rests on.', {
    ...stretchFields,
    seconds: real('Its length.'),
  }).lenient(),
  usual: armSchema.with({ description: "The stable revision's latest requests outside bursts." }),
  unusualMinutes: whole('For how many minutes in a row the stable revision has done far worse than usual.'),
  bursts: burstsSchema.optional(),
  open: object('The minute that is not settled yet.', {
    ...stretchFields,
    seconds: real('Its length.'),
    harm: list('Its evidence of harm.', real()),
    own: armSchema.with({ description: "The canary's requests, less the samples in which both revisions did badly." }),
  }).lenient(),
}).lenient();
export type Test = Infer<typeof testSchema>;

export type Finding = 'harmful' | 'suspect' | 'unproven' | 'sound';

/** By Ville's inequality, a canary that meets the standard ever reaches odds of k to 1 with a chance of at most 1/k. */
const ODDS = { fail: 100, suspect: 10, pass: 20 };
/** How many times the allowed odds of a bad request the canary may really have. The evidence is the mean over these. */
const ALTERNATIVES = [1.5, 2, 4, 8, 16, 64];
/** Above this share of the traffic, the stable revision serves too little to compare with. */
const MAX_COMPARABLE_SHARE = 0.9;
/** A canary that is only as good as a stable revision with more bad requests than this has proved nothing. */
const WORST_STANDARD = 1 / 3;
/** How many of the stable revision's requests say what is usual, and after how many minutes a fault has become so. */
const USUAL = { requests: 1000, minutes: 3 };
/** Scrapes come a little early or late. */
const MINUTE_SECONDS = 55;

const NO_ARMS: Arms = { canary: NONE, stable: NONE };
const NO_TIME = { ...NO_ARMS, seconds: 0 };
export const NEW_TEST: Test = {
  ...NO_ARMS,
  minutes: 0,
  harm: [],
  proof: 0,
  excess: 0,
  suspect: NO_TIME,
  usual: NONE,
  unusualMinutes: 0,
  open: { ...NO_TIME, harm: [], own: NONE },
};

export function weigh(before: Test, sample: Sample, standard: Standard, past?: Past): Test {
  const { open, usual, bursts } = before;
  const test = {
    ...before,
    ...join(before, sample),
    usual: usual.requests > 0 || !past ? usual : latest(past.usual),
    bursts: past ? past.bursts : bursts,
  };
  const { bad, trials, chance } = trialsIn(sample, test, standard, sum(test.stable, past?.total ?? NONE));
  const harm = ALTERNATIVES.map((times, i) =>
    rounded((open.harm[i] ?? 0) + bad * Math.log(times) - trials * Math.log1p(chance * (times - 1))),
  );
  const seconds = open.seconds + sample.seconds;
  const shared = sample.canary.bad > 0 && shareOf(sample.stable) > 2 * shareOf(test.usual) + standard.margin;
  const own = shared ? open.own : sum(open.own, sample.canary);
  const next = { ...test, open: { ...join(open, sample), from: open.from ?? sample.from, seconds, harm, own } };
  return seconds < MINUTE_SECONDS ? next : settle(next, standard);
}

/** What the test says now, and the requests that speak against the canary, or else all of them. */
export function conclude(unsettled: Test, standard: Standard): Stretch & { readonly finding: Finding } {
  const { harm, proof, excess, suspect, canary, stable } = settle(unsettled, standard);
  const odds = Math.exp(meanOdds(harm));
  if (odds >= ODDS.suspect) return { ...suspect, finding: odds >= ODDS.fail ? 'harmful' : 'suspect' };
  // The lack of harm proves nothing. No number of requests could prove a limit of none, though.
  const proven = excess <= 0 && (standard.limit === 0 ? canary.requests > 0 : proof >= Math.log(ODDS.pass));
  return { canary, stable, finding: proven ? 'sound' : 'unproven' };
}

/** The test without what it knows about the canary. */
export function withoutCanary({ stable, usual, bursts }: Test): Test {
  return { ...NEW_TEST, stable, usual, bursts };
}

/** A sample as so many trials, each of which goes against a canary that just meets the standard with this chance. */
function trialsIn(sample: Sample, test: Test, standard: Standard, allStable: Arm) {
  const { canary, stable, leastShare } = sample;
  const { limit, ratio, allowance, margin } = standard;
  const usual = shareOf(test.usual);
  if (canary.requests === 0) return { bad: 0, trials: 0, chance: 0 };
  if (limit !== undefined && Math.max(usual, shareOf(stable), shareOf(test.open.stable)) <= limit) {
    return { bad: canary.bad, trials: canary.requests, chance: limit };
  }

  const share = canary.requests / (canary.requests + stable.requests);
  if (share > MAX_COMPARABLE_SHARE && canary.requests + test.open.canary.requests >= 10) {
    // The canary is held to what the stable revision did before. Three more bad requests bound that at 95%.
    const doubt = Math.min(margin, (ratio * 3) / allStable.requests);
    const allowed = ratio * Math.max(usual, shareOf(allStable)) + doubt + allowance;
    return { bad: canary.bad, trials: canary.requests, chance: Math.min(1, allowed) };
  }

  // Of the bad requests of both revisions, how many fall on the canary? A fault that they share changes nothing in
  // that. Where most requests are bad, it says more how many of the good ones fall on the stable revision.
  const goodOf = ({ requests, bad }: Arm): Arm => ({ requests, bad: requests - bad });
  const [accused, other, part] =
    usual > 0.5
      ? [goodOf(stable), goodOf(canary), 1 - share]
      : [canary, stable, Math.max(share, Math.min(leastShare, MAX_COMPARABLE_SHARE))];
  const trials = accused.bad + other.bad + (allowance * other.requests) / ratio;
  return { bad: accused.bad, trials, chance: (ratio * part) / (ratio * part + 1 - part) };
}

/** Adds the open minute to the evidence. */
function settle(before: Test, standard: Standard): Test {
  const { open, bursts } = before;
  const test = { ...before, ...followStable(before) };
  if (open.canary.requests === 0) return { ...test, open: NEW_TEST.open };

  const earlier: Test['suspect'] = meanOdds(test.harm) > 0 ? test.suspect : NO_TIME;
  const suspect = { ...join(earlier, open), from: earlier.from ?? open.from, seconds: earlier.seconds + open.seconds };
  const excusable = bursts && [open, suspect].every(({ canary, seconds }) => mayBeBursts(canary, seconds, bursts));
  const burstChance = excusable ? bursts.frequency : 0;
  return {
    ...test,
    ...proofAfter(test, burstChance, standard),
    harm: harmAfter(test, burstChance),
    minutes: test.minutes + 1,
    suspect,
    open: NEW_TEST.open,
  };
}

/** With some chance the minute holds a burst, whatever the canary is worth. That caps what it can say either way. */
function harmAfter({ harm, minutes, open }: Test, burstChance: number): number[] {
  const orBurst = (evidence: number) =>
    logSum([Math.log(1 - burstChance) + evidence, Math.log(burstChance) + Math.max(0, ...open.harm)]);
  // Any minute may be the one in which the canary turned bad, so a good start hides no late fault. These add up to 1.
  const prior = -Math.log((minutes + 1) * (minutes + 2));
  return open.harm.map((evidence, i) =>
    rounded(logSum([harm[i] ?? -Infinity, prior]) + orBurst(evidence) - orBurst(0)),
  );
}

/**
 * A fault that the stable revision has too says nothing against the canary, and one that may be a burst says little.
 */
function proofAfter(test: Test, burstChance: number, standard: Standard): Pick<Test, 'proof' | 'excess'> {
  const { canary, stable, own } = test.open;
  const usual = shareOf(test.usual);
  const { proof, excess } = proofIn(canary, usual, standard);
  const shared = test.unusualMinutes > 0 || usual > WORST_STANDARD;
  const besideStable = proofIn(canary, shareOf(stable), standard).proof;
  const floor = shared ? 0 : Math.min(0, Math.max(Math.log(burstChance) / 2, besideStable));
  const excused = shared || (burstChance > 0 && isFarAbove(canary, usual));
  return {
    proof: rounded(test.proof + Math.max(proof, proofIn(own, usual, standard).proof, floor)),
    excess: rounded(test.excess + (excused ? Math.min(0, excess) : excess)),
  };
}

/** What is usual follows the stable revision down at once, and up only when that lasts longer than its bursts would. */
function followStable({
  usual,
  unusualMinutes,
  bursts,
  open: { stable },
}: Test): Pick<Test, 'usual' | 'unusualMinutes'> {
  const unusual = usual.requests > 0 && isFarAbove(stable, shareOf(usual));
  const lasting = unusualMinutes + 1 >= USUAL.minutes && (bursts?.frequency ?? 0) ** (unusualMinutes + 1) < 0.01;
  if (unusual && !lasting) return { usual, unusualMinutes: unusualMinutes + 1 };
  const changed = unusual || isFarBelow(stable, shareOf(usual));
  return { usual: latest(changed ? stable : sum(usual, stable)), unusualMinutes: 0 };
}

/** How much likelier the requests are from a good canary than from a clearly bad one. */
function proofIn({ requests, bad }: Arm, usualShare: number, { limit, ratio, margin }: Standard) {
  const usual = Math.min(usualShare, WORST_STANDARD);
  const compared = limit === undefined || usual > limit;
  const good = compared ? usual + margin / 10 : Math.max(limit / 2, usual, Number.EPSILON);
  const clearlyBad = Math.min(compared ? ratio * usual + margin : Math.max(3 * limit, good), (1 + good) / 2);
  return {
    proof: bad * Math.log(good / clearlyBad) + (requests - bad) * Math.log((1 - good) / (1 - clearlyBad)),
    excess: limit === undefined ? 0 : bad - requests * (compared ? 1.25 * usual : limit),
  };
}

function join(a: Arms, b: Arms): Arms {
  return { canary: sum(a.canary, b.canary), stable: sum(a.stable, b.stable) };
}

function latest({ requests, bad }: Arm): Arm {
  const kept = Math.min(1, USUAL.requests / requests);
  return { requests: rounded(requests * kept), bad: rounded(bad * kept) };
}

const meanOdds = (harm: readonly number[]): number => logSum(harm) - Math.log(ALTERNATIVES.length);

/** More digits would only swell the status. */
const rounded = (value: number): number => Math.round(value * 1e4) / 1e4;

function logSum(logarithms: readonly number[]): number {
  const top = Math.max(...logarithms);
  if (top === -Infinity) return top;
  return top + Math.log(logarithms.reduce((total, each) => total + Math.exp(each - top), 0));
}
