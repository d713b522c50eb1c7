import { isIP } from 'node:net';
import { quote } from '../../../../core/findings';
import { isWildcardDomain } from '../../../../core/hosts';
import { Field, Kind } from '../../../../core/manifests';
import { Rule } from '../../../common/rule';
import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../../kinds';
import { allDestinations, allRules, isMeshBound, writtenMatches } from '../../virtual-services';

export const invalidHost: Rule = {
  id: 'invalid-host',
  severity: 'error',
  rejectedByIstio: true,
  check(manifests) {
    const hostsOf = (kind: Kind): Field[] => manifests.all(kind).flatMap(({ spec }) => spec.at('hosts').items);
    const matches = allRules(manifests).flatMap(writtenMatches);
    const routed = [...hostsOf(VIRTUAL_SERVICE), ...matches.flatMap(({ at }) => at.at('sniHosts').items)];
    const configured = manifests.all(DESTINATION_RULE).map(({ spec }) => spec.at('host'));
    const destinations = allDestinations(manifests).filter(({ at }) => at.present);
    const reached = [...destinations.map(({ nameAt }) => nameAt), ...hostsOf(SERVICE_ENTRY)];
    return [
      ...routed.filter((host) => !isRoutable(host)),
      ...configured.filter(({ text }) => !isWildcardDomain(text)),
      ...reached.filter(({ text }) => text === '*' || !isWildcardDomain(text)),
    ].map((at) => ({
      at,
      message: `host ${quote(at.value)} is no DNS name that Istio takes here`,
      fix: 'write a name without scheme, port or path, and with a wildcard only at the start',
    }));
  },
};

function isRoutable({ text = '', entry }: Field): boolean {
  // A gateway between clusters routes by the server names that Istio itself makes.
  return (
    isWildcardDomain(text) ||
    isIP(text) !== 0 ||
    (/^outbound_\.\d+_\./.test(text) && !isMeshBound(entry) && entry.spec.at('tls').filled)
  );
}
