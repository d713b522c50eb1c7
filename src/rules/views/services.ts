// The ports of Services and ServiceEntries.
import { Treatment, treatmentOf } from '../../core/protocols';
import { SERVICE } from '../../core/kinds';
import { SERVICE_ENTRY } from '../../routers/istio/kinds';
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';
import { hostsOf } from './routes';

export interface ServicePort {
  readonly at: Field;
  readonly port: number;
  /** The field that states the protocol, or would. */
  readonly stated: Field;
  readonly treatment: Treatment;
}

export const portsOf = cached(({ kind, spec }: Entry): ServicePort[] =>
  spec.at('ports').items.map((at) => {
    const external = kind === 'ServiceEntry';
    const port = at.at(external ? 'number' : 'port').number ?? 0;
    const stated = external ? at.at('protocol') : (at.pick('appProtocol')[0] ?? at.at('name'));
    return { at, port, stated, treatment: treatmentOf(stated.text ?? '', port, at.at('protocol').text) };
  }),
);

export function proxiedPorts(service: Entry): ServicePort[] {
  return portsOf(service).filter(({ treatment }) => treatment !== 'unproxied');
}

/**
 * The proxied ports of each resolved host. A host that these manifests do not define has none here, and may have any
 * elsewhere.
 */
export const portsByHost = cached((manifests: ManifestSet) => {
  const services = manifests.all(SERVICE).filter(({ spec }) => spec.at('type').value !== 'ExternalName');
  const ports = new Map<string, ServicePort[]>();
  const add = (host: string, entry: Entry) => {
    if (!ports.has(host)) ports.set(host, []);
    ports.get(host)?.push(...proxiedPorts(entry));
  };
  for (const entry of services) add(`${entry.namespace}/${entry.name}`, entry);
  for (const entry of manifests.all(SERVICE_ENTRY)) hostsOf(entry).forEach((host) => add(host, entry));
  return ports;
});

export function portNumbers(ports: readonly ServicePort[] = []): number[] {
  return [...new Set(ports.map(({ port }) => port))];
}
