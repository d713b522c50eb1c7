// What else in an app leads to a release's pods, or acts on them.
import { Cases, deployment, destinationRule, object, release, route, rule, service, stepped, to } from './manifests';

const HTTP = { name: 'http', port: 80, targetPort: 'main' };
const ADMIN = { name: 'http-admin', port: 81, targetPort: 9090 };
const STABLE = service([HTTP, ADMIN]);
const pair = (subset?) => [
  { ...to('web', 80, subset), weight: 100 },
  { ...to('web-canary', 80, subset), weight: 0 },
];
const SPLIT = stepped(route({ http: [{ match: [{ port: 80 }], route: pair() }] }));
const released = (...more) => [release(), deployment(), STABLE, service([HTTP, ADMIN], 'web-canary'), SPLIT, ...more];
const withSpec = (manifest, spec) => ({ ...manifest, spec: { ...manifest.spec, ...spec } });
const annotated = (manifest, annotations) => ({ ...manifest, metadata: { ...manifest.metadata, annotations } });
const other = (spec = {}, port = {}) =>
  withSpec(service([{ name: 'http', port: 8000, targetPort: 8080, ...port }], 'own'), spec);

const SMI = [
  release('web', 'web-stable'),
  deployment(),
  STABLE,
  service([HTTP], 'web-stable'),
  service([HTTP], 'web-canary'),
  stepped(
    object(
      'split.smi-spec.io/v1alpha2',
      'TrafficSplit',
    )({
      service: 'web',
      backends: [
        { service: 'web-stable', weight: 100 },
        { service: 'web-canary', weight: 0 },
      ],
    }),
  ),
];

const ingress = (name = 'web', port: object = { number: 80 }) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
  )({ rules: [{ http: { paths: [{ backend: { service: { name, port } } }] } }] });
const traefik = (more = {}, ...id: string[]) =>
  object('traefik.io/v1alpha1', 'IngressRoute')(
    { routes: [{ services: [{ name: 'web', port: 80, ...more }] }] },
    ...id,
  );
const SERVICE_UPSTREAM = { 'nginx.ingress.kubernetes.io/service-upstream': 'true' };

const TARGET = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const hpa = (metric) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler')({ scaleTargetRef: TARGET, metrics: [metric] });
const keda = (type, target = {}) =>
  object('keda.sh/v1alpha1', 'ScaledObject')({ scaleTargetRef: { name: 'web', ...target }, triggers: [{ type }] });
const vpa = (spec = {}) => object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler')({ targetRef: TARGET, ...spec });
const rollout = object('argoproj.io/v1alpha1', 'Rollout');
const pods = (labels) => ({ selector: { matchLabels: labels }, template: { metadata: { labels } } });

const V1 = deployment({}, 'web', { app: 'web', version: 'v1' });
const subsets = (labels: object, host = 'web') =>
  destinationRule({ host, subsets: Object.entries(labels).map(([name, each]) => ({ name, labels: each })) }, host);
const VERSIONS = subsets({ v1: { version: 'v1' }, v2: { version: 'v2' } });
const toSubset = (subset) => rule({ route: [to('web', 80, subset)] });

const podSpec = (spec) => deployment({ template: { metadata: { labels: { app: 'web' } }, spec } });
const mounting = (more = {}) =>
  podSpec({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }], ...more });
const claim = (...accessModes) => object('v1', 'PersistentVolumeClaim')({ accessModes }, 'data');
const apart = (term = {}, kind = 'required') =>
  podSpec({
    affinity: {
      podAntiAffinity: {
        [`${kind}DuringSchedulingIgnoredDuringExecution`]: [
          { topologyKey: 'topology.kubernetes.io/zone', labelSelector: { matchLabels: { app: 'web' } }, ...term },
        ],
      },
    },
  });

const controller = (settings) => {
  const env = [{ name: 'CDK8S_MESH_SETTINGS', value: JSON.stringify(settings) }];
  return deployment({ template: { spec: { containers: [{ env }] } } }, 'controller', { app: 'controller' });
};
const EU = controller({ metricsSources: [{ provider: 'prometheus', name: 'eu' }] });
const checking = (check) => withSpec(release(), { checks: [{ name: 'check', ...check }] });

