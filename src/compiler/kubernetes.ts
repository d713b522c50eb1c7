// The objects that are the same on every mesh.
import { k8s } from 'cdk8s-plus-27';
import { Manifest } from '../core/manifests';
import { API_VERSION, CONTROLLER_LABEL, GROUP_LABEL, KIND, REJECTED_LABEL } from '../release/api/names';
import { Service } from '../routers/traffic/model';
import { rejectedPolicyName } from '../routers/traffic/names';
import { transportOf } from '../routers/traffic/protocols';
import { Renderer } from '../routers/traffic/renderer';
import { ServiceManifest } from './intent';
import { hasLabels } from './selectors';

export const SERVICE = k8s.KubeService.GVK;
export const NETWORK_POLICY = k8s.KubeNetworkPolicy.GVK;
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
        targetPort:
          typeof targetPort === 'number'
            ? k8s.IntOrString.fromNumber(targetPort)
            : k8s.IntOrString.fromString(targetPort),
        protocol: transportOf(protocol),
        appProtocol: renderer.appProtocol(protocol),
      })),
    },
  });
}

/** The further Services of a release. At rest they select the stable pods, so a stray weight is harmless. */
export function aliasManifests(
  { name, release }: Service,
  own: ServiceManifest,
  existing?: ServiceManifest,
): ServiceManifest[] {
  if (!release) return [];
  const { stableService, canaryService } = release.target;
  const canary = { ...own, metadata: { name: canaryService } };
  if (stableService === name) return [canary];
  // On SMI this one takes all of the root's traffic, so where the root may select other pods, it must select them too.
  // Otherwise it keeps the Deployment's selector, which no commit can change.
  const ofRoot = existing?.spec?.selector;
  const selector = ofRoot && !hasLabels(ofRoot, own.spec?.selector ?? {}) ? ofRoot : own.spec?.selector;
  return [{ ...own, metadata: { name: stableService }, spec: { ...own.spec, selector } }, canary];
}

export function releaseManifests(
  { name, release }: Pick<Service, 'name' | 'release'>,
  controller?: string,
): Manifest[] {
  if (!release) return [];
  const labels = {
    ...(controller && { [CONTROLLER_LABEL]: controller }),
    ...(release.group && { [GROUP_LABEL]: release.group.name }),
  };
  const metadata = Object.keys(labels).length > 0 ? { name, labels } : { name };
  return [
    ...(release.keepRejectedPodSeconds ? [rejectedPodPolicy(name)] : []),
    { ...RELEASE, metadata, spec: release },
  ];
}

/** With its labels a kept pod loses the user's NetworkPolicies, and a pod that none selects is open to all traffic. */
function rejectedPodPolicy(release: string): Manifest {
  return k8s.KubeNetworkPolicy.manifest({
    metadata: { name: rejectedPolicyName(release) },
    spec: { podSelector: { matchLabels: { [REJECTED_LABEL]: release } }, policyTypes: ['Ingress', 'Egress'] },
  });
}
