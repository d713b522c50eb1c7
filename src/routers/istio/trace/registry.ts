import { treatmentOf } from '../../../core/protocols';
import { DESTINATION_RULE, GATEWAY, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../kinds';
import { SERVICE } from '../../../core/kinds';
import { Entry, ManifestSet } from '../../../core/manifests';
import { closest, fit } from '../../../trace/hosts';
import { Layer } from '../../../trace/model';
import { hostOf, namespaceOf } from '../../../trace/services';
import { fullGateway, fullHost, MESH, oldestFirst } from './names';

export interface Service {
  readonly host: string;
  readonly namespace: string;
  /** A port without a layer is sniffed. */
  readonly ports: readonly { readonly number: number; readonly layer?: Layer }[];
}

export const hostsOf = (entry: Entry): string[] =>
  entry.spec.at('hosts').texts.map((host) => fullHost(host, entry).toLowerCase());

/** The objects that istiod would hold, oldest first. */
export class Registry {
  readonly destinationRules: readonly Entry[];
  private readonly virtualServices: readonly Entry[];
  private readonly gateways: readonly Entry[];
  private readonly services = new Map<string, Service>();

  constructor(readonly manifests: ManifestSet) {
    this.destinationRules = oldestFirst(manifests.all(DESTINATION_RULE));
    this.virtualServices = oldestFirst(manifests.all(VIRTUAL_SERVICE));
    this.gateways = manifests.all(GATEWAY);
    const services = [
      ...manifests.all(SERVICE).map(kubernetesService),
      ...manifests.all(SERVICE_ENTRY).flatMap(entries),
    ];
    for (const service of services) {
      const first = this.services.get(service.host);
      const more = service.ports.filter(({ number }) => !first?.ports.some((port) => port.number === number));
      this.services.set(service.host, first ? { ...first, ports: [...first.ports, ...more] } : service);
    }
  }

  service(host: string): Service | undefined {
    return this.services.get(host) ?? closest([...this.services.values()], (service) => fit([service.host], host))[0];
  }

  gateway(id: string): Entry | undefined {
    return this.gateways.find((entry) => idOf(entry) === id);
  }

  virtualService(id: string): Entry | undefined {
    return this.virtualServices.find((entry) => idOf(entry) === id);
  }

  boundTo(gateway: string): Entry[] {
    return this.virtualServices.filter((entry) => {
      const gateways = entry.spec.at('gateways').texts.map((name) => fullGateway(name, entry));
      return gateways.length === 0 ? gateway === MESH : gateways.includes(gateway);
    });
  }
}

export const idOf = (entry: Entry): string => `${namespaceOf(entry)}/${entry.name}`;

function kubernetesService(entry: Entry): Service {
  const ports = entry.spec
    .at('ports')
    .items.filter((port) => port.at('protocol').text !== 'UDP')
    .map((port) => {
      const number = port.at('port').number ?? 0;
      const declared = port.at('appProtocol').text ?? port.at('name').text ?? '';
      return { number, layer: layerOf(declared, number) };
    });
  return { host: hostOf(entry.name, namespaceOf(entry)), namespace: namespaceOf(entry), ports };
}

function entries(entry: Entry): Service[] {
  const ports = entry.spec.at('ports').items.map((port) => {
    const number = port.at('number').number ?? 0;
    return { number, layer: layerOf(port.at('protocol').text ?? '', number) };
  });
  return entry.spec.at('hosts').texts.map((host) => ({ host, namespace: namespaceOf(entry), ports }));
}

export function layerOf(protocol: string, port: number): Layer | undefined {
  const treatment = treatmentOf(protocol, port);
  if (treatment === 'opaque') return /^(https|tls|kubernetes\.io\/wss)(-|$)/i.test(protocol) ? 'tls' : 'tcp';
  return treatment.startsWith('HTTP') ? 'http' : undefined;
}
