// What the API's schema refuses in a rule, said at synth.
import { quote } from '../../../core/findings';
import { regexProblem } from '../../../core/re2';
import { regexOf, TextMatch } from '../../../core/text-match';
import { Actions, HeaderChanges, headersOf, pathText, STANDARD_METHODS, textsOf } from '../../traffic/http';
import { describeRow, Row } from '../../traffic/model';
import { weighted } from '../../traffic/pairs';
import { isWhole, Report } from '../../traffic/problems';
import { entryOf, rewritesPrefix } from './entry';

export const MAX = { rules: 16, matchesInRule: 64, matches: 128, hostnames: 16, parents: 32, grantees: 16, name: 253 };

const TOKEN = /^[-\w!#$%&'*+.^`|~]{1,256}$/;
const ORIGIN = /^https?:\/\/([-a-z0-9]+\.)*[-a-z0-9]+(:\d{1,5})?$/i;
/** Room for the fixed filters, of the 16 that a rule may have. */
const MAX_MIRRORS = 12;

/** Unless `ok`, reports the value, and what Gateway API takes in its place. */
type Require = (ok: boolean, value: unknown, takes: string) => void;

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

export function isHostname(name: string): boolean {
  return (
    name.length <= MAX.name &&
    /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(name) &&
    !/^[\d.]+$/.test(name)
  );
}

/** Reports all that the API would refuse in a row, and returns whether it fits. */
export function checkLimits(row: Row, report: Report): boolean {
  let fits = true;
  const requireThat: Require = (ok, value, takes) => {
    if (ok) return;
    fits = false;
    report(
      'unsupported-feature',
      value,
      `${describeRow(row)} has ${quote(value)}, but Gateway API takes ${takes}`,
      'change it, or use Istio',
    );
  };
  const { mirrors = [], actions } = row;
  const { timeout = 0 } = row.policy;
  const weights = weighted(row).map(({ weight }) => weight);
  requireThat(weights.length <= 16, weights.length, 'at most 16 backends, a canary counting as one more');
  requireThat(
    weights.every((weight) => weight <= 1e6),
    weights,
    'weights up to 1,000,000',
  );
  requireThat(isWhole(timeout, 0, 99_999 * 3_600_000), timeout, 'a timeout of whole milliseconds');
  requireThat(mirrors.length <= MAX_MIRRORS, mirrors.length, `at most ${MAX_MIRRORS} mirrors`);
  for (const { percent } of mirrors) {
    requireThat(percent >= 0 && percent <= 100, percent, "a mirror's percent from 0 to 100");
  }
  checkMatch(row.match, requireThat);
  const entry = entryOf(row);
  requireThat(
    !(entry.asRegex && rewritesPrefix(entry)),
    entry.path.value,
    'a rewritten prefix only without "//", "%2f", dot segments and unescaped characters',
  );
  if (actions) checkActions(actions, requireThat);
  return fits;
}

function checkMatch(match: Row['match'], requireThat: Require): void {
  const checkText = (text: TextMatch, max: number) => {
    const problem = text.kind === 'regex' && regexProblem(text.value);
    requireThat(!problem, text.value, `only a valid RE2 regex (${problem})`);
    requireThat(regexOf(text).length <= max, text.value, `at most ${max} characters there`);
  };
  if (match.path) checkText(pathText(match.path), 1024);
  for (const [tests, max] of [
    [headersOf(match), 4096],
    [textsOf(match.query), 1024],
  ] as const) {
    checkNames(Object.keys(tests), 16, requireThat);
    for (const text of Object.values(tests)) checkText(text, max);
  }
}

function checkActions(
  { rewritePath, rewriteHost, redirect, requestHeaders, responseHeaders, cors }: Actions,
  requireThat: Require,
): void {
  for (const host of [rewriteHost, redirect?.host]) {
    requireThat(host === undefined || isHostname(host.toLowerCase()), host, 'a DNS name without a port there');
  }
  // Istio hands a new path to Envoy as a regex's substitution.
  for (const path of [rewritePath, redirect?.path]) {
    requireThat(/^[^\\]{0,1024}$/.test(path ?? ''), path, 'a new path of at most 1024 characters, without a backslash');
  }
  const { scheme = 'http', status = 301, port = 80 } = redirect ?? {};
  requireThat(['http', 'https'].includes(scheme), scheme, 'the schemes http and https');
  requireThat([301, 302, 303, 307, 308].includes(status), status, 'the redirect statuses 301, 302, 303, 307 and 308');
  requireThat(isWhole(port, 1, 65535), port, 'a port from 1 to 65535');
  for (const changes of [requestHeaders, responseHeaders]) checkChanges(changes ?? {}, requireThat);
  if (!cors) return;

  const { allowOrigins, allowMethods = [], allowHeaders = [], exposeHeaders = [], maxAge = 1000 } = cors;
  requireThat(allowOrigins.length <= 64, allowOrigins.length, 'at most 64 origins');
  for (const origin of allowOrigins) {
    if ('value' in origin) {
      requireThat(ORIGIN.test(origin.value), origin.value, 'origins such as "https://example.com"');
    }
  }
  for (const method of allowMethods) {
    requireThat([...STANDARD_METHODS, '*'].includes(method), method, 'only the standard methods');
  }
  for (const names of [allowHeaders, exposeHeaders]) checkNames(names, 64, requireThat);
  requireThat(isWhole(maxAge / 1000, 1, 2 ** 31 - 1), maxAge, 'a maxAge of whole seconds, from one');
}

function checkChanges({ set = {}, add = {}, remove = [] }: HeaderChanges, requireThat: Require): void {
  for (const names of [Object.keys(set), Object.keys(add), remove]) checkNames(names, 16, requireThat);
  // Istio lets Envoy read % as a variable, and the escape for that would be text to other implementations.
  for (const value of [...Object.values(set), ...Object.values(add)]) {
    requireThat(
      /^[^%\p{Cc}]{1,4096}$/u.test(value),
      value,
      'header values of 1 to 4096 characters, without "%" and control characters',
    );
  }
}

function checkNames(names: readonly string[], max: number, requireThat: Require): void {
  requireThat(names.length <= max, names, `at most ${max} names in such a list`);
  for (const name of names) requireThat(TOKEN.test(name), name, 'only HTTP tokens as names');
}
