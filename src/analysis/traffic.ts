// Asks a source for the running counts that checks judge, keeps what has been judged, and says why there are none.
import { fingerprint } from '../core/fingerprint';
import type { AnalysisContext } from './context';
import { anchoredAfterFence, fromOrigin } from './late-traffic';
import { takeByPod } from './pod-windows';
import { usableHistory, withProbes } from './probes';
import type { Coverage, Lateness, ShownQueries, TrafficAnswer, TrafficQuery } from './queries';
import { addResponses, type ByRevision, countOf, NO_REQUESTS, type Reading, type Requests } from './requests';
import type { Evidence, TrafficState } from './state';
import { addDurations, latestOf, NO_DURATIONS, totalOf } from './statistics/histogram';
import { telemetryNamed } from './telemetry';
import { podPrefix, PROMQL } from './variables';
import { ANCHOR_MILLIS, take, type Taken, type Window } from './windows';

/** One query serves every built-in check. With the history and the new anchors, that is under six a minute. */
const LOOK_MILLIS = 12_000;
const RETRY_HISTORY_MILLIS = 60_000;
/** A late source that fails keeps its anchor this long, so that the requests of its outage are still judged. */
const LATE_ANCHOR_MILLIS = 60 * 60_000;
/** A canary that has answered none of so many requests cannot be seen. */
const MAX_UNANSWERED = 200;
/** How many latencies are kept. The canary's show how it is doing now, and the stable revision's are the reference. */
const LATEST = { canary: 30, stable: 1000 };
const NOTHING = { canary: NO_REQUESTS, stable: NO_REQUESTS };

export interface Traffic {
  readonly state: TrafficState;
  readonly query: TrafficQuery;
  /** When the source was asked. Unset while it has not answered. */
  readonly at?: number;
  readonly late?: Lateness;
  /** Why the requests cannot be seen. */
  readonly problem?: { readonly verdict: 'NoData' | 'SourceError'; readonly message: string };
  /** What is new since the last decision. */
  readonly window?: Window;
  /** The stable revision's last hour, by the minute. */
  readonly history?: readonly Requests[];
  readonly shown?: ShownQueries;
}

/** The traffic as it was last seen, with nothing asked. */
export function knownTraffic(context: AnalysisContext, evidence: Evidence, timed: boolean): Traffic {
  const traffic = evidence.traffic && anchoredAfterFence(evidence.traffic, evidence);
  const { spec, namespace, stable, canary, startedAt, now } = context;
  const { telemetry } = spec;
  const backends = telemetryNamed(telemetry).byBackend && context.backends;
  const places = backends && fingerprint(JSON.stringify(backends));
  const series = [telemetry, timed ? 'timed' : 'untimed', places, spec.metricsSource].join(' ').trim();
  // An edit of a route, which may also come with a release, hands a series from one backend to another. It counts the
  // former one's requests until the proxies have learnt of that.
  const tracedSince = (edit: number) => backends && { tracedAt: edit + spec.settleSeconds * 1000 };
  const known = traffic ?? { anchor: now, series, weights: [], judged: NOTHING, ...tracedSince(startedAt) };
  // A late source counts from the anchor, so the old one would have requests judged twice.
  const anchor = known.late ? (known.seen?.sampled?.oldest ?? known.anchor) : now;
  const afresh = { series, anchor, seen: undefined, late: undefined, ...tracedSince(now) };
  const before = known.series === series ? known : { ...known, ...afresh };
  const state = withWeight(before, context);
  const services = { stableService: stable.service, canaryService: canary.service, ...(backends && { backends }) };
  const query = { telemetry, namespace, ...services, timed, anchor: state.anchor, serviceSource: spec.metricsSource };
  const own = telemetryNamed(telemetry).byPod && { ...podsOf(context), probePaths: spec.probes?.paths };
  return { state, query: { ...query, ...own } };
}

