import type { Source } from '../../core/manifests';
import { ALL_ROUTERS, directoryOf } from '../../routers';
import { serviceReleases } from '../../routers/common/releases';
import type { BackendSummary, RouteSummary } from '../../routers/common/summary';

/** The routes of all APIs. Those that a gateway leads to come first, and the order of the files does not count. */
export function routesIn(sources: readonly Source[]): RouteSummary[] {
  const directory = directoryOf(sources);
  const canaries = new Set(
    serviceReleases(directory.manifests).map(({ entry, canaryService }) => `${canaryService}.${entry.namespace}`),
  );
  const marked = (backend: BackendSummary): BackendSummary =>
    canaries.has(backend.host) ? { role: 'canary', ...backend } : backend;
  return ALL_ROUTERS.flatMap((router) => router.summarize(directory))
    .map((route) => ({
      ...route,
      rules: route.rules.map((rule) => ({ ...rule, backends: rule.backends.map(marked) })),
    }))
    .sort((a, b) => sortKey(a).localeCompare(sortKey(b), 'en', { numeric: true }));
}

function sortKey({ callers, namespace, name }: RouteSummary): string {
  return `${callers.some(({ kind }) => kind === 'gateway') ? 0 : 1} ${namespace} ${name}`;
}
