// Which rule of some routes takes a request, and what the rule does with it.
import { parseDuration } from '../../../core/durations';
import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import type { Entry } from '../../../core/manifests';
import type { ServiceDirectory } from '../../common/directory';
import { lacksPort } from '../../common/services';
import { requireValidWeights, sharesOf, stepped } from '../../common/trace/call';
import { followFirst, requestMismatch } from '../../common/trace/matching';
import type { Action, Arrival, Destination, Trace } from '../../common/trace/model';
import { filtersOf, parseRoute, type Reference } from '../parse';
import { type RankedMatch, rankedMatches } from '../precedence';
import { isGranted } from '../routes';
import { answersPreflight, changedHeaders, locationOf, rewrittenPath } from './filters';

const ISTIO_HOSTNAME = 'networking.istio.io/Hostname';

/** The rules of all the routes are tried together, the most specific first, and then the oldest route's. */
export function throughRoutes(routes: readonly Entry[], call: Arrival, directory: ServiceDirectory): Trace {
  const oldestFirst = [...new Set(routes)].sort((a, b) => (ageKey(a) < ageKey(b) ? -1 : 1));
  const withHostHeader = { ...call, headers: new Map([...call.headers, ['host', call.authority]]) };
  return followFirst(
    rankedMatches(oldestFirst.map(parseRoute)).map((ranked) => ({
      rule: ranked.rule,
      mismatch: () => requestMismatch(ranked.match.conditions, withHostHeader),
      act: () => act(ranked, call, directory),
    })),
  );
}

/** A route that was never applied sorts after all that were. */
function ageKey({ root, namespace, name }: Entry): string {
  return `${root.at('metadata', 'creationTimestamp').text ?? '~'} ${namespace}/${name}`;
}

function act({ rule, match }: RankedMatch, call: Arrival, directory: ServiceDirectory): Action {
  const answer = { destinations: [], responseHeaders: changedHeaders(new Map(), [rule.at], 'responseHeaderModifier') };
  const [redirect] = filtersOf(rule.at, 'requestRedirect');
  if (redirect) {
    const status = redirect.at('statusCode').number ?? 302;
    const location = locationOf(redirect, match, call);
    return { ...answer, outcome: 'redirect', reason: 'the rule redirects', status, location };
  }
  if (filtersOf(rule.at, 'cors').some((cors) => answersPreflight(cors, call))) {
    const reason = "the rule's CORS policy answers the preflight";
    return { outcome: 'respond', reason, status: 200, body: '', destinations: [] };
  }
  requireValidWeights(rule.backends);
  if (rule.backends.every(({ weight }) => weight === 0)) {
    return { ...answer, outcome: 'respond', reason: 'the rule has no backend with a weight', status: 500, body: '' };
  }
  return { ...answer, ...forward({ rule, match }, call, directory) };
}

function forward({ rule, match }: RankedMatch, call: Arrival, directory: ServiceDirectory): Action {
  const [rewrite] = filtersOf(rule.at, 'urlRewrite');
  const timeout = (key: string): number | undefined => parseDuration(rule.at.at('timeouts', key).text);
  return {
    outcome: 'forward',
    reason: 'the rule matches',
    destinations: sharesOf(stepped(rule.backends, call)).map((backend) => ({
      ...destinationOf(backend, backend.weight, call, directory),
      headers: changedHeaders(call.headers, [rule.at, backend.at], 'requestHeaderModifier'),
      responseHeaders: changedHeaders(new Map(), [rule.at, backend.at], 'responseHeaderModifier'),
    })),
    mirrors: rule.mirrors
      .filter(({ percent }) => percent > 0)
      .map((mirror) => destinationOf(mirror, mirror.percent, call, directory)),
    authority: rewrite?.at('hostname').text ?? call.authority,
    path: rewrittenPath(rewrite, match, call.path) + call.query,
    headers: changedHeaders(call.headers, [rule.at], 'requestHeaderModifier'),
    timeoutMillis: timeout('request') || timeout('backendRequest') || undefined,
  };
}

function destinationOf(backend: Reference, weight: number, call: Arrival, directory: ServiceDirectory): Destination {
  const host = backend.kind === SERVICE ? directory.hostOf(backend.service) : backend.name;
  const problem = problemOf(backend, call, directory);
  return { host, port: backend.port ?? call.port, weight, trafficPolicy: {}, problem };
}

function problemOf(backend: Reference, { gateway }: Arrival, directory: ServiceDirectory): string | undefined {
  const { kind, namespace, name, service, port } = backend;
  const { manifests } = directory;
  if (kind !== SERVICE && kind !== ISTIO_HOSTNAME) return `${quote(kind)} is no kind of backend that the trace knows`;
  if (port === undefined) return 'the backend has no port';
  const reached = kind === SERVICE ? service : directory.serviceAt(name);
  if (reached && lacksPort(reached, port, manifests)) return `${directory.hostOf(reached)} has no port ${port}`;
  // The grant of a Service that is not among the manifests is taken to lie beside it.
  const needsGrant = gateway && kind === SERVICE && manifests.find(SERVICE, namespace, name);
  if (needsGrant && !isGranted(backend, manifests)) return `no ReferenceGrant in ${quote(namespace)} admits the route`;
  return undefined;
}
