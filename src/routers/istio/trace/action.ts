// What an HTTP rule does with a request that it has taken.
import { Field } from '../../../core/manifests';
import { millisOf } from '../../../rules/views/durations';
import { roleOf } from '../../../rules/views/roles';
import { DEFAULT_PORTS, isPreflight } from '../../../trace/call';
import { shares } from '../../../trace/canaries';
import { Action, Arrival, Destination, Fault, Retries } from '../../../trace/model';
import { replaceAll } from '../../../trace/regex';
import { holds } from '../../../trace/text';
import { destinationOf, hostIn } from './destination';
import { authorityIn, changed } from './headers';
import { HttpRule } from './http-rules';
import { Match, textOf } from './match';
import { Registry } from './registry';

export const DEFAULT_RETRIES: Retries = {
  attempts: 2,
  retryOn: ['connect-failure', 'refused-stream', 'unavailable', 'cancelled'],
};

export function act(rule: HttpRule, match: Match, call: Arrival, registry: Registry): Action {
  const answer = { destinations: [], responseHeaders: changed(new Map(), [rule.at('headers').at('response')]) };
  const redirect = rule.at('redirect');
  if (redirect.present) {
    const status = redirect.at('redirectCode').number || 301;
    return {
      ...answer,
      outcome: 'redirect',
      reason: 'the rule redirects',
      status,
      location: locationOf(redirect, match, call),
    };
  }
  const response = rule.at('directResponse');
  if (response.present) {
    const body =
      response.at('body', 'string').text ?? Buffer.from(response.at('body', 'bytes').text ?? '', 'base64').toString();
    return {
      ...answer,
      outcome: 'respond',
      reason: 'the rule answers by itself',
      status: response.at('status').number,
      body,
    };
  }
  const fault = faultOf(rule.at('fault'));
  if (answersPreflight(rule.at('corsPolicy'), call)) {
    return {
      outcome: 'respond',
      reason: "the rule's CORS policy answers the preflight",
      status: 200,
      body: '',
      destinations: [],
      fault,
    };
  }
  return { ...answer, ...forward(rule, match, call, registry), fault };
}

function forward(rule: HttpRule, match: Match, call: Arrival, registry: Registry): Action {
  const routes = rule.at('route').items;
  const headers = rule.at('headers');
  const written = routes.map((route) => ({
    route,
    host: hostIn(route.at('destination')),
    weight: route.at('weight').number ?? 0,
    role: roleOf(route),
  }));
  const destinations = shares(written, call).map(({ route, weight }): Destination => {
    // Istio joins a lone destination's changes to the rule's. Among several, Envoy applies the destination's first.
    const apply = (start: ReadonlyMap<string, string>, side: string) =>
      routes.length === 1
        ? changed(start, [headers.at(side), route.at('headers', side)])
        : changed(new Map(Object.entries(changed(start, [route.at('headers', side)]))), [headers.at(side)]);
    const destination = destinationOf(route.at('destination'), weight, call, registry);
    return { ...destination, headers: apply(call.headers, 'request'), responseHeaders: apply(new Map(), 'response') };
  });
  const lone = routes.length === 1 ? authorityIn(routes[0].at('headers')) : undefined;
  return {
    outcome: 'forward',
    reason: 'the rule matches',
    destinations,
    mirrors: mirrorsOf(rule, call, registry),
    authority: rule.at('rewrite').at('authority').text || authorityIn(headers) || lone || call.authority,
    path: rewritten(rule.at('rewrite'), match, call.path) + call.query,
    headers: changed(call.headers, [headers.at('request')]),
    timeoutMillis: millisOf(rule.at('timeout')) || undefined,
    retries: retriesOf(rule.at('retries')),
  };
}

function rewritten(rewrite: Field, match: Match, path: string): string {
  const pattern = rewrite.at('uriRegexRewrite', 'match').text;
  if (pattern) return replaceAll(pattern, path, rewrite.at('uriRegexRewrite', 'rewrite').text ?? '');
  const uri = rewrite.at('uri').text;
  return uri ? swapMatched(match, path, uri) : path;
}

function swapMatched({ line: { uri } }: Match, path: string, replacement: string): string {
  if (!uri || uri.kind === 'present') return replacement + path.slice(1);
  return uri.kind === 'prefix' ? replacement + path.slice(uri.value.length) : replacement;
}

function locationOf(redirect: Field, match: Match, call: Arrival): string {
  const scheme = redirect.at('scheme').text || call.scheme;
  const wanted = redirect.at('derivePort').text === 'FROM_REQUEST_PORT' ? call.port : redirect.at('port').number;
  const port = wanted && wanted !== DEFAULT_PORTS[scheme] ? `:${wanted}` : '';
  const stale = port !== '' || (scheme !== call.scheme && call.authority.endsWith(`:${DEFAULT_PORTS[call.scheme]}`));
  const host = redirect.at('authority').text || (stale ? call.authority.replace(/:\d+$/, '') : call.authority);
  const prefix = redirect.at('prefixRewrite').text;
  const path = prefix ? swapMatched(match, call.path, prefix) : redirect.at('uri').text || call.path;
  return `${scheme}://${host}${port}${path.startsWith('/') ? '' : '/'}${path}${path.includes('?') ? '' : call.query}`;
}

function answersPreflight(cors: Field, call: Arrival): boolean {
  const origin = call.headers.get('origin');
  if (!cors.present || !isPreflight(call)) return false;
  const allowed =
    cors
      .at('allowOrigins')
      .items.map(textOf)
      .some((text) => holds(text, origin) || holds(text, '*')) ||
    cors.at('allowOrigin').texts.some((text) => text === origin || text === '*');
  return allowed || cors.at('unmatchedPreflights').text === 'IGNORE';
}

function mirrorsOf(rule: HttpRule, call: Arrival, registry: Registry): Destination[] {
  const percent = (field: Field) => (field.present ? (field.at('value').number ?? 0) : undefined);
  const mirrors = [
    { to: rule.at('mirror'), weight: percent(rule.at('mirrorPercentage')) ?? rule.at('mirrorPercent').number ?? 100 },
    ...rule
      .at('mirrors')
      .items.map((mirror) => ({ to: mirror.at('destination'), weight: percent(mirror.at('percentage')) ?? 100 })),
  ];
  return mirrors
    .filter(({ to, weight }) => to.present && weight > 0)
    .map(({ to, weight }) => destinationOf(to, weight, call, registry));
}

function retriesOf(retries: Field): Retries {
  if (!retries.present) return DEFAULT_RETRIES;
  const attempts = retries.at('attempts').number ?? 0;
  if (attempts <= 0) return { attempts: 0, retryOn: [] };
  const retryOn = retries.at('retryOn').text?.split(',') ?? DEFAULT_RETRIES.retryOn;
  return { attempts, retryOn, perTryTimeoutMillis: millisOf(retries.at('perTryTimeout')) };
}

function faultOf(fault: Field): Fault | undefined {
  if (!fault.present) return undefined;
  return {
    delayPercent: fault.at('delay', 'percentage', 'value').number ?? fault.at('delay', 'percent').number ?? 0,
    delayMillis: millisOf(fault.at('delay', 'fixedDelay')),
    abortPercent: fault.at('abort', 'percentage', 'value').number ?? 0,
    httpStatus: fault.at('abort', 'httpStatus').number,
    grpcStatus: fault.at('abort', 'grpcStatus').text,
  };
}
