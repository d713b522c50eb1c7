import { Duration, Testing } from 'cdk8s';
import { CanaryService, LoadBalancer, Mesh, Step, Strategy, TlsMode } from '../../../src';
import { findBypasses } from '../../../src/cli/cluster/doctor/bypasses';
import { compareServices } from '../../../src/cli/cluster/doctor/canary-service';
import type { Surroundings } from '../../../src/cli/cluster/doctor/surroundings';
import { ManifestSet } from '../../../src/core/manifests';
import { canary, deploymentManifest, include, serviceManifest, shop } from '../../constructs/support/fixtures';

const object =
  (apiVersion: string, kind: string) =>
  (name: string, spec: object, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name, namespace: 'shop', ...metadata },
    spec,
  });
const rule = object('networking.istio.io/v1', 'DestinationRule');
const virtualService = object('networking.istio.io/v1', 'VirtualService');
const policy = object('security.istio.io/v1', 'AuthorizationPolicy');
const monitor = object('monitoring.coreos.com/v1', 'ServiceMonitor');
const ingress = object('networking.k8s.io/v1', 'Ingress');

const STEPPED = { labels: { 'cdk8s-mesh.dev/stepped': 'true' } };
const TLS = { tls: { mode: 'ISTIO_MUTUAL' } };
const subset = (version: string, more = {}) => ({ name: version, labels: { version }, ...more });
const to = (host: string, more = {}) => ({ destination: { host, port: { number: 8080 }, ...more } });
const edge = (route: object[], metadata = {}) =>
  virtualService('edge', { hosts: ['shop.example.com'], gateways: ['public'], http: [{ route }] }, metadata);
const toSubset = (name: string) => edge([to('web', { subset: name }), to('web-canary', { subset: name })], STEPPED);
const target = (name: string) => ({ group: '', kind: 'Service', name });

/** The objects of an app with the service `web`, whose pods have the label `version: v1`. */
function applied(props = {}): any[] {
  const objects = Testing.synth(canary(props).chart);
  objects.find(({ kind }) => kind === 'Deployment').spec.template.metadata.labels = { app: 'web', version: 'v1' };
  return objects;
}

function labelled(labels: Record<string, object>): any[] {
  return applied().map((each) =>
    each.kind === 'Service' ? { ...each, metadata: { ...each.metadata, labels: labels[each.metadata.name] } } : each,
  );
}

/** What is not ok in a cluster that holds these objects, a line each. */
function examine(...objects: any[]): string[] {
  const sources = objects.map((each) => ({
    ...each,
    place: `${each.metadata.namespace}/${each.metadata.name}`,
    read: () => each,
  }));
  const policyKinds = ['security.istio.io/AuthorizationPolicy'] as const;
  const surroundings: Surroundings = { manifests: new ManifestSet(sources), policyKinds, gaps: [] };
  const { metadata, spec } = objects.find(({ kind }) => kind === 'CanaryRelease');
  return [...findBypasses(surroundings), ...compareServices({ ...metadata, spec }, surroundings)]
    .filter(({ result }) => result !== 'ok')
    .map(({ result, message, fix }) => `${result}: ${message} ${fix}`);
}

const beside = (...objects: object[]) => examine(...applied(), ...objects);
const one = (pattern: RegExp) => [expect.stringMatching(pattern)];

describe('what the synth wrote has no finding', () => {
  const steps = [Step.mirror(20, { duration: Duration.minutes(1) }), Step.weight(30)];
  test.each([
    ['a traffic policy', { tlsMode: TlsMode.ISTIO_MUTUAL, loadBalancer: LoadBalancer.roundRobin() }],
    ['a gateway', { hosts: ['shop.example.com'], gateways: ['ingress/public'] }],
    ['a mirror and affinity', { strategy: Strategy.steps(steps, { affinity: {} }) }],
    ['Gateway API', { mesh: Mesh.gatewayApi(), hosts: ['shop.example.com'], gateways: ['shop/public'] }],
    ['SMI', { mesh: Mesh.smi() }],
  ])('with %s', (_name, props) => {
    expect(examine(...applied(props))).toEqual([]);
  });

  test("with the app's own DestinationRule, policy, waypoint and ServiceMonitor", () => {
    const chart = shop();
    const team = { team: 'shop' };
    const workload = deploymentManifest();
    workload.spec.template.metadata.labels = { app: 'web', version: 'v1' };
    const helm = include(
      chart,
      workload,
      serviceManifest('web', {}, { labels: { ...team, 'istio.io/use-waypoint': 'gate' } }),
      rule('tls', { host: 'web', trafficPolicy: TLS, subsets: [subset('v1'), subset('legacy')] }),
      policy('closed', { targetRefs: [target('web')] }),
      monitor('m', { selector: { matchLabels: team }, endpoints: [{ port: 'http' }] }),
    );
    new CanaryService(chart, 'web', { deployment: helm });
    expect(examine(...Testing.synth(chart))).toEqual([]);
  });
});

