// The CanaryReleases among some manifests: what each acts on, and where a route holds its pairs.
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';
import { GROUP, KIND } from '../../release/api/names';
import { type Pair, pairsAmong } from '../../release/pairs';
import { type Backend } from './route';

export const RELEASE = `${GROUP}/${KIND}` as const;

export interface ReleaseTarget {
  readonly entry: Entry;
  readonly deployment: string;
  /** Both are empty for a worker. */
  readonly stableService: string;
  readonly canaryService: string;
}

export const releaseTargets = cached((manifests: ManifestSet) =>
  manifests.all(RELEASE).map((entry): ReleaseTarget => {
    const name = (key: string) => entry.spec.at('target', key).text ?? '';
    return {
      entry,
      deployment: name('deployment'),
      stableService: name('stableService'),
      canaryService: name('canaryService'),
    };
  }),
);

/** The releases that have Services, which are all but those of workers. */
export const serviceReleases = cached((manifests: ManifestSet) =>
  releaseTargets(manifests).filter(({ stableService }) => stableService),
);

/** By "namespace/name" of its stable Service, and of its canary Service. */
export const releasesByService = cached(
  (manifests: ManifestSet) =>
    new Map<string, ReleaseTarget>(
      serviceReleases(manifests).flatMap((release) =>
        [release.stableService, release.canaryService].map(
          (name) => [`${release.entry.namespace}/${name}`, release] as const,
        ),
      ),
    ),
);

export function isCanaryService(service: string, manifests: ManifestSet): boolean {
  const release = releasesByService(manifests).get(service);
  return release !== undefined && service === `${release.entry.namespace}/${release.canaryService}`;
}

/** Each release's canary Service by its stable one, both as "namespace/name". */
export const canariesByStable = cached((manifests: ManifestSet): ReadonlyMap<string, string> => {
  const canaries = new Map<string, string>();
  for (const { entry, stableService, canaryService } of serviceReleases(manifests)) {
    canaries.set(`${entry.namespace}/${stableService}`, `${entry.namespace}/${canaryService}`);
  }
  return canaries;
});

/** The pairs of any of these releases among one rule's backends. */
export function releasePairs(backends: readonly Backend[], manifests: ManifestSet): Pair<Backend>[] {
  const canaries = canariesByStable(manifests);
  const pairs: Pair<Backend>[] = [];
  for (const stable of new Set(backends.map(({ service }) => service))) {
    const canary = canaries.get(stable);
    if (canary) pairs.push(...pairsAmong(backends, stable, canary));
  }
  return pairs;
}

/** For each member of a group with lanes, the other members. */
export const laneMembers = cached((manifests: ManifestSet) => {
  const others = ({ spec, name, namespace }: Entry) =>
    spec
      .at('group', 'members')
      .items.map((member) => ({ name: member.at('name').asText, namespace: member.at('namespace').text ?? namespace }))
      .filter((member) => member.name !== name || member.namespace !== namespace);
  const members = releaseTargets(manifests).filter(({ entry }) => entry.spec.at('group', 'lanes').value === true);
  return new Map(members.map((release) => [release, others(release.entry)]));
});

const releasedNames = cached(
  (manifests: ManifestSet) =>
    new Set(releaseTargets(manifests).map(({ entry, deployment }) => `${entry.namespace}/${deployment}`)),
);

/** Whether a reference such as `scaleTargetRef` names a released Deployment. KEDA lets it leave that kind out. */
export function isReleased(reference: Field, manifests: ManifestSet): boolean {
  return (
    (reference.at('kind').text ?? 'Deployment') === 'Deployment' &&
    releasedNames(manifests).has(`${reference.entry.namespace}/${reference.at('name').text}`)
  );
}
