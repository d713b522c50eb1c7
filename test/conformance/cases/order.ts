// Two rules of which the second is the more specific, and a request that meets both. The first must take it.
import { PathMatch, type RouteRule, ValueMatch } from '../../../src';
import type { Feature } from '../../../src/routers/traffic/features';
import type { Case, Probe } from '../case';

const ordered = (
  name: string,
  needs: Feature[],
  first: RouteRule,
  second: RouteRule,
  both: Probe,
  secondOnly: Probe,
): Case => ({
  name,
  needs: ['route-rules', 'several-splits', ...needs],
  reordered: true,
  build: ({ canary, plain, route }) =>
    route({
      service: canary(),
      rules: Object.entries({ first, second }).map(([key, rule]) => ({
        ...rule,
        name: key,
        backends: [plain(key).backend()],
      })),
    }),
  probes: [
    { ...both, lands: 'first:80' },
    { ...secondOnly, lands: 'second:80' },
    { path: '/neither', lands: 'web:80' },
  ],
});
const beta = { headers: { 'x-beta': ValueMatch.exact('1') } };
const headers = { 'x-beta': '1' };

export const ORDER: Case[] = [
  ordered(
    'a header before a prefix',
    ['header-match', 'path-match'],
    beta,
    { paths: [PathMatch.prefix('/api/')] },
    { path: '/api/a', headers },
    { path: '/api/a' },
  ),
  ordered(
    'a header before a method',
    ['header-match', 'method-match'],
    beta,
    { methods: ['POST'] },
    { method: 'POST', headers },
    { method: 'POST' },
  ),
  ordered(
    'a query parameter before a header',
    ['query-match', 'header-match'],
    { query: { q: ValueMatch.exact('1') } },
    beta,
    { path: '/?q=1', headers },
    { headers },
  ),
  ordered(
    'a regex before a prefix',
    ['path-regex', 'path-match'],
    { paths: [PathMatch.regex('.*\\.png')] },
    { paths: [PathMatch.prefix('/api/')] },
    { path: '/api/a.png' },
    { path: '/api/a' },
  ),
  ordered(
    'a short regex before a long one',
    ['path-regex'],
    { paths: [PathMatch.regex('/a.*b')] },
    { paths: [PathMatch.regex('/a[a-z]+[b-c]')] },
    { path: '/aab' },
    { path: '/aac' },
  ),
  ordered(
    'a prefix with a method before an exact path',
    ['path-match', 'method-match'],
    { paths: [PathMatch.prefix('/api/')], methods: ['PUT'] },
    { paths: [PathMatch.exact('/api/a')] },
    { path: '/api/a', method: 'PUT' },
    { path: '/api/a' },
  ),
];