describe('DestinationRules', () => {
  test('one for the stable Service alone needs a copy, with the host written in the same way', () => {
    expect(
      beside(rule('tls', { host: 'web.shop.svc.cluster.local', trafficPolicy: TLS }, { namespace: 'callers' })),
    ).toEqual(one(/^warning: DestinationRule callers\/tls .* namespace callers, with spec.host web-canary.shop.svc/));
  });

  test('a copy, or a wildcard that covers both Services, is enough', () => {
    const both = ['web', 'web-canary'].map((host) => rule(host, { host, trafficPolicy: TLS }));
    expect(beside(...both)).toEqual([]);
    expect(beside(rule('all', { host: '*.shop.svc.cluster.local', trafficPolicy: TLS }))).toEqual([]);
  });

  test('a copy for other callers is not', () => {
    const workloadSelector = { matchLabels: { app: 'batch' } };
    expect(beside(rule('a', { host: 'web', workloadSelector }), rule('b', { host: 'web-canary' }))).toEqual(
      one(/DestinationRule shop\/a applies/),
    );
  });

  test('a copy that has gone stale is told which settings differ', () => {
    const portLevelSettings = [{ port: { number: 8080 }, ...TLS }];
    const subsets = [subset('v1', { trafficPolicy: TLS })];
    expect(
      beside(
        rule('a', { host: 'web', trafficPolicy: { portLevelSettings, ...TLS }, subsets }),
        rule('b', { host: 'web-canary', trafficPolicy: TLS, subsets: [subset('v1')] }),
      ),
    ).toEqual(one(/shop\/b, .*: spec.trafficPolicy.portLevelSettings, trafficPolicy.tls of the subset v1\.$/));
  });

  test('a subset that a route names and the canary lacks is an error', () => {
    const stable = rule('a', { host: 'web', subsets: [subset('v1')] });
    expect(beside(stable, toSubset('v1'))).toEqual(one(/^error: .*subset v1, .*503.*Add a copy/));
    expect(beside(stable, rule('b', { host: 'web-canary' }), toSubset('v1'))).toEqual(
      one(/^error: .*: the subset v1\.$/),
    );
  });

  test('so is one whose labels the new revision no longer has', () => {
    const rules = ['web', 'web-canary'].map((host) => rule(host, { host, subsets: [subset('v0')] }));
    expect(beside(...rules, toSubset('v0'))).toEqual(
      one(/^error: .*shop\/web-canary needs version=v0.* Remove version/),
    );
  });

  test("another workload's subset, and a server name that holds the Service's name, may differ", () => {
    const trafficPolicy = (name: string) => ({ tls: { sni: `outbound_.80_._.${name}.shop.svc.cluster.local` } });
    expect(
      beside(
        rule('a', { host: 'web', trafficPolicy: trafficPolicy('web'), subsets: [subset('v1'), subset('legacy')] }),
        rule('b', { host: 'web-canary', trafficPolicy: trafficPolicy('web-canary'), subsets: [subset('v1')] }),
      ),
    ).toEqual([]);
  });
});

describe('policies', () => {
  const allow = (name: string, service: string, method = 'GET') =>
    policy(name, { targetRefs: [target(service)], rules: [{ to: [{ operation: { methods: [method] } }] }] });

  test('one that targets the stable Service must target the canary too, or have an equal copy', () => {
    expect(beside(allow('a', 'web'))).toEqual(
      one(/AuthorizationPolicy shop\/a .* Add .*"web-canary".* to its spec.targetRefs/),
    );
    expect(beside(allow('a', 'web'), allow('b', 'web-canary', 'POST'))).toEqual(one(/shop\/a/));
    expect(beside(allow('a', 'web'), allow('b', 'web-canary'))).toEqual([]);
    expect(beside(policy('a', { targetRefs: [target('web'), target('web-canary')] }))).toEqual([]);
  });

  test("one that selects pods, or targets another namespace's Service, is no concern", () => {
    const elsewhere = policy('b', { targetRefs: [target('web')] }, { namespace: 'other' });
    expect(beside(policy('a', { selector: { matchLabels: { app: 'web' } } }), elsewhere)).toEqual([]);
  });
});

