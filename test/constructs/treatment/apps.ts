// Random apps, with random objects of the user's attached to their Services.
import { ApiObject, Chart, Testing } from 'cdk8s';
import { AdoptedRoute, CanaryService, Mesh, MeshDefaults } from '../../../src';
import { seeded } from '../../support/random';

export const NAMESPACE = 'shop';

/** The first starts as the second does, and the last has no release. */
const NAMES = ['web', 'web-api', 'plain'];
const ISTIO = 'networking.istio.io/v1';
const LABELS = {
  team: ['a', 'b'],
  service: ['front'],
  'app.kubernetes.io/instance': ['shop.eu', 'shopxeu'],
  'argocd.argoproj.io/instance': ['shop'],
  'istio.io/use-waypoint': ['waypoint'],
  'mirror.linkerd.io/exported': ['true'],
};
const ANNOTATIONS = {
  'networking.istio.io/exportTo': ['.'],
  'external-dns.alpha.kubernetes.io/hostname': ['shop.example.com'],
  'example.com/owner': ['ann', 'bo'],
};
const RELABELINGS = [
  { sourceLabels: ['__meta_kubernetes_service_name'], targetLabel: 'source' },
  { sourceLabels: ['__meta_kubernetes_endpoints_name'], targetLabel: 'source' },
  { sourceLabels: ['__meta_kubernetes_service_annotation_example_com_owner'], targetLabel: 'owner' },
  { action: 'labelmap', regex: '__meta_kubernetes_service_label_(.+)' },
  { action: 'keep', sourceLabels: ['__meta_kubernetes_service_label_team'], regex: 'a' },
  { action: 'drop', sourceLabels: ['__meta_kubernetes_service_name'], regex: 'web' },
];

class Draws {
  private readonly random: ReturnType<typeof seeded>;

  constructor(seed: number) {
    this.random = seeded(seed);
  }

  chance = (p = 0.5) => this.random.chance(p);
  pick = <T>(values: readonly T[]) => this.random.pick(values);
  number = () => this.random.integer(1, 1000);
  some = <T>(values: readonly T[], p = 0.5) => values.filter(() => this.chance(p));
  maybe = <T>(value: T, p = 0.5) => (this.chance(p) ? value : undefined);
  several = <T>(most: number, make: () => T) => Array.from({ length: this.random.integer(0, most) }, make);
  map = (choices: Record<string, string[]>, p = 0.5) =>
    Object.fromEntries(this.some(Object.entries(choices), p).map(([key, values]) => [key, this.pick(values)]));
}

/** What a seed's app synthesizes at a version, which its pods and its subsets have as a label. */
export function randomApp(seed: number, version: string, releases = true): any[] {
  const draw = new Draws(seed);
  const chart = new Chart(Testing.app(), 'shop', { namespace: NAMESPACE });
  const add = (apiVersion: string, kind: string, spec: object, metadata: object = {}) => {
    const id = `object-${chart.node.children.length}`;
    return new ApiObject(chart, id, { apiVersion, kind, metadata: { name: id, ...metadata }, spec });
  };

  for (const name of NAMES) {
    const metadata = { name, labels: { app: name, ...draw.map(LABELS) }, annotations: draw.map(ANNOTATIONS) };
    const deployment = add('apps/v1', 'Deployment', deploymentSpec(name, version), { name });
    const generated = name !== 'plain' && draw.chance(0.3);
    const existingService = generated ? undefined : add('v1', 'Service', serviceSpec(draw, name), metadata);
    if (name === 'plain') continue;

    const smi = draw.chance(0.2);
    const props = { deployment, existingService, serviceName: name, mesh: smi ? Mesh.smi() : undefined };
    const service = new CanaryService(chart, name, props);
    if (generated) {
      Object.entries(metadata.labels).forEach((label) => ApiObject.of(service).metadata.addLabel(...label));
    }
    const rules = draw
      .some([NAMESPACE, 'callers'])
      .map((namespace) =>
        add(ISTIO, 'DestinationRule', destinationRule(draw, name, namespace, version), { namespace }),
      );
    if (!smi && rules[0]?.metadata.namespace === NAMESPACE && draw.chance()) {
      const http = [{ route: [{ destination: { host: name, subset: 'live', port: { number: 8080 } } }] }];
      new AdoptedRoute(chart, `${name}-route`, { route: add(ISTIO, 'VirtualService', { hosts: [name], http }) });
    }
  }
  draw.several(3, () => add(...policy(draw)));
  draw.several(1, () =>
    add('gateway.networking.k8s.io/v1beta1', 'ReferenceGrant', {
      from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace: `edge-${draw.number()}` }],
      to: targets(draw),
    }),
  );
  draw.several(2, () => add(ISTIO, 'Sidecar', sidecar(draw), { namespace: draw.pick([NAMESPACE, 'callers']) }));
  draw.several(3, () =>
    add('monitoring.coreos.com/v1', 'ServiceMonitor', monitor(draw), {
      namespace: draw.pick([NAMESPACE, NAMESPACE, 'monitoring']),
    }),
  );
  MeshDefaults.apply(chart, { releases });
  return Testing.synth(chart);
}

