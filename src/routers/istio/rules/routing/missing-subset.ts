import { quote } from '../../../../core/findings';
import { expandHost, hostCovers } from '../../../../core/hosts';
import type { ManifestSet } from '../../../../core/manifests';
import { isCanaryService, releasesByService, type ReleaseTarget } from '../../../common/releases';
import type { Target } from '../../../common/route';
import type { Rule, Violation } from '../../../common/rule';
import { destinationRulesByHost, subsetsIn } from '../../destination-rules';
import { allDestinations } from '../../virtual-services';

type Names = ReadonlySet<string | undefined>;

export const missingSubset: Rule = {
  id: 'missing-subset',
  severity: 'error',
  *check(manifests) {
    const defined = definedSubsets(manifests);
    const wildcards = [...defined].filter(([host]) => host.startsWith('*'));
    for (const destination of allDestinations(manifests)) {
      const { nameAt, service, subset } = destination;
      if (!subset) continue;
      const names = defined.get(service);
      if (names) {
        if (!names.has(subset)) yield undefinedSubset(destination, names);
        continue;
      }
      // A canary Service is made together with its release, so its subsets are not expected to be defined elsewhere.
      const release = releasesByService(manifests).get(service);
      if (!release || !isCanaryService(service, manifests)) continue;
      const host = expandHost(nameAt.asText, nameAt.entry.namespace);
      const byWildcard = wildcards.some(([wildcard, given]) => given.has(subset) && hostCovers(wildcard, host));
      if (!byWildcard) yield canaryWithoutSubset(destination, release);
    }
  },
};

/** The names of each host's subsets. A Service's count as known only with a DestinationRule of its own namespace. */
function definedSubsets(manifests: ManifestSet): Map<string, Names> {
  const defined = new Map<string, Names>();
  for (const [host, entries] of destinationRulesByHost(manifests)) {
    if (host.includes('/') && !entries.some(({ namespace }) => host.startsWith(`${namespace}/`))) continue;
    defined.set(host, new Set(subsetsIn(entries).map((subset) => subset.at('name').text)));
  }
  return defined;
}

function undefinedSubset({ at, nameAt, subset }: Target, names: Names): Violation {
  return {
    at: at.at('subset'),
    message: `${quote(nameAt.value)} has no subset ${quote(subset)}, so requests get a 503`,
    fix: `add it to the DestinationRule${names.size > 0 ? `, or use one of ${[...names].map(quote).join(', ')}` : ''}`,
  };
}

function canaryWithoutSubset({ at, subset }: Target, { stableService, canaryService }: ReleaseTarget): Violation {
  return {
    at: at.at('subset'),
    message:
      `no DestinationRule gives the canary Service ${quote(canaryService)} the subset ${quote(subset)}, ` +
      "so in a release the canary's share gets a 503",
    fix:
      `define the DestinationRule of ${quote(stableService)} in the app of its CanaryService, ` +
      'which copies it for the canary, or name no subset',
  };
}
