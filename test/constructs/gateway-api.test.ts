import { Chart, Duration, JsonPatch, Testing } from 'cdk8s';
import { FrontDoorChart } from '../../examples/front-door/chart';
import { Mesh, MeshDefaults, MeshPort, MeshRoute, PathMatch, PerSourcePolicy, Source, ValueMatch } from '../../src';
import { canary, find, findings, names, shop } from './support/fixtures';

function web(props = {}, ports?: any[]) {
  const chart = shop();
  MeshDefaults.apply(chart.node.root, { mesh: Mesh.gatewayApi() });
  return canary(props, ports, chart);
}

/** A route on a gateway, whose rules lead to `web` unless they redirect. */
function edge(rules: any[], props = {}) {
  const { chart, service } = web();
  const full = rules.map((rule) => (rule.redirect ? rule : { backends: [service.backend()], ...rule }));
  new MeshRoute(chart, 'edge', {
    metadata: { name: 'edge' },
    hosts: ['a.com'],
    gateways: ['ingress/public'],
    rules: full,
    ...props,
  });
  return chart;
}

const rulesOf = (chart) => find(chart, 'HTTPRoute', 'edge').spec.rules;
const paths = ({ matches }) => matches.map(({ path }) => `${path.type} ${path.value}`);
const refs = ({ backendRefs }) => backendRefs.map(({ name, port, weight }) => `${name}:${port}=${weight}`);
const PORTS = [
  { name: 'http', containerPort: 80 },
  { name: 'grpc', containerPort: 9000 },
  { name: 'metrics', containerPort: 9090 },
];

test('each split port gets a route of its kind, and the metrics port none', () => {
  const { chart, service } = web({}, PORTS);
  service.findObject('GRPCRoute', 'web.9000').addJsonPatch(JsonPatch.add('/metadata/annotations', { a: 'b' }));
  expect(names(chart).filter((name) => name.includes('Route'))).toEqual(['HTTPRoute/web', 'GRPCRoute/web.9000']);
  const { metadata, spec } = find(chart, 'GRPCRoute', 'web.9000');
  expect(metadata).toMatchObject({ labels: { 'cdk8s-mesh.dev/stepped': 'true' }, annotations: { a: 'b' } });
  expect(spec.parentRefs).toEqual([{ group: '', kind: 'Service', name: 'web', port: 9000 }]);
  expect(refs(spec.rules[0])).toEqual(['web:9000=100', 'web-canary:9000=0']);
  expect(find(chart, 'Service').spec.ports.map(({ appProtocol }) => appProtocol)).toEqual([
    'http',
    'kubernetes.io/h2c',
    'http',
  ]);
});

test('a gRPC port with a timeout gets an HTTPRoute, since a GRPCRoute has none', () => {
  const { chart } = web({ timeout: Duration.millis(100_500) }, PORTS);
  expect(find(chart, 'HTTPRoute', 'web.9000').spec.rules[0].timeouts).toEqual({ request: '1m40s500ms' });
});

test('a TCP port stops the synth until it is left unsplit', () => {
  const ports = [
    { name: 'http', containerPort: 80 },
    { name: 'tcp', containerPort: 81 },
  ];
  expect(findings(web({}, ports).chart)).toEqual([
    expect.stringMatching(/Gateway API cannot express opaque-split.*split: false.*Istio or SMI v1alpha2/),
  ]);
  expect(findings(web({ ports: [MeshPort.tcp(81, { split: false })] }, ports).chart)).toEqual([]);
});

test("a caller's namespace gets a consumer route that carries the pair", () => {
  const { chart, service } = web({ hosts: ['a.com'], gateways: ['ingress/public', 'batch/inner'] });
  new PerSourcePolicy(chart, 'batch', {
    service,
    sources: [Source.inNamespace('batch')],
    timeout: Duration.seconds(1),
  });
  const { metadata, spec } = find(chart, 'HTTPRoute', 'web.shop.8080');
  expect(metadata).toMatchObject({ namespace: 'batch', labels: { 'cdk8s-mesh.dev/stepped': 'true' } });
  expect(spec.parentRefs).toMatchObject([{ name: 'web', namespace: 'shop', port: 8080 }]);
  expect(spec.rules).toMatchObject([
    {
      timeouts: { request: '1s' },
      backendRefs: [
        { name: 'web', namespace: 'shop', weight: 100 },
        { name: 'web-canary', namespace: 'shop', weight: 0 },
      ],
    },
  ]);
  const timeouts = (name) => find(chart, 'HTTPRoute', name).spec.rules.map((rule) => rule.timeouts?.request);
  expect(['web', 'web.hosts', 'web.hosts.from.batch'].map(timeouts)).toEqual([[undefined], [undefined], ['1s']]);
});

