// Traces a call through TrafficSplits, as their specification describes them.
import { quote } from '../../core/findings';
import { groupBy, type ManifestSet } from '../../core/manifests';
import type { ServiceDirectory } from '../common/directory';
import { lacksPort, portNumbers, portsByService, type ServicePort } from '../common/services';
import { dialledPort, sharesOf, stepped } from '../common/trace/call';
import { ruleRef, textMismatch } from '../common/trace/matching';
import type { Action, Arrival, Call, RouteTracer, Skip, Trace } from '../common/trace/model';
import { ROUTE_GROUP, TRAFFIC_SPLIT } from './kinds';
import { parseTrafficSplit, type TrafficSplit } from './parse';
import { type GroupMatch, parseRouteGroup } from './route-groups';

export function tracer(directory: ServiceDirectory): RouteTracer {
  const { manifests } = directory;
  // The specification gives the splits of one Service no order. Here those with matches come first.
  const hasMatches = ({ routeGroups }: TrafficSplit): number => Number(routeGroups.length > 0);
  const all = manifests.all(TRAFFIC_SPLIT).map(parseTrafficSplit);
  const byRoot = groupBy(
    all.sort((a, b) => hasMatches(b) - hasMatches(a)),
    ({ hosts }) => hosts[0],
  );

  return (call) => {
    const root = directory.lookUp(call.host, call.namespace, byRoot) ?? '';
    const splits = byRoot.get(root);
    if (call.gateway || !splits) return undefined;
    const ports = portsByService(manifests).get(root) ?? [];
    const port = dialledPort(call, portNumbers(ports));
    if (lacksPort(root, port, manifests)) return undefined;
    const protocol = ports.some((each) => each.port === port && isOpaque(each)) ? 'tcp' : call.protocol;
    return throughSplits(splits, { ...call, host: directory.hostOf(root), port, protocol, scheme: 'http' }, directory);
  };
}

function isOpaque({ treatment, stated }: ServicePort): boolean {
  return treatment === 'opaque' || stated.asText.startsWith('linkerd.io/');
}

function throughSplits(splits: readonly TrafficSplit[], call: Arrival, directory: ServiceDirectory): Trace {
  const { manifests } = directory;
  const skipped: Skip[] = [];
  for (const split of splits) {
    const rule = ruleRef(split.entry.spec);
    const reason = splitMismatch(split, call, manifests);
    if (reason) {
      skipped.push({ rule, reason });
      continue;
    }
    const withPort = stepped(split.backends, call).filter(({ service }) => !lacksPort(service, call.port, manifests));
    const shares = sharesOf(withPort).map(({ service, weight }) => ({ host: directory.hostOf(service), weight }));
    return { ...forward(shares, call, 'the split applies'), rule, skipped };
  }
  const reason = "no split matches, so the root Service's own endpoints get it";
  return { ...forward([{ host: call.host, weight: 100 }], call, reason), skipped };
}

/** Why a split does not apply to a call, if it does not. */
function splitMismatch({ entry, routeGroups }: TrafficSplit, call: Call, manifests: ManifestSet): string | undefined {
  if (routeGroups.length === 0) return undefined;
  if (call.protocol !== 'http') return 'it is for HTTP requests';
  const reasons = routeGroups.flatMap((name) => {
    const group = manifests.find(ROUTE_GROUP, entry.namespace, name);
    if (!group) return `there is no HTTPRouteGroup ${quote(name)}`;
    return parseRouteGroup(group).map((match) => groupMismatch(match, call));
  });
  if (reasons.includes(undefined)) return undefined;
  return [...new Set(reasons)].join('; ') || 'its HTTPRouteGroups are empty';
}

function groupMismatch({ methods, pathRegex, headers }: GroupMatch, call: Call): string | undefined {
  if (methods.length > 0 && !methods.includes(call.method)) return `the method is none of ${quote(methods)}`;
  // A path's regex is anchored at its start only.
  const ofPath =
    pathRegex?.text && textMismatch('the path', call.path, { kind: 'regex', value: `(?:${pathRegex.text}).*` });
  const ofHeaders = headers.map(({ key, text = '' }) => {
    const actual = call.headers.get(String(key).toLowerCase());
    return textMismatch(`the header ${quote(key)}`, actual, { kind: 'regex', value: text });
  });
  return [ofPath, ...ofHeaders].find(Boolean);
}

function forward(shares: readonly { host: string; weight: number }[], call: Arrival, reason: string): Action {
  const { port, authority } = call;
  if (shares.length === 0) {
    return {
      outcome: 'no-route',
      reason: `no backend of the split has a weight and the port ${port}`,
      destinations: [],
    };
  }
  const destinations = shares.map((share) => ({ ...share, port, trafficPolicy: {} }));
  if (call.protocol !== 'http') return { outcome: 'forward', reason, destinations };
  const headers = Object.fromEntries(call.headers);
  return {
    outcome: 'forward',
    reason,
    destinations: destinations.map((destination) => ({ ...destination, headers, responseHeaders: {} })),
    authority,
    path: call.path + call.query,
    headers,
  };
}
