// Where routes name the stable Service of a release, and whether its canary stands beside it.
import { SERVICE } from '../../core/kinds';
import { TRAFFIC_SPLIT } from '../../routers/smi/kinds';
import { cached, Field, ManifestSet } from '../../core/manifests';
import { apiRules, backendsOf, parentsOf } from './api-routes';
import { releaseTargets } from '../../routers/shared/releases';
import { roleOf } from './roles';
import { allRoutes, Destination, hostsOf, splitOf } from './routes';
import { rootOf, splitBackends, stableBackendOf } from './splits';

export interface StableUse {
  readonly at: Field;
  /** As "namespace/name". */
  readonly host: string;
  readonly port?: number;
  /** The other half of the pair. */
  readonly canary?: Field;
  /** Whether the route is for the Service's own name. */
  readonly own: boolean;
}

/** By their stable Services, all as "namespace/name". */
const canariesOf = cached(
  (manifests: ManifestSet) =>
    new Map(
      releaseTargets(manifests).map(({ entry: { namespace }, stableService, canaryService }) => [
        `${namespace}/${stableService}`,
        `${namespace}/${canaryService}`,
      ]),
    ),
);

type Share = Pick<Destination, 'at' | 'host' | 'port' | 'subset'>;

/** `holders` has the field that may state the role of each share. */
function usesIn(
  shares: readonly Share[],
  holders: readonly Field[],
  ownHosts: readonly string[],
  manifests: ManifestSet,
): StableUse[] {
  const uses: StableUse[] = [];
  shares.forEach(({ at, host, port, subset }, i) => {
    const canary = canariesOf(manifests).get(host);
    if (!canary) return;
    // A pair that hands out cookies stands behind a plain stable destination, which belongs to it.
    const idle = shares[i + 1]?.host === host && i + 2 < holders.length && roleOf(holders[i + 2]) === 'new-users';
    const next: Share | undefined = shares[idle ? i + 2 : i + 1];
    const paired = next?.host === canary && next?.port === port && next?.subset === subset;
    uses.push({ at, host, port, canary: paired ? next?.at : undefined, own: ownHosts.includes(host) });
  });
  return uses;
}

export const stableUses = cached((manifests: ManifestSet) => [
  ...istioUses(manifests),
  ...apiUses(manifests),
  ...smiUses(manifests),
]);

function istioUses(manifests: ManifestSet): StableUse[] {
  return allRoutes(manifests).flatMap((route) =>
    usesIn(splitOf(route), route.shares, hostsOf(route.at.entry), manifests),
  );
}

export const apiUses = cached((manifests: ManifestSet) =>
  apiRules(manifests).flatMap((rule) => {
    const shares = backendsOf(rule)
      .filter(({ kind }) => kind === SERVICE)
      .map(({ at, id, port }) => ({ at, host: id, port }));
    const parents = parentsOf(rule.entry)
      .filter(({ kind }) => kind === SERVICE)
      .map(({ id }) => id);
    return usesIn(
      shares,
      shares.map(({ at }) => at),
      parents,
      manifests,
    );
  }),
);

/** On SMI a release's stable Service is not the root, which has the same pods. */
function smiUses(manifests: ManifestSet): StableUse[] {
  return manifests.all(TRAFFIC_SPLIT).flatMap((split) => {
    const hostOf = (name = '') => {
      const host = `${split.namespace}/${name}`;
      return canariesOf(manifests).has(stableBackendOf(host)) ? stableBackendOf(host) : host;
    };
    return usesIn(
      splitBackends(split).map((at) => ({ at, host: hostOf(at.at('service').text) })),
      [],
      [hostOf(rootOf(split))],
      manifests,
    );
  });
}
