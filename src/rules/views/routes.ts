// The parts of VirtualServices.
import { resolveGateway, resolveHost } from '../../core/hosts';
import { audienceOf, audiencesOverlap } from '../../routers/istio/visibility';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { cached, Entry, Field, ManifestSet } from '../../core/manifests';

export const LAYERS = ['http', 'tls', 'tcp'] as const;
export type Layer = (typeof LAYERS)[number];

export interface Route {
  readonly at: Field;
  readonly layer: Layer;
  readonly matches: readonly Field[];
  /** The elements of `route`: each a destination and its weight. */
  readonly shares: readonly Field[];
}

export interface Destination {
  readonly at: Field;
  readonly route: Route;
  /** Resolved. */
  readonly host: string;
  readonly port?: number;
  readonly subset?: string;
}

export const gatewaysOf = cached(({ spec, namespace }: Entry): string[] => {
  const gateways = spec.at('gateways').texts.map((gateway) => resolveGateway(gateway, namespace));
  return gateways.length > 0 ? gateways : ['mesh'];
});

export function isMeshBound(virtualService: Entry): boolean {
  return gatewaysOf(virtualService).includes('mesh');
}

export const hostsOf = cached(({ spec, namespace }: Entry) =>
  spec.at('hosts').texts.map((host) => resolveHost(host, namespace)),
);

/** Whether two VirtualServices are exported to some of the same namespaces. */
export function shareProxies(a: Entry, b: Entry): boolean {
  const [first, second] = [a, b].map(({ spec, namespace }) => audienceOf(spec.at('exportTo').texts, namespace));
  return a !== b && audiencesOverlap(first, second);
}

export const routesOf = cached(({ spec }: Entry): Route[] =>
  LAYERS.flatMap((layer) =>
    spec.at(layer).items.map((at) => ({ at, layer, matches: at.at('match').items, shares: at.at('route').items })),
  ),
);

export const allRoutes = cached((manifests: ManifestSet) =>
  manifests.all(VIRTUAL_SERVICE).flatMap((entry) => routesOf(entry)),
);

export const httpRoutes = cached((manifests: ManifestSet) =>
  allRoutes(manifests)
    .filter(({ layer }) => layer === 'http')
    .map(({ at }) => at),
);

export const httpMatches = cached((manifests: ManifestSet) =>
  allRoutes(manifests).flatMap(({ layer, matches }) => (layer === 'http' ? matches : [])),
);

/** Every exact, prefix or regex test of a request. */
export const stringMatches = cached((manifests: ManifestSet) =>
  httpMatches(manifests).flatMap((match) => [
    ...match.pick('uri', 'scheme', 'method', 'authority').map((at) => ({ at, of: at.key })),
    ...match
      .pick('headers', 'withoutHeaders', 'queryParams')
      .flatMap((map) => map.members.map((at) => ({ at, of: map.key }))),
  ]),
);

/** Where a rule sends its traffic, in order. */
export const splitOf = cached((route: Route) =>
  route.shares.map((share) => destination(share.at('destination'), route)),
);

/** Mirrors too. */
export const allDestinations = cached((manifests: ManifestSet) => {
  const all: Destination[] = [];
  for (const route of allRoutes(manifests)) {
    all.push(...splitOf(route));
    for (const at of route.at.pick('mirror')) all.push(destination(at, route));
    for (const mirror of route.at.at('mirrors').items) all.push(destination(mirror.at('destination'), route));
  }
  return all;
});

/** The `request` and `response` of the `headers` of a rule and of its destinations. */
export const headerChangesOf = cached(({ at, shares }: Route) => {
  const sides: Field[] = [];
  for (const holder of [at, ...shares]) {
    for (const headers of holder.pick('headers')) sides.push(...headers.pick('request', 'response'));
  }
  return sides;
});

/** A route names the same few hosts again and again. */
const resolvedHosts = cached((_: Entry) => new Map<string, string>());

function destination(at: Field, route: Route): Destination {
  const written = at.at('host').text ?? '';
  const known = resolvedHosts(at.entry);
  let host = known.get(written);
  if (host === undefined) known.set(written, (host = resolveHost(written, at.entry.namespace)));
  return { at, route, host, port: at.at('port', 'number').number, subset: at.at('subset').text || undefined };
}
