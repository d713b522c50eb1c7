import { quote } from '../../../core/findings';
import { Entry, Field, ManifestSet } from '../../../core/manifests';
import { Reference } from '../../../rules/views/api-routes';
import { refTo } from '../../../trace/fields';
import { closest, fit } from '../../../trace/hosts';
import { Call, Skip, Trace } from '../../../trace/model';
import { namespaceOf } from '../../../trace/services';
import { walk } from './walk';

/** A Gateway that is not among the manifests is taken to serve every host on this port, and to admit every route. */
export function throughGateway(
  call: Call,
  gateway: Entry | undefined,
  parents: readonly Reference[],
  manifests: ManifestSet,
): Trace {
  const all =
    gateway?.spec.at('listeners').items.filter((each) => /^HTTPS?$/.test(each.at('protocol').text ?? '')) ?? [];
  const ports = all.flatMap((each) => each.at('port').number ?? []);
  const port = call.port ?? (ports.length === 0 || ports.includes(80) ? 80 : ports[0]);
  const fitOf = (hostnames: readonly string[]) => fit(hostnames.length > 0 ? hostnames : ['*'], call.host);
  const [listener] = closest(
    all.filter((each) => each.at('port').value === port),
    (each) => fit([each.at('hostname').text ?? '*'], call.host),
  );
  if (gateway && !listener) {
    const reason = `the gateway serves no ${quote(call.host)} on port ${port}`;
    return {
      outcome: 'no-route',
      reason,
      status: ports.includes(port) ? 404 : undefined,
      skipped: [],
      destinations: [],
    };
  }

  const claims = parents
    .map((parent) => ({
      parent,
      fit: fitOf(parent.at.entry.spec.at('hostnames').texts),
      refusal: refusalOf(parent, port, listener),
    }))
    .filter((claim) => claim.fit > 0);
  const refused = claims.flatMap(({ parent, refusal }): Skip[] =>
    refusal ? [{ rule: refTo(parent.at), reason: refusal }] : [],
  );
  // A route is served under the narrower of its own hostname and the listener's.
  const offered = fitOf(listener?.pick('hostname').map(({ text }) => text ?? '') ?? []);
  const admitted = claims.filter(({ refusal }) => !refusal);
  const routes = closest(admitted, (claim) => Math.max(claim.fit, offered)).map(({ parent }) => parent.at.entry);
  const secure = listener ? listener.at('protocol').value === 'HTTPS' : port === 443;
  const trace = walk(routes, { ...call, port, scheme: secure ? 'https' : 'http' }, manifests);
  const reason = routes.length === 0 ? `no route binds ${quote(call.host)} to the gateway` : trace.reason;
  return { ...trace, reason, skipped: [...refused, ...trace.skipped] };
}

/** A listener that chooses namespaces by their labels is taken to admit the route. */
function refusalOf({ at, port: wanted }: Reference, port: number, listener: Field | undefined): string | undefined {
  if (wanted !== undefined && wanted !== port) return `it is for port ${wanted}, not ${port}`;
  if (!listener) return undefined;
  const section = at.at('sectionName').text;
  if (section && section !== listener.at('name').text) return `it is for the listener ${quote(section)}`;
  const kinds = listener.at('allowedRoutes', 'kinds').items.map((kind) => kind.at('kind').text);
  if (kinds.length > 0 && !kinds.includes(at.entry.kind)) return `the listener admits no ${at.entry.kind}`;
  const ownOnly = (listener.at('allowedRoutes', 'namespaces', 'from').text ?? 'Same') === 'Same';
  return ownOnly && namespaceOf(at.entry) !== namespaceOf(listener.entry)
    ? 'the listener admits only routes of its own namespace'
    : undefined;
}