test('a ReferenceGrant must name both Services, or none', () => {
  const from = [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace: 'ingress' }];
  const grant = (...services: object[]) =>
    object('gateway.networking.k8s.io/v1beta1', 'ReferenceGrant')('edge', { from, to: services });
  expect(beside(grant(target('web')))).toEqual(one(/ReferenceGrant shop\/edge .*"web-canary".* to its spec.to/));
  expect(beside(grant(target('web'), target('web-canary')))).toEqual([]);
  expect(beside(grant({ group: '', kind: 'Service' }))).toEqual([]);
});

test('the Services must have the same waypoint', () => {
  const waypoint = { 'istio.io/use-waypoint': 'gate' };
  expect(examine(...labelled({ web: waypoint }))).toEqual(
    one(/kubectl label service web-canary -n shop --overwrite istio.io\/use-waypoint=gate$/),
  );
  expect(examine(...labelled({ 'web-canary': waypoint }))).toEqual(one(/istio.io\/use-waypoint-$/));
  expect(examine(...labelled({ web: waypoint, 'web-canary': waypoint }))).toEqual([]);
});

describe('ServiceMonitors', () => {
  const team = { team: 'shop' };
  const spec = { selector: { matchLabels: team }, endpoints: [{ port: 'http' }] };

  test('one that selects the stable Service alone misses the canary, from any namespace that it looks into', () => {
    const far = (namespaceSelector?: object) => monitor('m', { ...spec, namespaceSelector }, { namespace: 'metrics' });
    const objects = labelled({ web: team });
    expect(examine(...objects, monitor('m', spec))).toEqual(one(/ServiceMonitor shop\/m .* scrapes no canary pod/));
    expect(examine(...objects, far({ any: true }))).toEqual(one(/metrics\/m/));
    expect(examine(...objects, far({ matchNames: ['shop'] }))).toEqual(one(/metrics\/m/));
    expect(examine(...objects, far())).toEqual([]);
  });

  test('one that simply selects both scrapes each pod twice', () => {
    expect(examine(...labelled({ web: team, 'web-canary': team }), monitor('m', spec))).toEqual(one(/each pod twice/));
  });
});

describe('routes', () => {
  test('a VirtualService that names the stable Service alone is one finding, with each field', () => {
    const http = [{ match: [{ uri: { prefix: '/a' } }], route: [to('web')] }, { route: [to('web')] }];
    expect(beside(virtualService('edge', { hosts: ['shop.example.com'], http }))).toEqual(
      one(/^warning: VirtualService shop\/edge .* spec.http\[0\].route\[0\].*, spec.http\[1\].*AdoptedRoute/),
    );
  });

  test.each(['HTTPRoute', 'GRPCRoute'])('so is a route of kind %s in another namespace', (kind) => {
    const rules = [{ backendRefs: [{ ...target('web'), namespace: 'shop', port: 8080, weight: 1 }] }];
    expect(beside(object('gateway.networking.k8s.io/v1', kind)('edge', { rules }, { namespace: 'ingress' }))).toEqual(
      one(new RegExp(`${kind} ingress/edge sends requests to Service shop/web and none to its canary`)),
    );
  });

  test("so is the service's own route, once another tool has overwritten it", () => {
    const objects = applied({ hosts: ['shop.example.com'], gateways: ['public'] });
    objects.find(({ kind, metadata }) => kind === 'VirtualService' && metadata.name === 'web').spec.http[0].route.pop();
    expect(examine(...objects)).toEqual(one(/VirtualService shop\/web sends/));
  });

  test('a pair needs the label', () => {
    expect(beside(edge([to('web'), to('web-canary')]))).toEqual(
      one(/shop\/edge .* Label it cdk8s-mesh.dev\/stepped=true/),
    );
    expect(beside(edge([to('web'), to('web-canary')], STEPPED))).toEqual([]);
  });

  test('an Ingress leads straight to the pods', () => {
    expect(beside(ingress('old', { defaultBackend: { service: { name: 'web', port: { number: 8080 } } } }))).toEqual(
      one(/Ingress shop\/old, spec.defaultBackend.service.name\)\. Route them through a gateway/),
    );
  });

  test('a port that is not split, and an acknowledged route, are no finding', () => {
    expect(beside(edge([to('web', { port: { number: 9090 } })]))).toEqual([]);
    const annotations = { 'acknowledge.cdk8s-mesh.dev/canary-bypass': 'for audits' };
    expect(beside(edge([to('web')], { annotations }))).toEqual([]);
  });
});
