// Objects that name a Service in a list of references. Each such list has a limit, so an alias gets a copy of the
// object and not a further entry.
import { isDeepStrictEqual } from 'node:util';
import { listOf, Manifest } from '../../core/manifests';
import { Address } from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { AttachedObjects, Copy, copyFor, Policy, targetKey, TargetRef } from './attached-objects';

/** Policies that target the Service, unless the user has given the alias the same. */
export function copyPolicies(service: Address, alias: string, attached: AttachedObjects): Copy[] {
  const aliasAddress = { name: alias, namespace: service.namespace };
  const present = attached.policies(aliasAddress).map((policy) => effectOn(aliasAddress, policy));
  const missing = attached
    .policies(service)
    .filter((policy) => !present.some((effect) => isDeepStrictEqual(effect, effectOn(service, policy))));
  return missing.map((policy) => {
    const [targetRef] = retarget([policy.spec?.targetRef], policy, service, alias);
    const listed = retarget(policy.spec?.targetRefs, policy, service, alias);
    return copyFor(policy, alias, { ...policy.spec, targetRef, targetRefs: listed.length > 0 ? listed : undefined });
  });
}

/** ReferenceGrants that name the Service. One for all Services of the namespace names none. */
export function copyGrants(service: Address, alias: string, attached: AttachedObjects): Copy[] {
  const present = attached.grants({ name: alias, namespace: service.namespace });
  return attached
    .grants(service)
    .filter((grant) => !present.includes(grant))
    .map((grant) => copyFor(grant, alias, { ...grant.spec, to: retarget(grant.spec?.to, grant, service, alias) }));
}

function retarget(
  targets: readonly (TargetRef | undefined)[] | undefined,
  holder: Manifest,
  service: Address,
  alias: string,
): TargetRef[] {
  return listOf(targets)
    .filter((target) => targetKey(target, holder) === serviceKey(service))
    .map((target) => ({ ...target, name: alias }));
}

/** What a policy does to one Service, whatever else it targets. */
function effectOn(service: Address, policy: Policy): unknown {
  const { targetRef, targetRefs, ...settings } = policy.spec ?? {};
  const sections = retarget([targetRef, ...listOf(targetRefs)], policy, service, service.name)
    .map(({ sectionName }) => sectionName)
    .sort();
  return { kind: policy.kind, dryRun: policy.metadata?.annotations?.['istio.io/dry-run'], sections, settings };
}
