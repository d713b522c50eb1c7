// What a rule's filters make of a request's headers and path, of a redirect, and of a CORS preflight.
import { hostCovers } from '../../../core/hosts';
import type { Field } from '../../../core/manifests';
import { pathOf, type RouteMatch } from '../../common/route';
import { DEFAULT_PORTS, isPreflight } from '../../common/trace/call';
import type { Arrival, Headers } from '../../common/trace/model';
import { filtersOf } from '../parse';

/** Headers after the modifiers of a rule and perhaps a backend. */
export function changedHeaders(
  start: ReadonlyMap<string, string>,
  holders: readonly Field[],
  modifier: 'requestHeaderModifier' | 'responseHeaderModifier',
): Headers {
  const headers = new Map(start);
  for (const filter of holders.flatMap((holder) => filtersOf(holder, modifier))) {
    const values = (verb: string): string[][] =>
      filter.at(verb).items.map((item) => [item.at('name').asText.toLowerCase(), item.at('value').text ?? '']);
    for (const name of filter.at('remove').texts) headers.delete(name.toLowerCase());
    for (const [name, value] of values('set')) headers.set(name, value);
    for (const [name, value] of values('add')) {
      headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
    }
  }
  return Object.fromEntries(headers);
}

/** The path after a rewrite or a redirect. */
export function rewrittenPath(filter: Field | undefined, match: RouteMatch, path: string): string {
  const prefix = filter?.at('path', 'replacePrefixMatch').text;
  if (prefix === undefined) return filter?.at('path', 'replaceFullPath').text ?? path;
  return prefix.replace(/\/$/, '') + path.slice(pathOf(match)?.value.length) || '/';
}

export function locationOf(redirect: Field, match: RouteMatch, call: Arrival): string {
  const statedScheme = redirect.at('scheme').text;
  const scheme = statedScheme ?? call.scheme;
  const port = redirect.at('port').number ?? (statedScheme ? DEFAULT_PORTS[statedScheme] : call.port);
  const host = redirect.at('hostname').text ?? call.authority.replace(/:\d+$/, '');
  const authority = port === DEFAULT_PORTS[scheme] ? host : `${host}:${port}`;
  const path = rewrittenPath(redirect, match, call.path);
  return `${scheme}://${authority}${path}${path.includes('?') ? '' : call.query}`;
}

export function answersPreflight(cors: Field, call: Arrival): boolean {
  const [scheme, host = ''] = call.headers.get('origin')?.split('://') ?? [];
  const admits = (allowed: string): boolean =>
    allowed === '*' || (allowed.startsWith(`${scheme}://`) && hostCovers(allowed.split('://')[1], host));
  return isPreflight(call) && cors.at('allowOrigins').texts.some(admits);
}
