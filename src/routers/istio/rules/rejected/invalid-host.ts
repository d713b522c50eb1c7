import { isIP } from 'node:net';
import { quote } from '../../../../core/findings';
import { isWildcardDomain } from '../../../../core/hosts';
import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../../kinds';
import { Field } from '../../../../core/manifests';
import { Rule } from '../../../../rules/rule';
import { allDestinations, allRoutes, isMeshBound } from '../../../../rules/views/routes';

export const invalidHost: Rule = {
  id: 'invalid-host',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    [
      ...manifests
        .all(VIRTUAL_SERVICE)
        .flatMap(({ spec }) => spec.at('hosts').items)
        .filter((host) => !isRoutable(host)),
      ...allRoutes(manifests)
        .flatMap(({ matches }) => matches)
        .flatMap((match) => match.at('sniHosts').items)
        .filter((host) => !isRoutable(host)),
      ...manifests
        .all(DESTINATION_RULE)
        .map(({ spec }) => spec.at('host'))
        .filter(({ text }) => !isWildcardDomain(text)),
      ...[
        ...allDestinations(manifests)
          .filter(({ at }) => at.present)
          .map(({ at }) => at.at('host')),
        ...manifests.all(SERVICE_ENTRY).flatMap(({ spec }) => spec.at('hosts').items),
      ].filter(({ text }) => text === '*' || !isWildcardDomain(text)),
    ].map((at) => ({
      at,
      message: `host ${quote(at.value)} is no DNS name that Istio takes here`,
      fix: 'write a name without scheme, port or path, and with a wildcard only at the start',
    })),
};

function isRoutable({ text = '', entry }: Field): boolean {
  // A gateway between clusters routes by the server names that Istio itself makes.
  return (
    isWildcardDomain(text) ||
    isIP(text) !== 0 ||
    (/^outbound_\.\d+_\./.test(text) && !isMeshBound(entry) && entry.spec.at('tls').filled)
  );
}