function deploymentSpec(app: string, version: string) {
  const ports = [
    { name: 'http', containerPort: 8080 },
    { name: 'metrics', containerPort: 9090 },
  ];
  const spec = { containers: [{ name: 'main', image: `web:${version}`, ports }] };
  return { selector: { matchLabels: { app } }, template: { metadata: { labels: { app, version, team: 'c' } }, spec } };
}

function serviceSpec(draw: Draws, app: string) {
  return {
    type: draw.pick(['ClusterIP', 'LoadBalancer']),
    sessionAffinity: draw.maybe('ClientIP'),
    selector: { app },
    ports: [
      { name: draw.pick(['http', 'web']), port: 8080, targetPort: 'http' },
      { name: draw.pick(['metrics', 'http-metrics']), port: 9090, targetPort: 9090 },
    ],
  };
}

function fullHost(name: string): string {
  return `${name}.${NAMESPACE}.svc.cluster.local`;
}

function destinationRule(draw: Draws, name: string, namespace: string, version: string) {
  const pool = () => ({ connectionPool: { tcp: { maxConnections: draw.number() } } });
  const labels = draw.pick([{ version }, { app: name }, { app: name, version }]);
  return {
    host: namespace === NAMESPACE && draw.chance() ? name : fullHost(name),
    exportTo: namespace === NAMESPACE ? undefined : ['.'],
    trafficPolicy: {
      ...pool(),
      tls: draw.maybe({ mode: 'ISTIO_MUTUAL' }),
      portLevelSettings: draw.maybe([{ port: { number: 8080 }, ...pool() }]),
    },
    subsets: [
      { name: 'live', labels, trafficPolicy: draw.maybe(pool()) },
      ...draw.some([{ name: 'retired', labels: { version: 'v0' } }]),
    ],
  };
}

function targets(draw: Draws) {
  const names = new Set([draw.pick(NAMES), ...draw.some([...NAMES, 'web-canary'], 0.2)]);
  // Only an app that names the canary Service alone means to treat it differently.
  if (!names.has('web')) names.delete('web-canary');
  return [...names].map((name) => ({ group: '', kind: 'Service', name }));
}

function policy(draw: Draws): [string, string, object, object] {
  const [apiVersion, kind] = draw.pick([
    ['security.istio.io/v1', 'AuthorizationPolicy'],
    ['security.istio.io/v1', 'RequestAuthentication'],
    ['telemetry.istio.io/v1', 'Telemetry'],
    ['gateway.networking.k8s.io/v1', 'BackendTLSPolicy'],
  ]);
  const sectionName = draw.maybe('http', 0.3);
  const refs = targets(draw).map((target) => ({ ...target, sectionName }));
  const spec = { setting: draw.pick([1, 2]), ...(draw.chance(0.2) ? { targetRef: refs[0] } : { targetRefs: refs }) };
  return [apiVersion, kind, spec, { annotations: draw.maybe({ 'istio.io/dry-run': 'true' }, 0.2) }];
}

function sidecar(draw: Draws) {
  const hosts = draw.some(NAMES).map((name) => `${draw.pick([NAMESPACE, '*', '.'])}/${fullHost(name)}`);
  return { egress: [{ hosts: ['istio-system/*', ...hosts] }] };
}

function monitor(draw: Draws) {
  const choices = { app: NAMES, ...LABELS };
  const keys = Object.keys(choices);
  const matchExpressions = draw.several(2, () => {
    const [key, operator] = [draw.pick(keys), draw.pick(['In', 'NotIn', 'Exists', 'DoesNotExist'])];
    return { key, operator, values: operator.endsWith('In') ? [draw.pick(choices[key])] : undefined };
  });
  return {
    selector: { matchLabels: draw.map(choices, 0.1), matchExpressions },
    namespaceSelector: draw.pick([undefined, { any: true }, { matchNames: [NAMESPACE] }]),
    jobLabel: draw.maybe(draw.pick(keys)),
    targetLabels: draw.some(keys, 0.2),
    podTargetLabels: draw.some(['team', 'app'], 0.2),
    endpoints: ['metrics', 'http-metrics'].map((port) => ({ port, relabelings: draw.some(RELABELINGS, 0.2) })),
  };
}
