// Reads the series that the pods report about themselves: OpenTelemetry's histograms, or a user's counters. Their names
// and labels depend on the SDK and on their way to Prometheus, so a first query finds out which ones exist.
import type { Queries, TrafficQuery } from '../queries';
import { addResponses, type ByRevision, type Requests, type Response } from '../requests';
import { addDurations, type Histogram, NO_DURATIONS } from '../statistics/histogram';
import {
  classifyServed,
  CONVENTIONS,
  openTelemetry,
  PROBE_LIKE,
  SUCCESSES,
  withoutMonitoring,
} from '../telemetry/open-telemetry';
import { counterSelector, POD_NAMINGS } from '../telemetry/pods';
import { selector, type SeriesLabels, withLabel } from '../telemetry/telemetry';
import type { PrometheusApi, Sample } from './prometheus-api';
import { checked, histogramIn, LOOKBACK_MILLIS, millisOf, minutesIn, partOf, union } from './prometheus-parts';
import type { MetricsProvider } from './provider';

type Arm = keyof ByRevision<unknown>;
const ARMS = ['canary', 'stable'] as const;

/** Series that may count some of a revision's work. Each member that is a text is a selector, apart from the labels. */
interface Candidate {
  readonly arm: Arm;
  /** What it counts. Of several candidates for the same, the first that exists is read. */
  readonly counts: string;
  readonly podLabel: string;
  /** With the probes, which show that a pod can be seen before it has had a request. */
  readonly all: string;
  readonly judged: string;
  readonly outcomeLabels: readonly string[];
  classify(labels: SeriesLabels): Omit<Response, 'count'>;
  readonly buckets?: { readonly series: string; readonly unitMillis: number };
  readonly probeLike?: string;
}

export function prometheusByPod(api: Pick<PrometheusApi, 'query'>): Omit<MetricsProvider, 'query'> {
  async function existing(candidates: Candidate[], millis: number, at: number, namespace: string) {
    const parts = candidates.map(({ all }, i) => [i, `count(last_over_time(${all}[${millis}ms]))`]);
    const samples = checked(await api.query(union(Object.fromEntries(parts)), at, namespace));
    return candidates
      .filter((_, i) => partOf(samples, `${i}`).length > 0)
      .filter((one, i, found) => found.findIndex(({ arm, counts }) => arm === one.arm && counts === one.counts) === i);
  }

  return {
    async traffic(about, now, namespace) {
      const age = Math.max(1, now - about.anchor);
      const candidates = ARMS.flatMap((arm) => candidatesFor(about, arm));
      const found = await existing(candidates, age + LOOKBACK_MILLIS, now, namespace);
      const samples =
        found.length > 0 ? checked(await api.query(trafficQuery(found, age, about.stableIsNew), now, namespace)) : [];
      if (samples.some(({ value }) => value < 0)) throw new Error('Prometheus answered with a count below zero');
      const [oldest, newest] = ['oldest', 'newest'].map((part) => valuesOf(samples, found, part).map(millisOf));
      return {
        canary: requestsIn(samples, found, 'canary'),
        stable: requestsIn(samples, found, 'stable'),
        anchored: total(valuesOf(samples, found, 'anchored')),
        falls: total(valuesOf(samples, found, 'falls', 'canary')),
        stableFalls: total(valuesOf(samples, found, 'falls', 'stable')),
        sampled: newest.length > 0 ? { oldest: Math.min(...oldest), newest: Math.max(...newest) } : undefined,
        shown: queriesForPeople(found),
      };
    },

    async history(about, _now, namespace) {
      // The pods that serve now show how their series are named, and a short range is cheaper than the hour.
      const found = await existing(candidatesFor(about, 'stable'), LOOKBACK_MILLIS, about.anchor, namespace);
      if (found.length === 0) return { minutes: [] };
      const samples = checked(await api.query(historyQuery(found), about.anchor, namespace, 'matrix'));
      return { minutes: minutesIn(samples).map((minute) => requestsIn(minute, found, 'stable')) };
    },
  };
}

function candidatesFor({ namespace, pods, counters, probePaths = [], timed }: TrafficQuery, arm: Arm): Candidate[] {
  return POD_NAMINGS.flatMap(({ label: podLabel, matchers }): Candidate[] => {
    const own = matchers(namespace, pods?.[arm] ?? '');
    if (counters) {
      return (['good', 'bad'] as const).map((counts) => {
        const all = counterSelector(counters[counts], own);
        const classify = () => ({ outcome: counts === 'good' ? 'ok' : 'error', code: counts }) as const;
        return { arm, counts, podLabel, all, judged: all, outcomeLabels: [], classify };
      });
    }
    return CONVENTIONS.flatMap(({ protocol, names, unitMillis }) =>
      names.map((name): Candidate => {
        const real = (suffix: string, more: readonly string[] = []) =>
          selector(`${name}${suffix}`, {}, ...own, ...withoutMonitoring(protocol, probePaths), ...more);
        return {
          arm,
          counts: protocol,
          podLabel,
          all: selector(`${name}_count`, {}, ...own),
          judged: real('_count'),
          outcomeLabels: openTelemetry.outcomeLabels,
          classify: (labels) => classifyServed(protocol, labels),
          buckets: timed ? { series: real('_bucket', SUCCESSES[protocol]), unitMillis } : undefined,
          probeLike: protocol === 'http' ? real('_count', PROBE_LIKE) : undefined,
        };
      }),
    );
  });
}

