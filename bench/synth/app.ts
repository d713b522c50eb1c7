import { ApiObject, Chart, Duration } from 'cdk8s';
import { CanaryService, MeshPort, MeshRoute, PathMatch, PerSourcePolicy, Source, ValueMatch } from '../../src';

/** A Deployment that releases, with two ports, a route of three rules on a gateway, and a policy for one caller. */
export function addService(chart: Chart, name: string): void {
  const labels = { app: name };
  const ports = [
    { name: 'http', containerPort: 8080 },
    { name: 'grpc', containerPort: 9000 },
  ];
  const deployment = new ApiObject(chart, `${name}-deployment`, {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name, image: `${name}:1`, ports }] } },
    },
  });
  const service = new CanaryService(chart, name, {
    deployment,
    serviceName: name,
    ports: [MeshPort.http(80, { targetPort: 8080 }), MeshPort.grpc(9000)],
  });
  new MeshRoute(chart, `${name}-route`, {
    hosts: [`${name}.example.com`],
    gateways: ['ingress/public'],
    rules: [
      { paths: [PathMatch.grpc('shop.v1.Orders')], backends: [service.backend({ port: 9000 })] },
      {
        paths: [PathMatch.regex(`/${name}/[0-9]+`)],
        headers: { 'x-beta': ValueMatch.present() },
        backends: [service.backend({ port: 80 })],
      },
      { paths: [PathMatch.prefix('/rest/')], rewritePath: '/', backends: [service.backend({ port: 80 })] },
    ],
  });
  new PerSourcePolicy(chart, `${name}-batch`, {
    service,
    sources: [Source.inNamespace('batch')],
    timeout: Duration.seconds(1),
    outlierDetection: { consecutiveErrors: 10 },
  });
}
