// The objects that are the same on every mesh.
import { k8s } from 'cdk8s-plus-27';
import { API_VERSION, CONTROLLER_LABEL, KIND } from '../release/names';
import { Manifest } from '../rules/manifests';
import { ServiceManifest } from './intent';
import { Service } from './model';
import { transportOf } from './protocols';
import { Renderer } from './renderer';

export const SERVICE = k8s.KubeService.GVK;
export const RELEASE = { apiVersion: API_VERSION, kind: KIND };

export function serviceManifest(name: string, { selector, ports }: Service, renderer: Renderer): ServiceManifest {
  return k8s.KubeService.manifest({
    metadata: { name },
    spec: {
      type: 'ClusterIP',
      selector,
      ports: ports.map(({ name: portName, port, targetPort, protocol }) => ({
        name: portName,
        port,
        targetPort: typeof targetPort === 'number' ? k8s.IntOrString.fromNumber(targetPort) : k8s.IntOrString.fromString(targetPort),
        protocol: transportOf(protocol),
        appProtocol: renderer.appProtocol(protocol),
      })),
    },
  });
}

/** At rest the canary Service selects the stable pods, so a stray weight is harmless. */
export function kubernetesManifests(service: Service, renderer: Renderer, controller?: string): Manifest[] {
  const { name, existing, release } = service;
  const own = serviceManifest(name, service, renderer);
  const root = existing ? [] : [own];
  if (!release) return root;
  const { stableService, canaryService } = release.target;
  const further = [stableService, canaryService].filter((other) => other !== name).map((other) => ({ ...own, metadata: { name: other } }));
  const metadata = controller ? { name, labels: { [CONTROLLER_LABEL]: controller } } : { name };
  return [...root, ...further, { ...RELEASE, metadata, spec: release }];
}
