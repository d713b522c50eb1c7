import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiObject, Chart, Include, Testing, Yaml } from 'cdk8s';
import { CanaryService, Findings } from '../../../src';

export const shop = (props = {}) => new Chart(Testing.app(), 'shop', { namespace: 'shop', ...props });

export function deploymentManifest(
  name = 'web',
  ports: any[] = [{ name: 'http', containerPort: 8080 }],
  spec = {},
  labels: any = { app: name },
) {
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'web:1', ports }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template, ...spec },
  };
}

export function deployment(scope, ...args: Parameters<typeof deploymentManifest>) {
  const manifest = deploymentManifest(...args);
  return new ApiObject(scope, `${manifest.metadata.name}-deployment`, manifest);
}

/** A chart with one CanaryService, `web`. */
export function canary(props = {}, containerPorts?: any[], chart = shop()) {
  const workload = deployment(chart, 'web', containerPorts);
  return {
    chart,
    workload,
    service: new CanaryService(chart, 'web', { deployment: workload, serviceName: 'web', ...props }),
  };
}

export const find = (chart, kind, name = 'web') =>
  Testing.synth(chart).find((object) => object.kind === kind && object.metadata.name === name);
export const names = (chart) => Testing.synth(chart).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
export const findings = (scope) =>
  Findings.of(scope)
    .list()
    .map(({ id, message, fix }) => `${id}: ${message}; ${fix}`);
export const split = ({ route }) =>
  route.map(
    ({ destination: { host, port, subset }, weight }) =>
      `${host.split('.')[0]}${subset ? `/${subset}` : ''}:${port.number}=${weight}`,
  );

export function serviceManifest(name = 'web', spec = {}, metadata = {}) {
  const ports = [{ name: 'http', port: 80, targetPort: 8080 }];
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, ...metadata },
    spec: { selector: { app: 'web' }, ports, ...spec },
  };
}

/** Manifests in one construct, as a Helm chart has them. */
export function include(chart, ...manifests) {
  const url = join(chart.node.root.outdir, 'chart.yaml');
  writeFileSync(url, Yaml.stringify(...manifests));
  return new Include(chart, 'helm', { url });
}
