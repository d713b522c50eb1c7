// A call that enters by a Gateway: the listener that takes it, and the routes that the listener admits.
import { quote } from '../../../core/findings';
import { bestFitting, hostFit } from '../../../core/hosts';
import type { Entry, Field } from '../../../core/manifests';
import type { ServiceDirectory } from '../../common/directory';
import { ruleRef } from '../../common/trace/matching';
import type { Call, Skip, Trace } from '../../common/trace/model';
import type { Reference } from '../parse';
import { throughRoutes } from './action';

/** A Gateway that is not among the manifests is taken to serve every host on this port, and to admit every route. */
export function throughGateway(
  call: Call,
  gateway: Entry | undefined,
  parents: readonly Reference[],
  directory: ServiceDirectory,
): Trace {
  const listeners = (gateway?.spec.at('listeners').items ?? []).filter(isHttpListener);
  const ports = listeners.flatMap((each) => each.at('port').number ?? []);
  const port = call.port ?? (ports.length === 0 || ports.includes(80) ? 80 : ports[0]);
  const listenerFit = (each?: Field): number => hostFit([each?.at('hostname').text ?? '*'], call.host);
  const onPort = listeners.filter((each) => each.at('port').value === port);
  const listener = bestFitting(onPort, listenerFit).at(0);
  if (gateway && !listener) {
    const reason = `the gateway serves no ${quote(call.host)} on port ${port}`;
    return { outcome: 'no-route', reason, status: onPort.length > 0 ? 404 : undefined, skipped: [], destinations: [] };
  }

  const routeFit = ({ spec }: Entry): number => {
    const hostnames = spec.at('hostnames').texts;
    return hostFit(hostnames.length > 0 ? hostnames : ['*'], call.host);
  };
  const admitted: Entry[] = [];
  const refused: Skip[] = [];
  for (const parent of parents.filter(({ at }) => routeFit(at.entry) > 0)) {
    const reason = refusalOf(parent, port, listener);
    if (reason) refused.push({ rule: ruleRef(parent.at), reason });
    else admitted.push(parent.at.entry);
  }
  // A route is served under the narrower of its own hostname and the listener's.
  const routes = bestFitting(admitted, (route) => Math.max(routeFit(route), listenerFit(listener)));
  const secure = listener ? listener.at('protocol').value === 'HTTPS' : port === 443;
  const trace = throughRoutes(routes, { ...call, port, scheme: secure ? 'https' : 'http' }, directory);
  const reason = routes.length === 0 ? `no route binds ${quote(call.host)} to the gateway` : trace.reason;
  return { ...trace, reason, skipped: [...refused, ...trace.skipped] };
}

function isHttpListener(listener: Field): boolean {
  return ['HTTP', 'HTTPS'].includes(listener.at('protocol').asText);
}

/** Why a route is not attached to the listener. One that chooses namespaces by their labels is taken to admit it. */
function refusalOf({ at, port: wanted }: Reference, port: number, listener: Field | undefined): string | undefined {
  if (wanted !== undefined && wanted !== port) return `it is for port ${wanted}, not ${port}`;
  if (!listener) return undefined;
  const section = at.at('sectionName').text;
  if (section && section !== listener.at('name').text) return `it is for the listener ${quote(section)}`;
  const kinds = listener.at('allowedRoutes', 'kinds').items.map((kind) => kind.at('kind').text);
  if (kinds.length > 0 && !kinds.includes(at.entry.kind)) return `the listener admits no ${at.entry.kind}`;
  const ownOnly = (listener.at('allowedRoutes', 'namespaces', 'from').text ?? 'Same') === 'Same';
  const isForeign = at.entry.namespace !== listener.entry.namespace;
  return ownOnly && isForeign ? 'the listener admits only routes of its own namespace' : undefined;
}
