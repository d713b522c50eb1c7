// Rules and requests draw on one small vocabulary, so that they meet often. Much of it means something to a regex, YAML
// or Envoy.
import { seeded } from '../../support/random';

export type Random = ReturnType<typeof seeded> & {
  maybe<T>(p: number, make: () => T): T | undefined;
  some<T>(min: number, max: number, make: () => T): T[];
};

export function randomFor(seed: number): Random {
  const random = seeded(seed);
  return {
    ...random,
    maybe: (p, make) => (random.chance(p) ? make() : undefined),
    some: (min, max, make) => Array.from({ length: random.integer(min, max) }, make),
  };
}

export const PATHS = [
  '/',
  '/a',
  '/a/',
  '/a/b',
  '/ab',
  '/A',
  '/a.b',
  '/a+b',
  '/(a)',
  '/$1',
  '/a%2Fb',
  '/v1/7',
  '/shop.v1.Cart/Add',
];
export const PATH_REGEXES = [
  '/a.*',
  '/(a|ab)/?',
  '/v[0-9]+/\\d+',
  '(?i)/a',
  '/a\\.b',
  '.*b',
  '/[[:alpha:]]+',
  '^/a/',
  '/\\Q(a)\\E',
];
/** Proxies normalize these before they match. */
export const ODD_PATHS = [
  '/x/../a',
  '/./a/b',
  '//a',
  '/a/b/..',
  '/a/%2e%2E/ab',
  '/%61',
  '/a\\b',
  '/a;b',
  '/a/{b}',
  '/a|^"<`>',
  '/aXb',
  '/a/%7e%20',
  '/shopXv1.Cart/Add',
];
export const REWRITES = ['/', '/new', '/new/', '/$1', '/a%20b'];
export const NAMES = ['x-one', 'x-two', 'X-One'];
export const KEYS = ['k', 'k.k', 'kXk', 'k+'];
export const VALUES = [
  'a',
  'ab',
  'A',
  'a.b',
  'aXb',
  '.*',
  'a|b',
  '(a',
  '100%',
  '%REQ(x-two)%',
  'yes',
  '1e3',
  '$1',
  '*',
  'a:b',
  '[a]',
];
export const TEXTS = [...VALUES, 'a b', '"a": #b', '\\d', '{{ a }}', '%%'];
export const VALUE_REGEXES = ['a.*', '[a-z]+', 'a|ab', '.*', '(?i)a', '\\d+%'];
export const METHODS = ['GET', 'POST', 'OPTIONS'];
export const ORIGINS = ['https://a.test', 'https://b.test'];

/** These must be refused at synth, or else work. */
export const HOSTILE = [
  '',
  ' a',
  'a\nb',
  'a\0',
  'é',
  '(?=a)',
  '(a)\\1',
  'a{1001}',
  '[',
  '*',
  'a'.repeat(1100),
  ':path',
  'host',
  'a;b',
  '/a?b',
  '/a#b',
];

export const PORTS = [80, 8080];

/** Where the services live, and who calls them. */
export interface World {
  readonly namespace: string;
  readonly gateway: string;
  readonly callers: readonly { readonly namespace: string; readonly labels: Record<string, string> }[];
}

export const PODS = { web: { app: 'web' }, v1: { app: 'api', version: 'v1' }, v2: { app: 'api', version: 'v2' } };

export function deploymentOf(name: keyof typeof PODS) {
  const labels = PODS[name];
  const containers = [
    {
      name: 'main',
      image: `workload:${name}`,
      ports: PORTS.map((port) => ({ name: `http-${port}`, containerPort: 10000 + port })),
    },
  ];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}
