import { quote } from '../../core/findings';
import { SERVICE } from '../../core/kinds';
import { TRAFFIC_SPLIT } from '../../routers/smi/kinds';
import { Field, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { allBackends, apiRoutes, parentsOf } from '../views/api-routes';
import { allDestinations } from '../views/routes';
import { portNumbers, portsByHost } from '../views/services';
import { rootOf, splitBackends } from '../views/splits';

export const missingPort: Rule = {
  id: 'missing-port',
  severity: 'error',
  *check(manifests) {
    const lacking = (
      at: Field,
      name: unknown,
      host: string,
      port: number | undefined,
      outcome: string,
    ): Violation[] => {
      const ports = ownPorts(host, manifests);
      if (!port || !ports || ports.includes(port)) return [];
      return [
        {
          at,
          message: `${quote(name)} has no TCP port ${port}, so ${outcome}`,
          fix: `use one of the Service's own ports: ${ports.join(', ')}`,
        },
      ];
    };
    for (const { at, host, port } of allDestinations(manifests)) {
      if (
        portsByHost(manifests)
          .get(host)
          ?.some((known) => known.port === port)
      ) {
        continue;
      }
      yield* lacking(at.at('port', 'number'), at.at('host').value, host, port, 'requests get a 503');
    }
    for (const { at, kind, name, id, port } of allBackends(manifests)) {
      if (kind === SERVICE) yield* lacking(at.at('port'), name, id, port, 'requests fail');
    }
    for (const { at, kind, name, id, port } of apiRoutes(manifests).flatMap((route) => parentsOf(route))) {
      if (kind === SERVICE) yield* lacking(at.at('port'), name, id, port, 'the route applies to nothing');
    }
    for (const split of manifests.all(TRAFFIC_SPLIT)) {
      const wanted = ownPorts(`${split.namespace}/${rootOf(split)}`, manifests) ?? [];
      for (const at of splitBackends(split).map((backend) => backend.at('service'))) {
        yield* wanted
          .flatMap((port) =>
            lacking(at, at.value, `${split.namespace}/${at.text}`, port, 'the split leaves it out there'),
          )
          .map((violation) => ({ ...violation, fix: 'give it every port of the root Service' }));
      }
    }
  },
};

/** Known only for a Service: any namespace may add a ServiceEntry with more ports for a host. */
function ownPorts(host: string, manifests: ManifestSet): number[] | undefined {
  const ports = portsByHost(manifests).get(host) ?? [];
  return ports.some(({ stated }) => stated.entry.kind === 'Service') ? portNumbers(ports) : undefined;
}
