import { ApiObject, type Chart } from 'cdk8s';
import { CanaryService, type CanaryServiceProps, Findings } from '../../../src';
import type { TestApp } from './release';
import { synth } from './synth';
import { HTTP, SETTLE_DELAY } from './web';

export interface Pods {
  readonly image: string;
  readonly replicas?: number;
  /** The Deployment selects by `app` alone, and the Services by all of these. */
  readonly labels?: Record<string, string>;
  readonly port?: { readonly name: string; readonly containerPort: number };
}

export interface PlainOptions extends Partial<CanaryServiceProps> {
  pods?(version: string): Partial<Pods>;
  /** How the Services name the pods' port. @default 'name' */
  readonly target?: 'name' | 'containerPort';
}

const DEFAULTS = { replicas: 2, labels: { app: 'web' }, port: { name: 'http', containerPort: 8080 } };

export const ADMIN = { ...HTTP, service: 'admin' };

export function deploymentOf(name: string, pods: Pods, matchLabels: Record<string, string> = { app: 'web' }) {
  const { image, replicas, labels, port } = { ...DEFAULTS, ...pods };
  const readinessProbe = { httpGet: { path: '/ready', port: port.containerPort } };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'main', image, ports: [port], readinessProbe }] },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas, selector: { matchLabels }, template },
  };
}

/**
 * An app as a chart would bring it: a Deployment, its own Service `web`, and a second Service `admin` over the same
 * pods.
 */
export function plain({ pods: podsOf, target = 'name', ...props }: PlainOptions = {}): TestApp {
  const build = (chart: Chart, version: string) => {
    const pods = { ...DEFAULTS, image: `workload:${version}`, ...podsOf?.(version) };
    const spec = { selector: pods.labels, ports: [{ name: 'http', port: HTTP.port, targetPort: pods.port[target] }] };
    const [existingService] = ['web', 'admin'].map(
      (name) =>
        new ApiObject(chart, `${name}-service`, { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec }),
    );
    Findings.of(chart).acknowledge('service-bypass', 'admin is meant to stay on the stable pods');
    const deployment = new ApiObject(chart, 'deployment', deploymentOf('web', pods));
    new CanaryService(chart, 'web', { deployment, existingService, checks: [], settleDelay: SETTLE_DELAY, ...props });
  };
  return {
    service: 'web',
    port: HTTP.port,
    manifests: (namespace, version) => synth(namespace, (chart) => build(chart, version)),
    async callers(t) {
      const [sidecar, gateway] = await Promise.all([t.sidecar(), t.gateway()]);
      return { sidecar, gateway, split: [sidecar.target(HTTP)], direct: [sidecar.target(ADMIN)] };
    },
  };
}