/** The same for a user's counters. Only a worker's events are sure to follow its share, so no other's is recorded. */
export function knownCounts(
  context: AnalysisContext,
  before: TrafficState | undefined,
  counters: TrafficQuery['counters'],
  checkSource?: string,
): Traffic {
  const { spec, namespace, stable, canary, now } = context;
  const series = spec.metricsSource ?? '';
  const known = before ?? { anchor: now, series, weights: [], judged: NOTHING };
  const current = known.series === series ? known : { ...known, series, seen: undefined };
  const state = context.isWorker ? withWeight(afterWaking(current, context), context) : current;
  const { anchor, stableIsNew } = state;
  const sources = { checkSource, serviceSource: spec.metricsSource };
  const services = { namespace, stableService: stable.service, canaryService: canary.service };
  return { state, query: { ...services, ...sources, ...podsOf(context), counters, timed: false, anchor, stableIsNew } };
}

/** Pods that wake together share a burst of work, so the canary must not be the only one whose first jobs count. */
function afterWaking(state: TrafficState, { stable }: AnalysisContext): TrafficState {
  if (stable.available > 0) return state;
  // A canary that has missed one burst gets another chance with the next.
  return { ...state, stableIsNew: true, unanswered: undefined, seen: state.stableIsNew ? state.seen : undefined };
}

function withWeight(state: TrafficState, { weight, now }: AnalysisContext): TrafficState {
  if (state.weights.at(-1)?.weight === weight) return state;
  return { ...state, weights: [...state.weights.slice(-5), { at: now, weight }] };
}

function podsOf({ canary, stable }: AnalysisContext): Pick<TrafficQuery, 'provider' | 'pods'> {
  const pods = { canary: PROMQL.pods(podPrefix(canary.replicaSet)), stable: PROMQL.pods(podPrefix(stable.replicaSet)) };
  return { provider: 'prometheus', pods };
}

export function readTraffic(context: AnalysisContext, evidence: Evidence, known: Traffic): Traffic {
  const { ask, now, startedAt } = context;
  const { state, query } = known;
  if (query.pods && query.pods.canary === query.pods.stable) {
    const message = "the Deployment's name is so long that both revisions' pods are named alike; shorten it";
    return { ...known, at: startedAt, problem: { verdict: 'SourceError', message } };
  }
  const past = ask('history', { ...query, anchor: startedAt }, (last, value) =>
    last === undefined ? now : value ? Infinity : last + RETRY_HISTORY_MILLIS,
  );
  const look = (anchor: number) =>
    ask('traffic', { ...query, anchor }, (last, value) =>
      last === undefined ? now : nextLook(last, context.end, value?.late?.coverage),
    );
  const reply = look(state.anchor);
  // Without a history the checks go on, and forgive no burst. They do wait for the first try at one.
  if (!reply || !past) return known;

  const { at, value: reading, error } = reply;
  const minutes = past.value?.minutes;
  const history = minutes && usableHistory(context, minutes);
  const taken = reading ? takeFrom(known, reading, context, at) : { state };
  const judged =
    taken.window && isJudged(taken.window, evidence, state) ? judgedPart(taken.window, context) : undefined;
  const { window, probes } = judged ? withProbes(context, judged, state) : {};
  const next = window
    ? {
        ...taken.state,
        ...(probes && { probes }),
        judged: withWindow(state.judged, window, history),
        unanswered: unansweredAfter(state, window),
      }
    : taken.state;
  const needsAnchor = state.seen !== undefined && !next.held && !state.stableIsNew;
  const firstSeries = needsAnchor && reading?.anchored === 0 && reading.sampled !== undefined;
  // A window of the pods' own counts may span several looks, and a new anchor would drop it.
  const midWindow = query.pods && !taken.window && at - state.anchor < 2 * ANCHOR_MILLIS;
  const late = reading?.late;
  const reached = late?.coverage.until ?? at;
  const lifetime = next.late && !late ? LATE_ANCHOR_MILLIS : ANCHOR_MILLIS;
  const outworn = firstSeries || (reached - state.anchor > lifetime && !midWindow);
  if (outworn) look(reached);
  const problem = reading
    ? doubtAbout(context, reading, next, query)
    : { verdict: 'SourceError' as const, message: error };
  const kept = outworn ? { ...next, anchor: reached, seen: undefined } : next;
  return { state: kept, query, at, late, problem, window, history, shown: reading?.shown };
}

