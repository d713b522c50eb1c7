import { describeField, quote } from '../../core/findings';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { Entry, groupBy } from '../../core/manifests';
import { Rule } from '../rule';
import { conditionCovers, conditionsOf, takesEveryRequest } from '../views/conditions';
import { PathIndex } from '../views/path-index';
import { gatewaysOf, hostsOf, routesOf, shareProxies } from '../views/routes';

export const contestedGatewayHost: Rule = {
  id: 'contested-gateway-host',
  severity: 'error',
  *check(manifests) {
    const claims = manifests.all(VIRTUAL_SERVICE).flatMap((entry) =>
      gatewaysOf(entry)
        .filter((gateway) => gateway !== 'mesh')
        .flatMap((gateway) => hostsOf(entry).map((host) => ({ entry, gateway, host }))),
    );
    const reported = new Set<Entry>();
    for (const owners of groupBy(claims, ({ gateway, host }) => `${gateway} ${host}`).values()) {
      if (owners.length < 2) continue;
      const [{ gateway, host }] = owners;
      const conditions = owners
        .flatMap(({ entry }) => routesOf(entry))
        .filter(({ layer }) => layer === 'http')
        .flatMap((route) => conditionsOf(route))
        .filter(({ gateways }) => gateways.includes(gateway));
      const index = new PathIndex();
      conditions.forEach((condition) => index.add(condition));
      for (const narrow of conditions.toReversed()) {
        const { at } = narrow;
        // Istio moves catch-alls to the end, so one can hide only another.
        const wide = reported.has(at.entry)
          ? undefined
          : index
              .candidates(narrow)
              .find(
                (other) =>
                  shareProxies(other.at.entry, at.entry) &&
                  takesEveryRequest(other) === takesEveryRequest(narrow) &&
                  conditionCovers(other, narrow),
              );
        if (!wide) continue;
        reported.add(at.entry).add(wide.at.entry);
        yield {
          at,
          message:
            `${describeField(wide.at.path)} of ${wide.at.entry.place} takes the same requests for ${quote(host)} on ${quote(gateway)}, ` +
            'and the older VirtualService wins',
          fix: 'route the host in one place, or give each its own paths',
        };
      }
    }
  },
};
