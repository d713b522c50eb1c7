// Synthesized apps, as input for the commands on files.
import { ApiObject, Chart, Testing, Yaml } from 'cdk8s';
import { FrontDoorChart } from '../../examples/front-door/chart';
import { CanaryService, Mesh, MeshDefaults, MeshPort, MeshRoute, PathMatch } from '../../src';

export const yamlOf = (chart: Chart): string => Yaml.stringify(...Testing.synth(chart));

export const frontDoor = (): string => yamlOf(new FrontDoorChart(Testing.app(), 'front-door'));

/** Services that release on their own, behind one public host with a rule for each. */
export function shop(services: number, mesh = Mesh.istio()): string {
  const chart = new Chart(Testing.app(), 'shop', { namespace: 'shop' });
  MeshDefaults.apply(chart, { mesh });
  const rules = Array.from({ length: services }, (_, i) => {
    const name = `service-${i + 1}`;
    const labels = { app: name };
    const template = {
      metadata: { labels },
      spec: { containers: [{ name, image: name, ports: [{ name: 'http', containerPort: 8080 }] }] },
    };
    const deployment = new ApiObject(chart, `${name}-deployment`, {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    });
    const service = new CanaryService(chart, name, {
      deployment,
      serviceName: name,
      ports: [MeshPort.http(80, { targetPort: 8080 })],
    });
    return { paths: [PathMatch.prefix(`/${name}/`)], backends: [service.backend()] };
  });
  new MeshRoute(chart, 'edge', {
    metadata: { name: 'edge' },
    hosts: ['shop.example.com'],
    gateways: ['ingress/public'],
    rules,
  });
  return yamlOf(chart);
}