function takeFrom(
  { state, query }: Traffic,
  answer: TrafficAnswer,
  { alone, isWorker }: AnalysisContext,
  at: number,
): Taken {
  const { shown: _shown, late, ...reading } = answer;
  if (late) return take(fromOrigin(state, reading, late), reading);
  // A worker that wakes may do all its work before its first scrape, so the time before that starts the first window.
  if (isWorker && !state.seen && !reading.sampled) {
    return { state: { ...state, seen: { ...reading, sampled: { oldest: at, newest: at } } } };
  }
  return query.pods ? takeByPod(state, reading, alone) : take(state, reading);
}

/** A look is put off until the step's end where that is near, so that the two do not follow each other closely. */
function nextLook(last: number, end: number, coverage?: Coverage): number {
  if (coverage) return coverage.next;
  const next = last + LOOK_MILLIS;
  return end > next && end < next + LOOK_MILLIS ? end : next;
}

function isJudged({ from }: Window, { since, notBefore }: Evidence, { tracedAt = 0 }: TrafficState): boolean {
  return since !== undefined && from >= tracedAt && (notBefore === undefined || from >= Date.parse(notBefore));
}

function judgedPart(window: Window, { alone }: AnalysisContext): Window {
  return alone ? { ...window, stable: NO_REQUESTS } : window;
}

function withWindow(
  judged: ByRevision<Requests>,
  window: Window,
  history: readonly Requests[] = [],
): ByRevision<Requests> {
  const reference =
    totalOf(judged.stable.latencies) > 0
      ? judged.stable.latencies
      : history.slice(-10).reduce((sum, { latencies }) => addDurations(sum, latencies), NO_DURATIONS);
  const add = (arm: keyof typeof LATEST, latencies: Requests['latencies']) => ({
    responses: addResponses(judged[arm].responses, window[arm].responses),
    latencies: latestOf(latencies, window[arm].latencies, LATEST[arm]),
  });
  return { canary: add('canary', judged.canary.latencies), stable: add('stable', reference) };
}

function unansweredAfter({ unanswered = 0 }: TrafficState, window: Window): number | undefined {
  const { canary, stable, weight, probes = 0 } = window;
  return countOf(canary) > probes ? undefined : unanswered + Math.round(countOf(stable) * weight.least * 100) / 100;
}

function doubtAbout(
  context: AnalysisContext,
  { sampled }: Reading,
  state: TrafficState,
  query: TrafficQuery,
): Traffic['problem'] {
  const { namespace, stableService, telemetry = 'IstioSidecar' } = query;
  const { falling, unanswered = 0 } = state;
  // The end of a burst of work may show in the stable pods alone, so a worker that has been seen once can be seen.
  const isSeen = context.isWorker && countOf(state.judged.canary) > 0;
  if (unanswered >= MAX_UNANSWERED && !isSeen) return { verdict: 'NoData', message: describeSilence(context, query) };
  if (sampled) {
    return falling ? { verdict: 'NoData', message: 'a count has fallen, so the last look is discarded' } : undefined;
  }
  if (query.pods) {
    const message =
      `the source has no series of ${query.counters?.good.metric ?? "OpenTelemetry's server histograms"} for either ` +
      `revision's pods; have them labelled with the pod and its namespace, and give a pod some work`;
    return { verdict: 'NoData', message };
  }
  if (query.backends?.stable.length === 0) {
    const message =
      `${telemetry} series are named for routes, and none that the controller watches splits ${stableService}; ` +
      'give the service a route, and the controller Gateway API among its meshes';
    return { verdict: 'NoData', message };
  }
  const message =
    `the source has no ${telemetry} series for Service ${namespace}/${stableService}; ` +
    'have it scrape the callers, send the service a request, or name the right metrics in its mesh';
  return { verdict: 'NoData', message };
}

function describeSilence({ isWorker, splitsByPods }: AnalysisContext, { canaryService, pods }: TrafficQuery): string {
  if (isWorker) {
    return (
      `the canary has counted no event, where its share of the pods calls for over ${MAX_UNANSWERED}; ` +
      'its pods hang, get no work, or are not scraped'
    );
  }
  const unseen = pods ? 'its pods report none' : 'its callers are not scraped';
  const causes = splitsByPods
    ? `they hang, ${unseen}, or callers keep their connections to the stable pods`
    : `they hang, or ${unseen}`;
  const callee = splitsByPods ? 'the canary' : canaryService;
  return `no request to ${callee} has ended, where over ${MAX_UNANSWERED} should have; ${causes}`;
}
