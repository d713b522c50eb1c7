// What a rule's matches ask of a request, in a form that can be compared. Where it is unsure, one match does not cover
// another.
import { quote } from '../../core/findings';
import { resolveGateway } from '../../core/hosts';
import { literalStart, matchesWhole } from '../../core/re2';
import { cached, Field } from '../../core/manifests';
import { gatewaysOf, Route } from './routes';

/** The values that a string match takes. All of them start with `text`. */
export interface Pattern {
  readonly kind: 'exact' | 'prefix' | 'regex';
  readonly text: string;
  readonly regex?: string;
}

export interface Condition {
  /** The match, or the rule if it has none. */
  readonly at: Field;
  readonly route: Route;
  readonly gateways: readonly string[];
  /** The port and the caller, which istiod settles for each proxy. */
  readonly scope: ReadonlyMap<string, string | number | undefined>;
  readonly path?: Pattern;
  readonly ignoreCase: boolean;
  /** All else that it asks of a request or a connection. */
  readonly tests: ReadonlyMap<string, Pattern>;
  readonly serverNames: readonly string[];
}

const READ_APART = new Set<unknown>([
  'name',
  'statPrefix',
  'gateways',
  'port',
  'sourceNamespace',
  'sourceLabels',
  'uri',
  'ignoreUriCase',
  'sniHosts',
]);

const NOTHING: ReadonlyMap<string, never> = new Map<string, never>();

export const conditionsOf = cached((route: Route): Condition[] =>
  route.matches.length > 0
    ? route.matches.map((match) => condition(route, match, match))
    : [condition(route, route.at, route.at.at('match'))],
);

function condition(route: Route, at: Field, match: Field): Condition {
  const named = match.at('gateways').texts.map((gateway) => resolveGateway(gateway, at.entry.namespace));
  const scope = new Map<string, string | number | undefined>();
  if (match.at('port').number) scope.set('port', match.at('port').number);
  if (route.layer !== 'http' || named.length === 0) {
    if (match.at('sourceNamespace').filled) scope.set('namespace', match.at('sourceNamespace').text);
    for (const { key, text } of match.at('sourceLabels').members) scope.set(`label ${key}`, text);
  }
  const tested = match.members.filter(({ key, filled }) => filled && !READ_APART.has(key));
  const path = patternOf(match.at('uri'));
  return {
    at,
    route,
    scope: scope.size > 0 ? scope : NOTHING,
    tests: tested.length > 0 ? testsIn(tested) : NOTHING,
    gateways: named.length > 0 ? named : gatewaysOf(at.entry),
    path: path.kind === 'prefix' && (path.text === '' || path.text === '/') ? undefined : path,
    ignoreCase: match.at('ignoreUriCase').filled && !match.at('uri', 'regex').present,
    serverNames: match.at('sniHosts').texts,
  };
}

function testsIn(fields: readonly Field[]): Map<string, Pattern> {
  const tests = new Map<string, Pattern>();
  for (const field of fields) {
    if (field.key === 'headers') {
      field.members.forEach((test) => tests.set(`header ${String(test.key).toLowerCase()}`, patternOf(test)));
    } else if (field.key === 'queryParams') {
      field.members.forEach((test) => tests.set(`query ${test.key}`, patternOf(test)));
    } else if (field.key === 'withoutHeaders') {
      field.members.forEach((test) => tests.set(`without ${String(test.key).toLowerCase()}`, verbatim(test)));
    } else {
      tests.set(
        String(field.key),
        ['method', 'scheme', 'authority'].includes(String(field.key)) ? patternOf(field) : verbatim(field),
      );
    }
  }
  return tests;
}

function verbatim({ value }: Field): Pattern {
  return { kind: 'exact', text: quote(value) };
}

function patternOf(match: Field): Pattern {
  const [exact, regex] = [match.at('exact').text, match.at('regex').text];
  if (exact !== undefined) return { kind: 'exact', text: exact };
  if (regex === undefined) return { kind: 'prefix', text: match.at('prefix').text ?? '' };
  const { text, rest } = literalStart(regex);
  if (regex !== '' && /^\$?$/.test(rest)) return { kind: 'exact', text };
  return /^(\.\*|\(\.\*\))\$?$/.test(rest) ? { kind: 'prefix', text } : { kind: 'regex', text, regex };
}

function patternCovers(wide: Pattern, narrow: Pattern | undefined): boolean {
  if (!narrow) return false;
  if (wide.kind === 'prefix') return narrow.text.startsWith(wide.text);
  if (wide.regex === undefined) return narrow.kind === 'exact' && narrow.text === wide.text;
  return narrow.kind === 'exact' ? matchesWhole(wide.regex, narrow.text) : narrow.regex === wide.regex;
}

function pathCovers({ path, ignoreCase }: Condition, narrow: Condition): boolean {
  if (!path) return true;
  if (!ignoreCase) return !narrow.ignoreCase && patternCovers(path, narrow.path);
  const lower = (pattern: Pattern) => ({ ...pattern, text: pattern.text.toLowerCase() });
  return patternCovers(lower(path), narrow.path && lower(narrow.path));
}

/** Whether `wide` applies on every port and for every caller that `narrow` does. */
export function scopeCovers(wide: Condition['scope'], narrow: Condition['scope']): boolean {
  for (const [key, value] of wide) if (narrow.get(key) !== value) return false;
  return true;
}

/** Whether `wide` takes all that `narrow` would, at a gateway where both apply. */
export function conditionCovers(wide: Condition, narrow: Condition): boolean {
  return (
    scopeCovers(wide.scope, narrow.scope) &&
    pathCovers(wide, narrow) &&
    [...wide.tests].every(([key, pattern]) => patternCovers(pattern, narrow.tests.get(key))) &&
    // Envoy prefers the more exact server name, whatever the order.
    narrow.serverNames.every((name) => wide.serverNames.includes(name))
  );
}

export function takesEveryRequest({ path, tests }: Condition): boolean {
  return !path && tests.size === 0;
}
