// Finds the stable and the canary Service behind each name in a request's `canaryWeights`.
import type { ManifestSet } from '../core/manifests';
import { pairsAmong } from '../release/pairs';
import { ALL_ROUTERS, allRoutes } from '../routers';
import { serviceReleases } from '../routers/common/releases';
import { refuseRequest } from '../routers/common/trace/call';
import type { Canary } from '../routers/common/trace/model';
import { canaryName } from '../routers/traffic/names';

type Services = Omit<Canary, 'weight'>;

export function canariesOf(manifests: ManifestSet, weights: Readonly<Record<string, number>>): Canary[] {
  return Object.entries(weights).map(([key, weight]) => {
    if (!Number.isInteger(weight) || weight < 0 || weight > 100) {
      refuseRequest('canary weight', weight, 'use a whole number from 0 to 100');
    }
    return { ...servicesOf(key, manifests), weight };
  });
}

/** `key` is a service's `name` or `namespace/name`. */
function servicesOf(key: string, manifests: ManifestSet): Services {
  const slash = key.indexOf('/');
  const namespace = slash < 0 ? undefined : key.slice(0, slash);
  const name = key.slice(slash + 1);
  const stableNames = [name, ...ALL_ROUTERS.flatMap((router) => router.stableServiceName?.(name) ?? [])];
  const inNamespace = (home: string, stable: string, canary: string): Services => ({
    stableService: `${home}/${stable}`,
    canaryService: `${home}/${canary}`,
  });

  const releases = serviceReleases(manifests);
  const named = releases.filter(
    ({ entry, stableService }) =>
      stableNames.includes(stableService) && (namespace === undefined || namespace === entry.namespace),
  );
  if (named.length === 1) return inNamespace(named[0].entry.namespace, named[0].stableService, named[0].canaryService);

  // A service that another app synthesizes has its release there, and shows here only by its pairs.
  const guesses = namespace ? stableNames.map((stable) => inNamespace(namespace, stable, canaryName(name))) : [];
  const routed = guesses.find((services) => hasPair(services, manifests));
  if (routed) return routed;

  const known = (named.length > 0 ? named : releases)
    .slice(0, 10)
    .map(({ entry, stableService }) => `${entry.namespace}/${stableService}`);
  const choices = known.length > 0 ? `: ${known.join(', ')}` : '';
  return refuseRequest('canary', key, `name a service that releases, as "namespace/name"${choices}`);
}

function hasPair({ stableService, canaryService }: Services, manifests: ManifestSet): boolean {
  return allRoutes(manifests).some(({ rules }) =>
    rules.some(({ backends }) => pairsAmong(backends, stableService, canaryService).length > 0),
  );
}
