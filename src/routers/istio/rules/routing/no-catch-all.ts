import type { ManifestSet } from '../../../../core/manifests';
import { noCatchAllRule } from '../../../common/common-rules';
import { portNumbers } from '../../../common/services';
import { httpRulesOf } from '../../delegates';
import { MESH, type VirtualService } from '../../parse';
import { portsByHost } from '../../services';
import { virtualServices } from '../../virtual-services';
import { normalMatches, type Scope, scopeCovers, takesEveryRequest } from './coverage';

export const noCatchAll = noCatchAllRule(
  (manifests) =>
    virtualServices(manifests)
      .filter((route) => route.inMesh && route.hosts.length > 0 && lacksCatchAll(route, manifests))
      .map(({ entry }) => entry.spec.at('http')),
  'end with a rule that has no match',
);

/** A port or a caller that has no rule at all keeps the default route, so only those with some rule need a last one. */
function lacksCatchAll({ entry, hosts }: VirtualService, manifests: ManifestSet): boolean {
  const matches = httpRulesOf(entry)
    .flatMap(normalMatches)
    .filter(({ gateways }) => gateways.includes(MESH));
  const catchAlls = matches.filter(takesEveryRequest);
  if (catchAlls.length === matches.length) return false;

  const known = hosts.flatMap((host) => portsByHost(manifests).get(host) ?? []);
  const ports = portNumbers(known.filter(({ treatment }) => treatment !== 'opaque'));
  const isCaught = (scope: Scope): boolean => catchAlls.some((catchAll) => scopeCovers(catchAll.scope, scope));
  const isCaughtOnEachPort = (scope: Scope): boolean =>
    !scope.has('port') && ports.length > 0 && ports.every((port) => isCaught(new Map([...scope, ['port', port]])));
  return matches.some(({ scope }) => !isCaught(scope) && !isCaughtOnEachPort(scope));
}
