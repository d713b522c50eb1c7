// The DestinationRules among some manifests, with their subsets and traffic policies.
import { resolveHost } from '../../core/hosts';
import { cached, type Entry, type Field, groupBy, type ManifestSet } from '../../core/manifests';
import { DESTINATION_RULE } from './kinds';

/** By resolved host. */
export const destinationRulesByHost = cached((manifests: ManifestSet) =>
  groupBy(manifests.all(DESTINATION_RULE), ({ spec, namespace }) => resolveHost(spec.at('host').text ?? '', namespace)),
);

export function subsetsIn(destinationRules: readonly Entry[] = []): Field[] {
  return destinationRules.flatMap(({ spec }) => spec.at('subsets').items);
}

/** Every traffic policy in one: of its host, of a subset, and of a port of either. */
export function policiesOf({ spec }: Entry): Field[] {
  return [spec, ...spec.at('subsets').items]
    .flatMap((holder) => holder.pick('trafficPolicy'))
    .flatMap((policy) => [policy, ...policy.at('portLevelSettings').items]);
}

export const trafficPolicies = cached((manifests: ManifestSet) => manifests.all(DESTINATION_RULE).flatMap(policiesOf));
