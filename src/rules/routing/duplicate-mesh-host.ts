import { reasonGiven } from '../acknowledgement';
import { quote } from '../../core/findings';
import { resolveHost } from '../../core/hosts';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { Entry, groupBy } from '../../core/manifests';
import { Rule } from '../rule';
import { isMeshBound, shareProxies } from '../views/routes';

const ID = 'duplicate-mesh-host';

export const duplicateMeshHost: Rule = {
  id: ID,
  severity: 'error',
  *check(manifests) {
    // One finding names both owners. A thorough check, whose files may belong to different people, also tells the
    // first.
    const tellsFirst = (later: Entry) => manifests.thorough && !reasonGiven(later, ID);
    const hosts = manifests
      .all(VIRTUAL_SERVICE)
      .filter(isMeshBound)
      .flatMap(({ spec }) => spec.at('hosts').items);
    for (const claims of groupBy(
      hosts.filter(({ text }) => text),
      ({ text = '', entry }) => resolveHost(text, entry.namespace),
    ).values()) {
      for (const [i, at] of claims.entries()) {
        const rival = claims.find(
          ({ entry }, j) => (j < i || tellsFirst(entry)) && shareProxies(entry, at.entry),
        )?.entry;
        if (!rival) continue;
        yield {
          at,
          message: `host ${quote(at.value)} is also routed by ${quote(rival.name)} of ${rival.place}, and a sidecar reads only one VirtualService for a host`,
          fix: 'route the host in one place; a service always routes its own name',
        };
      }
    }
  },
};
