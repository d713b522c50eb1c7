// The mistakes in a rule that its manifest would not show, because they leave no trace there or have no translation.
import { quote } from '../../core/findings';
import { isSet } from '../../routers/traffic/model';
import { Report } from '../../routers/traffic/problems';
import { RuleIntent } from '../intent';

/** Their regex lists every order, and 24 orders outgrow what a mesh accepts. */
export const MAX_COOKIES = 3;

type Invalid = (value: unknown, message: string, fix: string) => void;

export function checkRule(rule: RuleIntent, report: Report): void {
  const invalid: Invalid = (...details) => report('invalid-rule', ...details);
  checkConditions(rule, invalid);
  checkCookies(rule, invalid);
  checkActions(rule, invalid);
}

function checkConditions(
  { paths, methods, callers, sniHosts, headers = {}, query = {} }: RuleIntent,
  invalid: Invalid,
): void {
  for (const [prop, list] of Object.entries({ paths, methods, sources: callers, sniHosts })) {
    if (list?.length === 0) {
      invalid(list, `${prop} is empty, so nothing would match`, 'list at least one, or leave it out to match all');
    }
  }
  for (const path of paths ?? []) {
    if (path.kind === 'grpc') {
      const names = [path.service, path.method].filter((name) => name === '' || name?.includes('/'));
      for (const name of names) {
        invalid(
          name,
          `${quote(name)} cannot name a gRPC service or method`,
          'write PathMatch.grpc("shop.v1.Orders", "List")',
        );
      }
    } else if (path.kind !== 'regex' && !/^\/[^?#]*$/.test(path.value)) {
      invalid(
        path.value,
        `no path can match ${quote(path.value)}`,
        'start it with a slash, and put conditions on the query in query',
      );
    }
  }
  for (const method of methods?.filter((name) => !/^[A-Z][-A-Z_]*$/.test(name)) ?? []) {
    invalid(method, `${quote(method)} is no HTTP method`, 'write it in capitals, such as "GET"');
  }
  const names = Object.keys(headers).map((name) => name.toLowerCase());
  for (const name of names.filter((other, i) => names.indexOf(other) < i)) {
    invalid(name, `header ${quote(name)} has two conditions, since case does not matter`, 'keep one');
  }
  for (const [name] of Object.entries(query).filter(([, { kind }]) => kind === 'absent')) {
    invalid(
      name,
      `no mesh can match the absence of query parameter ${quote(name)}`,
      'take the requests that have it in an earlier rule',
    );
  }
}

function checkCookies({ cookies = {}, headers = {} }: RuleIntent, invalid: Invalid): void {
  const entries = Object.entries(cookies);
  if (entries.length > MAX_COOKIES) {
    invalid(cookies, `it matches ${entries.length} cookies`, `match at most ${MAX_COOKIES}`);
  }
  if (entries.length > 0 && Object.keys(headers).some((name) => name.toLowerCase() === 'cookie')) {
    invalid(cookies, 'both cookies and headers set a condition on the Cookie header', 'keep one');
  }
  for (const [name, value] of entries.filter(([key, text]) => !/^[^\s;=]+$/.test(key) || /[;\p{Cc}]/u.test(text))) {
    invalid(
      { [name]: value },
      `no request can hold the cookie ${quote(`${name}=${value}`)}`,
      'leave out ";" and control characters, and in the name also spaces and "="',
    );
  }
}

function checkActions({ backends, mirrors, policy, actions }: RuleIntent, invalid: Invalid): void {
  const { redirect, directResponse, rewritePath, rewriteHost, delay, abort, cors } = actions;
  const ends = Object.entries({ backends: backends[0], redirect, directResponse })
    .filter(([, end]) => end)
    .map(([prop]) => prop);
  if (ends.length !== 1) {
    invalid(
      ends,
      ends.length === 0 ? 'it leads nowhere' : `it has ${ends.join(' and ')}`,
      'give it one of backends, redirect and directResponse',
    );
  } else if (backends.length === 0) {
    const idle = Object.entries({ rewritePath, rewriteHost, ...policy, mirrors, fault: delay ?? abort }).filter(
      ([, value]) => isSet(value),
    );
    for (const [prop] of idle) invalid(prop, `${prop} has no effect beside ${ends[0]}`, 'leave it out');
  }
  for (const path of [rewritePath, redirect?.path].filter((text) => text !== undefined && !text.startsWith('/'))) {
    invalid(path, `the new path ${quote(path)} does not start with a slash`, 'start it with one');
  }
  if (abort && (abort.status === undefined) === (abort.grpcStatus === undefined)) {
    invalid(abort, 'its fault needs exactly one status to abort with', 'set abortStatus or abortGrpcStatus');
  }
  if (cors && (cors.allowOrigins.length === 0 || cors.allowOrigins.some(({ kind }) => kind === 'absent'))) {
    invalid(
      cors.allowOrigins,
      'allowOrigins is empty or holds ValueMatch.absent()',
      'list the origins, or allow all with ValueMatch.present()',
    );
  }
}
