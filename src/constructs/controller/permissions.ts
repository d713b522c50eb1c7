import type { k8s } from 'cdk8s-plus-27';
import { routeKindNamed } from '../../routers/runtime';
import { GROUP, PLURAL } from '../../release/api/names';
import type { ControllerSettings } from '../../release/api/settings';

const READ = ['list', 'watch'];

const ON_EVERY_MESH: k8s.PolicyRule[] = [
  { apiGroups: [GROUP], resources: [PLURAL], verbs: [...READ, 'patch'] },
  { apiGroups: [GROUP], resources: [`${PLURAL}/status`], verbs: ['patch'] },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: ['get', ...READ] },
  { apiGroups: ['apps'], resources: ['replicasets'], verbs: [...READ, 'create', 'patch', 'delete'] },
  { apiGroups: [''], resources: ['services'], verbs: [...READ, 'patch'] },
  // To tell whether a Service selects other workloads too, and why pods are not available.
  { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
  { apiGroups: [''], resources: ['events'], verbs: ['create'] },
];

type Powers = Pick<ControllerSettings, 'routeKinds' | 'releaseConfigMaps' | 'keepRejectedPods' | 'admissionPolicy'>;

/** What it may do in its own namespace. Kubernetes cannot limit `create` to a name. */
export function electionPermissions(lease: string): k8s.PolicyRule[] {
  const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] };
  return [
    { ...leases, verbs: ['create'] },
    { ...leases, resourceNames: [lease], verbs: ['get', 'watch', 'update'] },
  ];
}

/** All that the controller may do in the namespaces that it watches. It never reads a Secret. */
export function permissions(powers: Powers): k8s.PolicyRule[] {
  const { routeKinds, releaseConfigMaps, keepRejectedPods, admissionPolicy } = powers;
  const routes = routeKinds.map(routeKindNamed);
  return [
    ...ON_EVERY_MESH,
    ...routes.map(({ group, plural }) => ({ apiGroups: [group], resources: [plural], verbs: [...READ, 'patch'] })),
    ...(admissionPolicy ? [{ apiGroups: ['apps'], resources: ['deployments'], verbs: ['patch'] }] : []),
    ...(releaseConfigMaps
      ? [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', ...READ, 'create', 'delete'] }]
      : []),
    ...(keepRejectedPods ? [{ apiGroups: [''], resources: ['pods'], verbs: ['watch', 'patch', 'delete'] }] : []),
  ];
}
