// test/e2e/validation.test.ts holds every one of these to istiod's own verdict.
import { Cases, destinationRule, edge, external, match, policy, route, rule, to } from './manifests';

const regex = (text) => match({ uri: { regex: text } });
const header = (value) => rule({ headers: { request: { set: { 'x-a': value } } } });
const redirect = (fields, more = {}) => rule({ route: undefined, redirect: fields, ...more });
const respond = (fields) => rule({ route: undefined, directResponse: fields });
const abort = (fields) => rule({ fault: { abort: { percentage: { value: 1 }, ...fields } } });
const cors = (corsPolicy) => rule({ corsPolicy });
const retries = (fields) => rule({ retries: fields });
const weights = (...list) => rule({ route: list.map((weight) => ({ ...to(), weight })) });
const tls = (fields) => edge({ http: undefined, tls: [{ match: [fields], route: [to()] }] });
const tcp = (fields) => edge({ http: undefined, tcp: [{ match: [fields], route: [to()] }] });
const hash = (consistentHash) => policy({ loadBalancer: { consistentHash } });
const hosts = (...list) => route({ hosts: list });
const port = (fields) => external({ ports: [{ name: 'a', number: 80, protocol: 'HTTP', ...fields }] });

export const REJECTED: Cases = {
  'wildcard-mesh-host': {
    faulty: [hosts('*'), route({ hosts: ['*'], gateways: ['public.istio-system.svc.cluster.local', 'mesh'] })],
    sound: [edge({ hosts: ['*'] }), hosts('*.example.com')],
  },
  'invalid-host': {
    faulty: [
      ...[
        'a.com:80',
        'a_b.com',
        'a.*.com',
        'a.1',
        '',
        'a..com',
        '-a.com',
        `${'a'.repeat(64)}.com`,
        `${'a.'.repeat(128)}a`,
      ].map((host) => hosts(host)),
      rule({ route: [to('*')] }),
      rule({ route: [to('10.0.0.1')] }),
      rule({ mirror: { host: 'a/b' } }),
      destinationRule({ host: '' }),
      external({ hosts: ['*'], resolution: 'NONE' }),
    ],
    sound: [hosts('*-a.example.com', 'A.com.', '10.0.0.1', '::1', '7', 'a.1.', 'b.'), destinationRule({ host: '*' })],
  },
  'overlapping-hosts': {
    faulty: [
      hosts('x.a.com', '*.a.com'),
      hosts('web', 'web'),
      edge({ hosts: ['*', 'a.com'] }),
      hosts('*.a.com', '*.b.a.com'),
    ],
    sound: [hosts('a.com', '*.a.com'), hosts('web', 'web.shop.svc.cluster.local'), hosts('a.com', 'A.com')],
  },
  'invalid-gateway': {
    faulty: [
      ...['./public', 'a/b.c', 'a/b/c', '', 'a_b', 'a.1'].map((name) => edge({ gateways: [name] })),
      match({ gateways: ['a/'] }),
    ],
    sound: [edge({ gateways: ['a/b', 'public', 'c.d.svc.cluster.local'] }), edge({ gateways: ['mesh', 'a_b'] })],
  },
  'invalid-duration': {
    faulty: [
      ...['0s', '0.0015s', '-1s', '5'].map((timeout) => rule({ timeout })),
      cors({ maxAge: '1.5s' }),
      retries({ attempts: 1, backoff: '0s' }),
      rule({ fault: { delay: { fixedDelay: '0s' } } }),
      policy({ connectionPool: { tcp: { tcpKeepalive: { time: '0s' } } } }),
      policy({ outlierDetection: { interval: '0s' } }),
    ],
    sound: [
      rule({ timeout: '1m0.5s' }),
      rule({ timeout: '1ms' }),
      cors({ maxAge: '24h' }),
      policy({ connectionPool: { tcp: { idleTimeout: '0s' } } }),
    ],
  },
  'invalid-retries': {
    faulty: [
      { attempts: -1 },
      { perTryTimeout: '1s' },
      { attempts: 0, retryRemoteLocalities: false },
      ...['5xx, reset', '509', '5xx,'].map((retryOn) => ({ attempts: 1, retryOn })),
    ].map(retries),
    sound: [{ attempts: 2, retryOn: '503,reset' }, { attempts: 0 }, { attempts: 0, backoff: '1s' }, {}].map(retries),
  },
  'malformed-route': {
    faulty: [
      route({ http: [] }),
      rule({ route: [] }),
      rule({ redirect: { uri: '/' } }),
      rule({ directResponse: { status: 200 } }),
      edge({ hosts: [] }),
      redirect({ uri: '/' }, { rewrite: { uri: '/' } }),
      redirect({ uri: '/' }, { fault: { abort: { httpStatus: 500 } } }),
      rule({ mirror: { host: 'a' }, mirrors: [to('b')] }),
      rule({ delegate: { name: 'a' } }),
      edge({ tcp: [{}] }),
      edge({ tls: [{ route: [to()] }] }),
    ],
    sound: [
      route({ hosts: [] }),
      rule({ route: undefined, delegate: { name: 'a' } }),
      redirect({ uri: '/' }, { timeout: '1s' }),
    ],
  },
  'invalid-destination': {
    faulty: [
      weights(0, 0),
      weights(-1, 5),
      weights(1.5),
      rule({ route: [{}] }),
      rule({ route: [to('web', 0)] }),
      rule({ route: [to('web', 65536)] }),
      rule({ route: [to('web', 80, 'v1.2')] }),
      rule({ mirrors: [{}] }),
      rule({ mirrors: [{ ...to(), percentage: { value: 101 } }] }),
    ],
    sound: [
      weights(0),
      weights(10000, 0),
      weights(1, 2),
      rule({ mirror: { host: 'a' }, mirrorPercentage: { value: 0.00001 } }),
    ],
  },
  'invalid-match': {
    faulty: [
      ...[
        { port: 70000 },
        { sourceNamespace: 'a.b' },
        { sourceLabels: { 'a b': 'c' } },
        { sourceLabels: { a: 'b/c' } },
        { headers: { 'a b': {} } },
        { withoutHeaders: { ':x': {} } },
        { headers: { a: { prefix: '' } } },
        { queryParams: { a: { prefix: '' } } },
      ].map(match),
      route({ http: [{ match: [{ headers: { '@request.auth.claims.sub': { exact: 'a' } } }], route: [to()] }] }),
      tls({}),
      tls({ sniHosts: ['other.com'] }),
      tcp({ destinationSubnets: ['10.0.0.0/33'] }),
    ],
    sound: [
      ...[
        { uri: { prefix: '' } },
        { headers: { 'X-A': {}, ':path': { exact: '' } } },
        { sourceLabels: { 'a.io/b_c': '' } },
        { headers: { '@request.auth.claims.sub': { exact: 'a' } } },
      ].map(match),
      tls({ sniHosts: ['shop.example.com'] }),
      tcp({ destinationSubnets: ['10.0.0.0/8', '::1'] }),
    ],
  },
  'invalid-regex': {
    faulty: [
      ...[
        '',
        '*',
        '/(?=a)',
        '/(?<!a)b',
        '/(a)\\1',
        '/a{1001}',
        '/(a{100}){100}',
        '/a++',
        '/[b-a]',
        '/(',
        '/\\e',
        '/\\Z',
        '/\\C',
        '/\\u0041',
        '/\\p{Nope}',
        '/(?<>a)',
        '/(?x)a',
        `/${'a'.repeat(1024)}`,
        `/${'é'.repeat(512)}`,
      ].map(regex),
      cors({ allowOrigins: [{ regex: '(' }] }),
      rule({ rewrite: { uriRegexRewrite: { match: '(', rewrite: '/' } } }),
    ],
    sound: [
      ...[
        '(?i)/a',
        '/(?P<a>b)',
        '/(?<a>b)',
        '/(?P<a>b)(?P<a>c)',
        '/\\pL\\p{Greek}',
        '/[[:alpha:]]',
        '/\\Q(\\E',
        '/a{,2}',
        '/a\\z',
        '/\\x{41}',
        '/[]a]',
        '/(?U)a*',
        `/${'a'.repeat(1023)}`,
      ].map(regex),
      match({ withoutHeaders: { a: { regex: '*' } } }),
    ],
  },
  'invalid-header-change': {
    faulty: [
      ...['100%', '%A', 'a\nb', '\u007f', '%A(b%', '%A(["b" "c"])%', '%A()%'].map(header),
      ...[
        { request: { remove: ['Host'] } },
        { response: { set: { host: 'a' } } },
        { request: { add: { ':path': '/' } } },
      ].map((headers) => rule({ headers })),
      rule({ rewrite: { authority: 'a' }, headers: { request: { set: { host: 'b' } } } }),
      rule({ route: [{ ...to(), headers: { response: { remove: [''] } } }] }),
    ],
    sound: [
      ...['', '100%%', 'a\té', '%REQ(x-a)%', '%A(["b", "c"])%', '5% or 6%'].map(header),
      rule({ headers: { request: { set: { ':authority': 'a' } } } }),
    ],
  },
  'invalid-rewrite': {
    faulty: [
      {},
      { uri: '' },
      { uri: '/', uriRegexRewrite: { match: 'a', rewrite: 'b' } },
      { uriRegexRewrite: { match: 'a' } },
    ].map((rewrite) => rule({ rewrite })),
    sound: [{ authority: 'a' }, { uriRegexRewrite: { match: '/(.*)', rewrite: '/\\1' } }].map((rewrite) =>
      rule({ rewrite }),
    ),
  },
  'invalid-redirect': {
    faulty: [{}, { redirectCode: 301 }, { uri: '/', redirectCode: 200 }, { scheme: 'ftp' }, { port: 65536 }].map(
      (fields) => redirect(fields),
    ),
    sound: [{ port: 8443 }, { derivePort: 'FROM_REQUEST_PORT' }, { scheme: 'https', redirectCode: 399 }].map((fields) =>
      redirect(fields),
    ),
  },
  'invalid-direct-response': {
    faulty: [{}, { status: 199 }, { status: 601 }, { status: 200, body: { string: 'a'.repeat(2 ** 20 + 1) } }].map(
      respond,
    ),
    sound: [{ status: 600 }, { status: 200, body: { string: 'a'.repeat(2 ** 20) } }].map(respond),
  },
  'invalid-fault': {
    faulty: [
      rule({ fault: {} }),
      ...[
        { httpStatus: 100 },
        { grpcStatus: 'unavailable' },
        { http2Error: 'a' },
        { httpStatus: 500, percentage: { value: 0.00001 } },
        { httpStatus: 500, percentage: { value: 101 } },
      ].map(abort),
    ],
    sound: [
      { grpcStatus: 'UNAVAILABLE' },
      { grpcStatus: 'CANCELLED' },
      { httpStatus: 503, percentage: { value: 0 } },
    ].map(abort),
  },
  'invalid-cors': {
    faulty: [
      { allowMethods: ['get'] },
      { allowOrigins: [{ exact: '' }] },
      { allowOrigins: [{}] },
      { exposeHeaders: ['a, b'] },
    ].map(cors),
    sound: [{}, { allowMethods: ['*', 'GET'], allowHeaders: ['*'], allowOrigins: [{ exact: '*' }] }].map(cors),
  },
  'invalid-export': {
    faulty: [
      ...[['.', 'shop'], ['a', 'a'], ['*', 'a'], ['~'], ['a.b']].map((exportTo) => route({ exportTo })),
      destinationRule({ exportTo: ['*'], workloadSelector: { matchLabels: { a: 'b' } } }),
    ],
    sound: [
      route({ exportTo: ['.', 'a'] }),
      external({ exportTo: ['~'] }),
      destinationRule({ exportTo: ['.'], workloadSelector: { matchLabels: { a: 'b' } } }),
    ],
  },
  'invalid-subset': {
    faulty: [[{}], [{ name: 'v1.0' }], [{ name: 'a' }, { name: 'a' }], [{ name: 'a', labels: { a: '-' } }]].map(
      (subsets) => destinationRule({ subsets }),
    ),
    sound: [
      destinationRule({
        subsets: [{ name: 'V1' }, { name: 'far', labels: { 'topology.istio.io/cluster': 'cluster2' } }],
      }),
    ],
  },
  'invalid-traffic-policy': {
    faulty: [
      ...[
        {},
        { connectionPool: {} },
        { connectionPool: { tcp: { maxConnections: -1 } } },
        { outlierDetection: { maxEjectionPercent: 101 } },
        { outlierDetection: { consecutiveLocalOriginFailures: 1 } },
        { portLevelSettings: [{ port: { number: 80 } }] },
        { portLevelSettings: [{ tls: {} }] },
        { connectionPool: { http: { h2UpgradePolicy: 'UPGRADE', useClientProtocol: true } } },
        { loadBalancer: { warmup: {} } },
        { loadBalancer: { localityLbSetting: { distribute: [{ from: 'a/*', to: { 'a/*': 90 } }] } } },
      ].map(policy),
      hash({ httpCookie: { name: '' } }),
      hash({ maglev: { tableSize: 9 } }),
      hash({ minimumRingSize: 1, ringHash: {} }),
      destinationRule({ workloadSelector: { matchLabels: { a: '*' } } }),
    ],
    sound: [
      policy({ connectionPool: { http: {} } }),
      policy({ outlierDetection: {} }),
      hash({ maglev: { tableSize: 65537 } }),
      hash({ httpHeaderName: '' }),
    ],
  },
  'invalid-tls': {
    faulty: [
      { mode: 'MUTUAL' },
      { mode: 'SIMPLE', credentialName: 'a', caCertificates: '/a' },
      { mode: 'SIMPLE', insecureSkipVerify: true, subjectAltNames: ['a'] },
    ].map((fields) => policy({ tls: fields })),
    sound: [
      { mode: 'ISTIO_MUTUAL' },
      { mode: 'MUTUAL', credentialName: 'a', insecureSkipVerify: true },
      { mode: 'MUTUAL', clientCertificate: '/a', privateKey: '/b' },
    ].map((fields) => policy({ tls: fields })),
  },
  'invalid-service-entry': {
    faulty: [
      ...[
        { hosts: [] },
        { hosts: ['*.a.com'] },
        { addresses: ['10.0.0.0/8'] },
        { resolution: 'NONE', endpoints: [{ address: '10.0.0.1' }] },
        { resolution: 'STATIC', endpoints: [{ address: 'a.com' }] },
        { endpoints: [{ address: 'a.com', ports: { other: 1 } }] },
        { hosts: ['a.com', 'b.com'], ports: [{ name: 'a', number: 1, protocol: 'TCP' }] },
        {
          ports: [
            { name: 'a', number: 1 },
            { name: 'b', number: 1 },
          ],
        },
      ].map(external),
      port({ name: '' }),
      port({ number: 0 }),
      port({ protocol: 'h2' }),
    ],
    sound: [
      {},
      { hosts: ['a.com', 'b.com'] },
      { hosts: ['a.com', 'b.com'], ports: [{ name: 'a', number: 443, protocol: 'HTTPS' }] },
      { hosts: ['*.a.com'], resolution: 'NONE' },
      { resolution: 'STATIC', endpoints: [{ address: '10.0.0.1' }] },
    ].map(external),
  },
};
