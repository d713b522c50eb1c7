// What a rule does with a request that it has taken.
import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import { Field, ManifestSet } from '../../../core/manifests';
import { ApiMatch } from '../../../rules/views/api-matches';
import { backendAt, backendsOf, filtersOf, isGranted, Reference } from '../../../rules/views/api-routes';
import { millisOf } from '../../../rules/views/durations';
import { roleOf } from '../../../rules/views/roles';
import { shares } from '../../../trace/canaries';
import { Action, Arrival, Destination } from '../../../trace/model';
import { hostOf, lacksPort, servicePorts } from '../../../trace/services';
import { answersPreflight, changed, locationOf, rewritten } from './filters';

export function act(match: ApiMatch, call: Arrival, manifests: ManifestSet): Action {
  const { rule } = match;
  const answer = { destinations: [], responseHeaders: changed(new Map(), [rule], 'responseHeaderModifier') };
  const [redirect] = filtersOf(rule, 'requestRedirect');
  if (redirect) {
    const status = redirect.at('statusCode').number ?? 302;
    return {
      ...answer,
      outcome: 'redirect',
      reason: 'the rule redirects',
      status,
      location: locationOf(redirect, match, call),
    };
  }
  if (filtersOf(rule, 'cors').some((cors) => answersPreflight(cors, call))) {
    return {
      outcome: 'respond',
      reason: "the rule's CORS policy answers the preflight",
      status: 200,
      body: '',
      destinations: [],
    };
  }

  const written = backendsOf(rule).map((backend) => ({
    backend,
    host: hostIn(backend),
    weight: backend.at.at('weight').number ?? 1,
    role: roleOf(backend.at),
  }));
  if (written.every(({ weight }) => weight === 0)) {
    return { ...answer, outcome: 'respond', reason: 'the rule has no backend with a weight', status: 500, body: '' };
  }
  const [rewrite] = filtersOf(rule, 'urlRewrite');
  return {
    ...answer,
    outcome: 'forward',
    reason: 'the rule matches',
    destinations: shares(written, call).map(({ backend, weight }) => ({
      ...destinationOf(backend, weight, call, manifests),
      headers: changed(call.headers, [rule, backend.at], 'requestHeaderModifier'),
      responseHeaders: changed(new Map(), [rule, backend.at], 'responseHeaderModifier'),
    })),
    mirrors: filtersOf(rule, 'requestMirror')
      .filter((mirror) => percentOf(mirror) > 0)
      .map((mirror) => destinationOf(backendAt(mirror.at('backendRef')), percentOf(mirror), call, manifests)),
    authority: rewrite?.at('hostname').text ?? call.authority,
    path: rewritten(rewrite, match, call.path) + call.query,
    headers: changed(call.headers, [rule], 'requestHeaderModifier'),
    timeoutMillis:
      millisOf(rule.at('timeouts', 'request')) || millisOf(rule.at('timeouts', 'backendRequest')) || undefined,
  };
}

const ISTIO_HOSTNAME = 'networking.istio.io/Hostname';

const hostIn = ({ kind, name, namespace }: Reference): string =>
  kind === SERVICE ? hostOf(name, namespace || 'default') : name;

function destinationOf(backend: Reference, weight: number, call: Arrival, manifests: ManifestSet): Destination {
  const problem = problemOf(backend, call, manifests);
  return { host: hostIn(backend), port: backend.port ?? call.port, weight, trafficPolicy: {}, problem };
}

function problemOf(backend: Reference, { gateway }: Arrival, manifests: ManifestSet): string | undefined {
  const host = hostIn(backend);
  if (backend.kind !== SERVICE && backend.kind !== ISTIO_HOSTNAME) {
    return `${quote(backend.kind)} is no kind of backend that the trace knows`;
  }
  if (backend.port === undefined) return 'the backend has no port';
  if (lacksPort(host, backend.port, manifests)) return `${host} has no port ${backend.port}`;
  // The grant of a Service that is not among the manifests is taken to lie beside it.
  const refused = gateway && servicePorts(manifests).has(host) && !isGranted(backend, manifests);
  return refused ? `no ReferenceGrant in ${quote(backend.namespace)} admits the route` : undefined;
}

function percentOf(mirror: Field): number {
  const numerator = mirror.at('fraction', 'numerator').number;
  return numerator === undefined
    ? (mirror.at('percent').number ?? 100)
    : (100 * numerator) / (mirror.at('fraction', 'denominator').number ?? 100);
}
