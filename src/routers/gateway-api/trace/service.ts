import { ManifestSet } from '../../../core/manifests';
import { Reference } from '../../../rules/views/api-routes';
import { dialledPort } from '../../../trace/call';
import { Call, Trace } from '../../../trace/model';
import { lacksPort, namespaceOf, servicePorts } from '../../../trace/services';
import { walk } from './walk';

/** A call from inside the mesh, to a Service that is the parent of these routes. */
export function toService(call: Call, parents: readonly Reference[], manifests: ManifestSet): Trace | undefined {
  const ports = servicePorts(manifests).get(call.host);
  const port = dialledPort(call, [...new Set((ports ?? parents).flatMap((each) => each.port ?? []))]);
  const listed = ports?.find((each) => each.port === port);
  const isHttp = listed && listed.treatment !== 'sniffed' ? listed.treatment !== 'opaque' : call.protocol === 'http';
  if (!isHttp || lacksPort(call.host, port, manifests)) return undefined;

  const attached = parents
    .filter((parent) => {
      const section = parent.at.at('sectionName').text;
      return (parent.port ?? port) === port && (!section || !listed || listed.at.at('name').text === section);
    })
    .map(({ at }) => at.entry);
  // The routes in the caller's namespace replace those in the Service's.
  const routes = [call.namespace, call.host.split('.')[1]]
    .map((namespace) => attached.filter((route) => namespaceOf(route) === namespace))
    .find((found) => found.length > 0);
  if (!routes) return undefined;
  // A port takes one kind of route, and prefers the more specific.
  const grpc = routes.filter(({ kind }) => kind === 'GRPCRoute');
  return walk(grpc.length > 0 ? grpc : routes, { ...call, port, scheme: 'http' }, manifests);
}
