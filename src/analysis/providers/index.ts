// The providers of metrics. A new one is a file here and a line in `PROVIDERS`, from which its settings on the
// controller follow.
import { prometheusProvider } from './prometheus';
import type { Http, MetricsProvider } from './provider';

/** By the name that a query gives as its `provider`. */
const PROVIDERS = { prometheus: prometheusProvider };

type Factory = (typeof PROVIDERS)[keyof typeof PROVIDERS];

/** The settings of every provider, together. */
export type ProviderSettings = Factory extends (http: Http, settings: infer Settings) => unknown ? Settings : never;

/** Passes each query on to the provider that it names, or else to Prometheus. */
export function metricsThrough(http: Http, settings: ProviderSettings): MetricsProvider {
  const providers = new Map<string, Partial<MetricsProvider>>(
    Object.entries(PROVIDERS).map(([name, create]) => [name, create(http, settings)]),
  );
  function answerer<K extends keyof MetricsProvider>(kind: K, name = 'prometheus'): MetricsProvider[K] {
    const answer = providers.get(name)?.[kind];
    if (!answer) throw new Error(`the controller has no provider ${JSON.stringify(name)} for this check`);
    return answer;
  }
  return {
    traffic: async (about, now, namespace) => answerer('traffic', about.provider)(about, now, namespace),
    history: async (about, now, namespace) => answerer('history', about.provider)(about, now, namespace),
    query: async (about, now, namespace) => answerer('query', about.provider)(about, now, namespace),
  };
}
