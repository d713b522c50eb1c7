// Runs a release's checks. It is pure: what it needs from outside it asks for, and it is run again with the answers.
import { fingerprint } from '../core/fingerprint';
import { timestamp } from '../core/time';
import { countsRequests, kindOf, readsLatencies, withRestarts } from './checks';
import type { AnalysisContext, Measurement } from './context';
import { forecast } from './forecast';
import type { CheckSpec } from './spec';
import type { CheckState, CheckStatus, Evidence, Failure, FormerCheckState, Withholding } from './state';
import { NEW_TEST } from './statistics/sequential';
import { knownTraffic, readTraffic } from './traffic';

/** A source may restart, or a scrape may fail, without the canary losing its traffic. */
const BLIND_MILLIS = 2 * 60_000;

export const NOT_SEEN_YET: Withholding = {
  reason: 'Preparing',
  message: 'Finding out whether the checks can measure.',
};

export interface Analysis {
  readonly evidence?: Evidence;
  readonly checks?: readonly CheckStatus[];
  readonly failed?: { readonly status: CheckStatus; readonly failure: Failure };
  /** The check that has too little evidence for the release to go on. */
  readonly lacking?: CheckStatus;
  /** The time of the oldest look among the checks. A step ends only on looks that have seen all of it. */
  readonly lookedAt: number;
}

type Result = Omit<Measurement, 'status'> & { readonly status?: CheckStatus };

export function analyze(context: AnalysisContext, before?: Evidence, statuses: readonly CheckStatus[] = []): Analysis {
  const checks = withRestarts(context.spec.checks);
  if (checks.length === 0) return { lookedAt: Infinity };
  const evidence = keptUp(context, before);
  const counting = checks.some(countsRequests);
  const known = knownTraffic(context, evidence, checks.some(readsLatencies));
  const traffic = counting ? readTraffic(context, evidence, known) : known;

  const results = checks.map((check): Result => {
    const { name, advisory } = check;
    const { kind, spec } = kindOf(check);
    const id = fingerprintOf(check);
    const state = migrate(evidence.tallies.find((each) => each.check === id) ?? { check: id });
    const measurement = kind.measure(spec, { ...context, evidence, traffic, state });
    const status = measurement.status && { name, advisory, limit: kind.describe(spec), ...measurement.status };
    return { ...measurement, status: status ?? statuses.find((each) => each.name === name) };
  });
  const deciding = results.filter((_, i) => !checks[i].advisory);
  const first = (verdict: CheckStatus['verdict'], among = deciding) =>
    among.find(({ status }) => status?.verdict === verdict);
  const failed = first('Fail');
  const needed = deciding.filter(({ enough }) => context.final || !enough);
  return {
    evidence: {
      ...evidence,
      ...withholding(context, evidence, deciding),
      traffic: counting ? traffic.state : undefined,
      tallies: results.map(({ state }) => state),
      forecast: evidence.forecast ?? (traffic.history && forecast(context, traffic.history)),
    },
    checks: results.flatMap(({ status }) => status ?? []),
    failed: failed?.status && { status: failed.status, failure: failureOf(context, evidence, failed.status, failed) },
    lacking: (first('SourceError') ?? first('NoData', needed))?.status,
    lookedAt: evidence.since === undefined ? -Infinity : Math.min(...deciding.map(({ at }) => at ?? -Infinity)),
  };
}

/** The evidence, with what has happened to the canary since the last decision. */
function keptUp(context: AnalysisContext, before?: Evidence): Evidence {
  const { spec, step, canary, fenced, exposed, weight, formerEndedAt, now } = context;
  const pods = canary.available;
  const evidence = before ?? {
    // A former canary's last requests may not have been scraped yet, and would be counted as new.
    notBefore: formerEndedAt === undefined ? undefined : timestamp(formerEndedAt),
    step,
    pods,
    changedAt: timestamp(now),
    tallies: [],
    withheld: weight === 0 ? NOT_SEEN_YET : undefined,
  };
  // What was gathered before a fence went is kept. What is served from then until the proxies have it again is not.
  if (!fenced) return evidence.since === undefined ? evidence : { ...evidence, since: undefined, refencing: true };
  if (evidence.refencing) {
    const since = timestamp(now + spec.settleSeconds * 1000 + 1);
    return { ...evidence, since, notBefore: since, refencing: undefined };
  }
  const begins = exposed && (evidence.since === undefined || step !== evidence.step);
  return {
    ...evidence,
    since: evidence.since ?? (exposed ? timestamp(now) : undefined),
    step: begins ? step : evidence.step,
    pods,
    weight: begins || weight > 0 ? weight : evidence.weight,
    changedAt: begins || pods > evidence.pods ? timestamp(now) : evidence.changedAt,
    tallies: begins ? evidence.tallies.map((state) => ({ ...state, stepRequests: undefined })) : evidence.tallies,
  };
}

/** A canary gets its first traffic once every check can see it, and loses it when one has been blind for a while. */
function withholding(
  { now, due }: AnalysisContext,
  { withheld, blindSince }: Evidence,
  results: readonly Result[],
): Pick<Evidence, 'withheld' | 'blindSince'> {
  const suspicion = results.find(({ suspected }) => suspected)?.status;
  if (suspicion) {
    return { blindSince, withheld: { reason: 'Suspected', message: `Check ${suspicion.name}: ${suspicion.message}.` } };
  }
  const blind = results.find((result) => result.blind || result.status?.verdict === 'SourceError')?.status;
  if (!blind) {
    return results.every(({ at }) => at !== undefined)
      ? { blindSince: undefined, withheld: undefined }
      : { blindSince, withheld };
  }

  const since = blindSince ?? timestamp(now);
  const reason = blind.verdict === 'SourceError' ? 'SourceError' : 'NoData';
  const cause = { reason, message: `Check ${blind.name} cannot measure: ${blind.message}.` } as const;
  return { blindSince: since, withheld: withheld || due(Date.parse(since) + BLIND_MILLIS) ? cause : undefined };
}

function failureOf(
  { startedAt, now }: AnalysisContext,
  { since }: Evidence,
  { name }: CheckStatus,
  { source }: Result,
): Failure {
  return { check: name, from: since ?? timestamp(startedAt), to: timestamp(now), ...source };
}

/** The first controllers kept one test a check, and a count of its own. The evidence of harm carries over. */
function migrate(stored: CheckState & FormerCheckState): CheckState {
  const { test, count: _count, slowMillis: _slowMillis, ...state } = stored;
  if (!test) return state;
  const { canary, stable, windows: minutes, harm } = test;
  return { ...state, tests: [{ ...NEW_TEST, canary, stable, minutes, harm, suspect: { canary, stable, seconds: 0 } }] };
}

const fingerprints = new WeakMap<CheckSpec, string>();

function fingerprintOf(check: CheckSpec): string {
  const known = fingerprints.get(check) ?? fingerprint(JSON.stringify(check));
  fingerprints.set(check, known);
  return known;
}
