// When a canary's requests count, and when it is to have none.
import { timestamp } from '../core/time';
import type { Measurement } from './checks/kind';
import type { AnalysisContext } from './context';
import type { CheckStatus, Evidence, Withholding } from './state';

/** A source may restart, or a scrape may fail, without the canary losing its traffic. */
const BLIND_MILLIS = 2 * 60_000;

export const NOT_SEEN_YET: Withholding = {
  reason: 'Preparing',
  message: 'Finding out whether the checks can measure.',
};

/** A check's measurement, with its whole status. */
export type Result = Omit<Measurement, 'status'> & { readonly status?: CheckStatus };

/** The evidence, with what has happened to the canary since the last decision. */
export function updatedEvidence(context: AnalysisContext, before?: Evidence): Evidence {
  const { spec, step, canary, fenced, exposed, weight, now } = context;
  const evidence = before ?? newEvidence(context);
  // What was gathered before a fence went is kept. What is served from then until the proxies have it again is not.
  if (!fenced) return evidence.since === undefined ? evidence : { ...evidence, since: undefined, refencing: true };
  const settledAt = timestamp(now + spec.settleSeconds * 1000 + 1);
  if (evidence.refencing) return { ...evidence, since: settledAt, notBefore: settledAt, refencing: undefined };

  const current = {
    ...evidence,
    pods: canary.available,
    weight: weight || evidence.weight,
    changedAt: canary.available > evidence.pods ? timestamp(now) : evidence.changedAt,
  };
  const stepBegins = exposed && (evidence.since === undefined || step !== evidence.step);
  if (!stepBegins) return current;
  return {
    ...current,
    since: evidence.since ?? timestamp(now),
    step,
    weight,
    steppedAt: timestamp(now),
    changedAt: timestamp(now),
    tallies: evidence.tallies.map((state) => ({ ...state, stepRequests: undefined })),
  };
}

function newEvidence({ step, canary, weight, formerEndedAt, now }: AnalysisContext): Evidence {
  return {
    // A former canary's last requests may not have been scraped yet, and would be counted as new.
    notBefore: formerEndedAt === undefined ? undefined : timestamp(formerEndedAt),
    step,
    pods: canary.available,
    changedAt: timestamp(now),
    tallies: [],
    withheld: weight === 0 ? NOT_SEEN_YET : undefined,
  };
}

/** A canary gets its first traffic once every check can see it, and loses it when one has been blind for a while. */
export function withholding(
  { now, due, isWorker, canary }: AnalysisContext,
  { withheld, blindSince, changedAt }: Evidence,
  results: readonly Result[],
): Pick<Evidence, 'withheld' | 'blindSince'> {
  const blind = results.find((result) => result.blind || result.status?.verdict === 'SourceError')?.status;
  const suspicion = results.find(({ suspected }) => suspected)?.status;
  if (blind) {
    const since = blindSince ?? timestamp(now);
    const reason = blind.verdict === 'SourceError' ? 'SourceError' : 'NoData';
    const cause = { reason, message: `Check ${blind.name} cannot measure: ${blind.message}.` } as const;
    // A worker that is withheld has no pods, and the first series may come only from them. So they get time to report.
    if (isWorker && reason === 'NoData' && withheld?.reason !== 'NoData' && !suspicion) {
      const from = Math.max(Date.parse(since), Date.parse(changedAt));
      return { blindSince: since, withheld: canary.available > 0 && due(from + BLIND_MILLIS) ? cause : undefined };
    }
    const withholds = withheld ?? suspicion ?? due(Date.parse(since) + BLIND_MILLIS);
    return { blindSince: since, withheld: withholds ? cause : undefined };
  }
  // A check that has no answer yet, as after a restart, may still be blind.
  const answered = results.every(({ at }) => at !== undefined);
  if (!answered && (withheld || !suspicion)) return { blindSince, withheld };
  const message = `Check ${suspicion?.name}: ${suspicion?.message}.`;
  return { blindSince: undefined, withheld: suspicion && { reason: 'Suspected', message } };
}
