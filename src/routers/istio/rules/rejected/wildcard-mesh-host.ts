import { Rule } from '../../../common/rule';
import { meshHosts } from '../../virtual-services';

export const wildcardMeshHost: Rule = {
  id: 'wildcard-mesh-host',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    meshHosts(manifests)
      .filter((host) => host.value === '*')
      .map((at) => ({
        at,
        message: 'host "*" cannot be used on the mesh gateway',
        fix: 'name the hosts, or bind the route to an ingress gateway only',
      })),
};
