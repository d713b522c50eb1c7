import { quote } from '../../../../core/findings';
import { hostsOverlap, resolveGateway } from '../../../../core/hosts';
import { cached, type Entry, type Field, groupBy } from '../../../../core/manifests';
import type { Rule, Violation } from '../../../common/rule';
import { isOfferedTo, offersOf } from '../../gateways';
import { GATEWAY, VIRTUAL_SERVICE } from '../../kinds';

export const hostNotOnGateway: Rule = {
  id: 'host-not-on-gateway',
  severity: 'warning',
  *check(manifests) {
    const byNamespace = groupBy(manifests.thorough ? manifests.all(GATEWAY) : [], ({ namespace }) => namespace);
    for (const { spec, namespace } of manifests.all(VIRTUAL_SERVICE)) {
      for (const at of spec.at('gateways').items) {
        const [home, name] = resolveGateway(at.text ?? '', namespace).split('/');
        const gateway = manifests.find(GATEWAY, home, name);
        if (!gateway) {
          // The Gateway may be defined elsewhere, but beside others of the route's own namespace a slip is likelier.
          const neighbours = home === namespace && name ? byNamespace.get(home) : undefined;
          if (neighbours) yield unknownGateway(at, neighbours);
        } else if (!spec.at('hosts').texts.some((host) => serves(gateway, namespace, host.toLowerCase()))) {
          yield {
            at,
            message: `gateway ${quote(at.value)} offers none of the route's hosts to this namespace`,
            fix: "add them to one of the Gateway's servers",
          };
        }
      }
    }
  },
};

function unknownGateway(at: Field, neighbours: readonly Entry[]): Violation {
  const names = neighbours.slice(0, 5).map(({ name }) => quote(name));
  return {
    at,
    message: `no Gateway here offers the route's hosts as ${quote(at.value)}; its namespace has ${names.join(', ')}`,
    fix: 'correct the name or, if that Gateway is defined elsewhere, check its file too',
  };
}

/** Indexed, because one Gateway may list the hosts of thousands of routes. */
const indexedOffers = cached(({ spec }: Entry) => {
  const all = spec.at('servers').items.flatMap(offersOf);
  return { all, wildcards: all.filter(({ host }) => host.startsWith('*')), byHost: groupBy(all, ({ host }) => host) };
});

function serves(gateway: Entry, namespace: string, host: string): boolean {
  const { all, wildcards, byHost } = indexedOffers(gateway);
  const candidates = host.startsWith('*') ? all : [...(byHost.get(host) ?? []), ...wildcards];
  return candidates.some((offer) => hostsOverlap(offer.host, host) && (!namespace || isOfferedTo(offer, namespace)));
}
