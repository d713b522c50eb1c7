// What an HTTP rule does with a request that it has taken.
import { parseDuration } from '../../../core/durations';
import { isAuthority } from '../../../core/headers';
import type { Field } from '../../../core/manifests';
import { replaceAll } from '../../../core/re2';
import { type Backend, pathOf } from '../../common/route';
import { DEFAULT_PORTS, isPreflight } from '../../common/trace/call';
import { passes, validRegex } from '../../common/trace/matching';
import type { Action, Arrival, Fault, Headers, Retries } from '../../common/trace/model';
import type { MergedRule } from '../delegates';
import { type IstioMatch, parseStringMatch } from '../parse';
import { destinationOf, ruleShares } from './destination';
import type { Registry } from './registry';

export const DEFAULT_RETRIES: Retries = {
  attempts: 2,
  retryOn: ['connect-failure', 'refused-stream', 'unavailable', 'cancelled'],
};

export function act(rule: MergedRule, match: IstioMatch, call: Arrival, registry: Registry): Action {
  const responseHeaders = changedHeaders({}, [rule.setting('headers').at('response')]);
  const answer = { destinations: [], responseHeaders };
  const redirect = rule.setting('redirect');
  if (redirect.present) {
    const status = redirect.at('redirectCode').number || 301;
    const location = locationOf(redirect, match, call);
    return { ...answer, outcome: 'redirect', reason: 'the rule redirects', status, location };
  }
  const response = rule.setting('directResponse');
  if (response.present) {
    const status = response.at('status').number;
    const body = response.at('body', 'string').text ?? fromBase64(response.at('body', 'bytes'));
    return { ...answer, outcome: 'respond', reason: 'the rule answers by itself', status, body };
  }
  const fault = faultOf(rule.setting('fault'));
  if (answersPreflight(rule.setting('corsPolicy'), call)) {
    const reason = "the rule's CORS policy answers the preflight";
    return { outcome: 'respond', reason, status: 200, body: '', destinations: [], fault };
  }
  return { ...answer, ...forward(rule, match, call, registry), fault };
}

function forward(rule: MergedRule, match: IstioMatch, call: Arrival, registry: Registry): Action {
  const [changes, rewrite] = [rule.setting('headers'), rule.setting('rewrite')];
  const sent = Object.fromEntries(call.headers);
  const lone = rule.backends.length === 1 ? rule.backends[0] : undefined;
  // Istio joins a lone destination's changes to the rule's. Among several, Envoy applies the destination's first.
  const headersFor = ({ item }: Backend, start: Headers, side: 'request' | 'response'): Headers =>
    lone
      ? changedHeaders(start, [changes.at(side), item.at('headers', side)])
      : changedHeaders(changedHeaders(start, [item.at('headers', side)]), [changes.at(side)]);
  const authority =
    rewrite.at('authority').text || authorityIn(changes) || (lone && authorityIn(lone.item.at('headers')));
  return {
    outcome: 'forward',
    reason: 'the rule matches',
    destinations: ruleShares(rule, call).map((backend) => ({
      ...destinationOf(backend, backend.weight, call, registry),
      headers: headersFor(backend, sent, 'request'),
      responseHeaders: headersFor(backend, {}, 'response'),
    })),
    mirrors: rule.mirrors
      .filter(({ at, percent }) => at.present && percent > 0)
      .map((mirror) => destinationOf(mirror, mirror.percent, call, registry)),
    authority: authority || call.authority,
    path: rewrittenPath(rewrite, match, call.path) + call.query,
    headers: changedHeaders(sent, [changes.at('request')]),
    timeoutMillis: parseDuration(rule.setting('timeout').text) || undefined,
    retries: retriesOf(rule.setting('retries')),
  };
}

