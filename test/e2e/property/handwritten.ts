// Manifests such as people write and the constructs do not: short names, delegates, rival VirtualServices, exportTo and
// callers' rules.
import { istio } from './route-set';
import * as words from './words';
import { randomFor, type World } from './words';

export function serviceOf(name: string, namespace: string, app: string) {
  const ports = words.PORTS.map((port) => ({ name: `http-${port}`, port, targetPort: 10000 + port }));
  return { apiVersion: 'v1', kind: 'Service', metadata: { name, namespace }, spec: { selector: { app }, ports } };
}

export function handwritten(id: number, seed: number, { namespace, gateway, callers }: World): any[] {
  const { maybe, some, pick, chance, integer } = randomFor(seed);
  const one = <T>(...makers: (() => T)[]) => pick(makers)();
  const [web, api] = [`web-${id}`, `api-${id}`];
  const full = (name: string) => `${name}.${namespace}.svc.cluster.local`;
  const text = (plain: string[], regexes: string[]) =>
    one<object>(
      () => ({ exact: pick(plain) }),
      () => ({ prefix: pick(plain) }),
      () => ({ prefix: pick(plain) }),
      () => ({ regex: pick(regexes) }),
    );
  const value = () => (chance(0.3) ? {} : text(words.VALUES, words.VALUE_REGEXES));
  const match = () => ({
    uri: text(words.PATHS, words.PATH_REGEXES),
    ignoreUriCase: maybe(0.1, () => true),
    headers: maybe(0.1, () => ({ [pick(words.NAMES)]: value() })),
    withoutHeaders: maybe(0.2, () => ({ [pick(words.NAMES)]: value() })),
    queryParams: maybe(0.1, () => ({ [pick(words.KEYS)]: value() })),
    port: maybe(0.15, () => pick(words.PORTS)),
    sourceNamespace: maybe(0.15, () => pick(callers).namespace),
    sourceLabels: maybe(0.15, () => pick(callers).labels),
    gateways: maybe(0.15, () => [pick(['mesh', gateway])]),
  });
  const operations = () => ({
    [pick(['set', 'add'])]: { [pick(words.NAMES)]: pick(['a', 'b', '1%%']) },
    remove: maybe(0.3, () => [pick(words.NAMES)]),
  });
  const headers = () => maybe(0.3, () => ({ request: operations(), response: operations() }));
  const destination = () => ({
    destination: {
      ...pick([{ host: web }, { host: full(api) }, { host: api, subset: 'v1' }, { host: api, subset: 'v2' }]),
      port: maybe(0.5, () => ({ number: pick(words.PORTS) })),
    },
    headers: headers(),
  });
  const forward = () => ({
    route: pick([[0], [1, 3], [0, 5, 5]]).map((weight) => ({ ...destination(), weight })),
    rewrite: maybe(0.4, () =>
      one<object>(
        () => ({ uri: pick(words.REWRITES) }),
        () => ({ uriRegexRewrite: { match: pick(['/(a)', '(b*)', '^/(.*)$']), rewrite: pick(['/\\1x', '/$1']) } }),
      ),
    ),
  });
  const rule = () => ({
    match: maybe(0.85, () => some(1, 2, match)),
    timeout: maybe(0.3, () => `${integer(20, 90)}s`),
    headers: headers(),
    ...(chance(0.85)
      ? forward()
      : {
          redirect: {
            authority: maybe(0.3, () => 'other.test'),
            scheme: pick(['http', 'https']),
            derivePort: maybe(0.5, () => 'FROM_REQUEST_PORT'),
          },
        }),
  });
  const delegating = () => ({
    match: maybe(0.8, () => [{ uri: { prefix: pick(['/', '/a']) } }]),
    timeout: '99s',
    delegate: { name: `set-${id}-delegate` },
  });
  const exportTo = () => maybe(0.25, () => [pick(['.', pick(callers).namespace])]);
  const route = (name: string) =>
    istio('VirtualService', `set-${id}-${name}`, namespace, {
      hosts: [pick([web, full(web), api]), pick([`set-${id}.test`, `*.wild-${id}.test`, `x.wild-${id}.test`])],
      gateways: pick([undefined, [gateway], [gateway, 'mesh'], [gateway, 'mesh']]),
      exportTo: exportTo(),
      http: some(1, 4, () => (chance(0.2) ? delegating() : rule())),
    });

  const blocks = () =>
    one<object>(
      () => ({ connectionPool: { tcp: { maxConnections: integer(100, 999) } } }),
      () => ({ outlierDetection: { consecutive5xxErrors: integer(1000, 9999) } }),
    );
  const forPort = () => [{ port: { number: pick(words.PORTS) }, ...blocks() }];
  const policy = () => ({ ...blocks(), ...blocks(), portLevelSettings: maybe(0.4, forPort) });
  const subsets = (...names: string[]) =>
    names.map((name) => ({ name, labels: { version: name }, trafficPolicy: maybe(0.6, policy) }));
  const rules = (home: string, more: object) =>
    istio('DestinationRule', api, home, { host: full(api), trafficPolicy: maybe(0.8, policy), ...more });
  const stranger = pick(callers.filter((caller) => caller.namespace !== namespace));
  return JSON.parse(
    JSON.stringify([
      serviceOf(web, namespace, 'web'),
      serviceOf(api, namespace, 'api'),
      ...['a', 'b', 'c'].map(route),
      istio('VirtualService', `set-${id}-delegate`, namespace, { http: some(2, 4, rule) }),
      rules(namespace, { subsets: subsets('v1', 'v2'), exportTo: exportTo() }),
      ...some(0, 1, () =>
        rules(stranger.namespace, {
          subsets: subsets('v1'),
          workloadSelector: maybe(0.5, () => ({ matchLabels: stranger.labels })),
        }),
      ),
      ...some(0, 1, () => rules('istio-system', { subsets: subsets('v2') })),
    ]),
  );
}
