// The questions that Prometheus answers.
import type { Histogram } from '../../release/judge/histogram';
import type { Arm } from '../../release/judge/status';
import { withWindow } from '../../release/judge/variables';
import type { Counting } from '../../release/questions';
import type { Sources } from '../inquiries';
import { telemetryNamed } from '../telemetry';
import type { Telemetry } from '../telemetry/telemetry';
import { parseNumber, type Prometheus, type Sample } from './prometheus';

const ARM = 'cdk8s_mesh_arm';

export function metricsIn(prometheus: Pick<Prometheus, 'query'>): Pick<Sources, 'outcomes' | 'latencies' | 'query'> {
  /** Both revisions in one query, so that no scrape can land between them. */
  async function count<T>(about: Counting, now: number, of: 'requests' | 'latencies', by: readonly string[], read: (samples: Sample[]) => T) {
    const arms = Object.entries({ canary: about.canaryService, stable: about.stableService }).map(([arm, service]) => {
      const series = telemetryNamed(about.telemetry)[of](about.namespace, service);
      return `label_replace(sum by (${by.join(',')}) (${growth(series, now - about.since, about.lead)}), "${ARM}", "${arm}", "", "")`;
    });
    const samples = await prometheus.query(arms.join(' or '), now, about.namespace);
    const odd = samples.find(({ labels, value }) => !labels[ARM] || !(value >= 0 && value < Infinity));
    if (odd) throw new Error(`Prometheus answered with ${odd.value}, which is no count of what was asked`);
    const [canary, stable] = ['canary', 'stable'].map((arm) => read(samples.filter(({ labels }) => labels[ARM] === arm)));
    return { canary, stable };
  }

  return {
    outcomes: (about, now) => {
      const telemetry = telemetryNamed(about.telemetry);
      return count(about, now, 'requests', telemetry.outcomeLabels, (samples) => outcomesIn(samples, telemetry));
    },
    latencies: (about, now) => count(about, now, 'latencies', ['le'], histogramIn),
    query: async ({ promql, since }, now, namespace) => {
      const samples = await prometheus.query(withWindow(promql, now - since), now, namespace);
      return { values: samples.map(({ value }) => value) };
    },
  };
}

/**
 * How much counters have grown within a window. `increase` alone will not do: it extrapolates, and it misses what a series
 * counted before its first sample, which for an error series is the first errors. A series counts from its first sample
 * inside the window, so that an earlier canary's requests stay out.
 */
function growth(series: string, windowMillis: number, newFromZero: boolean): string {
  const window = `${Math.max(1, Math.round(windowMillis))}ms`;
  const range = `${series}[${window}]`;
  const restarted = `increase(${range}) and resets(${range}) > 0`;
  const grown = `max_over_time(${range}) - min_over_time(${range})`;
  if (!newFromZero) return `(${restarted}) or (${grown})`;
  return `(${restarted}) or ((${grown}) and count_over_time(${series}[1h] offset ${window})) or max_over_time(${range})`;
}

function outcomesIn(samples: readonly Sample[], telemetry: Telemetry): Arm {
  const sum = (some: readonly Sample[]) => some.reduce((total, { value }) => total + value, 0);
  return { requests: sum(samples), bad: sum(samples.filter(({ labels }) => telemetry.failed(labels))) };
}

function histogramIn(samples: readonly Sample[]): Histogram {
  const buckets = samples.map(({ labels, value }) => ({ bound: parseNumber(labels.le ?? ''), count: value })).sort((a, b) => a.bound - b.bound);
  if (buckets.some(({ bound }) => Number.isNaN(bound)) || (buckets.length > 0 && buckets.at(-1)?.bound !== Infinity)) {
    throw new Error('Prometheus answered with buckets that are no histogram');
  }
  return buckets;
}