/** Envoy removes, then sets, then adds, and skips an empty value. `%%` is a percent sign; a variable stays as it is. */
function changedHeaders(start: Headers, changes: readonly Field[]): Headers {
  const headers = new Map(Object.entries(start));
  const values = (verb: string): string[][] =>
    changes
      .flatMap((change) => Object.entries(change.at(verb).textMap))
      .filter(([name, value]) => value !== '' && !isAuthority(name))
      .map(([name, value]) => [name.toLowerCase(), value.replaceAll('%%', '%')]);
  for (const name of changes.flatMap((change) => change.at('remove').texts)) headers.delete(name.toLowerCase());
  for (const [name, value] of values('set')) headers.set(name, value);
  for (const [name, value] of values('add')) {
    headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
  }
  return Object.fromEntries(headers);
}

/** Istio turns a change of the Host header into a rewrite. */
function authorityIn(changes: Field): string | undefined {
  const written = ['set', 'add'].flatMap((verb) => changes.at('request', verb).members);
  return written.find(({ key }) => isAuthority(String(key)))?.asText;
}

function rewrittenPath(rewrite: Field, match: IstioMatch, path: string): string {
  const regex = rewrite.at('uriRegexRewrite', 'match').text;
  if (regex) return replaceAll(validRegex(regex), path, rewrite.at('uriRegexRewrite', 'rewrite').asText);
  const uri = rewrite.at('uri').text;
  return uri ? replaceMatched(match, path, uri) : path;
}

/** A prefix match covers its prefix, any other the whole path, and a rule without one the first slash. */
function replaceMatched(match: IstioMatch, path: string, replacement: string): string {
  const matched = pathOf(match);
  if (!matched || matched.kind === 'present') return replacement + path.slice(1);
  return matched.kind === 'prefix' ? replacement + path.slice(matched.value.length) : replacement;
}

function locationOf(redirect: Field, match: IstioMatch, call: Arrival): string {
  const scheme = redirect.at('scheme').text || call.scheme;
  const wanted = redirect.at('derivePort').text === 'FROM_REQUEST_PORT' ? call.port : redirect.at('port').number;
  const port = wanted && wanted !== DEFAULT_PORTS[scheme] ? `:${wanted}` : '';
  const dropsPort =
    port !== '' || (scheme !== call.scheme && call.authority.endsWith(`:${DEFAULT_PORTS[call.scheme]}`));
  const host = redirect.at('authority').text || (dropsPort ? call.authority.replace(/:\d+$/, '') : call.authority);
  const prefix = redirect.at('prefixRewrite').text;
  const path = prefix ? replaceMatched(match, call.path, prefix) : redirect.at('uri').text || call.path;
  return `${scheme}://${host}${port}${path.startsWith('/') ? '' : '/'}${path}${path.includes('?') ? '' : call.query}`;
}

function fromBase64({ asText }: Field): string {
  return Buffer.from(asText, 'base64').toString();
}

function answersPreflight(cors: Field, call: Arrival): boolean {
  if (!cors.present || !isPreflight(call)) return false;
  const origin = call.headers.get('origin');
  const allowed = cors.at('allowOrigins').items.map(parseStringMatch);
  return (
    allowed.some((text) => passes(text, origin) || passes(text, '*')) ||
    cors.at('allowOrigin').texts.some((text) => text === origin || text === '*') ||
    cors.at('unmatchedPreflights').text === 'IGNORE'
  );
}

function retriesOf(retries: Field): Retries {
  if (!retries.present) return DEFAULT_RETRIES;
  const attempts = retries.at('attempts').number ?? 0;
  if (attempts <= 0) return { attempts: 0, retryOn: [] };
  const retryOn = retries.at('retryOn').text?.split(',') ?? DEFAULT_RETRIES.retryOn;
  return { attempts, retryOn, perTryTimeoutMillis: parseDuration(retries.at('perTryTimeout').text) };
}

function faultOf(fault: Field): Fault | undefined {
  if (!fault.present) return undefined;
  return {
    delayPercent: fault.at('delay', 'percentage', 'value').number ?? fault.at('delay', 'percent').number ?? 0,
    delayMillis: parseDuration(fault.at('delay', 'fixedDelay').text),
    abortPercent: fault.at('abort', 'percentage', 'value').number ?? 0,
    httpStatus: fault.at('abort', 'httpStatus').number,
    grpcStatus: fault.at('abort', 'grpcStatus').text,
  };
}
