import { quote } from '../../../../core/findings';
import { resolveHost } from '../../../../core/hosts';
import { type Entry, groupBy } from '../../../../core/manifests';
import { reasonGiven, type Rule } from '../../../common/rule';
import { meshHosts } from '../../virtual-services';
import { shareProxies } from '../../visibility';

const ID = 'duplicate-mesh-host';

export const duplicateMeshHost: Rule = {
  id: ID,
  severity: 'error',
  *check(manifests) {
    // The later VirtualService gets the finding. In a thorough check the files may belong to different people, so the
    // earlier one gets it too.
    const countsAgainstEarlier = (later: Entry): boolean => manifests.thorough && !reasonGiven(later, ID);
    const hosts = meshHosts(manifests).filter(({ text }) => text);
    for (const claims of groupBy(hosts, ({ asText, entry }) => resolveHost(asText, entry.namespace)).values()) {
      const owners = claims.map(({ entry }) => entry);
      for (const [i, at] of claims.entries()) {
        const rival = owners.find(
          (owner, j) => (j < i || countsAgainstEarlier(owner)) && shareProxies(owner, at.entry),
        );
        if (!rival) continue;
        yield {
          at,
          message:
            `host ${quote(at.value)} is also routed by ${quote(rival.name)} of ${rival.place}, ` +
            'and a sidecar reads only one VirtualService for a host',
          fix: 'route the host in one place; a service always routes its own name',
        };
      }
    }
  },
};
