// A row's match, narrowed to the requests that have some header or cookie.
import { covers, entryOf } from '../../routers/gateway-api/render/entry';
import { commonText, coversText } from '../../core/text-match';
import { textsOf } from '../../routers/traffic/http';
import { Row, Tester } from '../../routers/traffic/model';
import { covers as coversCaller, EVERYONE } from '../callers';
import { MAX_COOKIES } from '../routes/check-rule';

type Match = Row['match'];

/** `disjoint` if no request meets both, and `inexpressible` if some do and no one match says which. */
export function narrow(match: Match, condition: Tester): Match | 'disjoint' | 'inexpressible' {
  const { headers = {}, cookies = {} } = match;
  if ('cookie' in condition) {
    const { cookie, value } = condition;
    if (Object.hasOwn(cookies, cookie)) return cookies[cookie] === value ? match : 'disjoint';
    if (headers.cookie?.kind === 'absent') return 'disjoint';
    if (headers.cookie?.kind === 'present') return narrow({ ...match, headers: without(headers, 'cookie') }, condition);
    return headers.cookie || Object.keys(cookies).length >= MAX_COOKIES
      ? 'inexpressible'
      : { ...match, cookies: { ...cookies, [cookie]: value } };
  }
  const narrowed = { ...match, headers: { ...headers, [condition.header]: condition.match } };
  if (!Object.hasOwn(headers, condition.header)) return narrowed;
  if (headers[condition.header].kind === 'absent') return 'disjoint';
  const { own, added } = textsOf({ own: headers[condition.header], added: condition.match });
  if (coversText(added, own)) return match;
  if (coversText(own, added)) return narrowed;
  return commonText(own, added) === undefined ? 'disjoint' : 'inexpressible';
}

/** Whether the earlier row takes every request of the later one. Where it is unsure, it says no. */
export function shadows(earlier: Row, later: Row): boolean {
  const [wide, slim] = [earlier.match, later.match];
  const absences = ({ headers = {} }: Match) => Object.keys(headers).filter((name) => headers[name].kind === 'absent');
  const entry = (row: Row) =>
    entryOf({ ...row, match: { ...row.match, headers: without(row.match.headers, ...absences(row.match)) } });
  return (
    earlier.layer === later.layer &&
    (wide.port === undefined || wide.port === slim.port) &&
    coversCaller(wide.caller ?? EVERYONE, slim.caller ?? EVERYONE) &&
    absences(wide).every((name) => absences(slim).includes(name)) &&
    covers(entry(earlier), entry(later))
  );
}

function without(headers: Match['headers'] = {}, ...names: string[]): Match['headers'] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name)));
}
