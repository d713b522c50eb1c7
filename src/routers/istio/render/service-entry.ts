import {
  ServiceEntry,
  ServiceEntrySpecLocation,
  ServiceEntrySpecResolution,
} from '../../../../imports/networking.istio.io';
import { groupBy, Manifest } from '../../../core/manifests';
import { destinationsOf, RouteTable } from '../../traffic/model';
import { digest } from '../../traffic/names';

/**
 * Istio answers 503 for a host that it does not know, so an external one is registered with the ports that the table
 * uses.
 */
export function serviceEntries({ name, rows }: RouteTable): Manifest[] {
  const uses = rows.flatMap((row) =>
    destinationsOf(row)
      .filter(({ external }) => external?.register)
      .map(({ service, port }) => ({ host: service.name, port, layer: row.layer })),
  );
  return [...groupBy(uses, ({ host }) => host)].map(([host, own]) =>
    ServiceEntry.manifest({
      metadata: { name: `${name}.${digest(host)}` },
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
