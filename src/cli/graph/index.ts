import { RELEASE } from '../../routers/shared/releases';
import { ManifestSet, Source } from '../../core/manifests';
import { namespaceOf } from '../../trace/services';
import { gatewayApiRoutes } from './gateway-api';
import { istioRoutes } from './istio';
import { Backend, Route } from './model';
import { smiRoutes } from './smi';

/** The routes of all APIs. Those that a gateway leads to come first, and the order of the files does not count. */
export function routesIn(sources: readonly Source[]): Route[] {
  const manifests = new ManifestSet(sources);
  const canaries = new Set(
    manifests
      .all(RELEASE)
      .map((release) => `${release.spec.at('target', 'canaryService').text}.${namespaceOf(release)}`),
  );
  const marked = (backend: Backend): Backend => (canaries.has(backend.host) ? { role: 'canary', ...backend } : backend);
  const key = ({ callers, namespace, name }: Route) =>
    `${callers.some(({ kind }) => kind === 'gateway') ? 0 : 1} ${namespace} ${name}`;
  return [...istioRoutes(manifests), ...gatewayApiRoutes(manifests), ...smiRoutes(manifests)]
    .map((route) => ({
      ...route,
      rules: route.rules.map((rule) => ({ ...rule, backends: rule.backends.map(marked) })),
    }))
    .sort((a, b) => key(a).localeCompare(key(b), 'en', { numeric: true }));
}
