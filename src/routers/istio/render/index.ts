// Writes the traffic model as VirtualServices and DestinationRules, with a ServiceEntry for each external host.
import {
  DestinationRule,
  ServiceEntry,
  ServiceEntrySpecLocation,
  ServiceEntrySpecResolution,
  VirtualService,
} from '../../../../imports/networking.istio.io';
import { groupBy, Manifest } from '../../../core/manifests';
import { FEATURES } from '../../traffic/features';
import { destinationsOf, RouteTable } from '../../traffic/model';
import { digest } from '../../traffic/names';
import { Report } from '../../traffic/problems';
import { layerOf } from '../../traffic/protocols';
import { Renderer } from '../../traffic/renderer';
import { destinationRules } from './destination-rule';
import { virtualService } from './virtual-service';

export const renderer: Renderer = {
  dialects: [{ name: 'Istio', features: FEATURES }],
  appProtocol: (protocol) => (layerOf(protocol) ? protocol : undefined),
  // A subset should be applied before the route that uses it.
  expectedObjects: ({ service, canary, tables }) => [
    ...[service, canary].filter((name) => name !== undefined).map((name) => ({ ...DestinationRule.GVK, name })),
    ...tables.map((name) => ({ ...VirtualService.GVK, name })),
  ],
  renderService: destinationRules,
  renderTable: (table, { report }) => {
    checkServerNames(table, report);
    return [...serviceEntries(table), virtualService(table)];
  },
};

function checkServerNames({ hosts: [host], rows }: RouteTable, report: Report): void {
  if (typeof host === 'string' || host.namespace || !rows.some(({ layer }) => layer === 'tls')) return;
  report(
    'namespace-required',
    host.namespace,
    'a TLS port is split by its full server name, which holds the namespace, and the service has none',
    'set a namespace on the chart, or use MeshPort.tcp',
  );
}

/**
 * Istio answers 503 for a host that it does not know, so an external one is registered with the ports that the table
 * uses.
 */
function serviceEntries({ name, namespace, rows }: RouteTable): Manifest[] {
  const uses = rows.flatMap((row) =>
    destinationsOf(row)
      .filter(({ external }) => external?.register)
      .map(({ service, port }) => ({ host: service.name, port, layer: row.layer })),
  );
  return [...groupBy(uses, ({ host }) => host)].map(([host, own]) =>
    ServiceEntry.manifest({
      metadata: { name: `${name}.${digest(host)}`, namespace },
      spec: {
        hosts: [host],
        location: ServiceEntrySpecLocation.MESH_UNDERSCORE_EXTERNAL,
        resolution: ServiceEntrySpecResolution.DNS,
        ports: [...groupBy(own, ({ port }) => String(port)).values()].map(([{ port, layer }]) => ({
          number: port,
          name: `${layer}-${port}`,
          protocol: layer.toUpperCase(),
        })),
      },
    }),
  );
}
