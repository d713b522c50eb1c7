// A release gives a service further names, its aliases. What the app attaches to the first name must hold for them all.
import { listOf, Manifest } from '../../core/manifests';
import { Address } from '../../routers/traffic/model';
import { keyOf } from '../../routers/traffic/names';
import { ServiceManifest } from '../intent';
import { Copy, renameHost, serviceKeys, Sidecar } from './attached-objects';
import { copyDestinationRules, hasRevisionSubset, withLastingSubsets, Workload } from './destination-rules';
import { copyGrants, copyPolicies } from './policies';
import { inheritFields } from './service-fields';
import { coverAliases, mayFindAliases, monitoredMetadata } from './service-monitors';

/** A service under release. */
export interface AliasedService extends Workload {
  readonly owner: string;
  /** Its Service, with all that the user has said of it. */
  readonly root: ServiceManifest;
  /** The canary Service and, on SMI, the one for the stable pods. */
  readonly aliases: readonly ServiceManifest[];
}

/** A change to one of the user's objects. Several services may change one object, each after the other. */
export interface Amendment {
  readonly owner: string;
  readonly original: Manifest;
  /** Whether the change is right only in a cluster that has this service. */
  readonly ownClusterOnly?: boolean;
  apply(manifest: Manifest): Manifest;
}

export interface Attached {
  readonly aliases: readonly ServiceManifest[];
  readonly copies: readonly Copy[];
  readonly amendments: readonly Amendment[];
}

export function attachToAliases(service: AliasedService): Attached {
  const { owner, address, root, aliases, attached } = service;
  const names = aliases.map(({ metadata }) => metadata?.name ?? '');
  const labels = root.metadata?.labels ?? {};
  const monitors = attached.monitors(address, labels);
  const amend = <T extends Manifest>(original: T, apply: (manifest: T) => Manifest): Amendment => ({
    owner,
    original,
    apply,
  });
  return {
    aliases: aliases.map((alias) => inheritFields(alias, root, monitoredMetadata(root, monitors))),
    copies: names.flatMap((alias) => [
      ...copyDestinationRules(service, alias),
      ...copyPolicies(address, alias, attached),
      ...copyGrants(address, alias, attached),
    ]),
    amendments: [
      ...attached
        .destinationRules(address)
        .filter((rule) => hasRevisionSubset(rule, service))
        .map((rule) => ({ ownClusterOnly: true, ...amend(rule, (current) => withLastingSubsets(current, service)) })),
      ...monitors.filter((monitor) => mayFindAliases(monitor, labels)).map((monitor) => amend(monitor, coverAliases)),
      ...attached
        .sidecars(address)
        .map((sidecar) => amend(sidecar, (current) => importAliases(current, address, names))),
    ],
  };
}

/** Only one Sidecar applies to a proxy, so it cannot be copied. */
function importAliases(sidecar: Sidecar, service: Address, aliases: readonly string[]): Sidecar {
  const egress = listOf(sidecar.spec?.egress).map((listener) => {
    const hosts = listOf(listener.hosts).flatMap((entry) => {
      const [scope, host = ''] = String(entry).split('/');
      if (!serviceKeys(host, sidecar).includes(keyOf(service))) return [entry];
      return [entry, ...aliases.map((alias) => `${scope}/${renameHost(host, alias)}`)];
    });
    return { ...listener, hosts: [...new Set(hosts)] };
  });
  return { ...sidecar, spec: { ...sidecar.spec, egress } };
}
