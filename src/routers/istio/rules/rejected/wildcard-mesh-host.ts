import { VIRTUAL_SERVICE } from '../../kinds';
import { Rule } from '../../../../rules/rule';
import { isMeshBound } from '../../../../rules/views/routes';

export const wildcardMeshHost: Rule = {
  id: 'wildcard-mesh-host',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    manifests
      .all(VIRTUAL_SERVICE)
      .filter(isMeshBound)
      .flatMap(({ spec }) => spec.at('hosts').items)
      .filter((host) => host.value === '*')
      .map((at) => ({
        at,
        message: 'host "*" cannot be used on the mesh gateway',
        fix: 'name the hosts, or bind the route to an ingress gateway only',
      })),
};