test("a policy for the service's own namespace is refused, since its route would apply to everyone", () => {
  const { chart, service } = web();
  new PerSourcePolicy(chart, 'near', { service, sources: [Source.inNamespace('shop')], timeout: Duration.seconds(1) });
  expect(findings(chart)).toEqual([expect.stringContaining('source-own-namespace')]);
});

test("a gateway's route into another namespace is granted the stable and the canary Service", () => {
  const { chart, service } = web();
  const other = new Chart(chart.node.root, 'edge', { namespace: 'edge' });
  new MeshRoute(other, 'route', {
    metadata: { name: 'door' },
    hosts: ['*'],
    gateways: ['public'],
    rules: [{ backends: [service.backend()] }],
  });
  expect(find(other, 'HTTPRoute', 'door').spec.hostnames).toBeUndefined();
  expect(find(other, 'ReferenceGrant', 'door.edge')).toMatchObject({
    metadata: { namespace: 'shop' },
    spec: { from: [{ kind: 'HTTPRoute', namespace: 'edge' }], to: [{ name: 'web' }, { name: 'web-canary' }] },
  });
});

test("front-door's fallback becomes a regex, so that it does not outrank the others", () => {
  const app = Testing.app();
  MeshDefaults.apply(app, { mesh: Mesh.gatewayApi() });
  expect(
    find(new FrontDoorChart(app, 'door', { inMesh: false }), 'HTTPRoute', 'web-proxy').spec.rules.map(paths),
  ).toEqual([
    ['RegularExpression /(holidays|case-study)/?'],
    ['RegularExpression /(login|signup)/?', 'RegularExpression /api/.*'],
    ['RegularExpression .*'],
  ]);
});

test('a prefix keeps its meaning: the path without the slash goes to the next rule', () => {
  expect(rulesOf(edge([{ paths: [PathMatch.prefix('/api/')] }, {}])).map(paths)).toEqual([
    ['PathPrefix /api'],
    ['Exact /api', 'PathPrefix /'],
  ]);
});

test('an order that has no equivalent is refused with both rules and a request', () => {
  const chart = edge([{ paths: [PathMatch.prefix('/api/')] }, { paths: [PathMatch.regex('/.+\\.json')] }]);
  expect(findings(chart)).toEqual([
    expect.stringMatching(/edge: rule 1" comes first.*"GET \/api\/\.json" to "shop\/edge: rule 2"/),
  ]);
});

test('many rules and hosts are spread over routes, unless their order would be lost', () => {
  const many = (rule) => Array.from({ length: 20 }, (_, i) => rule(i));
  const spread = edge(
    many((i) => ({ paths: [PathMatch.exact(`/${i}`)] })),
    { hosts: many((i) => `h${i}.com`) },
  );
  expect(
    Testing.synth(spread)
      .filter(({ metadata }) => metadata.name.startsWith('edge'))
      .map(({ spec }) => [spec.rules.length, spec.hostnames.length]),
  ).toEqual([
    [16, 16],
    [16, 4],
    [4, 16],
    [4, 4],
  ]);
  expect(findings(edge(many((i) => ({ headers: { [`x-${i}`]: ValueMatch.present() } }))))).toEqual([
    expect.stringContaining('depend on their order'),
  ]);
});

test('what the API has no match for becomes a regex', () => {
  const headers = { a: ValueMatch.prefix('1.'), b: ValueMatch.present(), constructor: ValueMatch.exact('') };
  const [{ matches }] = rulesOf(edge([{ headers, cookies: { beta: 'yes' } }, {}]));
  expect(matches[0].headers.map(({ type, value }) => type === 'RegularExpression' && value)).toEqual([
    '1\\..*',
    '.*',
    '^$',
    '^(.*; *)?(beta=yes)(;.*)?$',
  ]);
});

test('a redirect keeps the status 301, which is not the default of the API', () => {
  expect(rulesOf(edge([{ redirect: { host: 'B.com' } }]))[0].filters).toEqual([
    { type: 'RequestRedirect', requestRedirect: { hostname: 'b.com', statusCode: 301 } },
  ]);
});

test.each([
  [{ requestHeaders: { set: { a: '5%' } } }, 'without "%"'],
  [{ rewriteHost: 'a.com:80' }, 'without a port'],
  [{ redirect: { status: 304, host: 'b.com' } }, 'redirect statuses'],
  [{ paths: [PathMatch.regex('(')] }, 'valid RE2'],
  [{ headers: { ':authority': ValueMatch.present() } }, 'HTTP tokens'],
  [{ paths: [PathMatch.prefix('/rest')], rewritePath: '/v2' }, 'open-prefix-rewrite'],
  [{ methods: ['PURGE'] }, 'custom-methods'],
  [{ port: 443 }, 'host-port-match'],
])('a rule that the API cannot hold is refused (%#)', (rule, words) => {
  expect(findings(edge([rule]))).toEqual([expect.stringContaining(words)]);
});