export const WORKLOADS: Cases = {
  'unknown-source': {
    faulty: [
      [EU, withSpec(release(), { metricsSource: 'us' })],
      [EU, checking({ query: { source: 'us' } })],
      [EU, checking({ datadog: {} })],
      [EU, checking({ datadog: { source: 'eu' } })],
    ],
    sound: [
      [EU, withSpec(release(), { metricsSource: 'eu' })],
      [EU, checking({ query: {} })],
      [withSpec(release(), { metricsSource: 'us' })],
      [controller({ metricsSources: [{ provider: 'datadog', name: 'datadog' }] }), checking({ datadog: {} })],
    ],
  },
  'service-bypass': {
    faulty: [released(other()), released(other({}, { targetPort: 'main' })), [...SMI, other()]],
    sound: [
      released(),
      SMI,
      released(other({ clusterIP: 'None' })),
      released(other({}, { targetPort: 9090 })),
      released(other({}, { name: 'http-metrics' })),
      released(other({}, { protocol: 'UDP' })),
      released({ ...other(), metadata: { name: 'web-metrics', namespace: 'shop' } }),
      released(other({ selector: { app: 'api' } })),
      released(other({ selector: undefined })),
      // Without a route no traffic is split, and every Service changes over at once.
      [release(), deployment(), STABLE, other()],
    ],
  },
  'ingress-bypass': {
    faulty: [
      released(ingress()),
      released(ingress('web', { name: 'http' })),
      released(other(), ingress('own', { number: 8000 })),
      released(other(), annotated(ingress('own', { number: 8000 }), SERVICE_UPSTREAM)),
      released(object('extensions/v1beta1', 'Ingress')({ backend: { serviceName: 'web', servicePort: 80 } })),
      released(other({ type: 'LoadBalancer' })),
      released(other({ type: 'NodePort' })),
      released(other({ externalIPs: ['192.0.2.1'] })),
      [release(), withSpec(STABLE, { type: 'LoadBalancer' }), SPLIT],
      [release(), SPLIT, ingress()],
      [...SMI, ingress()],
      released(traefik()),
      released(traefik({ namespace: 'shop' }, 'edge', 'ingress')),
      released(object('route.openshift.io/v1', 'Route')({ to: { kind: 'Service', name: 'web' } })),
      released(object('projectcontour.io/v1', 'HTTPProxy')({ routes: [{ services: [{ name: 'web', port: 80 }] }] })),
      released(object('k8s.nginx.org/v1', 'VirtualServer')({ upstreams: [{ service: 'web', port: 80 }] })),
      released(object('elbv2.k8s.aws/v1beta1', 'TargetGroupBinding')({ serviceRef: { name: 'web', port: 80 } })),
      released(
        object(
          'gateway.networking.k8s.io/v1alpha2',
          'TCPRoute',
        )({ rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] }),
      ),
    ],
    sound: [
      released(other()),
      released(ingress('api')),
      released(ingress('web', { number: 81 })),
      released(ingress('web', { name: 'http-admin' })),
      released(annotated(ingress(), SERVICE_UPSTREAM)),
      [release(), SPLIT, ingress(), annotated(STABLE, { 'traefik.ingress.kubernetes.io/service.nativelb': 'true' })],
      released(traefik({ nativeLB: true })),
      released(traefik({ kind: 'TraefikService' })),
      released(traefik({}, 'edge', 'ingress')),
      released(other({ type: 'LoadBalancer' }, { targetPort: 9090 })),
      [release(), deployment(), STABLE, ingress()],
    ],
  },
  'shared-service': {
    faulty: [
      released(deployment({}, 'legacy', { app: 'web', version: 'b' })),
      released(object('apps/v1', 'StatefulSet')(pods({ app: 'web' }))),
      released(rollout(pods({ app: 'web' }))),
      released(object('batch/v1', 'CronJob')({ jobTemplate: { spec: pods({ app: 'web' }) } })),
      released({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'debug', namespace: 'shop', labels: { app: 'web' } },
      }),
    ],
    sound: [
      released(deployment({}, 'api', { app: 'api' })),
      [deployment(), deployment({}, 'legacy'), STABLE],
      released(object('apps/v1', 'StatefulSet')(pods({ app: 'web' }), 'web', 'other')),
      // As in the output of kubectl get.
      released(object('apps/v1', 'ReplicaSet')(pods({ app: 'web', 'pod-template-hash': '77ca809e71' }))),
    ],
  },
  'memory-autoscaler': {
    faulty: [
      hpa({ resource: { name: 'memory' } }),
      keda('memory'),
      keda('memory', TARGET),
      hpa({ containerResource: { name: 'memory' } }),
    ].map((autoscaler) => [release(), autoscaler]),
    sound: [
      hpa({ resource: { name: 'memory' } }),
      keda('memory'),
      ...[
        hpa({ resource: { name: 'cpu' } }),
        hpa({ pods: { metric: { name: 'in_memory_queue' } } }),
        keda('cpu'),
        keda('memory', { kind: 'StatefulSet' }),
        keda('memory', { name: 'api' }),
      ].map((autoscaler) => [release(), autoscaler]),
    ],
  },
  'vertical-autoscaler': {
    faulty: [
      [release(), vpa()],
      [release(), vpa({ updatePolicy: { updateMode: 'Initial' } })],
    ],
    sound: [
      vpa(),
      [release(), vpa({ updatePolicy: { updateMode: 'Off' } })],
      [release(), vpa({ resourcePolicy: { containerPolicies: [{ containerName: '*', mode: 'Off' }] } })],
    ],
  },
  'rival-rollout': {
    faulty: [
      [release(), rollout({ workloadRef: TARGET })],
      [release(), object('flagger.app/v1beta1', 'Canary')({ targetRef: TARGET })],
      [release(), object('rollouts.kruise.io/v1beta1', 'Rollout')({ workloadRef: TARGET })],
      [release(), object('rollouts.kruise.io/v1alpha1', 'Rollout')({ objectRef: { workloadRef: TARGET } })],
    ],
    sound: [
      [deployment(), rollout({ workloadRef: TARGET })],
      released(rollout(pods({ app: 'api' }))),
      released(rollout({ workloadRef: TARGET }, 'web', 'other')),
      // A move from Argo Rollouts runs the two side by side for a while.
      released(rollout(pods({ app: 'web' }))),
      [release(), object('flagger.app/v1beta1', 'Canary')({ targetRef: { ...TARGET, kind: 'DaemonSet' } })],
    ],
  },
  'empty-subset': {
    faulty: [
      [release(), V1, STABLE, VERSIONS, toSubset('v2')],
      [
        release(),
        V1,
        STABLE,
        service([HTTP], 'web-canary'),
        VERSIONS,
        rule({ route: pair('v1') }),
        subsets({ v1: { version: 'v0' } }, 'web-canary'),
      ],
    ],
    sound: [
      [release(), V1, STABLE, VERSIONS, toSubset('v1')],
      [STABLE, VERSIONS, toSubset('v2')],
      // Another team may run the second version.
      [V1, STABLE, VERSIONS, toSubset('v2')],
      // Or both, beside a job of this app that has the Service's label.
      [object('batch/v1', 'Job')(pods({ app: 'web' })), STABLE, VERSIONS, toSubset('v1')],
      released(VERSIONS, toSubset('v2'), object('apps/v1', 'StatefulSet')(pods({ app: 'web', version: 'v2' }))),
      [
        release(),
        V1,
        STABLE,
        VERSIONS,
        rule({ route: [{ ...to('web', 80, 'v1'), weight: 100 }, to('web', 80, 'v2')] }),
      ],
      [release(), V1, STABLE, subsets({ a: undefined }), toSubset('a')],
      [release(), V1, STABLE, subsets({ a: { 'topology.kubernetes.io/zone': 'a', version: 'v1' } }), toSubset('a')],
      released(subsets({ a: { 'topology.istio.io/cluster': 'east', version: 'v2' } }), toSubset('a')),
    ],
  },
  'unmatched-subset': {
    faulty: [
      [V1, STABLE, VERSIONS, toSubset('v2')],
      [deployment(), STABLE, VERSIONS, toSubset('v1')],
    ],
    sound: [
      [V1, STABLE, VERSIONS, toSubset('v1')],
      [release(), V1, STABLE, VERSIONS, toSubset('v2')],
    ],
  },
  'exclusive-volume': {
    faulty: [
      [mounting(), claim('ReadWriteOncePod')],
      [mounting({ nodeName: 'a' }), claim('ReadWriteOncePod')],
      [mounting(), claim('ReadWriteOnce')],
      [podSpec({ volumes: [{ name: 'data', awsElasticBlockStore: { volumeID: 'a' } }] })],
      [podSpec({ volumes: [{ name: 'data', gcePersistentDisk: { pdName: 'a' } }] })],
    ].map((manifests) => [release(), ...manifests]),
    sound: [
      [mounting(), claim('ReadWriteOncePod')],
      ...[
        [mounting()],
        [mounting(), claim('ReadWriteOnce', 'ReadWriteMany')],
        [mounting({ nodeSelector: { 'kubernetes.io/hostname': 'a' } }), claim('ReadWriteOnce')],
        [podSpec({ volumes: [{ name: 'data', gcePersistentDisk: { pdName: 'a', readOnly: true } }] })],
      ].map((manifests) => [release(), ...manifests]),
    ],
  },
  'exclusive-pods': {
    faulty: [
      apart(),
      apart({ labelSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] } }),
      podSpec({ containers: [{ ports: [{ containerPort: 8080, hostPort: 80 }] }] }),
      podSpec({ hostNetwork: true, containers: [{ ports: [{ containerPort: 8080 }] }] }),
    ].map((workload) => [release(), workload]),
    sound: [
      apart(),
      [withSpec(release(), { withinMaxSurge: true }), apart()],
      ...[
        deployment(),
        apart({}, 'preferred'),
        apart({ matchLabelKeys: ['pod-template-hash'] }),
        apart({ labelSelector: { matchLabels: { app: 'db' } } }),
        apart({ labelSelector: undefined }),
        apart({ namespaces: ['other'] }),
      ].map((workload) => [release(), workload]),
    ],
  },
};
