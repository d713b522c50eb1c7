import { quote } from '../../../core/findings';
import { Field } from '../../../core/manifests';
import { queryValue } from '../../../trace/call';
import { members, textMap } from '../../../trace/fields';
import { Arrival, Headers } from '../../../trace/model';
import { holds, Text, unmet } from '../../../trace/text';
import { fullGateway, MESH } from './names';

type Texts = Readonly<Record<string, Text>>;

/** One entry of a rule's `match`. All of its conditions must hold. */
export interface Match {
  /** Of `uri`, `scheme`, `method` and `authority`. */
  readonly line: Texts;
  readonly headers: Texts;
  readonly withoutHeaders: Texts;
  readonly queryParams: Texts;
  readonly ignoreUriCase: boolean;
  readonly port?: number;
  readonly sourceNamespace?: string;
  readonly sourceLabels: Headers;
  readonly gateways: readonly string[];
}

export function textOf(field: Field): Text {
  const kind = (['exact', 'prefix', 'regex'] as const).find((key) => field.at(key).present);
  const value = kind ? String(field.at(kind).value) : '';
  return { kind: !kind || (kind === 'regex' && value === '*') ? 'present' : kind, value };
}

export function matchOf(field: Field): Match {
  const all = (fields: [string, Field][]) => Object.fromEntries(fields.map(([name, text]) => [name, textOf(text)]));
  return {
    line: all(
      members(field).filter(([name, text]) => ['uri', 'scheme', 'method', 'authority'].includes(name) && text.present),
    ),
    headers: all(members(field.at('headers'))),
    withoutHeaders: all(members(field.at('withoutHeaders'))),
    queryParams: all(members(field.at('queryParams'))),
    ignoreUriCase: field.at('ignoreUriCase').value === true,
    port: field.at('port').number || undefined,
    sourceNamespace: field.at('sourceNamespace').text || undefined,
    sourceLabels: textMap(field.at('sourceLabels')),
    gateways: field.at('gateways').texts.map((gateway) => fullGateway(gateway, field.entry)),
  };
}

/** Why istiod leaves a match out of this proxy's configuration, if it does. */
export function proxyMiss(match: Match, call: Arrival, layer: 'http' | 'opaque'): string | undefined {
  const { port, gateways, sourceNamespace, sourceLabels } = match;
  if (port !== undefined && port !== call.port) return `it is for port ${port}, not ${call.port}`;
  if (gateways.length > 0 && !gateways.includes(call.gateway ?? MESH)) {
    return `it is for the gateways ${quote(gateways)}`;
  }
  // Istio ignores the source of an HTTP match that names gateways, and of an opaque match on a gateway.
  if (layer === 'http' ? gateways.length > 0 : call.gateway) return undefined;
  if (sourceNamespace && sourceNamespace !== call.namespace) {
    return `it is for callers in ${quote(sourceNamespace)}, not ${quote(call.namespace)}`;
  }
  const lacking = Object.entries(sourceLabels).find(([key, value]) => call.labels[key] !== value);
  return lacking && `it is for callers with the label ${quote(lacking.join('='))}`;
}

/** Why the proxy finds that a request does not fit a match, if it does not. */
export function requestMiss(match: Match, call: Arrival): string | undefined {
  const {
    line: { uri, ...line },
    headers,
    withoutHeaders,
    queryParams,
    ignoreUriCase,
  } = match;
  if (uri) {
    const fold = (text: string) => (ignoreUriCase && uri.kind !== 'regex' ? text.toLowerCase() : text);
    if (!holds({ ...uri, value: fold(uri.value) }, fold(call.path))) return unmet('the path', call.path, uri);
  }
  for (const [name, text] of Object.entries(line)) {
    if (!holds(text, header(call, `:${name}`))) return unmet(`the ${name}`, header(call, `:${name}`), text);
  }
  for (const [name, text] of Object.entries(headers)) {
    if (!holds(text, header(call, name))) return unmet(`the header ${quote(name)}`, header(call, name), text);
  }
  for (const [name, text] of Object.entries(withoutHeaders)) {
    const actual = header(call, name) ?? (text.kind === 'present' ? undefined : '');
    if (holds(text, actual)) return `the header ${quote(name)} is ${quote(actual)}, which the rule excludes`;
  }
  for (const [name, text] of Object.entries(queryParams)) {
    if (!holds(text, queryValue(call, name))) {
      return unmet(`the query parameter ${quote(name)}`, queryValue(call, name), text);
    }
  }
  return undefined;
}

export function isCatchAll({ line: { uri, ...line }, headers, withoutHeaders, queryParams }: Match): boolean {
  const everyPath =
    !uri ||
    uri.kind === 'present' ||
    `${uri.kind} ${uri.value}` === 'prefix /' ||
    `${uri.kind} ${uri.value}` === 'regex .*';
  return (
    everyPath &&
    [line, headers, withoutHeaders, queryParams].every((conditions) => Object.keys(conditions).length === 0)
  );
}

function header({ headers, method, scheme, authority, path, query }: Arrival, name: string): string | undefined {
  const pseudo = new Map([
    [':method', method],
    [':scheme', scheme],
    [':authority', authority],
    [':path', path + query],
  ]);
  return pseudo.get(name) ?? headers.get(name.toLowerCase());
}
