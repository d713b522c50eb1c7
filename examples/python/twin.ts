// main.py in TypeScript, for an app that has installed cdk8s-mesh. Both give the same YAML, byte for byte.
import { App, Chart, Duration } from 'cdk8s';
import {
  CanaryController,
  CanaryService,
  Check,
  MeshPort,
  MeshRoute,
  PathMatch,
  PerSourcePolicy,
  Source,
  Strategy,
} from 'cdk8s-mesh';
import * as kplus from 'cdk8s-plus-27';

const app = new App();

const platform = new Chart(app, 'platform', { namespace: 'mesh-system' });
new CanaryController(platform, 'controller', {
  prometheusUrl: process.env.PROMETHEUS_URL ?? 'http://prometheus.monitoring:9090',
});

const shop = new Chart(app, 'shop', { namespace: process.env.NAMESPACE ?? 'shop' });
const deployment = new kplus.Deployment(shop, 'deployment');
deployment.addContainer({
  image: process.env.IMAGE ?? 'example/api:1.0.0',
  ports: [{ name: 'http', number: 8080 }],
  readiness: kplus.Probe.fromHttpGet('/ready', { port: 8080 }),
});

const api = new CanaryService(shop, 'api', {
  deployment,
  serviceName: 'api',
  ports: [MeshPort.http(80, { targetPort: 8080 })],
  strategy: Strategy.linear({ stepWeight: 25, maxWeight: 50, interval: Duration.seconds(15) }),
  checks: [Check.successRate(99), Check.latency(Duration.seconds(1))],
});

new MeshRoute(shop, 'edge', {
  hosts: ['api.example.com'],
  gateways: ['ingress/public'],
  rules: [{ paths: [PathMatch.prefix('/rest/')], rewritePath: '/', backends: [api.backend({ port: 80 })] }],
});

new PerSourcePolicy(shop, 'batch', {
  service: api,
  sources: [Source.inNamespace('batch')],
  timeout: Duration.seconds(1),
  outlierDetection: { consecutiveErrors: 10, baseEjectionTime: Duration.minutes(2) },
});

app.synth();
