// The parts of DestinationRules.
import { resolveHost } from '../../core/hosts';
import { DESTINATION_RULE } from '../../routers/istio/kinds';
import { cached, Entry, groupBy, ManifestSet } from '../../core/manifests';

/** Every traffic policy: of a host, of a subset, and of a port of either. */
export const trafficPolicies = cached((manifests: ManifestSet) =>
  manifests.all(DESTINATION_RULE).flatMap((entry) => policiesOf(entry)),
);

export const policiesOf = cached(({ spec }: Entry) =>
  [spec, ...spec.at('subsets').items]
    .flatMap((holder) => holder.pick('trafficPolicy'))
    .flatMap((policy) => [policy, ...policy.at('portLevelSettings').items]),
);

export const destinationRulesByHost = cached((manifests: ManifestSet) =>
  groupBy(manifests.all(DESTINATION_RULE), ({ spec, namespace }) => resolveHost(spec.at('host').text ?? '', namespace)),
);
