import { GrpcRoute, HttpRoute, ReferenceGrant } from '../../../../imports/gateway.networking.k8s.io';
import { quote } from '../../../core/findings';
import { groupBy, Manifest } from '../../../core/manifests';
import { destinationsOf, RouteTable } from '../../traffic/model';
import { digest } from '../../traffic/names';
import { routeLabels } from '../../traffic/pairs';
import { once, Report } from '../../traffic/problems';
import { RenderContext } from '../../traffic/renderer';
import { Attachment, onGateways, onService } from './attachments';
import { grpcRule } from './grpc';
import { httpRule } from './http';
import { checkLimits, chunks, MAX } from './limits';
import { inOrder } from './order';
import { pack } from './packing';

export function routes(table: RouteTable, context: RenderContext): Manifest[] {
  const report = once(context.report);
  if (!table.rows.map((row) => checkLimits(row, report)).every(Boolean)) return [];
  const [host] = table.hosts;
  if (typeof host === 'string') {
    return onGateways(table, report).flatMap((place) => [...grants(place, report), ...routesAt(place, report)]);
  }
  const service = context.find(host);
  return (service ? onService(table, service, report) : []).flatMap((place) => routesAt(place, report));
}

function routesAt({ name, namespace, parents, hostnames, grpc, rows }: Attachment, report: Report): Manifest[] {
  const hostLists = hostnames.length > 0 ? chunks(hostnames, MAX.hostnames) : [undefined];
  const parts = pack(inOrder(rows, grpc, report), report).flatMap((rules) =>
    hostLists.flatMap((hosts) =>
      chunks(parents, MAX.parents).map((parentRefs) => ({ rules, spec: { parentRefs, hostnames: hosts } })),
    ),
  );
  return parts.map(({ rules, spec }, i) => {
    const labels = routeLabels(rules.map(({ entries: [{ row }] }) => row));
    const metadata = { name: partName(name, i), namespace, labels };
    return grpc
      ? GrpcRoute.manifest({ metadata, spec: { ...spec, rules: rules.map((rule) => grpcRule(rule, namespace)) } })
      : HttpRoute.manifest({ metadata, spec: { ...spec, rules: rules.map((rule) => httpRule(rule, namespace)) } });
  });
}

/** A Gateway reaches into another namespace only by that namespace's leave. A route on a Service needs none. */
function grants({ name, namespace, grpc, rows }: Attachment, report: Report): Manifest[] {
  const foreign = rows
    .flatMap(destinationsOf)
    .filter(({ service }) => service.namespace !== undefined && service.namespace !== namespace);
  if (foreign.length === 0) return [];
  if (namespace === undefined) {
    report(
      'namespace-required',
      foreign[0].service.name,
      `a ReferenceGrant for ${quote(foreign[0].service.name)} must name the route's namespace, and the route has none`,
      'set a namespace on the chart',
    );
    return [];
  }
  const from = [{ group: 'gateway.networking.k8s.io', kind: (grpc ? GrpcRoute : HttpRoute).GVK.kind, namespace }];
  return [...groupBy(foreign, ({ service }) => service.namespace ?? '')].flatMap(([home, backends]) => {
    const services = new Set(
      backends.flatMap(({ service, canary }) => (canary ? [service.name, canary] : [service.name])),
    );
    return chunks([...services], MAX.grantees).map((names, i) =>
      ReferenceGrant.manifest({
        metadata: { name: partName(`${name}.${namespace}`, i), namespace: home },
        spec: { from, to: names.map((service) => ({ group: '', kind: 'Service', name: service })) },
      }),
    );
  });
}

function partName(name: string, index: number): string {
  const full = index === 0 ? name : `${name}.part-${index + 1}`;
  return full.length <= MAX.name ? full : `${full.slice(0, MAX.name - 11).replace(/[-.]+$/, '')}.${digest(full)}`;
}
