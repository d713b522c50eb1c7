// The part of the traffic model that looks into requests and changes them. All text is literal unless it is called a
// regex.
import { escapeRegex } from '../../core/re2';
import { coversText, TextMatch } from '../../core/text-match';

export type ValueMatch = TextMatch | { readonly kind: 'present' } | { readonly kind: 'absent' };

export type PathMatch = TextMatch | { readonly kind: 'grpc'; readonly service: string; readonly method?: string };

/** All that is set must hold. */
export interface RequestMatch {
  readonly path?: PathMatch;
  readonly method?: string;
  /** By lower-case name. */
  readonly headers?: Readonly<Record<string, ValueMatch>>;
  readonly cookies?: Readonly<Record<string, string>>;
  readonly query?: Readonly<Record<string, ValueMatch>>;
}

export interface HeaderChanges {
  readonly set?: Readonly<Record<string, string>>;
  readonly add?: Readonly<Record<string, string>>;
  readonly remove?: readonly string[];
}

export interface Actions {
  /**
   * Replaces what the row's path match covers: a prefix, or else the whole path. Without a path match it covers the
   * first slash.
   */
  readonly rewritePath?: string;
  readonly rewriteHost?: string;
  /** A row with a redirect or a direct response has no backends. */
  readonly redirect?: {
    readonly scheme?: string;
    readonly host?: string;
    readonly port?: number;
    readonly path?: string;
    readonly status?: number;
  };
  readonly directResponse?: { readonly status: number; readonly body?: string };
  readonly requestHeaders?: HeaderChanges;
  readonly responseHeaders?: HeaderChanges;
  readonly cors?: {
    readonly allowOrigins: readonly ValueMatch[];
    readonly allowMethods?: readonly string[];
    readonly allowHeaders?: readonly string[];
    readonly exposeHeaders?: readonly string[];
    readonly allowCredentials?: boolean;
    readonly maxAge?: number;
  };
  readonly delay?: { readonly duration: number; readonly percent: number };
  readonly abort?: { readonly status?: number; readonly grpcStatus?: string; readonly percent: number };
}

export const STANDARD_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'CONNECT', 'OPTIONS', 'TRACE', 'PATCH'];

/** For a mesh that can only test a value, and so lacks the feature `header-absence`. Presence is the empty prefix. */
export function textsOf(tests: Readonly<Record<string, ValueMatch>> = {}): Record<string, TextMatch> {
  const texts = Object.entries(tests).map(([name, test]) => [
    name,
    'value' in test ? test : { kind: 'prefix', value: '' },
  ]);
  return Object.assign(Object.create(null), Object.fromEntries(texts));
}

/** The same for a request's headers, the Cookie header included. */
export function headersOf({ headers, cookies }: RequestMatch): Record<string, TextMatch> {
  return textsOf(cookies ? { ...headers, cookie: { kind: 'regex', value: cookieRegex(cookies) } } : headers);
}

/** A request match with each of its conditions as a test of text. */
export interface RequestTests {
  readonly path: TextMatch;
  readonly method?: string;
  readonly headers: Readonly<Record<string, TextMatch>>;
  readonly query: Readonly<Record<string, TextMatch>>;
}

export function testsOf(match: RequestMatch): RequestTests {
  const path = pathText(match.path ?? { kind: 'prefix', value: '/' });
  return { path, method: match.method, headers: headersOf(match), query: textsOf(match.query) };
}

/** Whether `wide` takes every request that `narrow` does. Where that is unsure, the answer is no. */
export function coversRequests(wide: RequestTests, narrow: RequestTests): boolean {
  const coversAll = (part: 'headers' | 'query') =>
    Object.entries(wide[part]).every(([name, test]) => narrow[part][name] && coversText(test, narrow[part][name]));
  const coversMethod = !wide.method || wide.method === narrow.method;
  return coversPath(wide.path, narrow.path) && coversMethod && coversAll('headers') && coversAll('query');
}

/** Every path starts with a slash, whatever its regex shows. */
export function coversPath(wide: TextMatch, narrow: TextMatch): boolean {
  return (wide.kind === 'prefix' && wide.value === '/') || coversText(wide, narrow);
}

/** A gRPC call is a request for the path `/<service>/<method>`. */
export function pathText(path: PathMatch): TextMatch {
  if (path.kind !== 'grpc') return path;
  return { kind: path.method === undefined ? 'prefix' : 'exact', value: `/${path.service}/${path.method ?? ''}` };
}

/** A regex for a Cookie header that holds all of these. RE2 cannot look ahead, so every order is spelled out. */
export function cookieRegex(cookies: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(cookies).map(([name, value]) => escapeRegex(`${name}=${value}`));
  const alternatives = orders(pairs).map((order) => order.join('(;.*)?; *'));
  return `^(.*; *)?(${alternatives.join('|')})(;.*)?$`;
}

function orders(items: readonly string[]): string[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((first, i) => orders(items.filter((_, j) => j !== i)).map((rest) => [first, ...rest]));
}
