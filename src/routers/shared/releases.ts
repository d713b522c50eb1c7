// What each release acts on.
import { GROUP, KIND } from '../../release/api/names';
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';

export const RELEASE = `${GROUP}/${KIND}` as const;

export interface ReleaseTarget {
  readonly entry: Entry;
  readonly deployment: string;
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

/** By "namespace/name" of its stable Service, and of its canary Service. */
export const releasesByService = cached(
  (manifests: ManifestSet) =>
    new Map<string, ReleaseTarget>(
      releaseTargets(manifests).flatMap((release) =>
        [release.stableService, release.canaryService].map(
          (name) => [`${release.entry.namespace}/${name}`, release] as const,
        ),
      ),
    ),
);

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
