// The parts of Gateway API's HTTPRoutes and GRPCRoutes, with the API's defaults.
import { GRPC_ROUTE, HTTP_ROUTE, REFERENCE_GRANT } from '../../routers/gateway-api/kinds';
import { cached, Entry, Field, groupBy, ManifestSet } from '../../core/manifests';

export const API_GROUP = 'gateway.networking.k8s.io';

/** A parent or a backend. */
export interface Reference {
  readonly at: Field;
  /** As in `kinds.ts`. */
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** As "namespace/name". */
  readonly id: string;
  readonly port?: number;
}

function reference(at: Field, group: string, kind: string): Reference {
  const namespace = at.at('namespace').text ?? at.entry.namespace;
  const name = at.at('name').text ?? '';
  const fullKind = `${(at.at('group').text ?? group) || 'core'}/${at.at('kind').text ?? kind}`;
  return { at, kind: fullKind, namespace, name, id: `${namespace}/${name}`, port: at.at('port').number };
}

export const backendAt = (at: Field): Reference => reference(at, '', 'Service');

export const apiRoutes = cached((manifests: ManifestSet) => [
  ...manifests.all(HTTP_ROUTE),
  ...manifests.all(GRPC_ROUTE),
]);

export const apiRules = cached((manifests: ManifestSet) =>
  apiRoutes(manifests).flatMap(({ spec }) => spec.at('rules').items),
);

export const parentsOf = cached(({ spec }: Entry) =>
  spec.at('parentRefs').items.map((at) => reference(at, API_GROUP, 'Gateway')),
);

export const backendsOf = (rule: Field): Reference[] => rule.at('backendRefs').items.map(backendAt);

/** The settings of a rule's or a backend's filters of one type, such as `urlRewrite`. */
export const filtersOf = (holder: Field, key: string): Field[] =>
  holder.at('filters').items.flatMap((filter) => filter.pick(key));

/** All that can have filters: a rule, and each of its backends. */
export const filterHolders = (rule: Field): Field[] => [rule, ...rule.at('backendRefs').items];

/** Mirrors too. */
export const allBackends = cached((manifests: ManifestSet) =>
  apiRules(manifests).flatMap((rule) => [
    ...backendsOf(rule),
    ...filterHolders(rule)
      .flatMap((holder) => filtersOf(holder, 'requestMirror'))
      .map((mirror) => backendAt(mirror.at('backendRef'))),
  ]),
);

const grantsByNamespace = cached((manifests: ManifestSet) =>
  groupBy(manifests.all(REFERENCE_GRANT), ({ namespace }) => namespace),
);

/**
 * Whether a route on a Gateway may use a Service, as far as these manifests show. One without a namespace may land in
 * any.
 */
export function isGranted({ at: { entry }, namespace, name }: Reference, manifests: ManifestSet): boolean {
  const admits = (from: Field) =>
    from.at('group').value === API_GROUP &&
    from.at('kind').value === entry.kind &&
    from.at('namespace').value === entry.namespace;
  const offers = (to: Field) =>
    !to.at('group').filled && to.at('kind').value === 'Service' && (to.at('name').text ?? name) === name;
  return (
    !entry.namespace ||
    namespace === entry.namespace ||
    (grantsByNamespace(manifests).get(namespace) ?? []).some(
      ({ spec }) => spec.at('from').items.some(admits) && spec.at('to').items.some(offers),
    )
  );
}