/**
 * Sums of last values, which keep what a pod counted before it went. A canary's pods are new, so all that they have
 * counted is new too, even in a series' first sample. A stable pod may only be new to Prometheus. So its series count
 * from zero if it was known at the anchor, or if they began after its first sample, as the first failure's does.
 */
function trafficQuery(found: readonly Candidate[], age: number, stableIsNew = false): string {
  const range = `[${age + LOOKBACK_MILLIS}ms]`;
  const atAnchor = (series: string) => `count_over_time(${series}[${LOOKBACK_MILLIS}ms] offset ${age}ms)`;
  const samplesOf = (series: string) => `count_over_time(${series}${range})`;
  return unionOf(found, (candidate) => {
    const { arm, all, podLabel: pod } = candidate;
    const counted = (series: string) => {
      const last = `last_over_time(${series}${range})`;
      if (arm === 'canary' || stableIsNew) return last;
      const later = `${samplesOf(series)} < on(${pod}) group_left() max by (${pod}) (${ofStable(found, samplesOf)})`;
      return [
        `(${last} and on(${pod}) (${ofStable(found, atAnchor)}))`,
        `(${last} and (${later}))`,
        `(${last} - min_over_time(${series}${range}))`,
      ].join(' or ');
    };
    return {
      ...countParts(candidate, range, counted),
      anchored: `count(${atAnchor(all)})`,
      falls: `sum(resets(${all}${range}))`,
      oldest: `min(timestamp(${all}))`,
      newest: `max(timestamp(${all}))`,
    };
  });
}

/** What each minute added. A burst often starts a series, which counts from zero if its pod was known before. */
function historyQuery(found: readonly Candidate[]): string {
  const known = ofStable(found, (series) => `${series} offset 1m`);
  const parts = unionOf(found, (candidate) =>
    countParts(
      candidate,
      '[1m]',
      (series) => `(${series} - ${series} offset 1m) or (${series} and on(${candidate.podLabel}) (${known}))`,
    ),
  );
  return `(${parts})[1h:1m]`;
}

function countParts(candidate: Candidate, range: string, count: (series: string) => string): Record<string, string> {
  const { judged, outcomeLabels, buckets, probeLike, podLabel } = candidate;
  return {
    responses: `sum by (${outcomeLabels}) (${count(judged)})`,
    ...(buckets && { latencies: `sum by (le) (${count(buckets.series)})` }),
    ...(probeLike && { probeLike: `sum(${count(probeLike)})` }),
    ...(probeLike && { scrapes: `sum(max by (${podLabel}) (count_over_time(${probeLike}${range})))` }),
  };
}

function ofStable(found: readonly Candidate[], expression: (series: string) => string): string {
  return found.flatMap(({ arm, all }) => (arm === 'stable' ? expression(all) : [])).join(' or ');
}

const keyOf = ({ arm, counts }: Candidate, part: string) => `${arm}-${counts}-${part}`;
const total = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0);

function unionOf(found: readonly Candidate[], partsOf: (candidate: Candidate) => Record<string, string>): string {
  const parts = found.flatMap((one) => Object.entries(partsOf(one)).map(([part, query]) => [keyOf(one, part), query]));
  return union(Object.fromEntries(parts));
}

function valuesOf(samples: readonly Sample[], found: readonly Candidate[], part: string, only?: Arm): number[] {
  return found
    .filter(({ arm }) => arm === (only ?? arm))
    .flatMap((candidate) => partOf(samples, keyOf(candidate, part)).map(({ value }) => value));
}

function requestsIn(samples: readonly Sample[], found: readonly Candidate[], arm: Arm): Requests {
  const own = found.filter((candidate) => candidate.arm === arm);
  const responses = own.flatMap((one) =>
    partOf(samples, keyOf(one, 'responses')).map(({ labels, value }) => ({ ...one.classify(labels), count: value })),
  );
  const latencies = own
    .map((one) => histogramIn(partOf(samples, keyOf(one, 'latencies')), one.buckets?.unitMillis ?? 1))
    .reduce((sum: Histogram, histogram) => addDurations(sum, histogram), NO_DURATIONS);
  const [probeLike, scrapes] = ['probeLike', 'scrapes'].map((part) => total(valuesOf(samples, own, part)));
  return { responses: addResponses([], responses), latencies, ...(probeLike > 0 && { probeLike, scrapes }) };
}

function queriesForPeople(found: readonly Candidate[]): Queries['traffic']['answered']['shown'] {
  const rateOf = ({ arm, counts }: Candidate, series: string, labels: readonly string[]) =>
    withLabel(withLabel(`sum by (${labels}) (rate(${series}[2m]))`, 'revision', arm), 'counts', counts);
  return {
    responses: found.map((one) => rateOf(one, one.judged, one.outcomeLabels)).join(' or '),
    latencies: found.flatMap((one) => (one.buckets ? rateOf(one, one.buckets.series, ['le']) : [])).join(' or '),
  };
}
