// Traces a call through the routes that are attached to its Gateway, or to the Service that it dials.
import { groupBy } from '../../../core/manifests';
import type { ServiceDirectory } from '../../common/directory';
import { lacksPort, portsByService } from '../../common/services';
import { dialledPort } from '../../common/trace/call';
import type { Call, RouteTracer, Trace } from '../../common/trace/model';
import { GATEWAY } from '../kinds';
import type { Reference } from '../parse';
import { routesInEffect, serviceParents } from '../routes';
import { throughRoutes } from './action';
import { throughGateway } from './gateway';

export function tracer(directory: ServiceDirectory): RouteTracer {
  const { manifests } = directory;
  const routes = routesInEffect(manifests);
  const onServices = groupBy(routes.flatMap(serviceParents), ({ service }) => service);
  const onGateways = groupBy(
    routes.flatMap(({ parents }) => parents.filter(({ kind }) => kind === GATEWAY)),
    ({ namespace, name }) => `${namespace}/${name}`,
  );

  return (call) => {
    if (call.gateway) {
      const [namespace, name] = call.gateway.split('/');
      const gateway = manifests.find(GATEWAY, namespace, name);
      const parents = onGateways.get(call.gateway);
      return gateway || parents ? throughGateway(call, gateway, parents ?? [], directory) : undefined;
    }
    const parents = onServices.get(directory.lookUp(call.host, call.namespace, onServices) ?? '');
    return parents && toService(call, parents, directory);
  };
}

/** A call from inside the mesh. All of `parents` name the Service that it dials. */
function toService(call: Call, parents: readonly Reference[], directory: ServiceDirectory): Trace | undefined {
  const { service, namespace: home } = parents[0];
  const dialled = { ...call, host: directory.hostOf(service) };
  const ports = portsByService(directory.manifests).get(service);
  const port = dialledPort(dialled, [...new Set((ports ?? parents).flatMap((each) => each.port ?? []))]);
  const listed = ports?.find((each) => each.port === port);
  const isHttp = listed && listed.treatment !== 'sniffed' ? listed.treatment !== 'opaque' : call.protocol === 'http';
  if (!isHttp || lacksPort(service, port, directory.manifests)) return undefined;

  const isForPort = (parent: Reference): boolean => {
    const section = parent.at.at('sectionName').text;
    return (parent.port ?? port) === port && (!section || !listed || listed.at.at('name').text === section);
  };
  const attached = parents.filter(isForPort).map(({ at }) => at.entry);
  // The routes in the caller's namespace replace those in the Service's.
  const routes = [call.namespace, home]
    .map((namespace) => attached.filter((route) => route.namespace === namespace))
    .find((found) => found.length > 0);
  if (!routes) return undefined;
  // A port takes one kind of route, and prefers the more specific.
  const grpc = routes.filter(({ kind }) => kind === 'GRPCRoute');
  return throughRoutes(grpc.length > 0 ? grpc : routes, { ...dialled, port, scheme: 'http' }, directory);
}
