import { describeField, quote } from '../../../../core/findings';
import { type Entry, groupBy } from '../../../../core/manifests';
import type { Rule } from '../../../common/rule';
import { httpRulesOf } from '../../delegates';
import { virtualServices } from '../../virtual-services';
import { shareProxies } from '../../visibility';
import { matchCovers, type NormalMatch, normalMatches, PathIndex, takesEveryRequest } from './coverage';

export const contestedGatewayHost: Rule = {
  id: 'contested-gateway-host',
  severity: 'error',
  *check(manifests) {
    const claims = virtualServices(manifests).flatMap(({ entry, gateways, hosts }) =>
      gateways.flatMap((gateway) => hosts.map((host) => ({ entry, gateway, host }))),
    );
    const reported = new Set<Entry>();
    for (const owners of groupBy(claims, ({ gateway, host }) => `${gateway} ${host}`).values()) {
      if (owners.length < 2) continue;
      const [{ gateway, host }] = owners;
      const matches = owners
        .flatMap(({ entry }) => httpRulesOf(entry))
        .flatMap(normalMatches)
        .filter(({ gateways }) => gateways.includes(gateway));
      const index = new PathIndex();
      for (const match of matches) index.add(match);

      for (const narrow of matches.toReversed()) {
        if (reported.has(narrow.at.entry)) continue;
        const wide = index.candidates(narrow).find((other) => canHide(other, narrow));
        if (!wide) continue;
        reported.add(narrow.at.entry).add(wide.at.entry);
        yield {
          at: narrow.at,
          message:
            `${describeField(wide.at.path)} of ${wide.at.entry.place} takes the same requests ` +
            `for ${quote(host)} on ${quote(gateway)}, and the older VirtualService wins`,
          fix: 'route the host in one place, or give each its own paths',
        };
      }
    }
  },
};

/** Istio moves catch-alls to the end, so a catch-all can hide only another. */
function canHide(wide: NormalMatch, narrow: NormalMatch): boolean {
  return (
    shareProxies(wide.at.entry, narrow.at.entry) &&
    takesEveryRequest(wide) === takesEveryRequest(narrow) &&
    matchCovers(wide, narrow)
  );
}
