// The HTTPRoutes and GRPCRoutes among some manifests, their parts, and the grants that they need.
import { SERVICE } from '../../core/kinds';
import { cached, type Field, groupBy, type ManifestSet } from '../../core/manifests';
import { API_GROUP, GRPC_ROUTE, HTTP_ROUTE, LINKERD_ROUTE, REFERENCE_GRANT } from './kinds';
import { type ApiRoute, type ApiRule, parseMirrors, parseRoute, type Reference } from './parse';

export const apiRoutes = cached((manifests: ManifestSet) =>
  [...manifests.all(HTTP_ROUTE), ...manifests.all(GRPC_ROUTE)].map(parseRoute),
);

/** Linkerd's own routes too. They steer requests, though Gateway API's limits do not hold for them. */
export function routesInEffect(manifests: ManifestSet): ApiRoute[] {
  return [...apiRoutes(manifests), ...manifests.all(LINKERD_ROUTE).map(parseRoute)];
}

export const apiRules = cached((manifests: ManifestSet) => apiRoutes(manifests).flatMap(({ rules }) => rules));

export const apiConditions = cached((manifests: ManifestSet) =>
  apiRules(manifests).flatMap(({ matches }) => matches.flatMap(({ conditions }) => conditions)),
);

/** Every backend and every mirror, be it a rule's or a backend's. */
export const allBackends = cached((manifests: ManifestSet): Reference[] =>
  apiRules(manifests).flatMap(({ backends, mirrors }) => [
    ...backends,
    ...mirrors,
    ...backends.flatMap(({ at }) => parseMirrors(at)),
  ]),
);

export function serviceParents({ parents }: ApiRoute): Reference[] {
  return parents.filter(({ kind }) => kind === SERVICE);
}

/** All that can have filters: a rule, and each of its backends. */
export function filterHolders({ at, backends }: ApiRule): Field[] {
  return [at, ...backends.map((backend) => backend.at)];
}

const grantsByNamespace = cached((manifests: ManifestSet) =>
  groupBy(manifests.all(REFERENCE_GRANT), ({ namespace }) => namespace),
);

/** Whether a route on a Gateway may use a Service, as far as these manifests show. */
export function isGranted({ at, namespace, name }: Reference, manifests: ManifestSet): boolean {
  const route = at.entry;
  // A route that states no namespace may be applied to the Service's.
  if (namespace === route.namespace || !route.root.at('metadata', 'namespace').filled) return true;
  const admitsRoute = (from: Field): boolean =>
    from.at('group').value === API_GROUP &&
    from.at('kind').value === route.kind &&
    from.at('namespace').value === route.namespace;
  const offersService = (to: Field): boolean =>
    !to.at('group').filled && to.at('kind').value === 'Service' && (to.at('name').text ?? name) === name;
  const grants = grantsByNamespace(manifests).get(namespace) ?? [];
  return grants.some(({ spec }) => spec.at('from').items.some(admitsRoute) && spec.at('to').items.some(offersService));
}
