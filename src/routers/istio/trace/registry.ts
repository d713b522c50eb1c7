// What istiod would hold: the known hosts with their ports, and the routing objects in the order in which they count.
import { bestFitting, hostFit } from '../../../core/hosts';
import { SERVICE } from '../../../core/kinds';
import type { Entry, Field, ManifestSet } from '../../../core/manifests';
import { treatmentOf } from '../../../core/protocols';
import type { ServiceDirectory } from '../../common/directory';
import type { Layer } from '../../common/route';
import { proxiedPorts, type ServicePort } from '../../common/services';
import { ruleRef } from '../../common/trace/matching';
import type { Skip } from '../../common/trace/model';
import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../kinds';
import { parseVirtualService } from '../parse';
import { serviceEntryPorts } from '../services';
import { isVisibleIn, oldestFirst } from '../visibility';

/** A Service, or a host of a ServiceEntry. */
export interface KnownHost {
  readonly host: string;
  readonly namespace: string;
  /** A port without a layer is sniffed. */
  readonly ports: readonly { readonly number: number; readonly layer?: Layer }[];
}

export class Registry {
  readonly manifests: ManifestSet;
  /** Oldest first. */
  readonly destinationRules: readonly Entry[];
  private readonly virtualServices: readonly Entry[];
  private readonly hosts = new Map<string, KnownHost>();

  constructor(readonly directory: ServiceDirectory) {
    const { manifests } = directory;
    this.manifests = manifests;
    this.destinationRules = oldestFirst(manifests.all(DESTINATION_RULE));
    this.virtualServices = oldestFirst(manifests.all(VIRTUAL_SERVICE));
    for (const service of manifests.all(SERVICE)) {
      this.register(directory.hostOf(`${service.namespace}/${service.name}`), service.namespace, proxiedPorts(service));
    }
    for (const entry of manifests.all(SERVICE_ENTRY)) {
      for (const host of entry.spec.at('hosts').texts) this.register(host, entry.namespace, serviceEntryPorts(entry));
    }
  }

  /** The host of this name, or else the closest wildcard. */
  find(host: string): KnownHost | undefined {
    return this.hosts.get(host) ?? bestFitting([...this.hosts.values()], (known) => hostFit([known.host], host))[0];
  }

  /** The VirtualServices that are bound to a gateway or to the mesh, oldest first. */
  boundTo(gateway: string): Entry[] {
    return this.virtualServices.filter((entry) => parseVirtualService(entry).boundTo.includes(gateway));
  }

  /** The host that a field holds, in full. */
  fullHost({ text = '', entry }: Field): string {
    return this.directory.expand(text, entry.namespace);
  }

  /** A VirtualService's hosts, in full and in lower case. */
  hostsOf({ spec, namespace }: Entry): string[] {
    return spec.at('hosts').texts.map((host) => this.directory.expand(host.toLowerCase(), namespace));
  }

  /** The first object that names a host owns it, and later ones can only add ports. */
  private register(host: string, namespace: string, ports: readonly ServicePort[]): void {
    const known = this.hosts.get(host) ?? { host, namespace, ports: [] };
    const added = ports
      .filter(({ port }) => !known.ports.some(({ number }) => number === port))
      .map(({ port, stated }) => ({ number: port, layer: layerOfPort(stated.text ?? '', port) }));
    this.hosts.set(host, { ...known, ports: [...known.ports, ...added] });
  }
}

export function layerOfPort(protocol: string, port: number): Layer | undefined {
  const treatment = treatmentOf(protocol, port);
  if (treatment === 'opaque') return /^(https|tls|kubernetes\.io\/wss)(-|$)/i.test(protocol) ? 'tls' : 'tcp';
  return treatment.startsWith('HTTP') ? 'http' : undefined;
}

/** The VirtualServices that a proxy in this namespace cannot see, as rules that were passed over. */
export function skippedAsHidden(virtualServices: readonly Entry[], namespace: string): Skip[] {
  const reason = `it is not exported to the namespace "${namespace}"`;
  return virtualServices
    .filter((entry) => !isVisibleIn(entry, namespace))
    .map(({ spec }) => ({ rule: ruleRef(spec.at('exportTo')), reason }));
}
