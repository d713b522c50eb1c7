import { compile } from '../../src/compiler';
import { seeded } from '../support/random';

const mesh = { kind: 'gateway-api', clusterDomain: 'cluster.local' };
const PATHS = [
  ...['/', '/a', '/a/b', '/b'].map((value) => ({ kind: 'exact', value })),
  ...['/', '/a/', '/a/b/', '/b/', '/a/', '/a/b/', '/a', '/a/b'].map((value) => ({ kind: 'prefix', value })),
  ...['/[ab]', '/.*/c', '/b/.+'].map((value) => ({ kind: 'regex', value })),
];
const VALUES = [
  { kind: 'exact', value: '1' },
  { kind: 'prefix', value: '1' },
  { kind: 'regex', value: '.?2' },
  { kind: 'present' },
];
const REQUESTS = [
  '/',
  '/a',
  '/a/',
  '/ab',
  '/a/b',
  '/a/bc',
  '/a/b/',
  '/a/b/c',
  '/a/c',
  '/b',
  '/b/',
  '/b/c',
  '/c',
].flatMap((path) =>
  ['GET', 'POST'].flatMap((method) =>
    [undefined, '1', '12', '2'].flatMap((x) => [undefined, '1'].map((q) => ({ path, method, x, q }))),
  ),
);

const whole = (regex, text) => new RegExp(`^(?:${regex})$`).test(text);
const takes = (test, text) =>
  !test ||
  (text !== undefined &&
    (test.kind === 'present' ||
      (test.kind === 'regex'
        ? whole(test.value, text)
        : test.kind === 'exact'
          ? text === test.value
          : text.startsWith(test.value))));

/** What the author's order means: the backend, and the path that it sees. */
function meant(rules, { path, method, x, q }) {
  const rule = rules.find(
    ({ paths, methods, headers, query }) =>
      takes(paths?.[0], path) && (methods?.[0] ?? method) === method && takes(headers?.x, x) && takes(query?.q, q),
  );
  if (!rule) return undefined;
  const { rewritePath } = rule.actions;
  const rest = rule.paths?.[0].kind === 'prefix' ? path.slice(rule.paths[0].value.length) : '';
  return `${rule.backends[0].service.name} ${rewritePath ? rewritePath + rest : path}`;
}

/** Ways in which an implementation may rank a regex. */
const RANKINGS = {
  'below prefixes, by length': ({ value }) => [1, value.length],
  'above prefixes, by length': ({ value }) => [3, value.length],
  'above prefixes, all alike': () => [3, 0],
};

/** Gateway API's precedence, written from its specification. */
function served(routes, rankRegex, { path, method, x, q }) {
  const valueOk = (tests, text) =>
    (tests ?? []).every(
      ({ type, value }) => text !== undefined && (type === 'Exact' ? text === value : whole(value, text)),
    );
  const pathOk = ({ type, value }) =>
    type === 'RegularExpression'
      ? whole(value, path)
      : path === value || (type === 'PathPrefix' && (value === '/' || path.startsWith(`${value}/`)));
  const rank = (match) => [
    ...(match.path.type === 'RegularExpression'
      ? rankRegex(match.path)
      : [match.path.type === 'Exact' ? 4 : 2, match.path.value.length]),
    Number(Boolean(match.method)),
    match.headers?.length ?? 0,
    match.queryParams?.length ?? 0,
  ];
  const [best] = routes
    .flatMap(({ spec }) => spec.rules)
    .flatMap((rule) => rule.matches.map((match) => ({ rule, match })))
    .filter(({ match }) => pathOk(match.path) && (match.method ?? method) === method)
    .filter(({ match }) => valueOk(match.headers, x) && valueOk(match.queryParams, q))
    .sort(
      (a, b) =>
        rank(b.match)
          .map((part, i) => part - rank(a.match)[i])
          .find(Boolean) ?? 0,
    );
  if (!best?.rule.backendRefs) return undefined;
  const { replaceFullPath, replacePrefixMatch } = best.rule.filters?.[0].urlRewrite.path ?? {};
  return `${best.rule.backendRefs[0].name} ${replaceFullPath ?? (replacePrefixMatch ? replacePrefixMatch + path.slice(best.match.path.value.length) : path)}`;
}

function rulesOf(seed) {
  const { pick, chance } = seeded(seed);
  const maybe = (p, value) => (chance(p) ? value : undefined);
  return Array.from({ length: pick([2, 3, 4, 5]) }, (_, i) => {
    const path = maybe(0.75, pick(PATHS));
    const rewritable = path && (path.kind !== 'prefix' || /.\/$/.test(path.value));
    const reference = { ports: [{ port: 80, protocol: 'http', role: 'split' }], versions: [], releases: false };
    return {
      layer: 'http',
      paths: path && [path],
      methods: maybe(0.25, [pick(['GET', 'POST'])]),
      headers: maybe(0.35, { x: pick(VALUES) }),
      query: maybe(0.15, { q: pick(VALUES) }),
      backends: [{ service: { name: `s${i}`, namespace: 'shop' }, reference }],
      mirrors: [],
      policy: {},
      actions: { rewritePath: rewritable ? maybe(0.25, '/new/') : undefined },
    };
  });
}

test("a random route is refused, or serves every request as its author's order means, however regexes rank", () => {
  const wrong: unknown[] = [];
  let compiled = 0;
  for (let seed = 1; seed <= 400; seed++) {
    const rules = rulesOf(seed);
    const route = {
      owner: 'edge',
      name: 'edge',
      namespace: 'shop',
      mesh,
      hosts: ['a.com'],
      gateways: ['public'],
      rules,
    };
    const { findings, outputs } = compile({ services: [], routes: [route] } as any);
    for (const { message } of findings) {
      expect(message).toMatch(/rule \d.* comes first.* the request "(GET|POST) \/.*rule \d|depend on their order/);
    }
    if (findings.length > 0) continue;
    compiled++;
    const routes = [...(outputs.get('edge')?.manifests ?? [])].reverse();
    for (const [ranking, rankRegex] of Object.entries(RANKINGS)) {
      const request = REQUESTS.find((each) => served(routes, rankRegex, each) !== meant(rules, each));
      if (request) wrong.push({ seed, ranking, request });
    }
  }
  expect(wrong).toEqual([]);
  expect(compiled).toBeGreaterThan(150);
});
