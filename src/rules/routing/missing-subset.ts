import { quote } from '../../core/findings';
import { hostCovers } from '../../core/hosts';
import { ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { destinationRulesByHost } from '../views/policies';
import { releasesByService } from '../../routers/shared/releases';
import { allDestinations, Destination } from '../views/routes';

export const missingSubset: Rule = {
  id: 'missing-subset',
  severity: 'error',
  *check(manifests) {
    const subsets = new Map(
      [...destinationRulesByHost(manifests)]
        // Unless the owner's rule is here, the subset may well be defined elsewhere.
        .filter(
          ([host, rules]) => !host.includes('/') || rules.some(({ namespace }) => host.startsWith(`${namespace}/`)),
        )
        .map(([host, rules]) => [
          host,
          new Set(rules.flatMap(({ spec }) => spec.at('subsets').items).map((subset) => subset.at('name').text)),
        ]),
    );
    const wildcards = [...subsets].filter(([host]) => host.startsWith('*'));
    for (const destination of allDestinations(manifests)) {
      const { at, host, subset } = destination;
      const known = subsets.get(host);
      if (!subset || known?.has(subset)) continue;
      if (!known) {
        const given = wildcards.some(
          ([wildcard, names]) => names.has(subset) && hostCovers(wildcard, fullName(destination)),
        );
        if (!given) yield* ofCanary(destination, manifests);
        continue;
      }
      yield {
        at: at.at('subset'),
        message: `${quote(at.at('host').value)} has no subset ${quote(subset)}, so requests get a 503`,
        fix: `add it to the DestinationRule${known.size > 0 ? `, or use one of ${[...known].map(quote).join(', ')}` : ''}`,
      };
    }
  },
};

/** A canary Service is made together with its release, so its subsets are not expected to be defined elsewhere. */
function ofCanary({ at, host, subset }: Destination, manifests: ManifestSet): Violation[] {
  const release = releasesByService(manifests).get(host);
  if (!release || !host.endsWith(`/${release.canaryService}`)) return [];
  return [
    {
      at: at.at('subset'),
      message:
        `no DestinationRule gives the canary Service ${quote(release.canaryService)} the subset ${quote(subset)}, ` +
        "so in a release the canary's share gets a 503",
      fix:
        `define the DestinationRule of ${quote(release.stableService)} in the app of its CanaryService, ` +
        'which copies it for the canary, or name no subset',
    },
  ];
}

function fullName({ at, host }: Destination): string {
  const written = at.at('host').text ?? '';
  return written.includes('.') ? written : `${host.split('/').reverse().join('.')}.svc.cluster.local`;
}
