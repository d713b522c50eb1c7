import { quote } from '../../core/findings';
import { hostsOverlap, resolveGateway } from '../../core/hosts';
import { audienceOf, isVisibleIn } from '../../routers/istio/visibility';
import { GATEWAY, VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { cached, Entry, groupBy } from '../../core/manifests';
import { Rule } from '../rule';

export const hostNotOnGateway: Rule = {
  id: 'host-not-on-gateway',
  severity: 'warning',
  *check(manifests) {
    const byNamespace = groupBy(manifests.thorough ? manifests.all(GATEWAY) : [], ({ namespace }) => namespace);
    for (const { spec, namespace } of manifests.all(VIRTUAL_SERVICE)) {
      for (const at of spec.at('gateways').items) {
        const [home, name] = resolveGateway(at.text ?? '', namespace).split('/');
        const gateway = manifests.find(GATEWAY, home, name);
        // A Gateway may live elsewhere. But if a route comes with its own namespace's Gateways and names none, a slip
        // is likelier.
        const neighbours = !gateway && home === namespace && name ? byNamespace.get(home) : undefined;
        if (neighbours) {
          yield {
            at,
            message: `no Gateway here offers the route's hosts as ${quote(at.value)}; its namespace has ${neighbours
              .slice(0, 5)
              .map((each) => quote(each.name))
              .join(', ')}`,
            fix: 'correct the name or, if that Gateway is defined elsewhere, check its file too',
          };
        }
        if (!gateway || spec.at('hosts').texts.some((host) => serves(gateway, namespace, host.toLowerCase()))) continue;
        yield {
          at,
          message: `gateway ${quote(at.value)} offers none of the route's hosts to this namespace`,
          fix: "add them to one of the Gateway's servers",
        };
      }
    }
  },
};

const offersOf = cached(({ spec, namespace }: Entry) => {
  const offers = spec
    .at('servers')
    .items.flatMap((server) => server.at('hosts').texts)
    .map((offer) => {
      const [host, to = '*'] = offer.toLowerCase().split('/').reverse();
      return { host, audience: audienceOf([to], namespace) };
    });
  return {
    all: offers,
    wildcards: offers.filter(({ host }) => host.startsWith('*')),
    byHost: groupBy(offers, ({ host }) => host),
  };
});

function serves(gateway: Entry, namespace: string, host: string): boolean {
  const { all, wildcards, byHost } = offersOf(gateway);
  return (host.startsWith('*') ? all : [...(byHost.get(host) ?? []), ...wildcards]).some(
    (offer) => hostsOverlap(offer.host, host) && (!namespace || isVisibleIn(offer.audience, namespace)),
  );
}
