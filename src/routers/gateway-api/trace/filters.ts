import { hostCovers } from '../../../core/hosts';
import { Field } from '../../../core/manifests';
import { ApiMatch } from '../../../rules/views/api-matches';
import { filtersOf } from '../../../rules/views/api-routes';
import { DEFAULT_PORTS, isPreflight } from '../../../trace/call';
import { Arrival, Headers } from '../../../trace/model';

/** Headers after the modifiers of a rule and perhaps a backend. */
export function changed(start: ReadonlyMap<string, string>, holders: readonly Field[], modifier: string): Headers {
  const headers = new Map(start);
  for (const filter of holders.flatMap((holder) => filtersOf(holder, modifier))) {
    const values = (verb: string) =>
      filter.at(verb).items.map((item) => [item.at('name').text?.toLowerCase() ?? '', item.at('value').text ?? '']);
    for (const name of filter.at('remove').texts) headers.delete(name.toLowerCase());
    for (const [name, value] of values('set')) headers.set(name, value);
    for (const [name, value] of values('add')) {
      headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
    }
  }
  return Object.fromEntries(headers);
}

/** The path after a rewrite or a redirect. */
export function rewritten(filter: Field | undefined, match: ApiMatch, path: string): string {
  const prefix = filter?.at('path', 'replacePrefixMatch').text;
  if (prefix === undefined) return filter?.at('path', 'replaceFullPath').text ?? path;
  return prefix.replace(/\/$/, '') + path.slice(match.path?.value.length) || '/';
}

export function locationOf(redirect: Field, match: ApiMatch, call: Arrival): string {
  const stated = redirect.at('scheme').text;
  const scheme = stated ?? call.scheme;
  const port = redirect.at('port').number ?? (stated ? DEFAULT_PORTS[stated] : call.port);
  const host = redirect.at('hostname').text ?? call.authority.replace(/:\d+$/, '');
  const path = rewritten(redirect, match, call.path);
  return `${scheme}://${host}${port === DEFAULT_PORTS[scheme] ? '' : `:${port}`}${path}${path.includes('?') ? '' : call.query}`;
}

export function answersPreflight(cors: Field, call: Arrival): boolean {
  const [scheme, host = ''] = call.headers.get('origin')?.split('://') ?? [];
  return (
    isPreflight(call) &&
    cors
      .at('allowOrigins')
      .texts.some(
        (allowed) =>
          allowed === '*' || (allowed.startsWith(`${scheme}://`) && hostCovers(allowed.split('://')[1], host)),
      )
  );
}
